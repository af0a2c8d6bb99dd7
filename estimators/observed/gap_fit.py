"""The most likely matrix, where some observations are several steps apart.

With ``N^g`` the counts of pairs g steps apart, the log-likelihood is ``Σ_g Σ_ij N^g_ij ln (P^g)_ij``. EM maximises it:
the expected number of moves from i to j, seen or not, is ``P_ij`` times the derivative by ``P_ij``. The times at which
the chain was seen must not depend on what it did meanwhile.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.observed.timeline import GapPairs

MAX_GAP_STATES = 256
_MOST_GAP_LENGTHS = 1024
_MOST_ROUNDS = 200
_SETTLED = 1e-7  # EM stops at this gain in log-likelihood for each entry, far within the entries' standard errors.
_THIN_EXCESS = 1.2
_NO_MOVE = 1e-4  # EM only approaches 0, so an expected number of moves below this is 0.
_TINY = 1e-300


@dataclass(frozen=True)
class GapFit:
    moves: FloatArray
    """The expected counts of all steps, seen or not. Each row over its total is that of the most likely matrix."""
    pairs: GapPairs
    """Those that were used."""
    p_value: float
    """Of the likelihood ratio against one matrix for the single steps and another for the gaps."""


def fit_across_gaps(counts: IntArray, pairs: GapPairs) -> GapFit:
    """Fit the counts of single steps and the pairs across gaps, or as many of the shortest as bounded work allows."""
    pairs = pairs.shortest(min(_MOST_GAP_LENGTHS, MAX_GAP_STATES**3 // len(counts) ** 3))
    joint = _Likelihood.of(counts, pairs)
    best, moves = max(map(joint.climb, joint.starts()), key=lambda found: found[0])
    gaps_alone = _Likelihood(np.zeros_like(counts), pairs, joint.allowed)
    apart, _ = gaps_alone.climb(0.99 * joint.matrix(moves) + 0.01 * joint.matrix(np.ones(counts.shape)))
    apart += xlogy(counts, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).sum()
    moves[moves < _NO_MOVE] = 0
    moves[~_leaving(counts, pairs)] = 0
    # In thin data the fit has fewer entries than the chain, and the ratio runs above its χ² law.
    entries = min(2 * np.count_nonzero(moves), np.count_nonzero(joint.allowed[moves.any(axis=1)]))
    freedom = max(1, entries - np.count_nonzero(moves.any(axis=1)))
    return GapFit(moves, pairs, float(chdtrc(freedom, max(0.0, 2 * (apart - best) / _THIN_EXCESS))))


def binary_digits(gaps: IntArray) -> list[BoolArray]:
    """For each k, the gaps whose power of a matrix has the factor ``P^(2^k)``."""
    return [(gaps >> level) & 1 == 1 for level in range(int(gaps.max()).bit_length())]


def _leaving(counts: IntArray, pairs: GapPairs) -> BoolArray:
    """The states that something was seen to follow."""
    return np.asarray(counts.any(axis=1) | (np.bincount(pairs.sources, minlength=len(counts)) > 0))


@dataclass(frozen=True)
class _Likelihood:
    counts: IntArray
    pairs: GapPairs
    allowed: BoolArray
    """The entries that may be positive."""

    @classmethod
    def of(cls, counts: IntArray, pairs: GapPairs) -> _Likelihood:
        """No path enters a state that was never seen, or leaves one that nothing was seen to follow."""
        leaving = _leaving(counts, pairs)
        seen = leaving | counts.any(axis=0) | (np.bincount(pairs.targets, minlength=len(counts)) > 0)
        return cls(counts, pairs, np.outer(leaving, seen) | np.diag(~leaving))

    def matrix(self, weights: FloatArray) -> FloatArray:
        kept = np.maximum(weights, _TINY) * self.allowed
        return kept / kept.sum(axis=1, keepdims=True)

    def starts(self) -> Iterator[FloatArray]:
        """There may be several maxima. Start from the single steps alone, and from one move in each gap."""
        steps, sources, targets, counts = self.pairs
        weights = self.counts.astype(float) + 1 / len(self.counts)
        yield self.matrix(weights)
        np.add.at(weights, (sources, targets), counts)
        np.add.at(weights, (sources, sources), counts * (steps - 1.0))
        yield self.matrix(weights)

    def expect(self, matrix: FloatArray) -> tuple[float, FloatArray]:
        """The log-likelihood and the expected moves. The derivative is taken backwards through repeated squaring."""
        gaps, ranks = np.unique(self.pairs.steps, return_inverse=True)
        powers, square, factors = np.tile(np.eye(len(matrix)), (len(gaps), 1, 1)), matrix, []
        for chosen in binary_digits(gaps):
            before = powers[chosen]
            factors.append((chosen, before, square))
            powers[chosen], square = before @ square, square @ square
        cells = ranks, self.pairs.sources, self.pairs.targets
        chances = np.maximum(powers[cells], 1e-200)
        by_power, by_square = np.zeros(powers.shape), np.zeros(matrix.shape)
        by_power[cells] = self.pairs.counts / chances
        for chosen, before, square in reversed(factors):
            by_square = by_square @ square.T + square.T @ by_square + (before.mT @ by_power[chosen]).sum(axis=0)
            by_power[chosen] = by_power[chosen] @ square.T
        value = self.pairs.counts @ np.log(chances) + (self.counts * np.log(np.maximum(matrix, _TINY))).sum()
        return float(value), self.counts + matrix * by_square

    def climb(self, matrix: FloatArray) -> tuple[float, FloatArray]:
        """EM, which extrapolates from each two steps where that is no worse (Varadhan and Roland's SQUAREM)."""
        value, moves = self.expect(matrix)
        for _ in range(_MOST_ROUNDS):
            once = self.matrix(moves)
            plain = self.expect(once)
            twice = self.matrix(plain[1])
            slope, bend = once - matrix, twice - 2 * once + matrix
            stride = min(1e6, float(np.linalg.norm(slope) / (np.linalg.norm(bend) + 1e-30)))
            while True:
                stride = max(stride, 1.0)
                ahead = self.matrix(np.maximum(matrix + 2 * stride * slope + stride**2 * bend, twice / 100))
                ahead = self.matrix(self.expect(ahead)[1])
                reached, moves = self.expect(ahead)
                if reached >= plain[0] or stride == 1:
                    break
                stride /= 4
            matrix, value, gain = ahead, reached, reached - value
            if gain < _SETTLED * matrix.size:
                break
        return value, moves
