"""The likelihood-ratio test between two laws (Definition 5), and its errors.

It answers μ if ``L_n = Σ_x N_x ln(μ_x / μ′_x)`` is positive, and μ′ otherwise. ``L_n`` needs only the counts N,
which are multinomial, so a trial costs the same for any n.
"""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from estimators.arrays import BoolArray, FloatArray, IntArray, WordArray
from estimators.compiled import inlined, kernel
from estimators.errors import InputError
from estimators.samplers.streams import Stream
from estimators.samplers.variates import fill_tails, multinomial
from estimators.windows.scaled import Scaled

APART = 1e-2
"""Probabilities that differ by more than this share lose nothing to speak of when they are subtracted."""
MAX_EXACT_SAMPLES = 10**7
_MAX_SMOOTH_SAMPLES = 2 * MAX_EXACT_SAMPLES
_TIE = 1e-11
_SLACK = 1e-12
_DRAWS_A_CALL = 2**22


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """The two laws that a sample may have."""

    first: FloatArray
    second: FloatArray
    difference: Scaled

    @property
    def impossible(self) -> bool:
        """Whether the laws are the same."""
        return self.difference.log_size == -math.inf

    def log_distance(self, weights: FloatArray) -> float:
        """``ln Σ_x (μ_x - μ′_x)² / weights_x``, over the positive weights."""
        unit, log_size = self.difference
        norm = np.linalg.norm(unit[weights > 0] / np.sqrt(weights[weights > 0]))
        return -math.inf if self.impossible else 2 * (log_size + math.log(norm))

    @cached_property
    def log_exponent(self) -> float:
        """ln B, where ``B = -ln Σ_x √(μ_x μ′_x)``. Neither error of the test exceeds ``exp(-nB)``."""
        roots = np.sqrt(self.first), np.sqrt(self.second)
        log_hellinger = self.log_distance(2 * (roots[0] + roots[1]) ** 2)
        if not log_hellinger > -40:
            return log_hellinger
        if log_hellinger < -1:
            return math.log(-math.log1p(-math.exp(log_hellinger)))
        affinity = float(np.sum(roots[0] * roots[1]))
        return math.log(-math.log(affinity)) if affinity > 0 else math.inf

    @cached_property
    def scores(self) -> FloatArray:
        """``ln(μ_x / μ′_x)``, times a positive constant where it would underflow."""
        (unit, log_size), middle = self.difference, (self.first + self.second) / 2
        relative = unit / np.where(middle > 0, middle, np.inf)
        largest = np.abs(relative).max()
        if largest == 0 or not log_size + math.log(largest) > -30:
            scores = relative
        else:
            ratios = relative * math.exp(log_size)
            with np.errstate(divide="ignore", invalid="ignore"):
                far = np.log(self.first) - np.log(self.second)
                scores = np.where(np.abs(ratios) > APART, far, 2 * np.arctanh(ratios / 2))
        return np.where(np.abs(unit) > 1e-13 * middle, scores, 0.0)

    def decide(self, counts: ArrayLike) -> BoolArray:
        """Whether the test answers μ, for counts of the states shaped ``(..., d)``."""
        counts = np.asarray(counts)
        if counts.shape[-1:] != self.first.shape or counts.dtype.kind not in "iu" or (counts < 0).any():
            raise InputError(f"counts must be {len(self.first)} whole numbers, one for each state.")
        rows = counts.reshape(-1, counts.shape[-1]).astype(np.int64)
        return np.array([_favours_first(row, self.scores) for row in rows], bool).reshape(counts.shape[:-1])

    def misses(self, samples: int, *, stream: Stream, replicates: range) -> BoolArray:
        """Whether the test errs in each trial, shaped ``(2, replicates)``: when μ is true, and when μ′ is."""
        scores, laws = self._levels
        answers = np.empty((2, len(replicates)), bool)
        size, scratch = max(1, _DRAWS_A_CALL // len(scores)), (np.empty(len(scores)), np.empty(len(scores), np.int64))
        for offset in range(0, len(replicates), size):
            generators = stream.states(replicates[offset : offset + size])
            for law, answer in zip(laws, answers, strict=True):
                _trials(generators, int(samples), law, scores, *scratch, answer[offset : offset + size])
        answers[0] = ~answers[0]
        return answers

    def exact_errors(self, samples: ArrayLike) -> FloatArray:
        """The chances of error under μ and under μ′, shaped ``(2, ...)``. NaN unless the ratio takes two values."""
        scores, n = self._levels[0], np.asarray(samples, float)
        if self.impossible:
            return np.stack([np.ones_like(n), np.zeros_like(n)])
        if len(scores) != 2 or not scores[0] < 0 < scores[1]:
            return np.full((2, *n.shape), np.nan)
        if np.isinf(scores).any():
            return self._errors(n, np.ones_like(n) if scores[1] == np.inf else n)
        return self._errors(n, np.floor(self._balance(n)) + 1)

    def least_samples(self, delta: float) -> float:
        """The first n at which neither error exceeds δ. NaN unless the ratio takes two values and n ≤ 1e7.

        The larger error is a sawtooth in n. The mean of the two never rises, so the search starts where it is δ.
        """
        if self.impossible:
            return math.inf
        if len(self._levels[0]) != 2 or not self.exact_errors(MAX_EXACT_SAMPLES).mean() <= delta:
            return math.nan
        limit = delta * (1 + _SLACK)
        start, count = _first(lambda n: self.exact_errors(n).mean() <= limit, MAX_EXACT_SAMPLES), 16
        while start <= MAX_EXACT_SAMPLES:
            if (enough := self.exact_errors(np.arange(start, start + count)).max(axis=0) <= limit).any():
                return float(start + np.argmax(enough))
            start, count = start + count, 2 * count
        return math.nan

    def exact_sample_complexity(self, delta: float) -> float:
        """The least n from which neither error ever exceeds δ again. NaN where :meth:`least_samples` is.

        The teeth come from rounding the test's threshold to a count. Rounding it against each error by a whole
        count gives a smooth curve above them, so the search goes down from where that curve is δ.
        """
        least, limit = self.least_samples(delta), delta * (1 + _SLACK)
        if not math.isfinite(least) or np.isinf(self._levels[0]).any():  # A threshold of 1 or n is not rounded.
            return least

        def is_clear(n: int) -> bool:
            balance = self._balance(n)
            return bool(max(self._errors(n, balance + 1)[0], self._errors(n, balance)[1]) <= limit)

        stop, count = _first(is_clear, _MAX_SMOOTH_SAMPLES), 16
        if stop > _MAX_SMOOTH_SAMPLES:
            return math.nan
        while stop > least:
            sizes = np.arange(max(stop - count, least), stop)
            if (over := self.exact_errors(sizes).max(axis=0) > limit).any():
                return float(sizes[over][-1] + 1)
            stop, count = int(sizes[0]), 2 * count
        return least

    def _balance(self, samples: ArrayLike) -> FloatArray:
        """How often the higher of two ratios must be seen for ``L_n`` to be 0."""
        scores = self._levels[0]
        against = -scores[0] * (1 + _TIE)
        return np.asarray(samples, float) * against / (against + scores[1] * (1 - _TIE))

    def _errors(self, n: ArrayLike, enough: FloatArray) -> FloatArray:
        """Of the test that answers μ when the higher of two ratios is seen at least ``enough`` times."""
        laws = self._levels[1]
        shares, rest = laws / laws.sum(axis=1, keepdims=True), np.asarray(n, float) - enough + 1
        return np.stack([betainc(rest, enough, shares[0, 0]), betainc(enough, rest, shares[1, 1])])

    @cached_property
    def _levels(self) -> tuple[FloatArray, FloatArray]:
        """The distinct scores, ascending, and their two laws. The test cannot tell states of one score apart."""
        possible = np.flatnonzero(self.first + self.second)
        order = possible[np.argsort(self.scores[possible], kind="stable")]
        scores = self.scores[order]
        starts = np.flatnonzero(np.append(True, ~np.isclose(scores[1:], scores[:-1], rtol=_TIE / 10, atol=0)))
        return scores[starts], np.add.reduceat(np.stack([self.first[order], self.second[order]]), starts, axis=1)


def _first(holds: Callable[[int], object], most: int) -> int:
    """The least number of samples from which a condition holds, or ``most + 1``."""
    return 1 + bisect.bisect_left(range(1, most + 1), True, key=lambda n: bool(holds(n)))


@inlined
def _favours_first(counts: IntArray, scores: FloatArray) -> bool:
    """Whether ``L_n > 0``. A sum that only rounding keeps from 0 is a tie, and goes to μ′."""
    total = 0.0
    for state in range(len(scores)):
        if counts[state] > 0:
            total += counts[state] * scores[state] * (1 - _TIE if scores[state] > 0 else 1 + _TIE)
    return total > 0


@kernel
def _trials(
    generators: WordArray,
    samples: int,
    law: FloatArray,
    scores: FloatArray,
    tails: FloatArray,
    counts: IntArray,
    answers: BoolArray,
) -> None:
    fill_tails(law, tails)
    for trial in range(len(answers)):
        multinomial(generators[trial], samples, law, tails, counts)
        answers[trial] = _favours_first(counts, scores)
