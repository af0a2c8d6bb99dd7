"""Each value is worked out by hand. δ is often a multiple of a power of e, so that a logarithm comes out whole."""

from math import exp

import numpy as np
import pytest

from estimators import as_chain, identity
from estimators.identity import statistics
from estimators.observed.two_sample import two_sample_test

COIN = as_chain([[0.5, 0.5], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("mixing_time", "length"),
    [
        (3, 7000),  # Testing rules: √4 · 100 · ln(40/δ) = 2 · 100 · 7, over π* = 0.2.
        (1000, 31_534.26),  # Mixing rules: 1,000 · ln(20/δ) = 1,000 · 6.306853, over 0.2.
    ],
)
def test_the_length_of_the_test_in_each_regime(mixing_time, length):
    given = {"states": 4, "pi_min": 0.2, "alpha": 0.75, "epsilon": 0.4, "delta": 40 * exp(-7)}
    assert identity.identity_sample_complexity(lazy_mixing_time=mixing_time, **given) == pytest.approx(length)


def test_the_divergence_rate_weighs_rows_by_the_true_chains_law():
    # Half of the time the row is (1/2, 1/2) against (1/4, 3/4), which diverge by ln(4/3)/2 = 0.143841.
    assert identity.divergence_rate(COIN, as_chain([[0.25, 0.75], [0.5, 0.5]])) == pytest.approx(0.0719205)


def test_the_statistics():
    counts = np.array([[7, 1, 2, 2]])
    # 2(7 ln(7/4) + ln(1/4)) = 2(3.917311 - 1.386294), and the second row fits exactly.
    assert statistics.likelihood_ratio(counts, COIN) == pytest.approx([5.062032])
    # Add-half betting on a fair coin multiplies the stake by 1·3·5·7·9·11·13 · 1 / 8!, then by 1·3 · 1·3 / 4!.
    assert np.exp(statistics.log_e_value(counts, COIN)) == pytest.approx([135_135 / 40_320 * 9 / 24])
    # (9 - 7) + (9 - 1) = 10, over 8 · 2 · 1/2.
    assert statistics.largest_row_statistic(counts, COIN) == pytest.approx([1.25])
    # The states are left 8 and 4 times, where 6 are expected.
    assert statistics.visit_deviation(counts, COIN, np.array([0.5, 0.5])) == pytest.approx([1 / 3])


def test_the_bound_on_the_distance_from_a_chain_and_from_a_sample():
    # At the level 10e⁻⁸, a row of 99 counts has the radius √(2 · 100 · 8)/99 + 2/100 = 0.424040.
    counts = np.array([[60, 39], [39, 60]])
    verdict = identity.identity_test(counts, COIN, starts=0, method="e-value", delta=20 * exp(-8))
    assert (verdict.distance, verdict.distance_bound) == pytest.approx((21 / 99, 0.636162))
    runs, options = (np.array([0]), np.array([199])), {"simulations": None, "epsilon": None, "seed": 0}
    verdict = two_sample_test(counts, counts[::-1], runs, method="e-value", delta=40 * exp(-8), **options)
    assert (verdict.distance, verdict.distance_bound) == pytest.approx((42 / 99, 1.272323))
