import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from studies.risk_estimate import Binomial
from studies.summaries.complexity import grid_complexity
from studies.summaries.interpolation import critical_values
from studies.summaries.replicates import QUANTILES, mean_with_error, quantiles_with_interval, rate_with_interval
from studies.summaries.risk import VariableRisk, worst_risk
from studies.summaries.verdicts import TAIL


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


def complexity(misses, trials=1000, pending=0, lengths=(10, 20, 30, 40)):
    counts = (np.broadcast_to(values, len(lengths)) for values in (misses, trials, 0))
    tallies = [VariableRisk(("length",), Binomial(*counts))]
    columns = worst_risk(tallies, TAIL) | {"replicates_failed": 0, "replicates_pending": pending}
    results = xr.Dataset(columns, {"length": list(lengths), "delta": [0.05]})
    found = grid_complexity(results, "length", tallies, replicates=int(np.max(trials)), tail=TAIL)
    return [None if array.isnull().item() else array.item() for array in found.values()]


@pytest.mark.parametrize(
    ("misses", "more", "between", "expected"),
    [
        ([900, 200, 5, 0], {}, (20, 30), [20, 30, "bracketed"]),
        ([900, 55, 45, 0], {}, (20, 30), [10, 40, "bracketed"]),
        ([900, 0, 200, 0], {}, (30, 40), [30, 40, "bracketed"]),
        ([900, 0, 70, 0], {}, (30, 40), [10, 40, "bracketed"]),
        ([900, 200, 50, 0], {}, (30, 40), [20, 40, "bracketed"]),
        ([900, 800, 700, 600], {}, None, [40, None, "above grid"]),
        ([1, 0, 0, 0], {}, None, [None, 10, "below grid"]),
        ([20, 10, 0, 0], {"trials": 20}, None, [20, None, "too few replicates"]),
        ([900, 200, 5, 0], {"pending": 7}, (20, 30), [20, 30, "bracketed so far"]),
        ([900, 0, 0, 0], {"trials": [1000, 0, 1000, 1000]}, None, [10, 30, "incomplete"]),
    ],
)
def test_the_grids_edge_is_never_given_as_the_answer(misses, more, between, expected):
    estimate, *rest = complexity(misses, **more)
    assert rest == expected
    assert estimate is None if between is None else between[0] < estimate <= between[1]


@pytest.mark.parametrize(
    "risk",
    [
        lambda ratio: 0.05**ratio,
        lambda ratio: stats.norm.sf(stats.norm.isf(0.05) * ratio**0.5),
        lambda ratio: 2 * stats.norm.sf(stats.norm.isf(0.025) * ratio**0.5),
        lambda ratio: 1 - (1 - (1 - 0.95 ** (1 / 20)) ** ratio) ** 20,
    ],
    ids=["exponential", "one-sided", "two-sided", "the worst of twenty"],
)
def test_misses_alone_place_the_crossing_within_a_fifth_on_the_default_grid(risk):
    lengths, generator = np.geomspace(1e2, 1e6, 9).round(), np.random.default_rng(0)
    for truth in np.geomspace(1e4, 10**4.5, 24):
        estimate = complexity(generator.binomial(1000, risk(lengths / truth)), lengths=lengths)[0]
        assert estimate == pytest.approx(truth, rel=0.2)


@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, np.inf, np.nan]), min_size=1, max_size=60), st.integers(1, 19))
def test_the_critical_loss_is_under_epsilon_just_if_the_risk_is_under_delta(losses, twentieths):
    values, done = np.array([*losses, 9.0]), np.arange(len(losses) + 1) < len(losses)
    (critical,) = critical_values(values, done, np.array([twentieths / 20]))
    for epsilon in (0.1, 0.3, 1.0):
        assert (critical < epsilon) == (20 * np.sum(~(values[done] < epsilon)) < twentieths * len(losses))
