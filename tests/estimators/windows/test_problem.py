import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, as_chain, exact, windows

COIN, TILTED = "two-state:p=0.25,q=0.25", ([0.6, 0.4], [0.4, 0.6])


def precisely(problem, time):
    """ln D_t and ln B in 300 digits."""
    with mpmath.workdps(300):
        rows = [[mpmath.mpf(entry) for entry in row] for row in problem.chain.lazy(problem.alpha).matrix]
        power = mpmath.matrix([[entry / sum(row) for entry in row] for row in rows]) ** time
        laws = (mpmath.matrix([law.tolist()]) for law in (problem.pair.first, problem.pair.second))
        first, second = (law / sum(law) * power for law in laws)
        distance = sum((a - b) ** 2 / p for a, b, p in zip(first, second, problem.stationary, strict=True))
        affinity = sum(mpmath.sqrt(a * b) for a, b in zip(first, second, strict=True))
        return float(mpmath.log(distance)), float(mpmath.log(-mpmath.log(affinity)))


@pytest.mark.parametrize(
    ("chain", "pair", "alpha", "times"),
    [
        ("birth-death:d=5", "points:a=0,b=4", 0.2, [1, 7, 40, 300]),
        ("cycle:d=8", "points:a=0,b=2", 0, [1, 2, 9, 300]),
        ("pachinko", "points:a=0,b=1", 0, [1, 5, 50]),
        ("pachinko", "eigenvector:index=3", 0.5, [0, 1, 30]),
        ("birth-death:d=12,up=1e-4,down=0.5", "points:a=10,b=11", 0, [1, 12, 40, 150]),
        ("dirichlet:d=4", "points:a=0,b=stationary", 0, [0, 1, 10, 60]),
        ("biased-cycle:d=5", "points:a=0,b=1", 0.1, [1, 3, 100, 700]),
    ],
)
def test_distances_keep_their_digits_long_after_subtraction_loses_them(chain, pair, alpha, times):
    problem = windows.pose(chain, pair, alpha=alpha)
    for time in times:
        laws = problem.at(time)
        found = laws.log_distance(problem.stationary), laws.log_exponent
        assert found == pytest.approx(precisely(problem, time), abs=1e-8)


def test_the_distance_is_a_logarithm_where_it_underflows():
    for pair in ("fastest", "points:a=0,b=1"):
        problem = windows.pose("pachinko", pair)
        expected = problem.log_distance(0) + 2e9 * math.log(0.1)
        assert problem.log_distance(10**9) == pytest.approx(expected, rel=1e-12)
        assert problem.lasting_eigenvalue == pytest.approx(0.1)


def test_rounding_leaves_no_trace_of_parity_on_a_long_cycle():
    assert windows.pose("cycle:d=300", "points:a=0,b=2").log_distance(10**7) < 2e7 * math.log(math.cos(np.pi / 150))


@given(st.integers(0, 100), st.integers(0, 30), st.sampled_from([0, 0.3]))
def test_the_parts_by_eigenvector_sum_to_the_distance(seed, time, alpha):
    generator = np.random.default_rng(seed)
    weights = generator.random((5, 5))
    weights += weights.T
    chain, laws = weights / weights.sum(axis=1, keepdims=True), generator.dirichlet(np.ones(5), 2)
    problem = windows.pose(chain, laws, alpha=alpha)
    assert np.logaddexp.reduce(problem.log_parts(time)) == pytest.approx(problem.log_distance(time))
    assert problem.log_distance(time + 1) <= problem.log_distance(time)


