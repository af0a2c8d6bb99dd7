"""The runs in a table, and the steps between their observations."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, IntArray
from estimators.errors import InputError
from estimators.files.cells import as_label, is_total, quoted
from estimators.files.columns import Coded, read_columns
from estimators.files.table import NO_SEPARATOR, Table
from estimators.observed.clock import Spacing, spacing_of
from estimators.observed.header import row_length
from estimators.observed.layout import Plan, plan_table
from estimators.observed.options import DataReading
from estimators.observed.stamps import as_times, stray_stamp

_LONGEST_LABEL = 30


class Runs(NamedTuple):
    """Several runs in one sequence. Without ``steps``, a break parts them."""

    states: Coded
    steps: IntArray | None = None
    """Where times are known: the steps from each place to the one before. 0 starts a run."""


def table_runs(table: Table, reading: DataReading) -> tuple[list[Runs], list[str]]:
    """The sequences in a table, and notes on how they were found."""
    if reading.layout == "tokens":
        rows = table.completed().rows[reading.header == "yes" :]
        return [Runs(Coded.of(chain.from_iterable(row or [""] for row in rows)))], list(table.notes)
    if reading.layout == "characters" or (reading.layout == "auto" and _spells_states(table)):
        lines = ["".join(row) for row in table.completed().rows[reading.header == "yes" :]]
        return [Runs(joined(lines))], [*table.notes, "Read each character as a state, and each line as a run."]
    plan = plan_table(table, reading)
    last = plan.body.rows[-1]
    if (
        plan.body.complete
        and len(last) > 1
        and is_total(last[0])
        and sum(row[:1] == last[:1] for row in plan.body.rows) == 1
    ):
        plan.body = replace(plan.body, rows=plan.body.rows[:-1])
        plan.notes.append(f'Left out the row "{last[0]}".')
    return [_along_rows(plan, reading)] if plan.by_rows else _down_columns(plan, reading), plan.notes


def joined(runs: Iterable[Iterable[object]]) -> Coded:
    end = object()
    codes, values = Coded.of(chain([end], chain.from_iterable(chain(run, [end]) for run in runs)))
    return Coded(codes - 1, values[1:])


def _spells_states(table: Table) -> bool:
    """Whether the lines are strings like ``ACGTTGCA...``, and not a label each."""
    lines = [row[0] for row in table.rows[:100] if row]
    if (
        table.separator != NO_SEPARATOR
        or len(set(lines)) < len(lines)
        or any(" " in line or "." in line for line in lines)
    ):
        return False
    return max(map(len, lines)) > (_LONGEST_LABEL if len(lines) > 1 else 8) and lines[0][:1] != "/"


def _along_rows(plan: Plan, reading: DataReading) -> Runs:
    if not plan.headed and reading.column is None:
        first = plan.columns[0]  # Without a header, a run is as long as its row.
        return Runs(joined(row[first : row_length(row)] for row in plan.body.completed().rows))
    columns, _ = read_columns(plan.body, len(plan.names), plan.columns)
    values = Coded.of(chain.from_iterable(column.values for column in columns))
    grid, start = np.empty((len(columns), len(columns[0].codes)), np.int32), 0
    for steps, column in zip(grid, columns, strict=True):
        steps[:] = values.codes[start:][column.codes]
        start += len(column.values)
    follows = np.arange(len(columns)) > 0
    spacing = Spacing.untimed(follows)
    if plan.column_times is not None:
        spacing = spacing_of(np.array(plan.column_times, float), follows, reading, "the header")
        plan.notes += spacing.notes
    grid = grid if spacing.rows is None else grid[spacing.rows]
    return _spaced(Coded(grid.T.ravel(), values.values), np.tile(spacing.steps, grid.shape[1]), timed=spacing.timed)


def _spaced(states: Coded, steps: IntArray, *, timed: bool) -> Runs:
    if timed:
        return Runs(states, steps)
    breaks = np.flatnonzero(steps[1:] != 1) + 1
    return Runs(Coded(np.insert(states.codes, breaks, -1), states.values) if len(breaks) else states)


def _down_columns(plan: Plan, reading: DataReading) -> list[Runs]:
    wanted = plan.columns + ([] if plan.run is None else [plan.run])
    columns, stamps = read_columns(plan.body, len(plan.names), wanted, plan.time)
    size, runs = len(columns[0].codes), None
    if plan.run is not None:
        runs = _run_numbers(columns.pop())
        if reading.id is None and np.bincount(runs).max() == 1:
            runs = None  # An id for each row.
        elif reading.id is None:
            plan.notes.append(f'Told runs apart by the column "{plan.names[plan.run]}".')
    order = None if runs is None or (runs[1:] >= runs[:-1]).all() else np.argsort(runs, kind="stable")
    if runs is not None and order is not None:
        runs = runs[order]
    ends = np.zeros(size - 1, bool) if runs is None else runs[1:] != runs[:-1]
    spacing = None
    if stamps is not None:
        order, spacing = _follow_time(plan, reading, stamps, order, ends)
    if spacing is None:
        spacing = Spacing.untimed(np.append(False, ~ends))
    plan.notes += spacing.notes
    if spacing.rows is not None:
        order = spacing.rows if order is None else order[spacing.rows]
    ordered = (Coded(codes if order is None else codes[order], values) for codes, values in columns)
    return [_spaced(states, spacing.steps, timed=spacing.timed) for states in ordered]


def _run_numbers(ids: Coded) -> np.ndarray:
    """A number for each row's run. A row without an id belongs to the run above it."""
    labels = Coded.of(map(as_label, ids.values))
    numbers = labels.codes[ids.codes]
    blank = [k for k, label in enumerate(labels.values) if label in ("", "NA", "NaN", "nan")]
    return _filled(numbers, np.isin(numbers, blank)) if blank else numbers


