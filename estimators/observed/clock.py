"""From the times of a table's rows to the steps of a chain: the grid that they lie on, and the gaps in it."""

import re
from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.errors import InputError
from estimators.numbers import parse_real
from estimators.observed.options import DataReading, Gaps

_DAY = 86_400 * 10**6  # Dates are whole microseconds.
_UNITS = {"week": 7 * _DAY, "day": _DAY, "hour": _DAY // 24, "minute": 60 * 10**6, "second": 10**6}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SHORT_UNITS = {"y": "year", "mo": "month", "w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second"}
_MEAN_MONTH = 30.436875 * _DAY
_MOST_STEPS = 10**12
_MOST_HELD = 2 * 10**8
_JITTER = 0.2  # How far from a whole number of steps a pair of rows may be, on a grid that is not exact.
_ON_GRID = 0.9  # The share of pairs that must be that near.
_HOLIDAY_SHARE, _LONGEST_HOLIDAY = 0.08, 6


class Spacing(NamedTuple):
    steps: IntArray
    """For each row, the steps since the row above. 0 starts a run."""
    notes: list[str]
    timed: bool = True
    """Whether the steps measure time, so that a row without a state is a missed step."""
    rows: IntArray | None = None
    """The rows that ``steps`` are of, where some were dropped or repeated."""

    @classmethod
    def untimed(cls, follows: BoolArray, *notes: str) -> Spacing:
        """One step from each row to the next of its run."""
        return cls(follows.astype(np.int8), list(notes), timed=False)


def spacing_of(times: np.ndarray, follows: BoolArray, reading: DataReading, column: str) -> Spacing:
    """Space rows by their times: numbers as floats, or dates as whole microseconds, ascending within each run.

    ``follows`` says which rows go on from the row above. ``column`` names the times in messages.
    """
    if reading.gaps == "ignore":
        return Spacing.untimed(follows)
    if reading.step is not None:
        step = _Step.parse(str(reading.step), dated=times.dtype.kind == "i", column=column)
        return (_held if reading.gaps == "hold" else _rounded)(times, follows, step, column)
    if not follows.any():
        return Spacing.untimed(follows)
    clock = _calendar(times, follows, reading.gaps) if times.dtype.kind == "i" else _Clock(times, "", [])
    waits = np.diff(clock.times)[follows[1:]]
    step_size = _grid_step(waits)
    if step_size is None:
        return _without_grid(follows, reading.gaps, column)
    steps = np.zeros(len(times), np.int64)
    steps[follows] = 1 if waits.min() == waits.max() else _whole_steps(waits, step_size)
    notes = clock.notes
    if missed := np.count_nonzero(steps > 1):
        meaning = "break the trajectory" if reading.gaps == "break" else "are taken for missed steps"
        notes.append(
            f"The times in {column} lie on a grid of {clock.describe(step_size)}, and its gaps ({missed:,}) "
            f"{meaning}. If each row is one step whatever its time, pass --gaps ignore; if it is a change of "
            "state, --gaps hold."
        )
    if strays := np.count_nonzero(steps[follows] == 0):
        notes.append(
            f"Times in {column} that repeat or are off its grid of {clock.describe(step_size)} ({strays:,}) break the "
            "trajectory. To close them, pass --gaps ignore."
        )
    return Spacing(steps, notes)


def _without_grid(follows: BoolArray, gaps: Gaps, column: str) -> Spacing:
    readings = (
        "If the rows are looks at a state that changes between them, give the length of a step with --step. "
        "If each row is a change, and the state holds until the next, add --gaps hold."
    )
    if gaps != "auto":
        raise InputError(f"the times in {column} lie on no grid, so --gaps {gaps} finds no gaps. {readings}")
    assumed = f"The times in {column} are unevenly spaced, on no grid, so each row counts as one step (--gaps ignore)."
    return Spacing.untimed(follows, f"{assumed} {readings}")


def _grid_step(waits: np.ndarray) -> float | None:
    """The step of the grid that the times between rows are multiples of, if there is one.

    The shortest wait is the step if all are its multiples, unless it is a rarity among waits on a coarser grid.
    """
    positive = waits[waits > 0]
    if len(positive) < _ON_GRID * len(waits):
        return None
    least = float(positive.min())
    if positive.max() == least:
        return least
    if positive.max() > _MOST_STEPS * least:
        return _rough_step(positive)
    multiples = positive / least
    whole = {parts: np.abs(parts * multiples - np.rint(parts * multiples)) < 1e-3 for parts in (1, 2, 3, 4)}
    exact = next((least / parts for parts, on_grid in whole.items() if on_grid.all()), None)
    if exact == least and np.mean(multiples < 1.5) >= 0.01:
        return least
    if exact is not None and whole[1].mean() < _ON_GRID:  # Waits of 2 and 3 lie on a grid of 1.
        return exact
    return _rough_step(positive) or exact


def _rough_step(waits: np.ndarray) -> float | None:
    """A step that nearly all waits are near a multiple of, as with visits a few days early or late."""
    short = np.quantile(waits, 0.05)
    for guess in (np.median(waits[waits <= 1.5 * short]), np.median(waits)):
        steps = _whole_steps(waits, guess)
        near = (steps > 0) & (steps <= 3)
        if near.any():
            step = float(waits[near].mean() / steps[near].mean())
            if np.mean(_whole_steps(waits, step) > 0) >= _ON_GRID:
                return step
    return None


def _whole_steps(waits: np.ndarray, step: float) -> IntArray:
    """0 for a wait that is off the grid."""
    multiples = np.minimum(waits / step, _MOST_STEPS)
    nearest = np.rint(multiples)
    allowed = np.where(nearest == 1, _JITTER, 1.5 * _JITTER)
    return np.where(np.abs(multiples - nearest) < allowed, nearest, 0).astype(np.int64)


class _Clock(NamedTuple):
    times: np.ndarray
    unit: str
    notes: list[str]

    def describe(self, step: float) -> str:
        unit = self.unit
        if unit == "microsecond":
            unit = next((name for name, size in _UNITS.items() if step >= 0.99 * size), "second")
            step /= _UNITS[unit]
        return _amount(step, unit)


def _amount(number: float, unit: str) -> str:
    text = f"{number:.4g}"
    if not unit:
        return text
    return f"{text} {unit}" if text == "1" else f"{text} {unit}s"


def _calendar(times: IntArray, follows: BoolArray, gaps: Gaps) -> _Clock:
    """Count dates in months or in working days where those are what is even."""
    waits = np.diff(times)[follows[1:]]
    shortest = waits.min(where=waits > 0, initial=waits.max())
    days = (times // _DAY).astype("datetime64[D]")
    if shortest >= 25 * _DAY:
        months = days.astype("datetime64[M]")
        since_first, until_next = (
            (days - first).astype(np.int64) for first in (months, months + np.timedelta64(1, "M"))
        )
        if min(np.ptp(since_first), np.ptp(until_next)) <= 4:
            return _Clock(months.astype(np.int64), "month", [])
    if _DAY / 2 < shortest < 2 * _DAY and (working := _working_days(days, holidays=gaps != "missed")) is not None:
        return working
    return _Clock(times, "microsecond", [])


def _working_days(days: np.ndarray, *, holidays: bool) -> _Clock | None:
    """Leave out the days of the week that never occur, and with ``holidays`` a few more days that no run has."""
    seen = np.unique(days)
    week = np.bincount((seen.astype(np.int64) + 3) % 7, minlength=7) > 0  # Day 0 was a Thursday.
    if len(seen) < 30 or week.sum() < 5:  # Too few to tell another working week from chance.
        week[:5] = True
        if week[5:].any():
            return None
    positions = np.busday_count(seen[0], seen, weekmask=week.tolist())
    if week.all() or positions[-1] == (seen[-1] - seen[0]).astype(np.int64):
        return None
    closed = np.diff(positions) - 1
    brief = np.where(closed <= _LONGEST_HOLIDAY, closed, 0)
    note = "Weekends, which have no rows, are not gaps. If the chain moves on them, pass --step 1d."
    if holidays and 0 < brief.sum() <= max(1, _HOLIDAY_SHARE * len(seen)):
        positions[1:] -= np.cumsum(brief)
        note += f" Nor are the weekdays without any row ({brief.sum():,}). If they are no holidays, pass --gaps missed."
    return _Clock(positions[np.searchsorted(seen, days)], "working day", [note])


class _Step(NamedTuple):
    """The length of a step, as the user gave it."""

    size: float
    """In the times' own unit. Months have their mean length."""
    months: float
    """The same in months, or 0 if it was given otherwise."""
    text: str

    @classmethod
    def parse(cls, text: str, *, dated: bool, column: str) -> _Step:
        number, unit = text.strip(), ""
        if dated:
            letters = re.search(r"[a-z]*$", number, re.IGNORECASE)
            assert letters is not None
            number, word = number[: letters.start()].strip() or "1", letters[0].lower()
            unit = _SHORT_UNITS.get(word, word.removesuffix("s"))
            if unit not in _UNITS | _MONTHS:
                raise InputError(f"{column} holds dates, so --step needs a unit: 30s, 15min, 6h, 1d, 2w, 3mo or 1y.")
        elif number[-1:].isalpha():
            raise InputError(f'{column} holds numbers, so --step must be a number without a unit, not "{text}".')
        amount = parse_real(number)
        if amount <= 0:
            raise InputError(f"step must be positive, not {text}.")
        months = amount * _MONTHS.get(unit, 0)
        return cls(months * _MEAN_MONTH or amount * _UNITS.get(unit, 1), months, _amount(amount, unit))

    def multiples(self, spans: np.ndarray) -> FloatArray:
        if np.abs(spans).max() > _MOST_STEPS * self.size:
            raise InputError(f"a step of {self.text} is too short: the times would be over {_MOST_STEPS:.0e} steps.")
        return spans / self.size


def _rounded(times: np.ndarray, follows: BoolArray, step: _Step, column: str) -> Spacing:
    """Move each row to the nearest whole step from its run's first. Of several there, keep the nearest."""
    runs = np.cumsum(~follows) - 1
    exact = step.multiples(times - times[~follows][runs])
    ticks = np.rint(exact).astype(np.int64)
    steps = np.diff(ticks, prepend=0) * follows
    opens = ~follows | (steps > 0)
    rows = np.lexsort((np.abs(exact - ticks), np.cumsum(opens)))[opens]
    note = f"Rounded the times in {column} to steps of {step.text}. They leave {np.count_nonzero(steps > 1):,} gaps."
    if dropped := len(times) - len(rows):
        note += f" Left out the rows that share a step with a nearer one ({dropped:,})."
    return Spacing(steps[opens], [note], rows=rows)


def _held(times: np.ndarray, follows: BoolArray, step: _Step, column: str) -> Spacing:
    """The state at the end of each step, from a run's first row to the last step of the table."""
    if step.months:
        periods = times.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64) / step.months
    else:
        periods = step.multiples(times)
    ticks = np.floor(periods + 1e-9).astype(np.int64)
    repeats = np.where(np.append(follows[1:], False), np.roll(ticks, -1), ticks.max() + 1) - ticks
    if (total := repeats.sum(dtype=float)) > _MOST_HELD:
        raise InputError(f"steps of {step.text} would make {total:.2g} observations. Pass a longer --step.")
    rows = np.repeat(np.arange(len(times)), repeats)
    steps = (np.diff(np.cumsum(~follows)[rows], prepend=0) == 0).astype(np.int64)
    note = (
        f"Took the state at the end of each step of {step.text} in {column}. A run's last state holds until the "
        "table's last time; a row with a missing state ends it sooner."
    )
    return Spacing(steps, [note], rows=rows)
