import logging

import cloudpickle
import numpy as np
import pytest
import xarray as xr

from estimators import Chain, InputError, exact
from studies import define, load_study
from studies.protocol import DONE
from studies.registry import find_kind
from studies.summaries.summary import summarise

A = [[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]]
ESTIMATING = ["pi-min", "pseudo-gap", "spectral-gap", "mixing-time", "average-mixing"]
BRIDGE = [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]]
CONVEYOR = np.roll(np.eye(16), 1, axis=1)
CONVEYOR[-1, [0, -1]] = 0.5
KINDS = [*ESTIMATING, "identity-test", "cover-time"]


@pytest.fixture
def summary(evaluate):
    def summarised(kind, **settings):
        study = define(kind, **settings)
        cells = evaluate(study).assign(status=(study.kind.dims, np.full(study.shape, DONE)))
        whole = {axis: slice(0, size) for axis, size in cells.status.sizes.items()}
        return summarise(
            study, lambda name, box: cells[name].isel(box, missing_dims="ignore").values, [whole]
        ).squeeze()

    return summarised


@pytest.mark.parametrize("kind", KINDS)
def test_a_cell_is_the_same_alone_as_in_a_block(evaluate, kind):
    settings = {axis.name: axis.choices for axis in find_kind(kind).axes if axis.choices}
    settings |= {"draws": 19} if kind in ESTIMATING else {}
    settings |= {
        "identity-test": {"simulations": 99, "epsilon": [0.1, 0.5], "alternative": ["every-row", "complete:d=4"]},
        "cover-time": {"visits": [1, 30, 10**6]},
    }.get(kind, {})
    chain = ["birth-death:d=4,up=0.3,down=0.4", *["countdown"] * (kind == "average-mixing")]
    study = define(kind, chain=chain, length=[1, 60, 40_000], replicates=3, **settings)
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_null_samples_do_not_depend_on_how_replicates_are_cut():
    study = define("identity-test", chain=A, length=100, replicates=300, simulations=99)
    whole, part = (
        study.block(chain=0, alternative=0, alpha=0, replicate=replicates).compute()["p_value"]
        for replicates in (range(300), range(250, 270))
    )
    assert (whole[..., 250:270] == part).all()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_ships_an_example(kind):
    assert load_study(kind).kind.name == kind


@pytest.mark.parametrize("kind", ESTIMATING)
def test_counts_reach_a_trillion_steps_with_risk_complexity_and_theory(summary, kind):
    results = summary(kind, chain="cycle:d=5", alpha=0.5, epsilon=0.01, length=[10, 10**12], replicates=80)
    assert results.risk[0] > 0.3
    assert results.risk[1] == 0
    assert 10 < results.sample_complexity <= 10**12
    assert 100 < results.sample_complexity_theory < np.inf
    assert (results.coverage_rate == 1).all()
    assert results.vacuous_rate.values.tolist() == [1, 0]
    assert results.width_mean[1] < 1e-3


def test_pi_min_of_a_periodic_chain_follows_lemma_4_2(summary):
    """By hand: δ makes the logarithm 6, the accuracy is 1/20, π* is 1/4, and the lazy gap is 3/4."""
    results = summary("pi-min", chain="m1", alpha=0.5, delta=4 * np.exp(-6), length="1e2:1e5:7", replicates=400)
    assert results.sample_complexity_theory == pytest.approx(12_800)
    assert 300 < results.sample_complexity < results.sample_complexity_theory


@pytest.mark.parametrize(
    ("kind", "epsilon", "expected"),
    [("spectral-gap", 0.179456, 2981), ("pseudo-gap", 0.179456, 2981), ("average-mixing", 0.199148, 19_365)],
)
def test_the_theory_of_a_fair_coin_is_that_worked_out_by_hand(summary, kind, epsilon, expected):
    """Hsu et al.'s squared error at length e⁸ is 96/e⁸. Wolfer and Alquier's length for an error of e⁻³ is 48e⁶."""
    settings = {"epsilon": epsilon, "delta": 2 * np.exp(-4), "length": 10, "replicates": 2}
    results = summary(kind, chain="two-state:p=0.5,q=0.5", **settings)
    assert results.sample_complexity_theory.item() == pytest.approx(expected, abs=0.6)