def _filled(values: np.ndarray, absent: np.ndarray) -> np.ndarray:
    if not absent.any():
        return values
    return values[np.maximum.accumulate(np.where(absent, np.argmin(absent), np.arange(len(values))))]


def _follow_time(
    plan: Plan, reading: DataReading, stamps: np.ndarray, order: np.ndarray | None, ends: np.ndarray
) -> tuple[np.ndarray | None, Spacing | None]:
    """The order that sorts each run by time, and the steps between the sorted rows, if their times can be read."""
    assert plan.time is not None
    name, column = plan.body.path.name, plan.names[plan.time]
    times, absent = as_times(stamps)
    if times is None:
        if reading.time is not None:
            raise InputError(
                f'{name}: the column "{column}" must hold numbers, or dates like 2024-12-31, to order the rows.'
            )
        if (stray := stray_stamp(stamps)) is not None:
            raise InputError(
                f'{name}: the column "{column}" holds {quoted([stray])} among its times. Mend or empty that cell, '
                "or pass --time none to take each row for one step."
            )
        plan.notes.append(
            f'Took each row for one step, in order, since "{column}" holds neither numbers nor dates that can be read '
            "in only one way. To have missed visits found, write dates like 2024-12-31."
        )
        return order, None
    times = _filled(times, absent)
    steps = np.diff(times if order is None else times[order])
    if ((steps < 0) & ~ends).any():
        rows = np.arange(len(times)) if order is None else order
        order = rows[np.lexsort((times[rows], np.concatenate([[0], np.cumsum(ends)])))]
        steps = np.diff(times[order])
        within = steps[~ends & ~absent[order[1:]]]
        if (within == 0).any() and not (reading.time is not None and plan.run is not None):
            raise InputError(
                f'{name}: the times in "{column}" go back and repeat. If there are several runs, name the column that '
                "tells them apart with --id; to keep the order of the rows, pass --time none."
            )
        if reading.time is None and times.dtype.kind == "f" and not np.allclose(within, within.min(), atol=0):
            raise InputError(
                f'{name}: the column "{column}" does not ascend. To sort the rows by it, name it with --time; '
                "to keep their order, pass --time none."
            )
        plan.notes.append(f'Sorted the rows by "{column}". To keep their order, pass --time none.')
    if order is not None:
        times, absent = times[order], absent[order]
    return order, _space_rows(times, absent, np.append(False, ~ends), reading, f'"{column}"')


def _space_rows(times: np.ndarray, absent: BoolArray, follows: BoolArray, reading: DataReading, column: str) -> Spacing:
    """A row without a time is one step from its neighbours, unless there are gaps that it could lie anywhere in."""
    if not absent.any():
        return spacing_of(times, follows, reading, column)
    if reading.step is not None:
        raise InputError(f"--step needs a time in every row, but {column} lacks {np.count_nonzero(absent):,}.")
    unsure = follows & (absent | np.roll(absent, 1))
    spacing = spacing_of(times, follows & ~unsure, reading, column)
    if spacing.steps.max() <= 1:
        spacing.steps[unsure] = 1
    return spacing
