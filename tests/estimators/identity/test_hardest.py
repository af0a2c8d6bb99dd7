import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from estimators import InputError, as_chain, exact
from estimators.identity import chain_distance, divergence_rate, hardest_alternative, perturb
from estimators.identity.tilting import candidates

REFERENCE = np.array([[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]])


def rate(matrix, reference):
    """From the definition, for positive matrices."""
    size = len(matrix)
    law = np.linalg.solve((np.eye(size) - matrix + 1).T, np.ones(size))
    return law @ (matrix * np.log(matrix / reference)).sum(axis=1)


def least_rate(reference, epsilon, alpha):
    """By a general optimiser over all the entries of three states, for each entry that may move by ε/2."""

    def lazy_rate(entries):
        lazy, lazy_reference = (alpha * np.eye(3) + (1 - alpha) * m for m in (entries.reshape(3, 3), reference))
        return 1e3 * rate(lazy, lazy_reference)

    sums = {"type": "eq", "fun": lambda entries: entries.reshape(3, 3).sum(axis=1) - 1}
    least = np.inf
    for entry, moved in ((e, reference.flat[e] + sign * epsilon / 2) for e in range(9) for sign in (-1, 1)):
        if 0 < moved < 1:
            bounds = [(moved, moved) if other == entry else (1e-9, 1) for other in range(9)]
            found = minimize(lazy_rate, reference.ravel(), bounds=bounds, constraints=sums, tol=1e-10)
            least = min(least, found.fun / 1e3) if found.success else least
    return least


@pytest.mark.parametrize("alpha", [0, 0.6])
@pytest.mark.parametrize(
    "source", ["dirichlet:d=3,seed=1", [[0.59, 0.4, 0.01], [0.5, 0.499, 0.001], [0.004, 0.001, 0.995]]]
)
def test_a_candidate_has_the_least_divergence_rate_that_an_optimiser_finds(source, alpha):
    reference = as_chain(source)
    found = candidates(reference, 0.2, alpha=alpha, start=0, per_row=False)
    ours = min(divergence_rate(own.chain.lazy(alpha), reference.lazy(alpha)) for own in found)
    assert ours == pytest.approx(least_rate(reference.matrix, 0.2, alpha), rel=0.003)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([2, 3, 12]), st.floats(1e-4, 0.999), st.sampled_from([0, 0.3, 0.99]))
def test_every_candidate_is_an_irreducible_chain_just_over_epsilon_away(seed, degree, epsilon, alpha):
    reference = as_chain(f"random-sparse:d={degree + 1},degree={degree},seed={seed}")
    for own in candidates(reference, epsilon, alpha=alpha, start=0, per_row=True):
        assert epsilon < chain_distance(own.chain, reference) < epsilon * (1 + 1e-6)
        assert exact.is_irreducible(own.chain)


@pytest.mark.parametrize("test", ["monte-carlo", "per-row", "e-value"])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_the_hardest_alternative_changes_an_even_row_and_not_the_rarest(test, order):
    reference = as_chain(REFERENCE[order][:, order])
    found = hardest_alternative(reference, 0.1, test=test)
    assert divergence_rate(found, reference) < divergence_rate(perturb(reference, 0.1), reference) / 3


def test_a_rare_state_with_one_successor_is_given_another():
    found = hardest_alternative([[0.5, 0.4999, 1e-4], [0.5, 0.5, 0], [1, 0, 0]], 0.1)
    assert found.matrix[2] == pytest.approx([0.95, 0, 0.05])


def test_the_search_gives_the_same_chain_each_time():
    assert hardest_alternative("dirichlet:d=4", 0.3, alpha=0.5) == hardest_alternative("dirichlet:d=4", 0.3, alpha=0.5)


@pytest.mark.parametrize(
    ("reference", "arguments", "cause"),
    [
        ("m2", {"epsilon": 1.5}, "epsilon"),
        ("m2", {"test": "chi"}, "unknown test"),
        ([[1, 0], [0.5, 0.5]], {}, "reducible"),
        ([[1]], {}, "one state"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(reference, arguments, cause):
    with pytest.raises(InputError, match=cause):
        hardest_alternative(reference, **{"epsilon": 0.1} | arguments)
