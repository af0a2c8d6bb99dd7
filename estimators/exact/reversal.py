"""An irreducible chain run backwards, its edge measure, its reversibilisations and its Dirichlet form."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from estimators.chains.chain import MAX_DENSE_STATES, Chain, check_size
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.classes import require_irreducible
from estimators.exact.quantities import is_reversible, log_stationary_law, stationary_law

type Matrix = np.ndarray | csr_array


def _irreducible(source: ChainLike) -> Chain:
    chain = as_chain(source)
    require_irreducible(chain)
    if np.isnan(stationary_law(chain)[0]):
        raise InputError(f"{chain.name}: its stationary law is unresolved, and this needs it.")
    return chain


def _derived(chain: Chain, matrix: Matrix, what: str) -> Chain:
    return Chain.from_matrix(matrix, states=chain.labels, name=f"{chain.name} ({what})")


def _fast(chain: Chain, by_edge: np.ndarray) -> Matrix:
    """Values on the chain's edges as a matrix, in the form that multiplies faster."""
    if chain.edges * 16 > chain.size**2 and chain.size <= MAX_DENSE_STATES:
        return chain.to_dense(by_edge)
    return _sparse(chain, by_edge)


def _sparse(chain: Chain, by_edge: np.ndarray) -> csr_array:
    matrix = chain.sparse.copy()
    matrix.data[:] = by_edge
    return matrix


def edge_measure(chain: ChainLike) -> csr_array:
    """``Q = diag(π) P``, the law of a stationary step, as a SciPy sparse array."""
    chain = _irreducible(chain)
    return _sparse(chain, _flows(chain))


def _flows(chain: Chain) -> np.ndarray:
    return stationary_law(chain)[chain.sources] * chain.probabilities


def time_reversal(chain: ChainLike) -> Chain:
    """``P*(i, j) = π_j P(j, i) / π_i``."""
    chain = _irreducible(chain)
    if is_reversible(chain):
        return chain
    return _derived(chain, _backwards(chain), "reversed")


def _backwards(chain: Chain) -> Matrix:
    log_law = log_stationary_law(chain)
    half = np.exp((log_law[chain.sources] - log_law[chain.targets]) / 2)
    return _fast(chain, chain.probabilities * half * half).T


def additive_reversibilization(chain: ChainLike) -> Chain:
    """``(P + P*) / 2``."""
    chain = _irreducible(chain)
    if is_reversible(chain):
        return chain
    return _derived(chain, (_fast(chain, chain.probabilities) + _backwards(chain)) / 2, "additive")


def multiplicative_reversibilization(chain: ChainLike) -> Chain:
    """``P†= P* P``."""
    chain = _irreducible(chain)
    edges = min(float(np.sum(np.diff(chain.row_starts) ** 2.0)), chain.size**2)
    check_size(f"the multiplicative reversibilisation of {chain.name}", states=chain.size, edges=edges)
    return _derived(chain, _backwards(chain) @ _fast(chain, chain.probabilities), "multiplicative")


def _function(chain: Chain, values: ArrayLike) -> np.ndarray:
    function = np.asarray(values, float)
    if function.shape != (chain.size,):
        raise InputError(f"{chain.name} has {chain.size} states, but the function has shape {function.shape}.")
    return function


def dirichlet_form(chain: ChainLike, function: ArrayLike) -> float:
    """``½ Σ Q(i, j) (f_i - f_j)²``. Over :func:`variance`, it is at least the gap of ``(P + P*) / 2``."""
    chain = _irreducible(chain)
    values = _function(chain, function)
    return float(_flows(chain) @ (values[chain.sources] - values[chain.targets]) ** 2 / 2)


def variance(chain: ChainLike, function: ArrayLike) -> float:
    """The variance of a function of the state, under π."""
    chain = _irreducible(chain)
    law, values = stationary_law(chain), _function(chain, function)
    values = values - values[law.argmax()]
    return float(law @ (values - law @ values) ** 2)
