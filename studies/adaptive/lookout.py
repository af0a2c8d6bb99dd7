"""Checking that a risk stays under δ beyond a length at which it is under δ.

Each *checkpoint* is a fixed length, tested exactly on its first 16, 32, 64, ... replicates. A length is enough only
if all its checkpoints pass. For that to be wrong the last length with a risk of δ must pass, so their number needs no
correction. Any of them could wrongly fail, so for that they share a level.
"""

from dataclasses import dataclass

import numpy as np

from studies.adaptive.trials import Tally, Trial
from studies.auto import FIRST_REPLICATES, first_look, ladder
from studies.summaries.replicates import TAIL

SHARE = 1 / 8
"""Of the level of each end of the interval."""
_LOOKS = 24
_TEETH = 1.5
_BEYOND = 16


@dataclass(frozen=True)
class Outlook:
    """What is known of a risk before any trial, in lengths."""

    horizon: float = 0.0
    """It may climb back to δ up to here."""
    affordable: float = 0.0
    """Trials are cheap up to here."""
    jagged: float = 0.0
    """It may be a sawtooth up to here."""


class Lookout:
    """The checkpoints of one search. Lengths are given by their positions."""

    def __init__(self, lengths: np.ndarray, delta: float, outlook: Outlook, counting_delta: float) -> None:
        self._first_look = first_look(counting_delta)
        self._lengths, self._delta, self._outlook = lengths, delta, outlook
        self._doublings = ladder(lengths, octaves=1)
        self._scouts = [at for at in ladder(lengths, octaves=2) if lengths[at] <= outlook.affordable]
        self._tried: dict[int, int] = {}
        self._calm: set[int] = set()
        self.passed: set[int] = set()

    def sees_horizon(self, position: int) -> bool:
        """Whether the checkpoints of this length reach the horizon."""
        return self._outlook.horizon <= min(self._sight(position), self._lengths[-1])

    def unsettled(self, position: int) -> list[int]:
        """The checkpoints of a length that have yet to pass. Of a sawtooth, they include all the lengths just above."""
        jagged = self._lengths[position] <= self._outlook.jagged
        teeth = set(range(position + 1, self._past_teeth(position) if jagged else 0))
        return sorted(teeth.union(self.distant(position, position)) - self.passed)

    def distant(self, low: int, high: int) -> list[int]:
        """Those that have yet to pass, well above a crossing between these lengths.

        They are each doubling up to the horizon, and any longer, cheap length whose first replicates look bad.
        """
        beyond, limit = self._past_teeth(high), min(self._outlook.horizon, self._sight(low))
        top = next((at for at in self._doublings if self._lengths[at] >= limit), self._doublings[-1])
        doublings = {at for at in self._doublings if min(beyond, top) <= at <= top and at > high}
        scouts = {at for at in self._scouts if at >= beyond} - self._calm
        return sorted((doublings | scouts) - self.passed)

    def trials(self, positions: list[int], most_replicates: int) -> list[Trial]:
        """The next look at each, if the replicates allow one."""
        trials = []
        for position in positions:
            tried = self._tried.get(position, 0)
            count = min(max(2 * tried, self._first_look), most_replicates)
            if not tried and position in self._scouts:
                count = FIRST_REPLICATES
            if count > tried:
                trials.append(Trial(position, range(count)))
        return trials

    def record(self, trials: list[Trial], tallies: list[Tally]) -> int | None:
        """Returns the longest length that these show to be too short."""
        level, short = TAIL * SHARE / _LOOKS, []
        for (position, replicates), tally in zip(trials, tallies, strict=True):
            self._tried[position] = count = len(replicates)
            if count == FIRST_REPLICATES and not tally.looks_too_short(self._delta):
                self._calm.add(position)
            if tally.shows_enough(self._delta, level):
                self.passed.add(position)
            elif tally.shows_too_short(self._delta, level / len(self._lengths)):
                short.append(position)
        return max(short, default=None)

    def _sight(self, position: int) -> float:
        """A few trials at 16 times a length cost no more than the search for it."""
        return max(self._outlook.affordable, _BEYOND * float(self._lengths[position]))

    def _past_teeth(self, position: int) -> int:
        return int(np.searchsorted(self._lengths, _TEETH * self._lengths[position], side="right"))
