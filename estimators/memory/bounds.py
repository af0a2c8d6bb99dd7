"""Good states, and deviation bounds that depend on the data alone once the decay is assumed.

Arrays have any leading batch axes: ``counts`` ends in ``(contexts, symbols)`` and ``visits`` in ``(contexts,)``.
Contexts that never occur may be left out. ``log`` is to base 2.

Only :meth:`Setting.provable_radius` is proved. The poster of Asadi et al. defines neither its good states nor
its constant B, so what rests on them is a reconstruction, and is called heuristic.
"""

import math
from dataclasses import dataclass

import numpy as np

from estimators import intervals
from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.compiled import kernel
from estimators.memory.decay import Decay


def default_depth(length: int, symbols: int) -> int:
    """The largest k ≥ 1 at which equally frequent contexts are good: ``n / |A|^k ≥ |A|^(k+1) log² n``."""
    room = length / (symbols * math.log2(max(length, 2)) ** 2)
    return max(1, math.floor(math.log(room, max(symbols, 2)) / 2))


@dataclass(frozen=True)
class Setting:
    """A sample of ``length`` symbols, cut into contexts of ``depth``, from a source with this decay."""

    length: int
    symbols: int
    depth: int
    decay: Decay

    @property
    def good_threshold(self) -> float:
        """The visits that make a context good: ``max(n δ_k log(1/δ_k), |A|^(k+1) log² n)``, and at least 1."""
        tail = self.decay.tail(self.depth)
        memory = -self.length * tail * math.log2(tail) if 0 < tail < 1 else 0.0
        return max(1.0, memory, self.symbols ** (self.depth + 1) * math.log2(self.length) ** 2)

    def provable_radius(self, visits: IntArray, delta: float) -> FloatArray:
        """ℓ1 radii of the naive transition estimates: ``R(N_w, |A|, δ/|A|^k) + 2δ_k``, and at most 2.

        They hold for all contexts at once with probability 1 - δ, from any past and however slow the mixing.
        Each past that ends in w has a next-symbol law within δ_k of the aggregated one in total variation,
        and the rest of the error is a martingale.
        """
        noise = intervals.row_radius(visits, self.symbols, delta / self.symbols**self.depth)
        return np.minimum(2.0, noise + 2 * self.decay.tail(self.depth))

    def heuristic_radius(self, visits: IntArray) -> FloatArray:
        """ℓ1 radii for good contexts: ``2√(ln 2 · (|A|^(k+1) log n + n δ_k) / N_w)``, and at most 2."""
        redundancy = self.symbols ** (self.depth + 1) * math.log2(max(self.length, 2))
        excess = math.log(2) * (redundancy + self.length * self.decay.tail(self.depth))
        return np.minimum(2.0, 2 * np.sqrt(excess / np.maximum(visits, 1)))

    def coupling_constant(self, overlap: FloatArray) -> FloatArray:
        """Heuristic B: ``4 max(ℓ_n, k) / (η^k (1 - Δ_k))``, infinite if η = 0 or Δ_k ≥ 1."""
        room = overlap**self.depth * max(0.0, 1 - self.decay.double_tail(self.depth))
        with np.errstate(divide="ignore", over="ignore"):
            return 4 * max(self.decay.horizon(self.length), self.depth, 1) / room

    def stationary_radius(self, visits: IntArray, overlap: FloatArray, delta: float) -> FloatArray:
        """Heuristic bound on ``|N_w/ñ - μ(w)/μ(G)|`` for all good w: ``B (1 + √(2ñ ln(2|G|/δ))) / ñ``, at most 1.

        It concerns the stationary law *given* the good set. NaN where no context is good.
        """
        good = visits >= self.good_threshold
        size, total = good.sum(axis=-1), np.where(good, visits, 0).sum(axis=-1)
        deviation = (1 + np.sqrt(2 * total * np.log(2 * np.maximum(size, 1) / delta))) / np.maximum(total, 1)
        return np.where(size > 0, np.minimum(1.0, self.coupling_constant(overlap) * deviation), np.nan)


def least_overlap(transitions: FloatArray, radii: FloatArray, good: BoolArray) -> FloatArray:
    """A lower bound on ``η = min_{u,v good} Σ_a min(p(a|u), p(a|v))``, from estimates within ℓ1 ``radii`` of p."""
    batch, (contexts, symbols) = good.shape[:-1], transitions.shape[-2:]
    size = math.prod(batch)
    overlaps = np.ones(size)
    flat = transitions.reshape(size, contexts, symbols), radii.reshape(size, contexts), good.reshape(size, contexts)
    _least_overlaps(*map(np.ascontiguousarray, flat), overlaps)
    return overlaps.reshape(batch)


@kernel
def _least_overlaps(transitions: FloatArray, radii: FloatArray, good: BoolArray, overlaps: FloatArray) -> None:
    replicates, contexts, symbols = transitions.shape
    for replicate in range(replicates):
        least = 1.0
        for u in range(contexts):
            for v in range(u + 1 if good[replicate, u] and least > 0 else 0):
                if good[replicate, v]:
                    overlap = -(radii[replicate, u] + radii[replicate, v]) / 2
                    for a in range(symbols):
                        overlap += min(transitions[replicate, u, a], transitions[replicate, v, a])
                    least = min(least, overlap)
        overlaps[replicate] = max(0.0, least)