def test_two_chains_with_gaps_0_and_1_have_the_same_lazy_gap(summary):
    results = summary("pseudo-gap", chain=["m1", "m2"], alpha=[0, 0.5], length=1e9, replicates=4)
    assert results.lazy_pseudo_gap.values == pytest.approx(np.array([[0, 0.75], [1, 0.75]]))
    assert results.estimate_mean.values == pytest.approx(results.lazy_pseudo_gap.values, abs=1e-3)


def test_competing_estimators_see_the_same_trajectories_even_when_counts_are_leapt(evaluate):
    study = define("pseudo-gap", chain=A, estimator="plug-in,skipped", sampler="leap", length=20_000, replicates=30)
    assert np.corrcoef(evaluate(study).estimate.squeeze())[0, 1] > 0.999


def test_the_relaxation_error_is_that_of_the_reciprocal(evaluate):
    cells = evaluate(define("spectral-gap", chain=A, error="relaxation", length=500, replicates=5)).squeeze()
    assert cells.loss.values == pytest.approx(np.abs(0.3 / cells.estimate.values - 1))
    assert cells.lazy_relaxation_time == pytest.approx(10 / 3)


def test_the_average_mixing_time_stays_1_while_the_mixing_time_grows(summary):
    chains = ["two-state:p=1e-3,q=1e-2", "two-state:p=1e-4,q=1e-3", "countdown"]
    results = summary("average-mixing", chain=chains, length=10**6, replicates=5)
    assert results.lazy_mixing_time.values.tolist() == [117, 1173, np.inf]
    assert (results.lazy_average_mixing_time == 1).all()
    assert (results.estimate_mean == 1).all()


def test_the_average_mixing_loss_is_the_change_of_threshold_that_makes_the_estimate_right(evaluate):
    cells = evaluate(define("average-mixing", chain=A, length=20, replicates=200)).squeeze()
    for time, loss in {1: 0.325 / 0.25 - 1, 2: 0, 3: 1 - 0.1825 / 0.25, 4: 1 - 0.1097 / 0.25}.items():
        assert np.unique(cells.loss[cells.estimate == time]) == pytest.approx([loss], abs=1e-3)


def test_a_censored_estimate_is_unknown_and_misses(summary):
    settings = {"chain": "two-state:p=0.01,q=0.01", "estimator": "skipped", "max_lag": 10}
    results = summary("average-mixing", length=1e5, replicates=4, **settings)
    assert (results.censored_rate, results.estimate_undefined, results.risk) == (1, 4, 1)


def test_identity_risk_is_the_larger_error_rate_and_falls_below_delta(summary):
    results = summary("identity-test", chain="cycle:d=4", epsilon=0.2, length=[100, 10**4, 10**12], replicates=8192)
    assert results.false_rejection_rate.values == pytest.approx(0.025, abs=0.006)
    assert results.false_acceptance_rate[0] > 0.8
    assert (results.false_acceptance_rate[1:] == 0).all()
    assert (results.risk == np.maximum(results.false_rejection_rate, results.false_acceptance_rate)).all()
    assert 100 < results.sample_complexity <= 10**4


def test_a_given_alternative_is_matched_by_its_labels(evaluate):
    reference = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], states="ab", name="reference")
    other = Chain.from_matrix([[0.5, 0.5], [0.2, 0.8]], states="ba", name="other")
    cells = evaluate(define("identity-test", chain=reference, alternative=other, length=10, replicates=1))
    assert cells.distance.item() == pytest.approx(0.2)


