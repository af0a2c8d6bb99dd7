"""The search for one sample complexity: the length at which one risk falls under one δ.

*Bracket.* Try every fourfold length with 16 replicates, going up, until two in a row have risk near δ
or under it.

*Refine.* Stage n = 16, 32, 64, ... tries two lengths, either side of the likeliest crossing, on the
replicates numbered n to 2n - 1. The two close in as n grows, until they are within the precision.

*Certify.* From then on each is tested exactly: is the risk at least δ at the shorter, and under δ at the
longer? Lengths are chosen from earlier stages and tested on fresh replicates, and the levels of all the
tests on one side add up to 2.5%. So the interval has level 95% however poor the guesses were: the model
of the risk that guides them decides only how soon the search ends.

The shorter length is a valid lower bound for any risk. The longer is an upper bound if the risk does not
climb back to δ beyond it. Where a test shows that it does, the search goes on upward, and says so.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from estimators.arrays import FloatArray
from studies.adaptive.settings import FIRST_REPLICATES, STEPS_AN_OCTAVE
from studies.summaries.replicates import TAIL

_BRACKET_STEPS_A_ROUND = 3
_FIRST_SHARE = 0.35
_WIDTH_IN_ERRORS = 2.2
_SLOPES = 2.0 ** np.arange(-3, 7.1, 0.5)
_SLOPE_PRIOR = (-0.5 * (np.log(_SLOPES / 1.5) / 1.2) ** 2).astype(np.float32)
_FLOORS = np.array([0.02, 0.55], np.float32)
_MEMORY = 0.75


class Trial(NamedTuple):
    position: int
    replicates: range


class Tally(NamedTuple):
    misses: tuple[int, ...]
    """For each of the risk's variables."""
    failed: bool


@dataclass
class Finding:
    """Positions of lengths shown to be too short and to be enough."""

    low: int | None = None
    high: int | None = None
    guess: float = math.nan
    verdict: str = "incomplete"


