"""The states from which covering a chain takes longest, found on one pilot trajectory.

At each time t the trajectory starts afresh from X_t, so the shortest window from t on that holds k visits to every
state is a draw of the cover time from X_t. The window's two ends only move forwards, so one pass gives such a draw at
every step. Each window holds every state, so n windows laid end to end are worth n replicates from *every* start.
Neighbouring starts share their luck, which leaves their differences more precise still.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.samplers.alias import AliasTables, alias_tables, draw_edge
from estimators.samplers.streams import Stream
from estimators.samplers.variates import Word, word

_ENOUGH = ((2**15, 0), (2**9, 2**23), (2**7, 2**27), (2**5, 2**31))
"""The pilot ends once it has any of these numbers of windows and of steps."""
_STEPS_A_CALL = 2**16
_MARKS_AN_OCTAVE = 8
_EVERY_MARK_BELOW = 128  # At short lengths the worst start can change from one step to the next.
_LEAST_TAIL_WINDOWS = 10
_SETTLED = 16
"""Once a cover time is so many times that of one visit, the start only shifts it, by the same amount for larger k."""


@dataclass(frozen=True)
class WorstStarts:
    """Positions of states."""

    for_mean: int
    """The start with the longest mean cover time."""
    lengths: IntArray
    for_lengths: IntArray
    """At each of those lengths, the start that is likeliest to leave the chain uncovered."""

    def for_length(self, length: int) -> int:
        if len(self.lengths) == 0:
            return self.for_mean
        return int(self.for_lengths[np.argmin(np.abs(np.log(self.lengths / length)))])


@dataclass(frozen=True)
class _Pilot:
    windows: int
    """How many were laid end to end."""
    means: FloatArray
    lengths: IntArray
    uncovered: FloatArray
    """The chance of a cover time over each length, from each start, shaped ``(lengths, d)``."""


@lru_cache(maxsize=64)
def worst_starts(chain: Chain, visits: int) -> WorstStarts:
    """For the time to visit each state of an irreducible chain ``visits`` times. It depends on nothing else.

    The start that is worst for the mean serves at each length too, unless another is clearly worse there.
    """
    if visits > 1 and visits > (settled := _settled_visits(chain)):
        nowhere = np.empty(0, np.int64)
        return WorstStarts(worst_starts(chain, settled).for_mean, nowhere, nowhere)
    pilot = _pilot(chain, visits)
    for_mean = int(pilot.means.argmax())
    usual, largest = pilot.uncovered[:, for_mean], pilot.uncovered.max(axis=1)
    clearly_worse = largest - usual > np.sqrt((largest * (1 - largest) + usual * (1 - usual)) / pilot.windows)
    starts = np.where(clearly_worse, pilot.uncovered.argmax(axis=1), for_mean)
    measured = largest * pilot.windows >= _LEAST_TAIL_WINDOWS
    return WorstStarts(for_mean, pilot.lengths[measured], starts[measured])


@lru_cache(maxsize=64)
def _settled_visits(chain: Chain) -> int:
    """A number of visits past which the worst start matters little, and changes less."""
    rarest = float(np.float32(exact.stationary_law(chain).min()))
    return math.ceil(_SETTLED * _pilot(chain, 1).means.max() * rarest)


@lru_cache(maxsize=2)
def _pilot(chain: Chain, visits: int) -> _Pilot:
    octaves = np.arange(math.log2(chain.size * visits), 50, 1 / _MARKS_AN_OCTAVE)
    every = np.arange(chain.size * visits, _EVERY_MARK_BELOW)
    marks = np.unique(np.concatenate([[0], every, np.rint(2**octaves).astype(np.int64)]))
    generators = np.repeat(Stream("worst start", visits).states(range(1)), 2, axis=0)
    held, totals = np.zeros(chain.size, np.int64), np.zeros(chain.size)
    histogram = np.zeros((len(marks), chain.size), np.int64)
    held[0] = 1
    position = np.zeros(1, _POSITION)
    position["lacking"] = chain.size - (visits == 1)
    while not any(position["windows"] >= windows and position["head"] >= steps for windows, steps in _ENOUGH):
        _slide(alias_tables(chain), chain.targets, generators, visits, marks, position, held, totals, histogram)
    reached = int(position["highest"][0]) + 1
    longer = histogram[:reached][::-1].cumsum(axis=0)[::-1]
    return _Pilot(int(position["windows"][0]), totals / longer[0], marks[1:reached], longer[1:] / longer[0])


_POSITION = np.dtype(
    [(name, np.int64) for name in ("tail", "head", "first", "last", "lacking", "windows", "window_end", "highest")]
)
"""The window runs from time ``tail`` in state ``first`` to time ``head`` in state ``last``."""


@kernel
def _slide(
    tables: AliasTables,
    targets: IntArray,
    generators: WordArray,
    visits: int,
    marks: IntArray,
    position: np.ndarray,
    held: IntArray,
    totals: FloatArray,
    histogram: IntArray,
) -> None:
    """Move the window on. Its tail retraces the head's steps with a copy of its generator, so no path is kept.

    ``held`` counts the window's visits. A cover time is added to its start's total, and to the histogram at the last
    mark below it.
    """
    at, mark = position[0], 0
    for _ in range(_STEPS_A_CALL):
        if at.lacking > 0:
            at.last = targets[draw_edge(tables, at.last, word(generators[0]))]
            at.head += 1
            held[Word(at.last)] += 1
            at.lacking -= held[Word(at.last)] == visits
            continue
        length = at.head - at.tail + 1
        while marks[mark] >= length:
            mark -= 1
        while marks[mark + 1] < length:
            mark += 1
        histogram[mark, Word(at.first)] += 1
        totals[Word(at.first)] += length
        at.highest = max(at.highest, mark)
        if at.tail >= at.window_end:
            at.windows += 1
            at.window_end = at.head
        at.lacking += held[Word(at.first)] == visits
        held[Word(at.first)] -= 1
        at.first = targets[draw_edge(tables, at.first, word(generators[1]))]
        at.tail += 1
