import itertools
from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy import stats

from estimators import samplers, windows

COIN, TILTED = "two-state:p=0.25,q=0.25", ([0.6, 0.4], [0.4, 0.6])


def rates(laws, samples, trials=20_000):
    return laws.misses(samples, stream=samplers.Stream(1), replicates=range(trials)).mean(axis=1)


def enumerated(first, second, samples):
    """Both errors in exact arithmetic, over every sample."""
    errors = [0, 0]
    for sample in itertools.product(range(len(first)), repeat=samples):
        chances = [prod(Fraction(law[state]) for state in sample) for law in (first, second)]
        errors[chances[0] > chances[1]] += min(chances)
    return np.array(errors, float)


def test_six_tenths_against_four_tenths_is_told_by_67_samples_and_by_any_number_from_75():
    laws = windows.pose(COIN, TILTED).at(0)
    assert (laws.least_samples(0.05), laws.exact_sample_complexity(0.05)) == (67, 75)
    assert laws.exact_errors(67) == pytest.approx([stats.binom.cdf(33, 67, 0.6)] * 2)
    assert laws.exact_errors(68) == pytest.approx([stats.binom.cdf(34, 68, 0.6), stats.binom.sf(34, 68, 0.4)])


def test_a_large_distance_does_not_make_a_test_easy_without_bounded_ratios():
    problem = windows.pose("two-state:p=0.999999,q=1e-6", ([0.5, 0.5], [0.6, 0.4]))
    assert np.exp(problem.log_distance(0)) == pytest.approx(1e4, rel=1e-3)
    assert problem.at(0).least_samples(0.05) == 268


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("3/5 2/5", "2/5 3/5"),
        ("1/2 1/2", "1 0"),
        ("0 1", "1/3 2/3"),
        ("1/10 3/10 3/5", "2/5 3/10 3/10"),
        ("1/2 1/4 1/4 0", "0 1/2 1/4 1/4"),
    ],
)
def test_errors_match_enumeration_with_ties_going_to_the_second_law(first, second):
    first, second = ([Fraction(share) for share in law.split()] for law in (first, second))
    laws, truth = windows.pose(f"complete:d={len(first)}", (first, second)).at(0), enumerated(first, second, 6)
    assert rates(laws, 6) == pytest.approx(truth, abs=0.012)
    assert laws.exact_errors(6) == pytest.approx(truth if len(first) == 2 else [np.nan] * 2, nan_ok=True)


@pytest.mark.parametrize(
    ("chain", "pair", "time"),
    [("pachinko", "fastest", 5), ("birth-death:d=5", "points:a=0,b=4", 80), ("dirichlet:d=5", "points:a=0,b=1", 12)],
)
def test_errors_follow_the_normal_limit_at_huge_n(chain, pair, time):
    laws = windows.pose(chain, pair).at(time)
    samples = round(np.exp(-laws.log_exponent) / 2)
    assert 1e9 < samples <= 1e15
    assert rates(laws, samples) == pytest.approx([stats.norm.sf(1)] * 2, abs=0.01)


def test_the_test_is_a_coin_flip_where_the_difference_underflows_and_never_says_first_where_there_is_none():
    assert rates(windows.pose("pachinko", "fastest").at(1000), 10**12) == pytest.approx([0.5, 0.5], abs=0.012)
    impossible = windows.pose("cycle:d=8", "fastest").at(1)
    assert rates(impossible, 10**12, 100).tolist() == [1, 0]
    assert impossible.exact_sample_complexity(0.05) == np.inf


def test_the_hellinger_bounds_bracket_the_exact_sample_complexity():
    for first, second in np.random.default_rng(0).dirichlet([0.5, 0.5], (25, 2)):
        laws = windows.pose(COIN, (first, second)).at(1)
        needed = laws.least_samples(0.01)
        assert windows.necessary_samples(laws.log_exponent, 0.01) <= needed
        assert needed <= windows.sufficient_samples(laws.log_exponent, 0.01)
        assert needed == 1 or laws.exact_errors(np.arange(max(1, needed - 2000), needed)).max(axis=0).min() > 0.01


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from([0.3, 0.05, 0.001]))
@example(50, 10, 0.05)
@example(3, 1, 0.3)
def test_the_exact_complexity_is_the_last_crossing_below_the_hellinger_bound(first, second, delta):
    assume(first != second)
    p, q = max(first, second) / 1000, min(first, second) / 1000
    bound = np.log(delta) / np.log(np.sqrt(p * q) + np.sqrt((1 - p) * (1 - q)))
    assume(bound < 1e5)
    sizes = np.arange(1, bound + 2)
    most = np.floor(sizes / (1 + np.log(p / q) / np.log((1 - q) / (1 - p))) + 1e-7)
    over = np.maximum(stats.binom.cdf(most, sizes, p), stats.binom.sf(most, sizes, q)) > delta * (1 + 1e-12)
    laws = windows.pose(COIN, ([p, 1 - p], [q, 1 - q])).at(0)
    assert laws.exact_sample_complexity(delta) == sizes[over].max(initial=0) + 1


def test_observed_counts_are_decided():
    assert windows.pose(COIN, TILTED).at(2).decide([[6, 4], [5, 5], [4, 6]]).tolist() == [True, False, False]
