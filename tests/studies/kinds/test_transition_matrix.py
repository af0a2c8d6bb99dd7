import itertools
import math

import numpy as np
import pytest
import xarray as xr

import orchestrator
from estimators import InputError, as_chain
from estimators.estimation import Extension
from studies import define, load_study


def test_a_cell_does_not_depend_on_its_block(evaluate):
    study = define(
        "transition-matrix",
        chain=["dirichlet:d=17", "cycle:d=5"],
        alpha=[0, 0.5],
        epsilon=[0.1, 0.3],
        length=[50, 900, 10**7],
        replicates=19,
        start="stationary",
    )
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


@pytest.mark.parametrize("mix", [None, 0.25])
def test_the_risk_is_that_of_enumerating_every_path(tmp_path, mix):
    matrix, alpha, epsilon = as_chain("two-state:p=0.6,q=0.8").matrix, 0.25, 0.71
    lazy, risk = alpha * np.eye(2) + (1 - alpha) * matrix, 0.0
    share = (mix or 0) * epsilon
    for tail in itertools.product([0, 1], repeat=10):
        counts = np.zeros((2, 2))
        np.add.at(counts, ((0, *tail[:-1]), tail), 1)
        worst = 0
        for state, row in enumerate(counts):
            leaves = min(1, (row[1 - state] / row.sum() if row.sum() else 0.5) / (1 - alpha))
            worst = max(worst, 2 * abs((1 - share) * leaves + share / 2 - matrix[state, 1 - state]))
        risk += np.prod(lazy**counts) * (worst >= epsilon)
    study = define(
        "transition-matrix", chain=matrix, alpha=alpha, epsilon=epsilon, mix=mix, length=11, replicates=10**5
    )
    results = orchestrator.run(study, tmp_path / "s", workers=1).squeeze()
    assert results.risk_low < risk < results.risk_high < risk + 0.006
    assert results.real_samples_mean == pytest.approx(1 + 10 * 0.75, abs=4 * results.real_samples_mean_error.item())


@pytest.mark.parametrize(("alpha", "epsilon"), [(0, 0.1), (0.5, 0.2)])
def test_the_theory_is_lemma_4_3(evaluate, alpha, epsilon):
    """By hand: δ makes the logarithm 7, laziness leaves an accuracy of 1/10, and the rarest state has mass 1/4."""
    theory = theory_of(evaluate, chain="m1", alpha=alpha, epsilon=epsilon, delta=10 * math.exp(-7))
    assert theory.item() == pytest.approx(2800)


def theory_of(evaluate, **settings):
    study = define("transition-matrix", length=10, replicates=1, **settings)
    return study.kind.conclude(evaluate(study))["sample_complexity_theory"].squeeze()


def test_the_theory_of_a_periodic_chain_takes_the_gap_of_its_half_lazy_version(evaluate):
    """By hand: that version's second eigenvalue is 3/4, so its gap is 7/16. δ makes the logarithm 7."""
    theory = theory_of(evaluate, chain="cycle:d=6", epsilon=0.9, delta=6**1.5 * math.exp(-7))
    assert theory.item() == pytest.approx(96)
    assert "½-lazy" in theory.long_name
    assert "½-lazy" not in theory_of(evaluate, chain="cycle:d=5").long_name


def frequencies(counts):
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)


def unchanged(alpha):
    return Extension(lambda chain: chain, lambda estimates, epsilon: estimates, lambda epsilon: alpha * epsilon)


LONG = {"chain": "cycle:d=8", "length": 10**14, "replicates": 2}
PLUGGED_IN = {"estimator": ["empirical", frequencies], "extension": ["lazy", unchanged], "alpha": 0.5}


def test_by_default_the_loss_of_every_estimator_falls_to_zero(evaluate):
    assert evaluate(define("transition-matrix", **LONG, **PLUGGED_IN)).loss.max() < 1e-5


def test_the_papers_estimator_keeps_the_bias_of_what_it_mixes_in(evaluate):
    mix = load_study("papers-estimator").options["mix"]
    loss = evaluate(define("transition-matrix", **LONG, **PLUGGED_IN, mix=mix)).loss
    np.testing.assert_allclose(loss, 0.1 / 4 * 2 * 6 / 8, atol=1e-5)


def test_the_first_edition_mixes_into_the_lazy_estimate_alone(evaluate):
    loss = evaluate(define("transition-matrix", **LONG, **PLUGGED_IN).in_edition(1)).loss
    np.testing.assert_allclose(loss.sel(extension="lazy"), 0.0375, atol=1e-5)
    assert loss.sel(extension="unchanged").max() < 1e-5


def test_the_theory_of_an_own_extension_is_that_of_its_accuracy(evaluate):
    theory = theory_of(evaluate, chain="complete:d=20", extension=unchanged, alpha=[0.1, 0.5])
    assert theory.values == pytest.approx([20 * 20 / 0.01**2, 20 * 20 / 0.05**2])
    with pytest.raises(InputError, match='accuracy of "unchanged" must be a positive number, not 0'):
        theory_of(evaluate, chain="m2", extension=unchanged, alpha=0)


@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ([[3.5, 3.5], [3.5, 3.5]], 'row 0 of an estimate by "mine" sums to 7'),
        ([[0.5, 0.5], [1.25, -0.25]], "row 1 .* negative entry, -0.25"),
        ([[0.5, 0.5], [np.nan, 1]], "row 1 .* NaN"),
        ([[0.5, 0.5], [np.inf, 0]], "sums to inf"),
        ([[0.5, 0.5], [0, 0]], "sums to 0"),
        ([0.5, 0.5], r"not shape \(2,\)"),
        ([[0.5, 0.5], [1]], r"shape \(2, 2\)"),
        (None, r"not shape \(\)"),
    ],
)
def test_an_estimate_that_is_no_transition_matrix_is_refused(evaluate, alpha, returned, cause):
    estimators = {"mine": lambda counts: returned}
    study = define("transition-matrix", chain="two-state:p=0.5,q=0.5", alpha=alpha, estimator=estimators, length=99)
    with pytest.raises(InputError, match=cause):
        evaluate(study)


def test_an_estimator_without_an_answer_for_a_state_without_data_misses(evaluate):
    estimators = {"nan": frequencies, "zeros": lambda counts: np.nan_to_num(frequencies(counts))}
    loss = evaluate(define("transition-matrix", chain="cycle:d=8", estimator=estimators, length=3, replicates=5)).loss
    assert not (loss < 1).any()
