"""The search for one sample complexity: the length at which one risk falls under one δ.

*Bracket.* Try every fourfold length with 16 replicates, going up, until two in a row have risk near δ
or under it.

*Refine.* Stage n = 16, 32, 64, ... tries two lengths, either side of the likeliest crossing, on the
replicates numbered n to 2n - 1. The two close in as n grows, until they are within the precision.

*Certify.* From then on each is tested exactly: is the risk at least δ at the shorter, and under δ at the
longer? Lengths are chosen from earlier stages and tested on fresh replicates, and the levels of all the
tests on one side add up to 2.5%. So the interval has level 95% however poor the guesses were: the model
of the risk that guides them decides only how soon the search ends.

*Look out.* Meanwhile longer lengths are checked, up to the chain's own time scales. If one is too short, the risk
was only in a lull, and the search starts again from there.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from estimators.arrays import FloatArray
from studies.adaptive import lookout
from studies.adaptive.lookout import Lookout, Outlook
from studies.adaptive.trials import Tally, Trial
from studies.auto import FIRST_REPLICATES, LEAST_MISSES, ladder
from studies.risk_estimate import Binomial, RiskEstimate
from studies.summaries.replicates import TAIL

_BRACKET_STEPS_A_ROUND = 3
_FIRST_SHARE = 0.35
_TOOTH_SHARE = 0.05
"""Of the level for showing a length too short, the part for the longer of the two, which may lie on a tooth."""
_WIDTH_IN_ERRORS = 2.2
_SLOPES = 2.0 ** np.arange(-3, 7.1, 0.5)
_SLOPE_PRIOR = (-0.5 * (np.log(_SLOPES / 1.5) / 1.2) ** 2).astype(np.float32)
_FLOORS = np.array([0.02, 0.55], np.float32)
_MEMORY = 0.75

type Asking[T] = Generator[list[Trial], list[Tally], T]


@dataclass
class Finding:
    """Positions of lengths shown to be too short and to be enough."""

    low: int | None = None
    high: int | None = None
    guess: float = math.nan
    verdict: str = "incomplete"


def search(
    lengths: np.ndarray,
    delta: float,
    precision: float,
    most_replicates: int,
    found: Finding,
    outlook: Outlook,
    estimate: type[RiskEstimate] = Binomial,
) -> Asking[None]:
    """Yield the trials wanted, be sent their tallies, and keep ``found`` up to date."""
    try:
        counting = estimate.counting_delta(delta)
        found.verdict = yield from _Search(lengths, delta, counting, precision, most_replicates, found, outlook).run()
    except _FailedCellsError:
        found.verdict = "failed cells"


class _FailedCellsError(Exception):
    pass


class _Search:
    def __init__(
        self,
        lengths: np.ndarray,
        delta: float,
        counting_delta: float,
        precision: float,
        most: int,
        found: Finding,
        outlook: Outlook,
    ) -> None:
        self._lengths, self._delta, self._most, self._found = lengths, delta, most, found
        self._logs, self._reach = np.log(lengths.astype(float)), math.log1p(precision)
        self._counting_delta, self._lookout = counting_delta, Lookout(lengths, delta, outlook, counting_delta)
        self._low_levels, self._high_levels = _levels(), _levels()
        self._under: set[int] = set()
        """Where a stage has shown the risk to be under δ."""
        self._climbs = False
        self._used = 0
        """The replicates numbered from here on are fresh."""

    def run(self) -> Asking[str]:
        """Returns the verdict."""
        found, last = self._found, len(self._lengths) - 1
        start: int | None = 0
        while start is not None and found.low != last:
            start = yield from self._close_in(start)
        if found.low == last:
            return "out of reach"
        if (candidates := self._candidates()) and not self._lookout.sees_horizon(candidates[0]):
            found.high = None
            return "unconfirmed"
        if found.high == 0:
            return "below range"
        if found.low is None or found.high is None or not self._settles(found.high):
            return "precision not reached"
        found.guess = self._lengths[max(found.low + 1, (found.low + found.high + 1) // 2)]
        return "not monotone" if self._climbs else "found"

    def _close_in(self, start: int) -> Asking[int | None]:
        """Seek the first crossing from ``start`` on. Returns a longer length that proves too short, if one does."""
        model = yield from self._bracket(start)
        count = FIRST_REPLICATES
        while self._found.low != len(self._lengths) - 1:
            candidates = self._candidates()
            close = [position for position in candidates if self._settles(position)]
            if close and any(not self._lookout.unsettled(position) for position in close):
                break
            stage: list[Trial] = []
            if close or 2 * count > self._most:
                # Failing the precision, any candidate gives a bound, and so may a checkpoint of the likeliest length.
                checks = self._last_checks([*close[-1:], *candidates] or self._next_pair(model, start, count))
                if not checks:
                    break
            else:
                pair = self._next_pair(model, start, count)
                stage = [Trial(position, range(count, 2 * count)) for position in pair]
                checks = self._lookout.trials(self._lookout.distant(*pair), 2 * count)
            # A lull would use up the levels, so until the checkpoints can speak, nothing is tested.
            testable = count >= self._used and (not checks or count * self._counting_delta >= LEAST_MISSES)
            tallies = yield from self._ask(stage + checks)
            if stage:
                model.fade()
                for trial, tally in dict(zip(stage, tallies, strict=False)).items():
                    model.observe(trial.position, *tally.counts())
                if testable:
                    self._certify(stage[0].position, stage[1].position, tallies, count)
                count *= 2
            short = self._lookout.record(checks, tallies[len(stage) :])
            self._update(short)
            if short is not None:
                return self._found.low
        return None

    def _last_checks(self, positions: Sequence[int]) -> list[Trial]:
        """The next trials for the first of these lengths whose checkpoints all have replicates left."""
        for position in positions:
            unsettled = self._lookout.unsettled(position)
            if len(checks := self._lookout.trials(unsettled, self._most)) == len(unsettled):
                return checks
        return []

    def _ask(self, trials: list[Trial]) -> Asking[list[Tally]]:
        tallies = yield trials
        if any(tally.failed for tally in tallies):
            raise _FailedCellsError
        self._used = max(self._used, *(trial.replicates.stop for trial in trials))
        return tallies

    def _bracket(self, start: int) -> Asking[_Model]:
        coarse = [start, *(position for position in ladder(self._lengths, octaves=2) if position > start)]
        seen: list[tuple[int, Tally]] = []
        for first in range(0, len(coarse), _BRACKET_STEPS_A_ROUND):
            positions = coarse[first : first + _BRACKET_STEPS_A_ROUND]
            tallies = yield from self._ask([Trial(position, range(FIRST_REPLICATES)) for position in positions])
            seen += zip(positions, tallies, strict=True)
            short = [k for k, (at, tally) in enumerate(seen) if tally.looks_too_short(self._delta) or 0 < at == start]
            if short[-1] < len(seen) - 2 if short else len(seen) >= 2 * _BRACKET_STEPS_A_ROUND:
                break
        model = _Model(self._logs, self._delta)
        for position, tally in seen[max(0, short[-1] - 1) if short else 0 :]:
            model.observe(position, *tally.counts())
        return model

    def _next_pair(self, model: _Model, start: int, count: int) -> tuple[int, int]:
        (centre, slope), delta = model.likeliest(self._found.low), self._delta
        width = _WIDTH_IN_ERRORS * math.sqrt((1 - delta) / (self._counting_delta * count)) / (slope * -math.log(delta))
        low, high = _pair(self._logs[start:], centre, max(self._reach, min(width, math.log(4))))
        return start + low, start + high

    def _certify(self, low: int, high: int, tallies: list[Tally], count: int) -> None:
        if not (16 * count > self._most or self._is_tight(low, high)):
            return
        level = next(self._low_levels) if high > 0 else 0
        for position, tally, share in ((low, tallies[0], 1 - _TOOTH_SHARE), (high, tallies[1], _TOOTH_SHARE)):
            if level and tally.shows_too_short(self._delta, level * share):
                self._climbs |= any((self._found.low or 0) < under <= position for under in self._under)
                self._update(position)
        if count * self._counting_delta >= LEAST_MISSES and tallies[1].shows_enough(
            self._delta, next(self._high_levels)
        ):
            self._under.add(high)
            self._climbs |= self._found.low is not None and high <= self._found.low

    def _update(self, short: int | None) -> None:
        """Bring the finding up to date, after a test that may have shown a length to be too short."""
        found, watch = self._found, self._lookout
        if short is not None:
            found.low = max(short, found.low or 0)
        found.high = next((at for at in self._candidates() if watch.sees_horizon(at) and not watch.unsettled(at)), None)

    def _candidates(self) -> list[int]:
        """The lengths above ``low`` at which the risk is shown to be under δ, ascending."""
        low = self._found.low
        return sorted(position for position in self._under | self._lookout.passed if low is None or position > low)

    def _settles(self, high: int) -> bool:
        """Whether the search would be over if this length were enough."""
        return high == 0 or (self._found.low is not None and self._is_tight(self._found.low, high))

    def _is_tight(self, low: int, high: int) -> bool:
        return high - low <= 1 or self._logs[high] - self._logs[low] <= 2 * self._reach


class _Model:
    """The likelihood of ``risk(m) = max(f, δ^((m/c)^k))`` over floors f, slopes k and crossings c.

    Old stages fade, since they lie further from the crossing, where the model fits worse.
    """

    def __init__(self, logs: FloatArray, delta: float) -> None:
        beyond = np.log(2) * np.arange(1, 9) / 2
        self._logs, self._delta = logs, delta
        self._crossings = np.concatenate([logs[0] - beyond[::-1], (logs[1:] + logs[:-1]) / 2, logs[-1] + beyond])
        self._scores = np.zeros((len(_FLOORS), len(_SLOPES), len(self._crossings)), np.float32)

    def observe(self, index: int, misses: float, count: float) -> None:
        exponents = np.clip(_SLOPES[:, None] * (self._logs[index] - self._crossings), -8, 2).astype(np.float32)
        risks = np.exp(math.log(self._delta) * np.exp(exponents))
        risks = np.clip(risks, self._delta * _FLOORS[:, None, None], 1 - (1 - self._delta) / 50)
        self._scores += misses * np.log(risks) + (count - misses) * np.log1p(-risks)

    def fade(self) -> None:
        self._scores = _MEMORY * (self._scores - self._scores.max())

    def likeliest(self, low: int | None) -> tuple[float, float]:
        """The posterior medians of the crossing's logarithm and of the slope, given a length that is too short."""
        scores = self._scores + _SLOPE_PRIOR[:, None]
        if low is not None:
            scores[..., self._crossings < self._logs[low]] = -np.inf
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
        steps = ((low - 1, high), (low, high + 1))
        wider = [(a, b) for a, b in steps if a >= 0 and b < len(logs) and logs[b] - logs[a] <= 2 * width]
        if not wider:
            return low, high
        low, high = min(wider, key=lambda pair: max(centre - logs[pair[0]], logs[pair[1]] - centre) - 1e-6 * pair[0])


def _levels() -> Iterator[float]:
    """Levels that sum to the part of the tail that the checkpoints leave."""
    level = TAIL * _FIRST_SHARE
    while True:
        yield level
        level *= 1 - _FIRST_SHARE / (1 - lookout.SHARE)
