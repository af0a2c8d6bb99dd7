import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, memory

HALVING = memory.Decay(scale=0.2, rate=0.5)


@given(st.lists(st.floats(0, 3), max_size=4), st.floats(0, 2), st.floats(0, 0.8), st.integers(0, 6))
def test_the_tails_of_a_decay_are_its_sums(head, scale, rate, depth):
    decay = memory.Decay(tuple(head), scale, rate)
    values = np.array([head[i] if i < len(head) else scale * rate**i for i in range(300)])
    tails = np.cumsum(values[::-1])[::-1]
    assert decay.tail(depth) == pytest.approx(tails[depth])
    assert decay.double_tail(depth) == pytest.approx(tails[depth:].sum())


def test_the_horizon_is_where_the_double_tail_reaches_one_over_n():
    assert HALVING.horizon(10**6) == 20  # Δ is 0.8 at depth 0, 1.5e-6 at 19 and 7.6e-7 at 20.
    assert memory.Decay().horizon(10**6) == 0


@pytest.mark.parametrize("text", ["0.2", "0.2,1", "-1,0.5", "a,b"])
def test_a_bad_decay_is_refused(text):
    with pytest.raises(InputError):
        memory.Decay.parse(text)


def test_two_equally_frequent_contexts_turn_good_near_800_symbols():
    assert memory.Setting(700, 2, 1, memory.Decay()).good_threshold > 350
    assert memory.Setting(800, 2, 1, memory.Decay()).good_threshold < 400


def test_the_provable_radius_shrinks_where_no_context_is_ever_good():
    def setting(length):
        return memory.Setting(length, 2, 4, HALVING)

    assert setting(10**12).good_threshold > 10**12 / 16
    assert setting(10**12).heuristic_radius(np.array(10**12 // 16)) == pytest.approx(1.05, abs=0.005)
    assert setting(20_000).provable_radius(np.array(1250), 0.05) < 0.2
    assert setting(10_000).provable_radius(np.array(625), 0.05) > 0.2


def test_the_heuristic_stationary_radius_has_its_worked_values():
    assert memory.Setting(10**6, 2, 4, HALVING).coupling_constant(np.array(0.6)) == pytest.approx(650, abs=1)
    setting, visits = memory.Setting(2000, 2, 1, memory.Decay()), np.array([1000, 1000])
    assert setting.stationary_radius(visits, np.array(0.6), 0.05) == pytest.approx(0.44465, abs=1e-5)
    assert setting.stationary_radius(visits, np.array(0.0), 0.05) == 1
    assert np.isnan(setting.stationary_radius(visits // 100, np.array(0.6), 0.05))


def test_the_overlap_is_over_good_contexts_and_allows_for_their_radii():
    rows, radii = np.array([[0.7, 0.3], [0.3, 0.7], [0.0, 1.0]]), np.array([0.1, 0.2, 0.1])
    assert memory.least_overlap(rows, radii, np.array([True, True, False])) == pytest.approx(0.45)
    assert memory.least_overlap(rows, 4 * radii, np.ones(3, bool)) == 0


def test_the_default_depth_is_the_last_at_which_even_contexts_are_good():
    """Two symbols need 2^(2k+1) ≤ n / log² n, which is 56.6, 2,517 and 6.29e8 at these lengths."""
    assert [memory.default_depth(length, 2) for length in (10**4, 10**6, 10**12)] == [2, 5, 14]
    assert memory.default_depth(1, 2) == 1
