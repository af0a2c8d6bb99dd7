"""Where the trajectories are in a table: which columns hold states, which the runs' names, and which times."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

from estimators.errors import InputError, unknown_name
from estimators.files.cells import is_number, quoted
from estimators.files.table import Table
from estimators.observed.header import CALENDAR, KEY, MARK, RUN, TIME, row_length, sample_rows, split_header
from estimators.observed.options import DataReading


@dataclass
class Plan:
    """What to take from a table. Columns are given by position."""

    body: Table
    names: list[str]
    headed: bool
    columns: list[int] = field(default_factory=list)
    by_rows: bool = False
    """Whether a run lies along each row, rather than down each column."""
    column_times: list[int] | None = None
    """With ``by_rows``: the time of each of ``columns``, where their names give it."""
    run: int | None = None
    time: int | None = None
    notes: list[str] = field(default_factory=list)


def plan_table(table: Table, reading: DataReading) -> Plan:
    notes = list(table.notes)
    names, body = split_header(table, reading, notes)
    rows = sample_rows(body)
    if not rows:
        raise InputError(f"{table.path.name} has a header and no observations.")
    numbers = [str(k + 1) for k in range(0 if names else max(map(row_length, rows)))]
    plan = Plan(body, names or numbers, names is not None, notes=notes)
    survey = _Survey(plan, rows)
    plan.run, plan.time = survey.named(reading.id), survey.named(reading.time)
    plan.columns = survey.selected(reading.column) if reading.column else survey.state_columns()
    if {plan.run, plan.time} & set(plan.columns) or (plan.run is not None and plan.run == plan.time):
        raise InputError("--column, --id and --time must name different columns.")
    several = len(plan.columns) > 1 and reading.layout == "auto"
    plan.by_rows = reading.layout == "rows" or (several and survey.lies_in_rows())
    if plan.by_rows:
        _order_steps(plan)
        if several and len(rows) > 1:
            notes.append("Read one run from each row.")
    else:
        plan.time = survey.time_column() if reading.time is None else plan.time
        plan.run = survey.run_column() if reading.id is None else plan.run
    if reading.column is None and len(plan.columns) < len(plan.names):
        first, last = (plan.names[k] for k in (plan.columns[0], plan.columns[-1]))
        chosen = f'column "{first}"' if first == last else f'the {len(plan.columns):,} columns "{first}" to "{last}"'
        notes.append(f"Read the states from {chosen}.")
    return plan


def refuse_tall_grid(name: str, rows: int, columns: int) -> None:
    """The runs of a tall grid without names are as likely to be its columns as its rows."""
    if rows > 100 * columns or (columns == 2 and rows > 4):
        raise InputError(
            f"{name} has many rows and {columns} columns. Pass --layout rows if each row is a run, "
            "--layout columns if each column is, or --column N for one column."
        )


class _Survey:
    """The top of a table, column by column."""

    def __init__(self, plan: Plan, rows: list[list[str]]) -> None:
        self.plan, self.rows, self.names, self.name = plan, rows, plan.names, plan.body.path.name

    def named(self, option: str | None) -> int | None:
        """The column that an option names, in any case, or numbers from 1."""
        if option is None:
            return None
        wanted = str(option).strip()
        for form in (str, str.casefold):
            found = [k for k, name in enumerate(self.names) if form(name) == form(wanted)]
            if len(found) > 1:
                raise InputError(f'{self.name} has {len(found)} columns named "{wanted}". Give the number of one.')
            if found:
                return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        if wanted.casefold() == "none":
            return None
        raise unknown_name(f"column of {self.name}", wanted, self.names)

    def selected(self, option: str) -> list[int]:
        columns: list[int] = []
        for item in [option] if option in self.names else str(option).split(","):
            ends = [self.named(end) for end in ([item] if item in self.names else item.split("..", 1))]
            if ends[0] is None or ends[-1] is None or ends[0] > ends[-1]:
                raise unknown_name(f"column of {self.name}", item, self.names)
            columns += range(ends[0], ends[-1] + 1)
        return list(dict.fromkeys(columns))

    def state_columns(self) -> list[int]:
        """Every column that could hold states."""
        free = self._free()
        if len(free) == 1:
            return free
        if not self.plan.headed:
            return free[1:] if free[:1] == [0] and self._first_names_rows() else free
        stems = {k: _stem(self.names[k]) for k in free}
        for stem, size in Counter(stem for stem in stems.values() if stem is not None).most_common(1):
            if size > 1:
                return [k for k in free if stems[k] == stem]
        free = [k for k in free if not (KEY.fullmatch(self.names[k]) or _is_time(self.names[k]))]
        plausible = [k for k in free if self._repeats(k) or len(free) == 1 or (len(self.rows) < 10 and self.names[k])]
        if not plausible:
            raise InputError(f"{self.name}: no column looks like states. Choose with --column: {quoted(self.names)}.")
        varied = [k for k in plausible if len(set(self._cells(k))) > 1 or not self.plan.body.complete]
        return varied if len(varied) == 1 else plausible

    def lies_in_rows(self) -> bool:
        """Whether several columns of states are the steps of runs, or are runs. Anything else needs the user."""
        columns, headed = self.plan.columns, self.plan.headed
        if not headed and len(columns) > 2 and (len(self.rows) == 1 or len(set(map(row_length, self.rows))) > 1):
            return True
        stems = {_stem(self.names[k]) for k in columns}
        stem = stems.pop() if len(stems) == 1 else None
        if stem and _is_time(stem):
            return True
        others = [self.names[k] for k in range(len(self.names)) if k not in range(columns[0], columns[-1] + 1)]
        keyed = len(columns) > 2 and (any(map(KEY.fullmatch, others)) if headed else bool(others))
        if self._share_states(columns):
            if stem and RUN.fullmatch(stem):
                return False
            if not any(map(_is_time, others)) and (stem is not None or (keyed and len(columns) > 5)):
                if not (keyed and headed):
                    refuse_tall_grid(self.name, len(self.rows), len(columns))
                return True
        raise InputError(
            f"{self.name}: several columns could hold the states: {quoted((self.names[k] for k in columns), 30)}. "
            "Choose one with --column; or pass --layout rows if each row is a run, --layout columns if each column is."
        )

    def time_column(self) -> int | None:
        free = self._free()
        found = [k for k in free if TIME.fullmatch(self.names[k])] or [k for k in free if _is_time(self.names[k])]
        return found[0] if len(found) == 1 else None

    def run_column(self) -> int | None:
        free = [k for k in self._free() if not _is_time(self.names[k])]
        named = [k for k in free if KEY.fullmatch(self.names[k])]
        if len(named) > 1:
            named = [k for k in named if self._repeats(k)]
        if len(named) == 1 and (RUN.fullmatch(self.names[named[0]]) or self._comes_in_blocks(named[0])):
            return named[0]
        if doubtful := [k for k in named if self._repeats(k)] or list(filter(self._may_name_runs, free)):
            raise InputError(
                f"{self.name}: the column {quoted(self.names[k] for k in doubtful)} may tell runs apart. "
                "Name it with --id, or pass --id none for one run."
            )
        return None

    def _free(self) -> list[int]:
        taken = {*self.plan.columns, self.plan.run, self.plan.time}
        return [k for k in range(len(self.names)) if k not in taken]

    def _cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if column < len(row) and not MARK.fullmatch(row[column])]

    def _repeats(self, column: int) -> bool:
        """Whether values recur, and are not measurements."""
        cells = self._cells(column)
        fractional = any(is_number(cell) and "." in cell.rstrip("0").rstrip(".") for cell in cells[:50])
        return len(set(cells)) < len(cells) and not (fractional and len(set(cells)) > 20)

    def _comes_in_blocks(self, column: int) -> bool:
        cells = self._cells(column)
        return sum(1 for _ in groupby(cells)) == len(set(cells)) <= len(cells) / 2

    def _may_name_runs(self, column: int) -> bool:
        """Whether values come in blocks, or differ between the rows of each time, as in a panel."""
        values = set(self._cells(column))
        if len(values) > 1 and self._comes_in_blocks(column):
            return True
        time = self.plan.time
        stamped = [(row[time], row[column]) for row in self.rows if time is not None and len(row) > max(time, column)]
        return len(values) > 1 and 2 * len(dict(stamped)) <= len(stamped) == len(set(stamped)) > 0

    def _first_names_rows(self) -> bool:
        if len(self.rows) == 1:
            return False
        first, rest = set(self._cells(0)), set(chain.from_iterable(row[1:] for row in self.rows))
        shared = len(first & rest)
        return len(first) == len(self.rows) and (not shared or (len(first) > 4 and 2 * shared < len(first)))

    def _share_states(self, columns: list[int]) -> bool:
        """Whether each column has much the same values as the next."""
        if len(columns) > 10 or len(self.rows) < 10:
            return True
        values = [found for k in columns if (found := set(self._cells(k)))]
        alike = [bool(a & b) and len(a | b) <= 3 * len(a & b) + 3 for a, b in pairwise(values)]
        return all(alike[1:] if len(alike) > 2 else alike)  # Runs may all start alike.


def _is_time(name: str) -> bool:
    return bool(TIME.fullmatch(name) or CALENDAR.fullmatch(name))


def _stem(name: str) -> str | None:
    """A numbered name without its number."""
    return re.sub(r"[\d\W_]+", "", name).casefold() if re.search(r"\d", name) else None


def _order_steps(plan: Plan) -> None:
    """Put columns such as time1, time10, time2 in the order of their numbers, and take those for their times."""
    names = [plan.names[k] for k in plan.columns] if plan.headed else []
    numbers = [re.findall(r"\d{1,18}", name) for name in names]
    if len(names) < 2 or len(set(map(_stem, names))) > 1 or any(len(found) != 1 for found in numbers):
        return
    signs = [-1 if re.search(r"(^|\bt|_)-\d", name) else 1 for name in names]
    times, ordered = zip(
        *sorted((s * int(n[0]), k) for s, n, k in zip(signs, numbers, plan.columns, strict=True)), strict=True
    )
    if list(ordered) != plan.columns:
        plan.notes.append("Put the columns in the order of their numbers.")
    plan.columns, plan.column_times = list(ordered), list(times)
