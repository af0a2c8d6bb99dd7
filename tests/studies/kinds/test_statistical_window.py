import numpy as np
import pytest
import xarray as xr

import orchestrator
import studies
from estimators import InputError

COIN, TILTED = "two-state:p=0.25,q=0.25", "laws:a=0.6,0.4,b=0.4,0.6"
SAWTOOTH = "laws:a=0.05,0.95,b=0.01,0.99"


def define(**settings):
    return studies.define("statistical-window", **settings)


def test_a_cell_does_not_depend_on_its_block(evaluate):
    study = define(
        chain=["cycle:d=5", "birth-death:d=4"],
        alpha=0.3,
        pair=["fastest", "points:a=0,b=1"],
        delta=[0.05, 0.1],
        time=[0, 3, 60],
        samples=[5, 1e12],
        replicates=3,
    )
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_measured_errors_match_the_exact_ones(evaluate):
    results = evaluate(
        define(chain=COIN, pair=TILTED, time=[0, 10], samples=[67, 68, 1e7], replicates=20_000)
    ).squeeze()
    risk = np.maximum(results.miss_first.mean("replicate"), results.miss_second.mean("replicate"))
    assert risk.values == pytest.approx(results.risk_exact.values, abs=0.012)
    assert (results.least_samples_exact.sel(time=0), results.sample_complexity_exact.sel(time=0)) == (67, 75)


@pytest.mark.parametrize("samples", ["auto", "1:1e12:49", "100,190,250", "100,185,195", "185,195"])
def test_a_sawtooth_is_answered_by_its_last_crossing(solve, samples):
    """The risk is under δ from 181 to 198, over it up to 207, and under it from 208."""
    results = solve(define(chain=COIN, pair=SAWTOOTH, time=0, samples=samples, replicates=2**17)).squeeze()
    assert results.sample_complexity == 208
    assert not results.sample_complexity_low >= 208
    assert not results.sample_complexity_high < 208


def test_a_store_of_the_first_edition_keeps_its_first_crossing_and_its_shared_scale(evaluate):
    old = evaluate(define(chain=COIN, pair=SAWTOOTH, time=0, samples=1, replicates=1).in_edition(1))
    assert old.sample_complexity_exact.item() == 181
    study = define(chain="birth-death:d=10,up=0.1,down=0.6", time=0, samples=1, replicates=1)
    slowest, fastest = evaluate(study.in_edition(1)).log_distance.squeeze()
    assert slowest == pytest.approx(fastest)
    assert slowest < np.log(1e-4)
    assert (evaluate(study).log_distance > np.log(1e-2)).all()


def test_the_summaries_give_complexities_and_times(tmp_path):
    (tmp_path / "pair.csv").write_text("state,a,b\n1,0.4,0.6\n0,0.6,0.4\n")
    study = define(
        chain={"coin": COIN, "fair": "two-state:p=0.5,q=0.5"},
        pair=[str(tmp_path / "pair.csv"), "points:a=0,b=1"],
        time="0..3",
        samples=[1, 51, 81, 501, 10_001],
        replicates=4000,
    )
    results = orchestrator.run(study, tmp_path / "store.zarr").squeeze()
    tilted = results.sel(chain="coin", pair="pair.csv")
    assert tilted.sample_complexity_high.values.tolist() == [81, 501, 10_001, 10_001]
    assert tilted.sample_complexity.values == pytest.approx(67.6 * 4.0 ** np.arange(4), rel=0.15)
    assert tilted.sample_complexity_theory.values == pytest.approx(6.25 * 4.0 ** np.arange(4))
    assert tilted.statistical_time.values == pytest.approx([np.nan, np.nan, 0, 1, np.nan], nan_ok=True)
    assert (tilted.statistical_time_low[-1], tilted.statistical_time_high[-1]) == (3, np.inf)
    erased = results.sel(chain="fair", pair="points:a=0,b=1")
    assert erased.sample_complexity.values.tolist() == [1, np.inf, np.inf, np.inf]
    assert erased.sample_complexity_verdict.values.tolist() == ["one sample"] + ["impossible"] * 3
    assert (erased.statistical_time == 0).all()


def test_a_chain_that_is_not_reversible_gets_the_test_and_the_hellinger_bound_alone(evaluate):
    results = evaluate(define(chain="biased-cycle:d=5", pair="points:a=0,b=1", time=8, samples=1000, replicates=50))
    assert np.isfinite(results.log_exponent).all()
    assert not results.miss_first.any()
    for name in ("log_distance", "log_window", "eigenvalue", "statistical_time_theory"):
        assert results[name].isnull().all()


def test_the_pachinko_example_shows_the_eigenvalues_of_table_1():
    study = studies.load_study("window-pachinko")
    blocks = [study.block(chain=0, alpha=0, pair=pair, samples=[0], replicate=range(1)) for pair in range(3)]
    assert [float(block.compute()["eigenvalue"]) for block in blocks] == pytest.approx([0.8, 0.5, 0.1])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"chain": "biased-cycle:d=5"}, "not reversible"),
        ({"chain": "cycle:d=5", "pair": "points:a=0,b=9"}, 'unknown state.*"9"'),
        ({"chain": "cycle:d=5", "pair": TILTED}, "2 entries"),
        ({"chain": "cycle:d=5", "time": -1}, "time must"),
        ({"chain": "cycle:d=5", "samples": 0}, "samples must"),
        ({"chain": "cycle:d=5", "centre": 1}, "centre must"),
    ],
)
def test_a_study_that_cannot_run_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        define(**settings)
