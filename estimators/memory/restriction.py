"""The restricted chain ``Z``: what is left of the sequence of contexts when all but the good ones are struck out."""

import numpy as np

from estimators import exact
from estimators.arrays import BoolArray, IntArray
from estimators.chains.chain import Chain
from estimators.errors import InputError
from estimators.memory.contexts import word_codes
from estimators.memory.recording import Recording

_LOOKS = (2**14, 2**22)


def restricted_chain(chain: Chain, keep: BoolArray) -> Chain:
    """The chain watched only on the kept states G. Its stationary law is ``μ(w) / μ(G)``.

    Its matrix is ``P_GG + P_GB (I - P_BB)^-1 P_BG``. The other states are removed one at a time, with no
    subtraction, so that a slow chain loses no accuracy.
    """
    keep = np.asarray(keep, bool)
    if keep.shape != (chain.size,) or not keep.any():
        raise InputError(f"keep must mark at least one of the {chain.size} states of {chain.name}.")
    exact.require_irreducible(chain)
    order = np.argsort(~keep, kind="stable")
    matrix, kept = chain.matrix[np.ix_(order, order)], int(keep.sum())
    for last in range(chain.size - 1, kept - 1, -1):
        entering = np.flatnonzero(matrix[:last, last])
        matrix[entering, :last] += np.outer(matrix[entering, last], matrix[last, :last] / matrix[last, :last].sum())
    states = [chain.states[state] for state in order[:kept]]
    return Chain.from_matrix(matrix[:kept, :kept], states=states, name=f"{chain.name} (restricted)")


def restricted_path(run: np.ndarray, symbols: int, depth: int, good: IntArray) -> IntArray:
    """The codes of the ``good`` contexts in the order in which the run visits them."""
    contexts = word_codes(run, symbols, depth) // symbols
    return contexts[np.isin(contexts, good)].astype(np.int64)


def seen_aperiodic(run: Recording, symbols: int, depth: int, good: IntArray) -> bool:
    """Whether the start of the run proves ``Z`` aperiodic, by return times that have no common factor."""
    for length in _LOOKS:
        path = restricted_path(run.head(length), symbols, depth, good)
        times = np.argsort(path, kind="stable")
        if np.gcd.reduce(np.diff(times)[np.diff(path[times]) == 0]) == 1:
            return True
    return False
