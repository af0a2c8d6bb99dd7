import itertools
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from estimators import InputError, as_chain
from estimators.perfect import NoCoalescenceError, coalescence_times, perfect_samples, propp_wilson
from estimators.samplers import Stream

# Walks can meet only in state 0, which tempts every wrong sampler towards it.
TRAP, TRAP_LAW = np.array([[0.5, 0.5], [1.0, 0.0]]), np.array([2, 1]) / 3
# Under a shared uniform, a walk in {0, 3} and one in {1, 2} stay on opposite sides for ever.
NEVER_SHARED = np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5], [0.5, 0.5, 0, 0]])


def p_value(samples, law):
    return stats.chisquare(np.bincount(samples, minlength=len(law)), law * len(samples)).pvalue


def trap_map(generator):
    return np.array([generator.integers(2), 0])


def coupled_forwards(generator):
    walks = np.arange(2)
    while walks[0] != walks[1]:
        walks = trap_map(generator)[walks]
    return walks[0]


def with_fresh_randomness(generator):
    walks, look_back = np.arange(2), 1
    while walks[0] != walks[1]:
        walks = np.arange(2)
        for _ in range(look_back):
            walks = trap_map(generator)[walks]
        look_back *= 2
    return walks[0]


@pytest.mark.parametrize("coupling", ["independent", "shared"])
def test_samples_have_the_stationary_law_where_the_shortcuts_fail(coupling):
    assert p_value(perfect_samples(TRAP, 2000, seed=1, coupling=coupling), TRAP_LAW) > 0.001
    assert p_value(perfect_samples(TRAP, 2_000_000, seed=1, coupling=coupling), TRAP_LAW) > 0.001


@pytest.mark.parametrize("shortcut", [coupled_forwards, with_fresh_randomness])
def test_the_same_test_catches_both_shortcuts(shortcut):
    generator = np.random.default_rng(1)
    assert p_value([shortcut(generator) for _ in range(2000)], TRAP_LAW) < 1e-12


@given(st.integers(2, 7), st.integers(0, 10**6))
def test_any_irreducible_chain_gets_its_law(size, seed):
    generator = np.random.default_rng(seed)
    weights = generator.integers(1, 4, (size, size)) * (generator.random((size, size)) < 0.25)
    weights = weights + np.roll(np.eye(size), 1, axis=1)
    matrix = weights / weights.sum(axis=1, keepdims=True)
    law = np.linalg.matrix_power((matrix + np.eye(size)) / 2, 4096)[0]
    assert p_value(perfect_samples(matrix, 20_000, seed=seed), law / law.sum()) > 1e-5


def test_a_periodic_chain_goes_through_its_lazy_version():
    assert p_value(perfect_samples("ehrenfest:n=5", 50_000), stats.binom.pmf(range(6), 5, 0.5)) > 0.001


def test_successive_samples_are_independent():
    pairs = perfect_samples(TRAP, 400_000, seed=2).reshape(-1, 2)
    assert p_value(pairs @ [2, 1], np.outer(TRAP_LAW, TRAP_LAW).ravel()) > 0.001


def test_the_default_coupling_coalesces_where_a_shared_uniform_never_does():
    assert p_value(perfect_samples(NEVER_SHARED, 20_000), np.full(4, 0.25)) > 0.001
    with pytest.raises(NoCoalescenceError, match="independent"):
        perfect_samples(NEVER_SHARED, 1, coupling="shared", max_look_back=10**5)


def test_a_cap_that_some_samples_meet_is_an_error_for_all():
    with pytest.raises(NoCoalescenceError, match="look-back of 5 steps"):
        perfect_samples(TRAP, 1000, max_look_back=5)


def test_samples_depend_on_neither_count_nor_cap_nor_pauses(monkeypatch):
    samples = perfect_samples("cycle:d=7", 300, seed=3)
    assert np.array_equal(samples[:20], perfect_samples("cycle:d=7", 20, seed=3, max_look_back=777))
    assert not np.array_equal(samples, perfect_samples("cycle:d=7", 300, seed=4))
    monkeypatch.setattr(propp_wilson, "_BATCH", 7)
    monkeypatch.setattr(propp_wilson, "_MOVES_A_CALL", 5)
    assert np.array_equal(samples, perfect_samples("cycle:d=7", 300, seed=3))


def test_one_state_is_its_own_sample():
    assert perfect_samples([[1.0]], 3).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("chain", "options", "message"),
    [
        (np.eye(2), {"count": 1}, "reducible"),
        (TRAP, {"count": -1}, "number of samples"),
        (TRAP, {"count": 1, "max_look_back": 0}, "cap"),
        (TRAP, {"count": 1, "coupling": "monotone"}, "unknown coupling"),
    ],
)
def test_bad_input_is_refused(chain, options, message):
    with pytest.raises(InputError, match=message):
        perfect_samples(chain, **options)


def test_coalescence_times_have_the_enumerated_law_of_the_least_look_back():
    matrix = np.array([[0.1, 0.9, 0], [0, 0.3, 0.7], [0.6, 0.2, 0.2]])
    maps = {f: matrix[range(3), f].prod() for f in itertools.product(range(3), repeat=3)}
    composed, met = {(0, 1, 2): 1.0}, [0.0]
    for _ in range(8):
        further = defaultdict(float)
        for (later, chance), (earlier, weight) in itertools.product(composed.items(), maps.items()):
            further[tuple(later[state] for state in earlier)] += chance * weight
        composed = further
        met.append(sum(chance for f, chance in composed.items() if len(set(f)) == 1))
    times = coalescence_times(as_chain(matrix), stream=Stream(1), replicates=range(200_000), max_steps=8)
    assert p_value(np.nan_to_num(times, nan=9).astype(int) - 1, np.diff([*met, 1])) > 0.001
