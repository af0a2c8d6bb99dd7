"""Powers of stacks of transition matrices, by squaring.

Rows are rescaled after each product. What rounding leaves is then a small relative change of each entry,
which changes slow rates by as little, so errors grow with the logarithm of the exponent.
"""

from itertools import pairwise
from threading import Lock

import numpy as np

from estimators.arrays import FloatArray

MAX_SQUARINGS = 960
"""Rates below 2 to the minus this come close to underflow, and are unresolved."""

_LADDER_BYTES = 2**30


def product(first: FloatArray, second: FloatArray) -> FloatArray:
    """The product of transition matrices."""
    result = first @ second
    result /= result.sum(-1, keepdims=True)
    return result


def squared(matrices: FloatArray, times: int = 1) -> FloatArray:
    """``P`` to the power ``2**times``."""
    for _ in range(times):
        matrices = product(matrices, matrices)
    return matrices


def lazy_matrix(matrices: FloatArray, alpha: float | FloatArray) -> FloatArray:
    """``αI + (1 - α)P``."""
    return (1 - alpha) * matrices + alpha * np.eye(matrices.shape[-1]) if np.any(alpha) else matrices


def rescaled(matrices: FloatArray, log_law: FloatArray) -> FloatArray:
    """``D^½ P D^-½`` with ``D = diag π``, even where π underflows. Minus ``log_law`` undoes it."""
    if np.abs(log_law).max(initial=0) < 600:
        root = np.exp(log_law / 2)
        return matrices * root[..., :, None] / root[..., None, :]
    if matrices.ndim > 2 and len(matrices) > 1:
        return np.stack([rescaled(*pair) for pair in zip(matrices, log_law, strict=True)])
    # Where the cap applies, the entry has underflowed to 0.
    return matrices * np.exp(np.minimum((log_law[..., :, None] - log_law[..., None, :]) / 2, 700))


class Ladder:
    """``ladder[j]`` is ``P`` to the power ``2**j``. Past a gigabyte, most rungs are recomputed, not kept."""

    def __init__(self, matrices: FloatArray) -> None:
        self._rungs, self._lock = {0: matrices}, Lock()

    def __getitem__(self, level: int) -> FloatArray:
        with self._lock:
            return self._rungs[level] if level in self._rungs else self._climb(level)

    def _climb(self, level: int) -> FloatArray:
        rungs = self._rungs
        for below in range(max(j for j in rungs if j <= level), level):
            rungs[below + 1] = self.square(rungs[below])
            if len(rungs) > max(_LADDER_BYTES // (rungs[0].nbytes or 1), 6):
                # Forget the rung that is cheapest to make again, for its distance from the one in use.
                spare = [(j, j - i) for i, j in pairwise(sorted(rungs)) if j != below + 1]
                del rungs[min(spare, key=lambda item: item[1] / abs(level + 0.5 - item[0]))[0]]
        return rungs[level]

    def square(self, matrices: FloatArray) -> FloatArray:
        return squared(matrices)

    def power(self, exponent: int) -> FloatArray:
        """``P`` to a positive power."""
        levels = [j for j in range(exponent.bit_length()) if exponent >> j & 1]
        result = self[levels[0]]
        for level in levels[1:]:
            result = product(result, self[level])
        return result