def test_a_sine_shaped_difference_is_one_part_on_the_cycle():
    wave = np.sin(2 * np.pi * np.arange(8) / 8) / 16
    parts = np.exp(windows.pose("cycle:d=8", (1 / 8 + wave, 1 / 8 - wave)).log_parts(1))
    assert parts == pytest.approx([0, 0, 0.25, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("chain", "pair", "time"),
    [
        ("bipartite-clique:d=6", "fastest", 1),
        ("bipartite-clique:d=6", "points:a=0,b=1", 1),
        ("m2", "points:a=0,b=1", 1),
        ("shift-register:d=8", "points:a=0,b=1", 3),
    ],
)
def test_a_test_is_impossible_from_the_step_that_wipes_the_difference_out(chain, pair, time):
    problem = windows.pose(chain, pair)
    assert [problem.at(t).impossible for t in (time - 1, time, 10**6)] == [False, True, True]


def test_a_difference_lost_in_rounding_is_unknown_and_not_impossible():
    laws = windows.pose("biased-cycle:d=6,forward=0.7", "points:a=0,b=2").at(500)
    assert not laws.impossible
    assert math.isnan(laws.log_exponent)


def test_the_bounds_have_their_worked_values():
    problem = windows.pose(COIN, TILTED)
    theorem, exponent = (problem.log_distance(0), problem.ratio_bound, 0.05), problem.at(0).log_exponent
    # For (0.6, 0.4) against (0.4, 0.6): D = 2 · 0.2² / 0.5 = 0.16, ε = 2/3, and B = -ln(2√0.24) = 0.020411.
    assert windows.inverse_distance(theorem[0]) == pytest.approx(6.25)
    assert windows.theorem_7_samples(*theorem) == pytest.approx(1 / 12)  # 8 · (2/3) · 0.0025 · 6.25
    assert math.ceil(windows.theorem_6_samples(*theorem)) == 826  # 16 · 2.75568 · 2.99573 · 6.25 = 825.5
    assert windows.sufficient_samples(exponent, 0.05) == 147  # 2.99573 / 0.020411 = 146.8
    assert windows.necessary_samples(exponent, 0.05) == 41  # -ln(0.19) / 0.040822 = 40.7


def test_the_bounds_are_infinite_for_equal_laws_and_one_for_disjoint_ones():
    assert windows.theorem_6_samples(-np.inf, 0.0, 0.05) == windows.theorem_7_samples(-np.inf, 0.0, 0.05) == np.inf
    for bound in (windows.sufficient_samples, windows.necessary_samples):
        assert bound(np.array([-np.inf, np.inf]), 0.05).tolist() == [np.inf, 1]
    assert windows.theorem_7_samples(0.0, 0.0, 0.05) == 0


def test_centring_shrinks_the_distance_and_bounds_the_ratio_between_the_laws():
    plain, centred = (windows.pose("birth-death:d=4", "points:a=0,b=3", centre=eta) for eta in (0, 0.3))
    law = exact.stationary_law(as_chain("birth-death:d=4"))
    assert centred.pair.first == pytest.approx(np.array([0.8, 0, 0, 0.1]) + 0.1 * law)
    assert centred.log_distance(3) == pytest.approx(plain.log_distance(3) + 2 * math.log(0.7))
    assert plain.ratio_bound == 0 < centred.ratio_bound <= 0.1


def test_the_statistical_time_along_one_mode_is_theorem_11s():
    problem = windows.pose("two-state:p=0.9,q=0.9", TILTED)
    expected = math.log(1e6 * 0.16) / (2 * math.log(1 / 0.8))
    assert problem.statistical_time([5, 1e6]) == pytest.approx([np.nan, expected], nan_ok=True)
    clique = [windows.pose("bipartite-clique:d=4", end).statistical_time(1e6) for end in ("slowest", "fastest")]
    assert clique == [np.inf, 0]


def test_the_statistical_time_of_any_pair_is_where_n_times_the_distance_crosses_one():
    problem = windows.pose("birth-death:d=6", "points:a=1,b=2")
    time = math.floor(problem.statistical_time(1e4))
    assert problem.log_distance(time + 1) < -math.log(1e4) <= problem.log_distance(time)


def test_a_chain_that_is_not_reversible_gets_no_spectral_claims():
    problem = windows.pose("biased-cycle:d=5", "points:a=0,b=1")
    assert math.isnan(problem.lasting_eigenvalue)
    with pytest.raises(InputError, match="not reversible"):
        problem.log_distance(1)
