import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from estimators import exact
from estimators.errors import InputError
from estimators.exact import batched

QUANTITIES = {
    **{
        name: lambda api, chain, name=name: getattr(api, name)(chain)
        for name in (
            "is_irreducible",
            "period",
            "is_reversible",
            "stationary_law",
            "spectral_gap",
            "absolute_gap",
            "multiplicative_gap",
            "mixing_time",
            "average_mixing_time",
        )
    },
    "pseudo_gap": lambda api, chain: api.pseudo_spectral_gap(chain).value,
    "pseudo_k": lambda api, chain: api.pseudo_spectral_gap(chain).k,
    "curves": lambda api, chain: api.distance_curves(chain, [9, 0, 1000, 8]).average,
}


@pytest.fixture(scope="module")
def matrices():
    """Ergodic, slow, reversible, periodic and reducible chains, side by side."""
    random = np.random.default_rng(0)
    weights = random.uniform(size=(60, 4, 4))
    weights[:15] **= 30
    weights[15:40] *= random.uniform(size=(25, 4, 4)) < 0.35
    weights[35:45] += weights[35:45].mT
    weights[45:50] += 1e12 * np.eye(4)
    weights[50] = np.roll(np.eye(4), 1, axis=1)
    weights[51] = np.eye(4, k=-1) + 1e-120 * np.eye(4, k=1)
    weights[51, 0, 0], weights[51, 3, 0] = 1, 1
    weights += (weights.sum(-1, keepdims=True) == 0) * np.eye(4)
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", QUANTITIES)
def test_each_result_is_that_of_the_chain_alone_bit_for_bit(matrices, name):
    quantity = QUANTITIES[name]
    together = quantity(batched, matrices.reshape(6, 10, 4, 4))
    assert together.shape[:2] == (6, 10)
    np.testing.assert_array_equal(np.concatenate(together), [quantity(exact, matrix) for matrix in matrices])


def test_each_matrix_may_have_its_own_threshold(matrices):
    thresholds = np.linspace(0.01, 0.45, len(matrices))
    alone = [exact.mixing_time(*pair) for pair in zip(matrices, thresholds, strict=True)]
    np.testing.assert_array_equal(batched.mixing_time(matrices, thresholds), alone)


@pytest.mark.parametrize("name", QUANTITIES)
def test_an_empty_stack_gives_an_empty_result(name):
    assert len(QUANTITIES[name](batched, np.empty((0, 3, 3)))) == 0


@pytest.mark.parametrize("bad", [np.ones((2, 2)), np.ones((2, 3)) / 3, [[np.nan, 1], [0, 1]], [[2, -1], [0, 1]]])
def test_what_is_not_a_stack_of_transition_matrices_is_refused(bad):
    with pytest.raises(InputError, match="stack of matrices"):
        batched.stationary_law(bad)


@given(arrays(bool, (3, 5, 5)))
def test_classes_and_periods_are_those_of_the_powers_of_the_support(support):
    support |= np.eye(5, dtype=bool) & ~support.any(axis=-1, keepdims=True)
    stack = batched.stack(support / support.sum(axis=-1, keepdims=True))
    linked = np.linalg.matrix_power(support + np.eye(5), 4).all(axis=(1, 2))
    primitive = np.linalg.matrix_power(support.astype(float), 17).all(axis=(1, 2))  # Wielandt's exponent.
    assert (stack.irreducible == linked).all()
    assert ((stack.irreducible & stack.converges) == primitive).all()
