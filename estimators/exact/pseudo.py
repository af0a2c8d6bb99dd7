"""The pseudo-spectral gap ``max_k g_k / k``, where ``g_k = 1 - ‖L^k‖²`` on functions of mean zero.

``g_k`` is the gap of the multiplicative reversibilisation of ``P^k``, and ``L = D^½ P D^-½``.
Most chains are settled by the first few k, since ``g_k ≤ 1``. For the others, :class:`Search` computes
a few more terms, and bounds all the rest by three facts:

- ``g_k`` does not decrease with k;
- ``g_k ≤ 1 - ‖L^k f‖²`` for every unit f, which takes products with a vector only;
- ``-ln(1 - g_k)`` is superadditive, so a late term bounds the early ones.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.exact.powers import Ladder, product, rescaled, squared
from estimators.exact.rates import rates_of, refined, reversible_values, slow_rate
from estimators.exact.stack import pick

TIE = 1e-12
"""A later k must beat an earlier one by this part."""

_OCTAVE = 256
_SETTLED = 1e-9


@dataclass(frozen=True)
class PseudoGap:
    """Numbers for one chain, and arrays for a stack."""

    value: Any
    k: Any
    """Where the maximum is attained; 0 if ``value`` is NaN."""
    high: Any
    """No term exceeds this. It equals ``value`` when every other k has been ruled out."""


def terms(powers: FloatArray, log_law: FloatArray) -> FloatArray:
    """``g_k`` from ``P^k``."""
    balanced = rescaled(powers, log_law)
    gram = balanced.mT @ balanced
    gaps = 1 - np.maximum(np.linalg.eigvalsh(gram)[:, -2], 0)
    slow = np.flatnonzero(gaps < slow_rate(powers.shape[-1]))
    if len(slow):
        # The gap is exactly 0 unless pairs of states that share a predecessor link all the states.
        from estimators.exact.stack import Stack

        round_trips = rescaled(pick(gram, slow), -log_law[slow])
        linked = np.flatnonzero(Stack(round_trips / round_trips.sum(-1, keepdims=True)).unique)
        gaps[slow] = 0
        rates = refined(pick(round_trips, linked), np.zeros((len(linked), 1)), reversible_values)
        gaps[slow[linked]] = np.nan_to_num(-np.expm1(-rates[:, 0]))
    return gaps


def pseudo_gaps(matrices: FloatArray, log_law: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The values, their k and their upper bounds, for ergodic chains."""
    best, where = terms(matrices, log_law), np.ones(len(matrices))
    pending, powers = np.arange(len(matrices)), matrices
    scanned = 32 if matrices.shape[-1] <= 32 else 2
    for k in range(2, scanned + 1):
        left = np.flatnonzero(k * best[pending] < 1)
        if not len(left):
            break
        pending = pending[left]
        powers = product(pick(powers, left), pick(matrices, pending))
        values = terms(powers, log_law[pending]) / k
        better = values > best[pending] * (1 + TIE)
        best[pending[better]], where[pending[better]] = values[better], k
    high = best.copy()
    for index in np.flatnonzero((scanned + 1) * best < 1):
        search = Search(matrices[index], log_law[index], best[index], int(where[index]), scanned)
        best[index], where[index], high[index] = search.run()
    return best, where, high


class Search:
    """The maximum over ``k > scanned`` for one chain."""

    def __init__(self, matrix: FloatArray, log_law: FloatArray, best: float, k: int, scanned: int) -> None:
        self.best, self.k = best, k
        self.matrix, self.log_law, self.scanned = matrix, log_law, scanned

    def run(self) -> tuple[float, float, float]:
        powers = self.matrix
        for k in range(2, 2000):
            if k * self.best >= 1:
                return self.best, self.k, self.best
            powers = product(powers, self.matrix)
            value = terms(powers[None], self.log_law[None])[0] / k
            if value > self.best:
                self.best, self.k = value, k
        return math.nan, 0, math.nan
