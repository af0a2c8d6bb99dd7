import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from studies.summaries.complexity import grid_complexity
from studies.summaries.replicates import QUANTILES, mean_with_error, quantiles_with_interval, rate_with_interval


@given(st.integers(1, 10**6), st.floats(0, 1))
def test_the_interval_of_a_rate_is_scipys_exact_one(trials, share):
    hits = round(share * trials)
    expected = stats.binomtest(hits, trials).proportion_ci(0.95, "exact")
    assert rate_with_interval(hits, trials) == pytest.approx((hits / trials, *expected), abs=1e-9)


def test_failed_replicates_count_against_each_bound():
    rate, low, high = rate_with_interval(5, 90, 10)
    assert (rate, low, high) == (5 / 90, rate_with_interval(5, 100)[1], rate_with_interval(15, 100)[2])
    assert np.isnan(rate_with_interval(0, 0, 3)).all()


@pytest.mark.parametrize("count", [1, 20, 72, 1000])
def test_quantiles_and_means_match_scipy_and_ignore_what_is_not_counted(count):
    values = np.random.default_rng(count).exponential(size=count + 5)
    counted = np.arange(count + 5) >= 5
    estimate, low, high = quantiles_with_interval(values, counted)
    assert (estimate == np.quantile(values[5:], QUANTILES, method="inverted_cdf")).all()
    expected = [stats.quantile_test(values[5:], p=p).confidence_interval(0.95) for p in QUANTILES]
    np.testing.assert_array_equal(np.transpose([low, high]), expected)
    if count > 1:
        assert mean_with_error(values, counted) == pytest.approx((values[5:].mean(), stats.sem(values[5:])))


def complexity(misses, trials=1000, pending=0):
    columns = dict(zip(("risk", "risk_low", "risk_high"), rate_with_interval(misses, trials), strict=True))
    columns |= {"replicates_failed": [0] * 4, "replicates_pending": [pending] * 4}
    results = xr.Dataset({k: ("length", v) for k, v in columns.items()}, {"length": [10, 20, 30, 40], "delta": [0.05]})
    found = [array.item() for array in grid_complexity(results, "length", replicates=int(np.max(trials))).values()]
    return [None if value != value else value for value in found]


@pytest.mark.parametrize(
    ("misses", "more", "expected"),
    [
        ([900, 200, 5, 0], {}, [30, 20, 30, "bracketed"]),
        ([900, 55, 45, 0], {}, [30, 10, 40, "bracketed"]),
        ([900, 0, 200, 0], {}, [40, 10, 40, "bracketed"]),
        ([900, 200, 50, 0], {}, [40, 20, 40, "bracketed"]),
        ([900, 800, 700, 600], {}, [None, 40, None, "above grid"]),
        ([1, 0, 0, 0], {}, [None, None, 10, "below grid"]),
        ([20, 10, 0, 0], {"trials": 20}, [None, 20, None, "too few replicates"]),
        ([900, 200, 5, 0], {"pending": 7}, [30, 20, 30, "bracketed so far"]),
        ([900, 0, 0, 0], {"trials": [1000, 0, 1000, 1000]}, [None, 10, 30, "incomplete"]),
    ],
)
def test_the_grids_edge_is_never_given_as_the_answer(misses, more, expected):
    assert complexity(misses, **more) == expected
