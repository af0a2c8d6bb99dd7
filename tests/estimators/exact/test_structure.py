"""Classes, periods, stationary laws, and passage between states."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import as_chain, exact
from estimators.errors import InputError
from estimators.exact import powers


@given(st.integers(1, 8), st.integers(0, 10**6))
def test_classes_and_periods_are_those_that_powers_of_the_support_show(size, seed):
    random = np.random.default_rng(seed)
    edges = random.uniform(size=(size, size)) < 0.08
    edges[np.arange(size), random.integers(size, size=size)] = True
    walks = np.array([np.linalg.matrix_power(edges, n) for n in range(3 * size + 1)])
    reach = walks.any(axis=0)
    closed = sorted({tuple(np.flatnonzero(reach[i])) for i in range(size) if reach[reach[i], i].all()})
    found = exact.structure(edges / edges.sum(axis=1, keepdims=True))
    assert [tuple(states) for states in found.closed_classes] == closed
    assert [tuple(states) for states in found.classes] == sorted({tuple(np.flatnonzero(r)) for r in reach & reach.T})
    assert found.periods == [np.gcd.reduce(np.flatnonzero(walks[:, states[0], states[0]])) for states in closed]
    assert set(found.transient) == set(range(size)).difference(*closed)


def test_a_reducible_chain_is_refused_with_the_state_that_traps_it():
    with pytest.raises(InputError, match='"1" is absorbing, so it never leads to state "0"'):
        exact.require_irreducible([[0.5, 0.5], [0, 1]])


@pytest.mark.parametrize("size", [33, 129, 300])
def test_blocked_elimination_keeps_relative_accuracy_over_a_hundred_decades(size):
    """A Metropolis chain, and a circulation that keeps its law but not its reversibility."""
    random = np.random.default_rng(size)
    law = 10.0 ** random.uniform(-100, 0, size)
    flows = np.minimum(law[:, None], law) / (2 * size) + law.min() / 4 * np.roll(np.eye(size), 1, axis=1)
    matrix = flows / law[:, None]
    matrix += np.diag(1 - matrix.sum(axis=1))
    np.testing.assert_allclose(exact.stationary_law(matrix), law / law.sum(), rtol=1e-13)
    assert not exact.is_reversible(matrix)


def test_a_tiny_circulation_makes_a_chain_irreversible():
    assert not exact.is_reversible([[1, 2e-20, 1e-20], [1e-20, 1, 2e-20], [2e-20, 1e-20, 1]])


@pytest.mark.parametrize("size", [2, 7, 75])
def test_hitting_times_on_a_cycle_are_products_of_the_two_distances(size):
    apart = np.abs(np.arange(size)[:, None] - np.arange(size))
    np.testing.assert_allclose(exact.hitting_times(f"cycle:d={size}"), apart * (size - apart), rtol=1e-13)
    assert exact.kemeny_constant(f"cycle:d={size}") == pytest.approx((size**2 - 1) / 6)


def test_the_gamblers_ruin_has_its_closed_form():
    matrix = np.array(as_chain("path:d=11").matrix)
    matrix[[0, -1]] = np.eye(11)[[0, -1]]
    found, inner = exact.absorption(matrix), np.arange(1, 10)
    np.testing.assert_allclose(found.probabilities, [1 - inner / 10, inner / 10])
    np.testing.assert_allclose(found.mean_steps, inner * (10 - inner))
    np.testing.assert_allclose(exact.hitting_times(matrix, [0, 10])[1:-1], found.mean_steps)
    assert exact.hitting_times(matrix, 0).tolist() == [0] + [np.inf] * 10


def test_a_target_on_the_way_to_a_trap_is_hit_in_finite_time():
    assert exact.hitting_times([[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]], "1").tolist() == [2, 0, np.inf]


def test_kemenys_constant_survives_hitting_times_that_overflow():
    size = 200
    chain = f"birth-death:d={size},up=0.001,down=0.5"
    decays = 0.501 - 2 * np.sqrt(0.0005) * np.cos(np.pi * np.arange(1, size) / size)
    assert np.isnan(exact.hitting_times(chain)[0, -1])
    assert exact.kemeny_constant(chain) == pytest.approx(np.sum(1 / decays), rel=1e-10)


def test_the_entropy_rate_counts_a_diagonal_that_rounds_to_one():
    assert exact.entropy_rate("shift-register:d=8") == pytest.approx(np.log(2))
    assert exact.entropy_rate([[1, 1e-20], [1e-20, 1]]) == pytest.approx(1e-20 * (1 + np.log(1e20)), rel=1e-12, abs=0)


def test_a_ladder_short_of_memory_gives_the_same_powers(monkeypatch):
    matrices = as_chain("two-state:p=1e-9,q=1e-8").matrix[None]
    expected = powers.Ladder(matrices).power(2**31 - 1)
    monkeypatch.setattr(powers, "_LADDER_BYTES", 0)
    ladder = powers.Ladder(matrices)
    ladder[40]
    np.testing.assert_array_equal(ladder.power(2**31 - 1), expected)
