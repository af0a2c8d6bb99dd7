"""The counts behind the estimates, and those behind their intervals. They differ where pairs overlap or span gaps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from estimators import intervals
from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.intervals.rows import binomial_ends
from estimators.observed.gap_fit import MAX_GAP_STATES, fit_across_gaps
from estimators.observed.gap_information import information_gains
from estimators.observed.timeline import GapPairs
from estimators.samplers.streams import Stream

STRICT_LEVEL = 0.002
"""The level of each check that overrules what the user asked for. False alarms cost intervals, so they must be rare."""
_WEIGHT_TOTAL = 1e11


@dataclass(frozen=True)
class Settings:
    delta: float
    method: str
    threshold: float
    draws: int | None
    seed: int

    def for_states(self, size: int) -> Settings:
        """Where posterior draws would cost too much, the anytime interval takes their place."""
        if self.method != "posterior":
            return self
        return replace(self, method=intervals.default_method(size, self.delta))


@dataclass(frozen=True)
class Evidence:
    states: tuple[str, ...]
    weights: IntArray
    """For the estimates. Each row over its total is the estimated row."""
    counts: IntArray
    """For the intervals: a chain's counts that tell no more than the data do. Usually ``weights`` itself."""
    entry_trials: FloatArray | None = None
    """For each entry, the number of single steps that would fix it as well as the data do, or 0 to use ``counts``."""
    pairs_across_gaps: int = 0
    notes: tuple[str, ...] = ()

    def restricted(self, members: IntArray) -> Evidence:
        weights = self.weights[np.ix_(members, members)]
        counts = weights if self.counts is self.weights else self.counts[np.ix_(members, members)]
        return Evidence(tuple(self.states[k] for k in members), weights, counts)

    def lazified(self, alpha: float, seed: int) -> Evidence:
        weights = lazified_counts(self.weights, alpha=alpha, seed=seed)
        counts = weights if self.counts is self.weights else lazified_counts(self.counts, alpha=alpha, seed=seed)
        return Evidence(self.states, weights, counts)

    def with_gaps(self, pairs: GapPairs, *, sharpen: bool, seed: int) -> Evidence:
        """Fit the pairs across gaps too. With ``sharpen`` the intervals are credited with what those pairs add."""
        total = int(pairs.counts.sum())
        if len(self.states) > MAX_GAP_STATES:
            return self._noting(f"Pairs across gaps ({total:,}) are left out past {MAX_GAP_STATES} states.")
        fit = fit_across_gaps(self.weights, pairs)
        if fit.p_value <= STRICT_LEVEL:
            return self._noting(
                f"The pairs across gaps ({total:,}) do not follow the same chain as the single steps "
                f"({p_text(fit.p_value)}), so they are left out. Gaps may not be missed steps, the chance "
                "of a visit may depend on the state, or the chain may not be of first order."
            )
        used = int(fit.pairs.counts.sum())
        which = f"{used:,}" if used == total else f"the shortest {used:,} of {total:,}"
        fitted = replace(
            self._noting(
                f"The matrix is fitted to the single steps ({self.weights.sum():,}) and the pairs across gaps ({which})"
                ". This assumes that whether a visit is missed does not depend on the state at that visit."
            ),
            weights=np.ceil(fit.moves * (_WEIGHT_TOTAL / fit.moves.sum())).astype(np.int64),
            pairs_across_gaps=used,
        )
        if not sharpen:
            return fitted
        gains, departures = information_gains(self.counts, fit.pairs, seed=seed), self.counts.sum(axis=1, keepdims=True)
        fitted = replace(fitted, entry_trials=np.where(gains.entries > 1, gains.entries * departures, 0))
        if gains.overall == 1:
            return fitted
        worth = np.rint(gains.overall * departures * empirical_matrix(fitted.weights)).astype(np.int64)
        return replace(fitted, counts=np.maximum(worth, self.counts > 0))

    def infer(
        self, settings: Settings, *, alpha: float = 0.0, quantities: Iterable[str] = intervals.QUANTITIES
    ) -> intervals.Inference:
        """The estimates from ``weights``, with intervals from ``counts`` that are stretched to hold them."""

        def from_counts(counts: IntArray, chosen: Settings) -> intervals.Inference:
            return intervals.infer(counts, alpha=alpha, quantities=quantities, **vars(chosen))

        settings = settings.for_states(len(self.states))
        if self.counts is self.weights:
            return from_counts(self.counts, settings)
        points = from_counts(self.weights, replace(settings, method="none"))
        if not self.counts.any():
            return replace(without_intervals(points), notes=("No single step was seen, so there are no intervals.",))
        bounded = from_counts(self.counts, settings)
        notes = bounded.notes
        if bounded.fit != points.fit:
            notes = ("The single steps do not link all states, so the intervals say nothing.",)
        low, high = bounded.matrix_low, bounded.matrix_high
        if self.entry_trials is not None:
            shares = np.nan_to_num(points.matrix)
            ends = binomial_ends(shares * self.entry_trials, (1 - shares) * self.entry_trials, settings.delta)
            low, high = np.where(self.entry_trials > 0, ends, (low, high))
        return replace(
            points,
            quantities={name: _around(i.estimate, bounded.quantities[name]) for name, i in points.quantities.items()},
            matrix_low=np.fmin(low, points.matrix),
            matrix_high=np.fmax(high, points.matrix),
            notes=notes,
        )

    def _noting(self, note: str) -> Evidence:
        return replace(self, notes=(*self.notes, note))


def p_text(p_value: float) -> str:
    return "p < 1e-300" if p_value < 1e-300 else f"p = {p_value:.3g}"


def without_intervals(inference: intervals.Inference) -> intervals.Inference:
    """With every entry's interval as wide as can be, like those of the quantities under the method ``none``."""
    shape = inference.matrix.shape
    return replace(inference, matrix_low=np.zeros(shape), matrix_high=np.ones(shape))


def lazified_counts(counts: IntArray, *, alpha: float, seed: int) -> IntArray:
    """The counts of the same runs after ``lazify``: before each move, a geometric number of extra stays."""
    departures = counts.sum(axis=1)
    if departures.sum() / (1 - alpha) > 1e15:
        raise InputError(f"with alpha = {alpha:.15g} the lazy trajectory would have over 1e15 states.")
    stays = Stream(seed, "lazify").generator().negative_binomial(np.maximum(departures, 1), 1 - alpha)
    return counts + np.diag(stays * (departures > 0))


def _around(estimate: float, interval: intervals.Interval) -> intervals.Interval:
    low, high = float(np.fmin(interval.low, estimate)), float(np.fmax(interval.high, estimate))
    return replace(
        interval, estimate=estimate, low=low, high=high, vacuous=interval.vacuous or low == 0 or high == np.inf
    )
