"""The pseudo-spectral gap ``max_k g_k / k``, where ``g_k = 1 - ‖L^k‖²`` on functions of mean zero.

``g_k`` is the gap of the multiplicative reversibilisation of ``P^k``, and ``L = D^½ P D^-½``.
Most chains are settled by the first few k, since ``g_k ≤ 1 - |λ₂|^2k``. For the others,
:class:`Search` computes a few more terms, and bounds all the rest by three facts:

- ``g_k`` does not decrease with k;
- ``g_k ≤ 1 - ‖L^k f‖²`` for every unit f, which takes products with a vector only;
- ``-ln(1 - g_k)`` is superadditive, so a late term bounds the early ones.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.exact.powers import MAX_SQUARINGS, Ladder, product, rescaled
from estimators.exact.rates import refined, reversible_values, slow_rate, top_pair
from estimators.exact.stack import Stack, pick

TIE = 1e-12
"""A later k must beat an earlier one by this part."""

_SETTLED = 1e-10
_UNRESOLVED = 0.02
_NOISE = 1e-14


@dataclass(frozen=True)
class PseudoGap[Real = float, Whole = int]:
    """Numbers for one chain, and arrays for a stack."""

    value: Real
    k: Whole
    """Where the maximum is attained; 0 if ``value`` is NaN."""
    high: Real
    """No term exceeds this. It equals ``value`` when every other k has been ruled out."""


def terms(powers: FloatArray, log_law: FloatArray) -> FloatArray:
    """``g_k`` from ``P^k``."""
    balanced = rescaled(powers, log_law)
    gram = balanced.mT @ balanced
    return _sharpened(1 - np.maximum(np.linalg.eigvalsh(gram)[:, -2], 0), gram, log_law)


def _sharpened(gaps: FloatArray, gram: FloatArray, log_law: FloatArray) -> FloatArray:
    """Give small gaps their relative accuracy. ``gram`` is the reversibilisation in symmetric form."""
    slow = np.flatnonzero(gaps < slow_rate(gram.shape[-1]))
    if len(slow):
        round_trips = rescaled(pick(gram, slow), -log_law[slow])
        linked = np.flatnonzero(Stack(round_trips / round_trips.sum(-1, keepdims=True)).unique)
        rates = refined(pick(round_trips, linked), np.zeros((len(linked), 1)), reversible_values)
        gaps[slow] = 0
        gaps[slow[linked]] = np.nan_to_num(-np.expm1(-rates[:, 0]))
    return gaps


def _ceiling(rate: float | FloatArray, k: int | FloatArray) -> FloatArray:
    """No term from the k-th on exceeds this, since ``‖L^k‖ ≥ exp(-k rate)``."""
    return -np.expm1(-2 * k * rate) / k


def pseudo_gaps(
    matrices: FloatArray, log_law: FloatArray, first: FloatArray, slowest_rates: Callable[[IntArray], FloatArray]
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The values, their k and their upper bounds, for ergodic chains whose terms at k = 1 are ``first``.

    ``slowest_rates`` gives ``-ln|λ₂|`` for some of them.
    """
    best, where = first.copy(), np.ones(len(matrices))
    rates = np.full(len(matrices), np.inf)
    pending, powers = np.arange(len(matrices)), matrices
    scanned = 63 if matrices.shape[-1] <= 32 else 3 if matrices.shape[-1] <= 128 else 1
    for k in range(2, scanned + 2):
        if k == min(3, scanned + 1) and len(slow := pending[best[pending] < 1 / 7]):
            rates[slow] = np.nan_to_num(slowest_rates(slow), posinf=np.inf)
        left = np.flatnonzero(_ceiling(rates[pending], k) > best[pending] * (1 + _SETTLED))
        pending = pending[left]
        if not len(left) or k > scanned:
            break
        powers = product(pick(powers, left), pick(matrices, pending))
        values = terms(powers, log_law[pending]) / k
        better = values > best[pending] * (1 + TIE)
        best[pending[better]], where[pending[better]] = values[better], k
    high = best.copy()
    for index in pending:
        search = Search(matrices[index], log_law[index], rates[index], best[index], int(where[index]))
        best[index], where[index], high[index] = search.run(scanned)
    best[(best == 0) | (high > best * (1 + _UNRESOLVED))] = np.nan
    return best, where, high


