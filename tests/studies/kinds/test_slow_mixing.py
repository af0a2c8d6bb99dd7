import numpy as np
import pytest
import xarray as xr

import orchestrator
import studies
from estimators import InputError, memory, samplers

EVERYTHING = {
    "quantity": "transition,stationary,good-transition,good-stationary",
    "bound": "provable,heuristic-transition,heuristic-stationary",
}


def define(**settings):
    return studies.define("slow-mixing", **settings)


def test_a_cell_does_not_depend_on_its_block(evaluate):
    study = define(
        source="linear:memory=3,rho=0.01,floor=0.3",
        depth=["auto", 2, 5, 20],
        length=[50, 5000],
        start="stationary",
        replicates=3,
        **EVERYTHING,
    )
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


@pytest.mark.parametrize("depth", [1, 4, 16])
def test_counts_from_a_stationary_start_have_the_aggregated_model_as_their_mean(depth):
    source = memory.as_source("context-tree:contexts=1/10/00,ones=0,0.9,0.25")
    totals = np.zeros((2**depth, 2))
    for sample in memory.sample_contexts(
        source, [(20, depth)], stream=samplers.Stream(0), replicates=range(1500), stationary=True
    ):
        assert (sample.counts.sum(axis=(1, 2)) == 20).all()
        totals[sample.truth.contexts] += sample.counts.sum(axis=0)
    truth = source.aggregated(depth)
    expected = truth.stationary[:, None] * np.nan_to_num(truth.transitions)
    assert totals / totals.sum() == pytest.approx(expected, abs=0.012)
    assert not totals[expected == 0].any()


def test_errors_are_those_of_their_definitions():
    truth = memory.AggregatedModel(np.arange(3), np.array([0.5, 0.25, 0.25]), np.full((3, 3), 1 / 3))
    counts = np.array([[[6000, 0, 0], [1000, 1000, 1000], [0, 0, 1000]]])
    assessment = memory.Assessment(counts, truth, memory.Setting(10_000, 3, 1, memory.Decay()))
    assert assessment.transition_error() == pytest.approx(0.7 * 4 / 3)
    assert assessment.stationary_error() == pytest.approx(0.1 + 0.05 + 0.15)
    assert assessment.good_mass() == pytest.approx(0.75)
    assert assessment.good_transition_error() == pytest.approx(4 / 3)
    assert assessment.good_stationary_error() == pytest.approx(0)
    assert not assessment.provable(0.05).covered
    assert not assessment.heuristic_transition(0.05).covered


def test_transition_estimates_are_good_long_before_stationary_ones(evaluate):
    study = define(source="regimes:escape=1e-6", depth=1, length=[1e4, 1e10], replicates=32)
    loss = evaluate(study).loss.median("replicate").squeeze()
    assert loss.sel(quantity="transition", length=1e4) < 0.03
    assert loss.sel(quantity="stationary", length=1e4) == pytest.approx(1)
    assert loss.sel(quantity="stationary", length=1e10) < 0.03


def test_a_tree_from_a_file_is_stored_with_its_study_and_summarised(tmp_path):
    (tmp_path / "tree.csv").write_text("context,H,T\nT,0.999,0.001\nTH,0.2,0.8\nHH,0.9,0.1\n")
    study = define(source=str(tmp_path / "tree.csv"), depth=2, length=[10, 1e6], replicates=100, **EVERYTHING)
    results = orchestrator.run(study, tmp_path / "store.zarr").squeeze()
    assert (results.sample_complexity_high == 1e6).all()
    assert results.loss_undefined.sel(quantity="good-transition").values.tolist() == [100, 0]
    assert results.vacuous_rate.sel(bound="heuristic-transition").values.tolist() == [1, 0]


def test_the_provable_bound_covers_however_slow_the_mixing(evaluate):
    sources = ["regimes:escape=1e-5,rho=0.02", "linear:memory=4,rho=0.01,floor=0.01", "random-tree:depth=3"]
    results = evaluate(define(source=sources, depth=[2, 3], length=[100, 1e4, 1e9], replicates=200))
    assert results.covered.mean("replicate").min() >= 0.95
    assert results.width.sel(depth=3, length=1e9).max() < 0.01


def test_the_bound_fails_when_the_assumed_decay_is_false(evaluate):
    study = define(source="regimes:escape=1e-9", depth=1, length=1e4, replicates=50)
    assert evaluate(study).covered.all()
    # Two regimes hide behind the same last symbol: 00 and 1010 repeat for long, and a sample sees one.
    hidden = "context-tree:contexts=1/10/00,ones=1e-9,0.999999999,1e-9"
    honest, false = (define(source=hidden, depth=1, length=1e4, replicates=20, decay=d) for d in (None, "0,0"))
    assert evaluate(honest).covered.all()
    assert not evaluate(false).covered.any()


def test_the_default_depth_grows_with_the_logarithm_of_the_length(evaluate):
    results = evaluate(define(source="linear:memory=6", length=[10, 1e4, 1e6, 1e12], replicates=1))
    assert results.depth_used.squeeze().values.tolist() == [1, 2, 5, 6]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"depth": 24, "length": 1e9}, "walked for at most"),
        ({"depth": 70}, "between 0 and 61"),
        ({"depth": -1}, "depth must"),
        ({"decay": "0.5"}, "two numbers"),
        ({"depth": 13, "sampler": "leap"}, "leap is limited"),
    ],
)
def test_a_study_that_cannot_run_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        define(source="linear", **settings)


def test_auto_depth_stops_at_the_memory_but_not_in_the_first_edition(evaluate):
    study = define(source="linear:memory=2", length=[100, 10**7], replicates=1)
    assert evaluate(study).depth_used.values.ravel().tolist() == [1, 2]
    assert evaluate(study.in_edition(1)).depth_used.values.ravel().tolist() == [1, 6]


def test_the_default_bound_covers_under_long_memory(evaluate):
    study = define(source="linear:memory=10,rho=1,floor=0.002", length=[200, 2000], replicates=100)
    assert (evaluate(study).covered.mean("replicate") >= 0.95).all()