def test_cover_risk_is_the_chance_of_not_yet_being_covered(summary):
    results = summary("cover-time", chain=[[0.5, 0.5], [0.5, 0.5]], visits=1, length=[1, 2, 4, 8], replicates=4000)
    assert results.risk.values == pytest.approx([1, 1 / 2, 1 / 8, 1 / 128], abs=0.025)
    assert results.cover_time_mean == pytest.approx(3, abs=0.08)
    assert results.cover_time_mean_theory == pytest.approx(4)


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("spectral-gap", {"chain": "biased-cycle:d=5"}, "not reversible"),
        ("pseudo-gap", {"estimator": "skipped", "length": 1e12}, "any length: plug-in"),
        ("pseudo-gap", {"chain": "cycle:d=3001"}, "at most 2,048"),
        ("pseudo-gap", {"max_lag": 0}, "max_lag"),
        ("pi-min", {"interval": "posterior", "draws": 5}, "draws"),
        ("pi-min", {"chain": "cycle:d=513", "interval": "posterior"}, "at most 512. Use the anytime"),
        ("average-mixing", {"chain": "cycle:d=513", "interval": "posterior"}, "at most 512. Use the anytime"),
        ("pi-min", {"chain": [[1, 0], [0.5, 0.5]]}, "reducible"),
        ("average-mixing", {"chain": "countdown", "start": "top"}, "whole number"),
        ("average-mixing", {"chain": "countdown", "length": 1e12}, "step by step"),
        ("identity-test", {"alternative": "cycle:d=4"}, "4 states"),
        ("identity-test", {"alternative": A}, "itself"),
        ("identity-test", {"delta": 1e-4}, "simulations"),
        ("cover-time", {"visits": 0}, "at least 1"),
        ("cover-time", {"chain": "two-state:p=1e-12,q=0.5", "visits": 1}, "too rare"),
        ("cover-time", {"chain": "two-state:p=1e-12,q=1e-12"}, "too slow"),
    ],
)
def test_a_study_that_cannot_run_is_refused_with_its_cause(kind, settings, cause):
    with pytest.raises(InputError, match=cause):
        define(kind, **({"chain": A} | settings))


def test_no_risk_is_reported_against_an_unresolved_truth(evaluate):
    with pytest.raises(InputError, match="too slowly"):
        evaluate(define("average-mixing", chain="countdown:b=0.5", threshold=0.01, length=10, replicates=1))


@pytest.fixture
def notes(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lazychain"), "propagate", True)
    return caplog


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("average-mixing", {"chain": "countdown", "interval": "anytime,posterior"}),
        ("pi-min", {"chain": "random-sparse:d=2049", "alpha": 0.5}),
    ],
)
def test_coverage_is_unknown_where_no_interval_exists(summary, kind, settings):
    results = summary(kind, length=100, replicates=3, **settings)
    assert results.coverage_rate.isnull().all()
    assert (results.coverage_undefined == 3).all()
    assert results.informative_coverage_rate.isnull().all()


def test_informative_coverage_leaves_out_the_vacuous_intervals(evaluate, summary):
    settings = {"chain": BRIDGE, "interval": "posterior", "delta": 0.7, "draws": 19, "length": 3000, "replicates": 60}
    cells, results = evaluate(define("mixing-time", **settings)).squeeze(), summary("mixing-time", **settings)
    assert results.informative_coverage_undefined == cells.vacuous.sum() > 0
    assert results.informative_coverage_rate == pytest.approx(cells.coverage[~cells.vacuous].mean())
    assert results.informative_coverage_rate < results.coverage_rate


def test_an_exact_tie_is_named_before_the_run_and_in_the_verdict(summary, notes):
    results = summary("mixing-time", chain=["complete:d=4", "complete:d=5"], length=[10, 1e6, 1e12], replicates=80)
    assert results.sample_complexity_verdict.values.tolist() == ["tie", "bracketed"]
    assert results.risk[0, -1] > 0.5
    for name in ("sample_complexity", "sample_complexity_low", "sample_complexity_high"):
        assert results[name].isnull().values.tolist() == [True, False]
    (note,) = (text for text in notes.messages if "tie" in text)
    assert "complete:d=4" in note
    assert "such as 0.225" in note


def test_a_search_names_the_tie_too(cli):
    arguments = ("--chain", "complete:d=4", "--length", "auto:10:1e4", "--workers", 1, "--store", "tie.zarr")
    (row,) = cli.json("sweep", "mixing-time", *arguments)
    assert (row["sample_complexity_verdict"], row["sample_complexity"]) == ("tie", None)


def test_a_tie_matters_only_where_one_step_more_is_a_miss(summary):
    # d(t) = 2^-(t + 1), so d(4) ties with 1/32, and 5 steps for 4 are a relative error of 1/4.
    settings = {"chain": "two-state:p=0.25,q=0.25", "threshold": 1 / 32, "estimator": "plug-in,contraction"}
    results = summary("mixing-time", epsilon=[0.2, 0.3], length=[10, 1e5], replicates=80, **settings)
    tied = (results.sample_complexity_verdict == "tie").transpose("estimator", "epsilon")
    assert tied.values.tolist() == [[True, False], [False, False]]


