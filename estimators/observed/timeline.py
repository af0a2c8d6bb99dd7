"""Runs whose times are known, so that the steps missed between two observations can be counted."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, IntArray
from estimators.observed.alphabet import Codes


class GapPairs(NamedTuple):
    """How often a state was next seen as another, two or more steps later. Each kind of pair is listed once."""

    steps: IntArray
    sources: IntArray
    targets: IntArray
    counts: IntArray

    @classmethod
    def tally(cls, pairs: Iterable[IntArray], size: int) -> GapPairs:
        """From arrays with a column (steps, source, target) for each pair, among ``size`` states."""
        steps, sources, targets = np.hstack([np.zeros((3, 0), np.int64), *pairs])
        gaps, ranks = np.unique(steps, return_inverse=True)
        cells, counts = np.unique((ranks * size + sources) * size + targets, return_counts=True)
        return cls(gaps[cells // size**2], cells // size % size, cells % size, counts)

    def shortest(self, kinds: int) -> GapPairs:
        """The pairs across the shortest gaps, of at most this many lengths."""
        kept = np.unique(self.steps, return_inverse=True)[1] < kinds
        return GapPairs(*(column[kept] for column in self))


class Timeline(NamedTuple):
    codes: Codes
    steps: IntArray
    """For each observation, the steps since the one before. 0 starts a run."""

    def stream(self) -> Codes:
        """The codes, with a break wherever two are not one step apart."""
        return np.insert(self.codes, np.flatnonzero(self.steps[1:] != 1) + 1, 0)

    def across_gaps(self) -> IntArray:
        """A column (steps, code before, code after) for each gap."""
        after = np.flatnonzero(self.steps > 1)
        return np.stack([self.steps[after], self.codes[after - 1], self.codes[after]])

    def where(self, kept: BoolArray) -> Timeline:
        """Some of the observations, at the times that they had."""
        if kept.all():
            return self
        runs, ticks = self._runs_and_ticks()
        return _timeline(self.codes[kept], runs[kept], ticks[kept])

    def skipped(self, lag: int) -> Timeline:
        """What was seen a multiple of ``lag`` steps after its run's start, in steps of ``lag``."""
        codes, steps = self.where(self._runs_and_ticks()[1] % lag == 0)
        return Timeline(codes, steps // lag)

    def sliding(self, lag: int) -> Timeline:
        """Each run as ``lag`` runs in steps of ``lag``, one for each offset."""
        runs, ticks = self._runs_and_ticks()
        offsets = runs * lag + ticks % lag
        order = np.argsort(offsets, kind="stable")
        return _timeline(self.codes[order], offsets[order], ticks[order] // lag)

    def _runs_and_ticks(self) -> tuple[IntArray, IntArray]:
        runs, elapsed = np.cumsum(self.steps == 0) - 1, np.cumsum(self.steps)
        return runs, elapsed - elapsed[self.steps == 0][runs]


def _timeline(codes: Codes, runs: IntArray, ticks: IntArray) -> Timeline:
    return Timeline(codes, np.diff(ticks, prepend=0) * (np.diff(runs, prepend=-1) == 0))