class Search:
    """The maximum over late k for one chain. Terms are bounded on a grid that has every k at first, and
    then a fixed number in each octave. The term with the highest bound is computed next."""

    def __init__(self, matrix: FloatArray, log_law: FloatArray, rate: float, best: float, k: int) -> None:
        self.ladder, self.log_law, self.root = Ladder(matrix[None]), log_law[None], np.exp(log_law / 2)
        self.rate, self.best, self.k = rate, best, k
        self.size = len(matrix)
        self.octave = 2 ** int(np.clip(25 - 2 * np.log2(self.size), 8, 13))
        self.known: dict[int, tuple[float, FloatArray]] = {}

    def run(self, scanned: int) -> tuple[float, float, float]:
        """The value, its k, and a bound on every term."""
        k = 2 ** scanned.bit_length()
        while self.size > 128 and 0 < k * self.rate < slow_rate(self.size):  # Tiny terms are the dear ones.
            k *= 2
        while _ceiling(self.rate, k) > self.best * (1 + _SETTLED):
            if k > 2**MAX_SQUARINGS:
                return math.nan, 0, math.nan
            self.term(k)
            k *= 4 if self.size <= 128 else 16
        while k > 2 * scanned and _ceiling(self.rate, k // 2) <= self.best * (1 + _SETTLED):
            k //= 2
        grid = self._grid(k.bit_length() - 1)
        bounds = np.ones(len(grid))
        for done in self.known:
            bounds = self._tightened(bounds, grid, done)
        failed = False
        for _ in range(400 if self.size <= 128 else 24):
            scores = np.where(grid > scanned, np.minimum((bounds - _NOISE) / grid, _ceiling(self.rate, grid)), 0)
            if scores.max() <= self.best * (1 + _SETTLED):
                break
            k, before = int(grid[scores.argmax()]), self.best
            if failed:  # Halve the way to the next known term, which bounds all before it.
                above = min((done for done in self.known if done > k), default=k)
                k = int(grid[np.searchsorted(grid, (k + above) // 2, side="right") - 1])
            failed = self.term(k) < 0.5 * before and not failed
            bounds = self._tightened(bounds, grid, k)
        self._polish()
        starts = np.concatenate([[1], grid[:-1] + 1])
        highs = np.minimum(bounds / starts, _ceiling(self.rate, starts))[grid > scanned]
        high = float(highs.max(initial=0))
        return self.best, self.k, high if high > self.best * (1 + _SETTLED) else self.best

    def term(self, k: int) -> float:
        """``g_k / k``, noting the function that ``P^k`` contracts least."""
        if k not in self.known:
            balanced = rescaled(self.ladder.power(k), self.log_law)
            gram = balanced.mT @ balanced
            value, vector = top_pair(gram[0] - 2 * np.outer(self.root, self.root))
            self.known[k] = _sharpened(np.array([1 - max(value, 0)]), gram, self.log_law)[0], vector
            if self.known[k][0] / k > self.best * (1 + TIE):
                self.best, self.k = self.known[k][0] / k, k
        return self.known[k][0] / k

    def _grid(self, levels: int) -> FloatArray:
        counts = [min(2**level, self.octave) for level in range(levels)]
        return np.concatenate([2.0**level * (1 + np.arange(count) / count) for level, count in enumerate(counts)])

    def _tightened(self, bounds: FloatArray, grid: FloatArray, k: int) -> FloatArray:
        """Bounds on g over the grid, given what is known at k."""
        gap, vector = self.known[k]
        images, losses = vector[None], []
        for level in range(int(grid[-1]).bit_length()):
            images = images[::2] if len(images) > self.octave else images
            later = images @ rescaled(self.ladder[level], self.log_law)[0].T
            losses.append(1 - np.einsum("ij,ij->i", later, later))
            images = np.concatenate([images, later])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = -np.expm1(np.log1p(-gap) / np.floor(float(k) / grid))
        return np.fmin(np.minimum(bounds, np.concatenate(losses) + _NOISE), np.where(grid <= float(k), shares, 1))

    def _polish(self) -> None:
        """Find the peak between the points of the grid: by a parabola if it is smooth, and else by halving."""
        step = 2 ** self.k.bit_length() // (2 * self.octave) if self.k >= 2 * self.octave else 0
        for _ in range(40 if self.size <= 128 else 8):
            if not step:
                break
            k, middle = self.k, self.best
            left, right = self.term(k - step), self.term(k + step)
            slope, bend = (right - left) / 2, 2 * middle - left - right
            if abs(slope) + abs(bend) < _SETTLED * middle:
                break
            if abs(slope) < bend:
                offset = round(step * slope / bend)
                foreseen = middle + slope * offset / step - bend * (offset / step) ** 2 / 2
                if offset and abs(self.term(k + offset) - foreseen) < 1e-8 * middle:
                    step = step // 16 if self.size <= 128 else 0
            step //= 2
