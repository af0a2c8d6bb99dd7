import numpy as np
import pytest
import xarray as xr

import studies
from estimators import InputError

COIN, TILTED = "two-state:p=0.25,q=0.25", "laws:a=0.6,0.4,b=0.4,0.6"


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
    assert results.sample_complexity_exact.sel(time=0) == 67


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