def search(
    lengths: np.ndarray, delta: float, precision: float, most_replicates: int, found: Finding
) -> Generator[list[Trial], list[Tally]]:
    """Yield the trials wanted, be sent their tallies, and keep ``found`` up to date."""
    logs, last = np.log(lengths.astype(float)), len(lengths) - 1
    model = _Model(logs, delta)
    if not (yield from _bracket(logs, delta, model)):
        found.verdict = "failed cells"
        return
    reach, climbs = math.log1p(precision), False
    low_levels, high_levels = _levels(), _levels()
    count = FIRST_REPLICATES
    while 2 * count <= most_replicates:
        centre, slope = model.likeliest()
        width = _WIDTH_IN_ERRORS * math.sqrt((1 - delta) / (delta * count)) / (slope * -math.log(delta))
        low, high = _pair(logs, centre, max(reach, min(width, math.log(4))))
        tallies = yield [Trial(index, range(count, 2 * count)) for index in (low, high)]
        if any(tally.failed for tally in tallies):
            found.verdict = "failed cells"
            return
        model.fade()
        for index, tally in dict(zip((low, high), tallies, strict=True)).items():
            model.observe(index, max(tally.misses), count)
        closing = 16 * count > most_replicates or _is_tight(logs, low, high, reach)
        if closing and high > 0 and _shows_too_short(tallies[0], count, delta, next(low_levels)):
            found.low = max(low, found.low or 0)
            if found.high is not None and found.high <= low:
                found.high, climbs = None, True
        if closing and count * delta >= 6 and _shows_enough(tallies[1], count, delta, next(high_levels)):
            if found.low is not None and high <= found.low:
                climbs = True
            else:
                found.high = high if found.high is None else min(high, found.high)
        if found.low == last or found.high == 0:
            found.verdict = "out of reach" if found.low == last else "below range"
            return
        if found.low is not None and found.high is not None and _is_tight(logs, found.low, found.high, reach):
            found.verdict = "not monotone" if climbs else "found"
            found.guess = lengths[max(found.low + 1, (found.low + found.high + 1) // 2)]
            return
        count *= 2
    found.verdict = "precision not reached"


def _bracket(logs: FloatArray, delta: float, model: _Model) -> Generator[list[Trial], list[Tally], bool]:
    steps = np.round(logs / math.log(2) * STEPS_AN_OCTAVE).astype(int) // (2 * STEPS_AN_OCTAVE)
    coarse = sorted({0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(logs) - 1})
    seen: list[tuple[int, int]] = []
    for first in range(0, len(coarse), _BRACKET_STEPS_A_ROUND):
        indices = coarse[first : first + _BRACKET_STEPS_A_ROUND]
        tallies = yield [Trial(index, range(FIRST_REPLICATES)) for index in indices]
        if any(tally.failed for tally in tallies):
            return False
        seen += [(index, max(tally.misses)) for index, tally in zip(indices, tallies, strict=True)]
        short = [k for k, (_, misses) in enumerate(seen) if misses > 1 + 1.5 * delta * FIRST_REPLICATES]
        if short[-1] < len(seen) - 2 if short else len(seen) >= 2 * _BRACKET_STEPS_A_ROUND:
            break
    for index, misses in seen[max(0, short[-1] - 1) if short else 0 :]:
        model.observe(index, misses, FIRST_REPLICATES)
    return True


class _Model:
    """The likelihood of ``risk(m) = max(f, δ^((m/c)^k))`` over floors f, slopes k and crossings c.

    Old stages fade, since they lie further from the crossing, where the model fits worse.
    """

    def __init__(self, logs: FloatArray, delta: float) -> None:
        beyond = np.log(2) * np.arange(1, 9) / 2
        self._logs, self._delta = logs, delta
        self._crossings = np.concatenate([logs[0] - beyond[::-1], (logs[1:] + logs[:-1]) / 2, logs[-1] + beyond])
        self._scores = np.zeros((len(_FLOORS), len(_SLOPES), len(self._crossings)), np.float32)

    def observe(self, index: int, misses: int, count: int) -> None:
        exponents = np.clip(_SLOPES[:, None] * (self._logs[index] - self._crossings), -8, 2).astype(np.float32)
        risks = np.exp(math.log(self._delta) * np.exp(exponents))
        risks = np.clip(risks, self._delta * _FLOORS[:, None, None], 1 - (1 - self._delta) / 50)
        self._scores += misses * np.log(risks) + (count - misses) * np.log1p(-risks)

    def fade(self) -> None:
        self._scores = _MEMORY * (self._scores - self._scores.max())

    def likeliest(self) -> tuple[float, float]:
        """The posterior medians of the crossing's logarithm and of the slope."""
        scores = self._scores + _SLOPE_PRIOR[:, None]
        weights = np.exp(scores - scores.max()).sum(axis=0)
        crossing, slope = (np.cumsum(weights.sum(axis=axis)) for axis in (0, 1))
        return self._crossings[np.argmax(crossing >= crossing[-1] / 2)], _SLOPES[np.argmax(slope >= slope[-1] / 2)]


def _pair(logs: FloatArray, centre: float, width: float) -> tuple[int, int]:
    """The furthest lengths, as evenly either side of the centre as may be, that are within twice the width."""
    above = int(np.searchsorted(logs, centre))
    if above in (0, len(logs)):
        return (min(above, len(logs) - 1),) * 2
    low, high = above - 1, above
    while True:
        wider = [(low - 1, high)] * (low > 0) + [(low, high + 1)] * (high < len(logs) - 1)
        wider = [pair for pair in wider if logs[pair[1]] - logs[pair[0]] <= 2 * width]
        if not wider:
            return low, high
        low, high = min(wider, key=lambda pair: max(centre - logs[pair[0]], logs[pair[1]] - centre) - 1e-6 * pair[0])


def _is_tight(logs: FloatArray, low: int, high: int, reach: float) -> bool:
    return high - low <= 1 or logs[high] - logs[low] <= 2 * reach


def _levels() -> Iterator[float]:
    """Levels that sum to the tail."""
    level = TAIL * _FIRST_SHARE
    while True:
        yield level
        level *= 1 - _FIRST_SHARE


def _shows_too_short(tally: Tally, count: int, delta: float, level: float) -> bool:
    return bool(special.bdtrc(max(tally.misses) - 1, count, delta) <= level / len(tally.misses))


def _shows_enough(tally: Tally, count: int, delta: float, level: float) -> bool:
    return bool(special.bdtr(max(tally.misses), count, delta) <= level)
