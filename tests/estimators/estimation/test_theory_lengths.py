"""Each value is worked out by hand. δ is often a multiple of a power of e, so that a logarithm comes out whole."""

from math import exp, inf

import numpy as np
import pytest

from estimators import as_chain, estimation

A = [[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]]


def test_the_length_for_the_least_stationary_probability():
    given = {"pi_min": 0.25, "alpha": 0.75, "epsilon": 0.2, "delta": 4 * exp(-5)}
    # The logarithm is 5, 1/(0.25 · 0.2)² is 400, and 1/(0.25 · 0.1) is 40. A periodic chain has no length.
    assert estimation.pi_min_sample_complexity(lazy_gap=np.array([0.1, 0]), **given) == pytest.approx([80_000, inf])


def test_the_length_for_the_gap():
    # m = s ln(200 m), where s = ln(200) / (0.1 · 0.5 · 0.01²) = 1,059,663. At m = 2.3604e7 the logarithm is 22.2752.
    length = estimation.gap_sample_complexity(states=10, pi_min=0.1, gap=0.5, accuracy=0.01, delta=0.05)
    assert length == pytest.approx(2.3604e7, rel=2e-5)


@pytest.mark.parametrize(
    ("states", "pi_min", "gap", "delta", "length"),
    [
        (10, 0.05, 0.5, 0.1, 20_000),  # The states rule, as 10 > ln 100: 10 · 100 · 20. Mixing needs only 221.
        (2, 0.25, 0.5, 10 * exp(-8), 3200),  # The logarithm, 8, rules: 8 · 100 · 4. Mixing needs only 58.
        (4, 0.25, 1e-4, 10 * exp(-6), 240_000),  # Mixing rules: ln(4 · 2.5/δ) = 6, times 10,000 · 4.
    ],
)
def test_the_length_for_the_matrix_in_each_regime(states, pi_min, gap, delta, length):
    given = {"states": states, "pi_min": pi_min, "gap": gap, "delta": delta}
    assert estimation.matrix_sample_complexity(start_norm=2.5, accuracy=0.1, **given) == pytest.approx(length)


def test_laziness_and_mixing_in_uniform_each_use_up_part_of_epsilon():
    layout = estimation.RowLayout.dense(2)
    lazy = estimation.lazy_matrix_extension(0.75, layout)
    assert lazy.accuracy(0.2) == pytest.approx(0.05)
    # A tenth of ε in uniform moves a row by 0.04, and a quarter of the 0.16 that is left is 0.04.
    assert estimation.mixing_in_uniform(lazy, 0.1, layout).accuracy(0.2) == pytest.approx(0.04)


def test_the_length_for_the_average_mixing_time_in_each_regime():
    # 5 · 2 · 2 · e⁴ = 1,091.963, times the spread 27, or times its own logarithm 6.99573 where that is larger.
    lengths = estimation.average_mixing_sample_complexity(mixing_time=5, spread=np.array([27, 1]), accuracy=exp(-2))
    assert lengths == pytest.approx([29_483.0, 7639.08], rel=1e-5)


def test_the_scale_of_the_cover_time():
    # 40 steps to reach the rarest state, and 10 for each of 6 visits.
    assert estimation.cover_time_scale(pi_min=0.1, gap=0.25, visits=6) == pytest.approx(100)


def test_the_deviation_bounds_and_their_length():
    # 2e⁻⁴ = 0.036631, and 2 · 99 · 0.0001 = 0.0198. The class's complexity uses up 0.2 of its deviation.
    assert estimation.yu_bound(blocks=100, beta=1e-4, epsilon=0.4) == pytest.approx(0.056431, abs=1e-6)
    assert estimation.uniform_bound(blocks=100, beta=1e-4, deviation=0.6, rademacher=0.1) == pytest.approx(
        0.056431, abs=1e-6
    )
    # 16 ln 40 = 59.02 makes 60 blocks. Then 3/s² ≤ 0.1/240 needs s ≥ √7200 = 84.85.
    assert estimation.deviation_length(estimation.polynomial_mixing_time(3, 2), epsilon=0.5, delta=0.1) == 60 * 85


def test_the_lags_that_estimators_and_intervals_need():
    # A register of three bits has forgotten its start after three steps, and not before.
    register = as_chain("shift-register:d=8")
    for quantity, name in [("pseudo_spectral_gap", "skipped"), ("mixing_time", "contraction")]:
        assert estimation.estimator_lag(quantity, name, register, 0.25) == 3
    # For A, β(1) = 0.325 and β(2) = 0.1825, and the first and last rows overlap by 0.3.
    assert estimation.estimator_lag("average_mixing_time", "skipped", as_chain(A), 0.25) == 2
    assert estimation.interval_lag("mixing_time", "contraction", as_chain(A)) == pytest.approx(10 / 3)
