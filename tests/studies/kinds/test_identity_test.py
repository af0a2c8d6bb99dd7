import math

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from studies import define

REFERENCE = np.array([[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]])
COIN, BENT = [[0.5, 0.5], [0.5, 0.5]], [[0.6, 0.4], [0.5, 0.5]]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_the_default_alternative_is_still_missed_long_after_the_rarest_row_is_found(evaluate, order):
    settings = {"chain": REFERENCE[order][:, order], "length": [4500, 7000], "replicates": 1024}
    hardest, rarest = (evaluate(define("identity-test", **settings, alternative=name)) for name in (None, "rarest-row"))
    misses = hardest.false_acceptance.mean("replicate").squeeze()
    assert misses[0] > 0.07
    assert misses[1] < 0.05
    assert not rarest.false_acceptance.any()
    assert hardest.distance.item() == pytest.approx(rarest.distance.item())


def test_laziness_hides_a_change_in_the_chance_of_staying(evaluate):
    cells = evaluate(define("identity-test", chain="cycle:d=4", alpha=0.5, length=10, replicates=1))
    # A quarter of the steps leave a row in which 0.025 has moved between two halves.
    assert cells.divergence_rate.item() == pytest.approx(2 * 0.025**2 / 4, rel=0.06)


def test_errors_are_as_independent_as_the_binomial_intervals_assume():
    study = define(
        "identity-test", chain=COIN, alternative=BENT, test="monte-carlo,per-row", length=330, replicates=128 * 120
    )
    cells = study.block(chain=0, alternative=0, alpha=0).compute()

    def excess_variance(errors):
        counts, rate = errors.reshape(-1, 128).sum(axis=1), errors.mean()
        return stats.chi2.sf(((counts - counts.mean()) ** 2).sum() / (128 * rate * (1 - rate)), len(counts) - 1)

    for test in range(2):
        assert excess_variance(cells["p_value"][test] > 0.025) < 1e-4  # As they would be in a shared sample.
        assert 0.005 < excess_variance(cells["false_acceptance"][test]) < 0.995
        assert 0.005 < excess_variance(cells["false_rejection"][test]) < 0.995
    assert cells["false_rejection"][0].mean() == pytest.approx(0.025, abs=0.004)
    assert cells["false_acceptance"][0].mean() == pytest.approx((cells["p_value"][0] > 0.025).mean(), abs=0.01)


def test_a_decision_depends_on_neither_the_other_replicates_nor_the_other_levels():
    study = define("identity-test", chain=COIN, alternative=BENT, delta=[0.05, 0.2], length=[99, 330], replicates=400)
    whole = study.block(chain=0, alternative=0, alpha=0).compute()
    part = study.block(chain=0, alternative=0, alpha=0, delta=[1], length=[1], replicate=range(150, 390)).compute()
    assert (whole["false_acceptance"][:, :, 0] != (whole["p_value"] > 0.025)).any()
    assert (whole["false_acceptance"][..., 1:, 1:, 150:390] == part["false_acceptance"]).all()
    assert (whole["false_rejection"][..., 1:, 1:, 150:390] == part["false_rejection"]).all()


def test_each_test_meets_its_own_hardest_alternative_whatever_else_is_in_the_block(evaluate):
    settings = {"test": "per-row,e-value", "epsilon": [0.3, 0.6], "simulations": 99}
    study = define("identity-test", chain=REFERENCE, length=200, replicates=3, **settings)
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_the_theory_of_a_periodic_chain_takes_the_mixing_time_of_its_half_lazy_version(evaluate):
    study = define(
        "identity-test",
        chain="cycle:d=60",
        alternative="every-row",
        epsilon=0.9,
        delta=3600 * math.exp(-12),
        length=10,
        replicates=1,
    )
    lazy, power, time = (np.eye(60) + next(study.objects("chain")).matrix) / 2, np.eye(60), 0
    while abs(power[0] - 1 / 60).sum() / 2 > 0.25:
        power, time = power @ lazy, time + 1
    theory = study.kind.conclude(evaluate(study))["sample_complexity_theory"]
    assert theory.item() == pytest.approx(720 * time)  # Twelve mixing times for each of 60 states.


def test_the_theory_of_a_chain_that_mixes_at_once_is_the_testing_term_of_lemma_4_4(evaluate):
    """By hand: δ makes the logarithm 8, √d is 2, laziness leaves a distance of 1/10, and a state has mass 1/4."""
    settings = {"alternative": "every-row", "alpha": 0.5, "epsilon": 0.2, "delta": 40 * math.exp(-8)}
    study = define("identity-test", chain=np.full((4, 4), 0.25), length=10, replicates=1, **settings)
    assert study.kind.conclude(evaluate(study))["sample_complexity_theory"].item() == pytest.approx(6400, rel=1e-3)