def test_the_floor_of_a_periodic_chain_is_no_tie(summary):
    results = summary("mixing-time", chain="cycle:d=4", threshold=0.5, length=[2, 1e6], replicates=80)
    assert results.tie_loss == 0


def test_the_average_mixing_loss_forgives_a_tie_unless_the_last_lag_censors_it(summary):
    settings = {"chain": "complete:d=4", "estimator": "plug-in,skipped", "length": [4, 1e5], "replicates": 80}
    assert (summary("average-mixing", **settings).risk[:, -1] == 0).all()
    results = summary("average-mixing", max_lag=1, **settings)
    assert (results.sample_complexity_verdict == "tie").values.tolist() == [False, True]
    assert results.risk[1, -1] > 0.5


@pytest.mark.parametrize("kind", ESTIMATING)
def test_the_theory_of_a_periodic_chain_is_finite_and_says_whence(summary, kind):
    results = summary(kind, chain="cycle:d=6", alpha=[0, 0.5], length=100, replicates=2)
    assert np.isfinite(results.sample_complexity_theory).all()
    assert "½-lazy" in results.sample_complexity_theory.long_name
    used = results.theory_mixing_time if kind == "average-mixing" else results.theory_gap
    assert used[0] == used[1]
    assert "lazy" not in summary(kind, chain="cycle:d=5", length=100, replicates=2).sample_complexity_theory.long_name


@pytest.mark.parametrize(
    ("kind", "estimator", "chain"),
    [
        ("pseudo-gap", "skipped", CONVEYOR),
        ("pseudo-gap", "dilation", CONVEYOR),
        ("mixing-time", "contraction", "birth-death:d=24,up=0.45,down=0.45"),
        ("average-mixing", "skipped", "two-state:p=0.01,q=0.01"),
        ("average-mixing", "overlapping", "two-state:p=0.01,q=0.01"),
    ],
)
def test_the_longest_skip_reaches_as_far_as_the_chain_needs(summary, notes, kind, estimator, chain):
    settings = {"chain": chain, "estimator": estimator, "length": 3e6, "replicates": 2}
    settings |= {"error": "relative"} if kind == "pseudo-gap" else {}
    results = summary(kind, **settings)
    assert results.loss_mean < 0.1
    assert results.last_lag > 20
    assert "stops at lag" not in notes.text
    assert summary(kind, max_lag=10, **settings).loss_mean > 0.3
    assert f"{estimator} stops at lag 10" in notes.text


def test_adding_an_estimator_changes_no_other_estimators_lags(evaluate):
    settings = {"chain": "two-state:p=0.01,q=0.01", "length": 3000, "replicates": 3}
    alone, both = (evaluate(define("average-mixing", estimator=e, **settings)) for e in ("plug-in", "plug-in,skipped"))
    assert (alone.beta_error[:, :, 0] == both.beta_error[:, :, 0]).all()
    assert both.last_lag.values.ravel().tolist() == [10, 2 * exact.average_mixing_time(settings["chain"])]


@pytest.mark.parametrize("kind", ESTIMATING)
def test_a_kind_without_its_later_variables_can_be_sent_to_a_worker(kind):
    older = find_kind(kind).having((), ["estimate", "loss"])
    assert cloudpickle.loads(cloudpickle.dumps(older)).variables == older.variables


def test_a_store_of_the_first_release_goes_on_with_its_own_paths_lags_and_intervals(evaluate):
    settings = {"estimator": "skipped", "interval": "posterior", "draws": 39, "sampler": "leap", "length": 900}
    study = define("pseudo-gap", chain="birth-death:d=4,up=0.02,down=0.03", replicates=2, **settings).in_edition(1)
    cells = evaluate(study).squeeze()
    assert study.options["max_lag"] == 10
    assert cells.estimate.values == pytest.approx([0.0, 0.0362853450625128], rel=1e-9)
    assert cells.width.values == pytest.approx([1.0, 0.16879993102829893], rel=1e-5)
    assert evaluate(define("average-mixing", chain="countdown", length=9, replicates=1).in_edition(1)).coverage == 1
