"""Where the trajectories are in a table: its header, and which columns hold states, runs' names and times."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

from estimators.errors import InputError, unknown_name
from estimators.files.cells import is_number, quoted
from estimators.files.table import SPACE, WORKBOOKS, Table
from estimators.observed.options import DataReading

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 200_000


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_RUN_WORDS = "run|subject|patient|person|participant|individual|user|customer|session|trajectory|traj|replicate|rep"
_RUN = _names(
    rf"(?!state|status|event|page|cluster)(({_RUN_WORDS}|sequence|seq|chain|trial|episode)[ _.]?(id|no)?|[pu]?id|.+[ _.]id)"
)
_TIME = _names(r"t|time|time[ _]?(stamp|step|point)|step|date|date[ _]?time|frame|wave|period|visit|iter(ation)?|index")
_CALENDAR = _names(r"year|quarter|month|week|day|hour|minute")
_STATE = _names(r"(state|status|label|value|symbol|sequence|trajectory|token|observation|category|event)s?|obs|dtraj")
_MARK = _names(r"|-1|na|n/a|nan|null")


@dataclass
class Plan:
    """What to take from a table. Columns are given by position."""

    body: Table
    names: list[str]
    columns: list[int]
    by_rows: bool = False
    """Whether a run lies along each row, rather than down each column."""
    run: int | None = None
    time: int | None = None
    notes: list[str] = field(default_factory=list)


def plan_table(table: Table, reading: DataReading) -> Plan:
    name, notes = table.path.name, list(table.notes)
    width = max(_length(row) for row in _sample(table))
    headed = reading.header == "yes" or (reading.header == "auto" and _has_header(table, width, reading))
    names, body = [str(k + 1) for k in range(width)], table
    if headed:
        names, body = _header(table, width, reading, notes)
        if width == 1 and reading.header == "auto" and reading.column is None and not _STATE.fullmatch(names[0]):
            notes.append(f'Took "{names[0]}" for a header. If it is the first state, pass --header no.')
    rows = _sample(body)
    if not rows:
        raise InputError(f"{name} has a header and no observations.")
    survey = _Survey(name, names, rows, headed, body.complete)
    plan = Plan(body, names, [], notes=notes)
    plan.run, plan.time = (survey.named(option) for option in (reading.id, reading.time))
    plan.columns = survey.selected(reading.column) if reading.column else survey.state_columns(plan, reading)
    if len(plan.columns) > 1:
        plan.by_rows = reading.layout == "rows" or (reading.layout == "auto" and survey.lies_in_rows(plan, reading))
    else:
        plan.by_rows = reading.layout == "rows"
    if plan.by_rows:
        plan.columns = survey.in_time_order(plan.columns, notes)
        notes += ["Read one run from each row."] * (len(rows) > 1 and reading.layout == "auto")
        return plan
    if reading.time is None:
        plan.time = survey.time_column(plan)
    if reading.id is None:
        plan.run = survey.run_column(plan)
    if width > 1 and reading.column is None:
        notes.append(f"Read the states from column {quoted(names[k] for k in plan.columns)}.")
    return plan


def rows_are_ambiguous(name: str, rows: int, columns: int) -> None:
    """Refuse a tall grid without names, whose runs are as likely to be its columns."""
    if rows > 100 * columns or (columns == 2 and rows > 4):
        raise InputError(
            f"{name} has many rows and {columns} columns. Pass --layout rows if each row is a run, "
            "--layout columns if each column is, or --column N for one column."
        )


class _Survey:
    """The top of a table, column by column."""

    def __init__(self, name: str, names: list[str], rows: list[list[str]], headed: bool, complete: bool) -> None:
        self.name, self.names, self.rows, self.headed, self.complete = name, names, rows, headed, complete
        self.ragged = len(set(map(_length, rows))) > 1

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if column < len(row) and not _MARK.fullmatch(row[column])]

    def named(self, option: str | None) -> int | None:
        """The column that an option names, in any case, or numbers from 1."""
        if option is None:
            return None
        for form in (str, str.casefold):
            found = [k for k, name in enumerate(self.names) if form(name) == form(str(option).strip())]
            if len(found) > 1:
                raise InputError(f'{self.name} has {len(found)} columns named "{option}". Give the number of one.')
            if found:
                return found[0]
        if str(option).isdecimal() and 1 <= int(option) <= len(self.names):
            return int(option) - 1
        if str(option).casefold() == "none":
            return None
        raise unknown_name(f"column of {self.name}", str(option), self.names)

    def selected(self, option: str) -> list[int]:
        columns: list[int] = []
        for item in [option] if option in self.names else str(option).split(","):
            ends = [self.named(end) for end in ([item] if item in self.names else item.split("..", 1))]
            if ends[0] is None or ends[-1] is None or ends[0] > ends[-1]:
                raise unknown_name(f"column of {self.name}", item, self.names)
            columns += range(ends[0], ends[-1] + 1)
        return list(dict.fromkeys(columns))

    def state_columns(self, plan: Plan, reading: DataReading) -> list[int]:
        free = [k for k in range(len(self.names)) if k not in (plan.run, plan.time)]
        if len(free) == 1:
            return free
        if not self.headed:
            return free[1:] if self._first_names_rows() and free[0] == 0 else free
        stem, size = (
            Counter(_stem(self.names[k]) for k in free if _stem(self.names[k]) is not None).most_common(1)[0]
            if any(_stem(self.names[k]) is not None for k in free)
            else (None, 0)
        )
        if size > 1:
            return [k for k in free if _stem(self.names[k]) == stem]
        free = [k for k in free if not any(words.fullmatch(self.names[k]) for words in (_RUN, _TIME, _CALENDAR))]
        plausible = [k for k in free if self._repeats(k)]
        varied = [k for k in plausible if len(set(self.cells(k))) > 1 or not self.complete]
        if len(varied) > 1 and reading.layout != "auto":
            return plausible
        if not plausible:
            raise InputError(
                f"{self.name}: no column looks like states. Choose with --column: {quoted(self.names, 30)}."
            )
        return plausible if len(varied) > 1 else varied or plausible

    def lies_in_rows(self, plan: Plan, reading: DataReading) -> bool:
        """Whether several columns of states are the steps of runs, or are runs; anything else needs the user."""
        stems = {_stem(self.names[k]) for k in plan.columns}
        stem = stems.pop() if len(stems) == 1 and self.headed else None
        others = [self.names[k] for k in range(len(self.names)) if k not in set(plan.columns[:1000])][:100]
        timed = self.headed and any(_TIME.fullmatch(name) or _CALENDAR.fullmatch(name) for name in others)
        keyed = any(map(_RUN.fullmatch, others)) if self.headed else self._first_names_rows()
        if stem and (_TIME.fullmatch(stem) or _CALENDAR.fullmatch(stem)):
            return True
        if len(self.rows) == 1 or (not self.headed and self.ragged and len(plan.columns) > 2):
            return True
        if self._share_states(plan.columns):
            if stem and _RUN.fullmatch(stem):
                return False
            if (
                not timed
                and len(plan.columns) > 2
                and self.headed
                and keyed
                and (stem is not None or len(plan.columns) > 5)
            ):
                return True
            if not timed and (stem is not None or not self.headed):
                if not (keyed and len(plan.columns) > 2 and not self._first_counts_rows()):
                    rows_are_ambiguous(self.name, len(self.rows), len(plan.columns))
                return True
        choices = quoted((self.names[k] for k in plan.columns), 30)
        raise InputError(
            f"{self.name}: several columns could hold the states: {choices}. Choose one with --column; "
            "or pass --layout rows if each row is a run, --layout columns if each column is."
        )

    def in_time_order(self, columns: list[int], notes: list[str]) -> list[int]:
        numbers = [re.findall(r"\d{1,18}", self.names[k]) for k in columns[:10_000] if self.headed]
        if (
            len(numbers) < len(columns)
            or any(len(found) != 1 for found in numbers)
            or len({_stem(self.names[k]) for k in columns}) > 1
        ):
            return columns
        ordered = [k for _, k in sorted(zip((int(found[0]) for found in numbers), columns, strict=True))]
        notes += ["Put the columns in the order of their numbers."] * (ordered != columns)
        return ordered

    def time_column(self, plan: Plan) -> int | None:
        free = [k for k in range(len(self.names)) if k not in (*plan.columns, plan.run)]
        found = [k for k in free if _TIME.fullmatch(self.names[k])] or [
            k for k in free if _CALENDAR.fullmatch(self.names[k])
        ]
        return found[0] if len(found) == 1 else None

    def run_column(self, plan: Plan) -> int | None:
        free = [k for k in range(len(self.names)) if k not in (*plan.columns, plan.time)]
        named = [k for k in free if _RUN.fullmatch(self.names[k])]
        if len(named) > 1:
            named = [k for k in named if self._repeats(k)]
        if len(named) == 1:
            return named[0]
        blocks = named or [k for k in free if not _CALENDAR.fullmatch(self.names[k]) and self._comes_in_blocks(k)]
        if blocks:
            raise InputError(
                f"{self.name}: the column {quoted(self.names[k] for k in blocks)} may tell runs apart. "
                "Name it with --id, or pass --id none for one run."
            )
        return None

    def _repeats(self, column: int) -> bool:
        cells = self.cells(column)
        measured = len(set(cells)) > 20 and any(
            "." in cell.rstrip("0").rstrip(".") and is_number(cell) for cell in cells[:50]
        )
        return len(set(cells)) < len(cells) and not measured and bool(self.names[column])

    def _comes_in_blocks(self, column: int) -> bool:
        cells = self.cells(column)
        return 1 < sum(1 for _ in groupby(cells)) == len(set(cells)) <= len(cells) / 2

    def _first_names_rows(self) -> bool:
        first, rest = self.cells(0), set(chain.from_iterable(row[1:] for row in self.rows))
        distinct = len(set(first)) == len(self.rows) > 1
        return distinct and (not rest & set(first) or (len(first) > 4 and 2 * len(rest & set(first)) < len(first)))

    def _first_counts_rows(self) -> bool:
        return all(map(is_number, self.cells(0)))

    def _share_states(self, columns: list[int]) -> bool:
        """Whether each column has much the same values as the next."""
        values = [found for k in columns[:50] if (found := set(self.cells(k)))]
        if len(columns) > 10:
            return True
        return all(a & b and len(a | b) <= 3 * len(a & b) + 3 for a, b in pairwise(values)) or len(self.rows) < 10


def _length(row: list[str]) -> int:
    return next((k + 1 for k in range(len(row) - 1, -1, -1) if row[k]), 0)


def _sample(table: Table) -> list[list[str]]:
    rows = [row for row in table.rows[:_SAMPLE_ROWS] if any(row)]
    return rows[: max(50, _SAMPLE_CELLS // len(rows[0]))] if rows else rows


def _stem(name: str) -> str | None:
    """A numbered name without its number."""
    return re.sub(r"[\d\W_]+", "", name).casefold() if re.search(r"\d", name) else None


def _has_header(table: Table, width: int, reading: DataReading) -> bool:
    first, *rest = _sample(table)
    cells = [cell for cell in first if cell]
    options = {str(option).casefold() for option in (reading.column, reading.id, reading.time) if option}
    if any(cell.casefold() in options and not cell.isdecimal() for cell in cells):
        return True
    if not rest or len(first) < width - 1 or (len(set(cells)) < len(cells) and all(map(is_number, cells))):
        return False
    later = set(chain.from_iterable(rest))
    if (
        len(cells) > 2
        and cells[-1].isdecimal()
        and all(a.isdecimal() and int(a) + 1 == int(b) for a, b in pairwise(cells[1:]) if b.isdecimal())
        and all(map(str.isdecimal, cells[1:]))
    ):
        return (
            not first[0]
            or not is_number(first[0])
            and first[0] not in later
            and _RUN.fullmatch(first[0]) is not None
            or cells[-1] not in later
            and len(cells) > 3
        )
    words = [cell for cell in cells if not is_number(cell) and not _MARK.fullmatch(cell)]
    if width == 1:
        tabular = table.path.suffix.lower() in (".csv", ".tsv", *WORKBOOKS)
        unlike = all(is_number(cell) or _MARK.fullmatch(cell) for cell in later) or _STATE.fullmatch(cells[0])
        alike = {len(cell) for cell in later if not _MARK.fullmatch(cell)} == {len(cells[0])} and cells[0] != "x"
        return bool(words) and cells[0] not in later and bool(unlike or (tabular and not alike))
    if any(map(_TIME.fullmatch, set(words) - later)) or any(map(_RUN.fullmatch, set(words) - later)):
        return True
    if table.separator == SPACE and len(set(map(len, rest))) > 1:
        return False
    return 2 * len(words) > len(cells) and not later.intersection(words)


def _header(table: Table, width: int, reading: DataReading, notes: list[str]) -> tuple[list[str], Table]:
    """The columns' names, and the table below them. Of two header rows, one is of units or of groups."""
    rows, names, size = _sample(table), table.rows[0], 1
    if len(rows) > 5 and width > 1 and table.rows[1] and _is_second_header(rows):
        wanted = str(reading.column or "").casefold()

        def worth(row: list[str]) -> tuple[bool, int]:
            return bool(wanted) and wanted in map(str.casefold, row), len(set(row) - {""})

        names, spare = sorted(rows[:2], key=worth, reverse=True)
        notes.append(f"Skipped a second header row: {quoted(filter(None, spare), 3)}.")
        size = 2
    body = table.below(size)
    if len(names) == width - 1 and all(len(row) == width for row in rows[size:]):
        names = ["", *names]  # R writes no cell above the row labels.
    return names[: max(_length(names), min(width, len(names)))], body


def _is_second_header(rows: list[list[str]]) -> bool:
    later = set(chain.from_iterable(rows[2:]))
    cells = [cell for cell in rows[1] if not _MARK.fullmatch(cell)]
    above_numbers = any(
        cell and not is_number(cell) and is_number(below) for cell, below in zip(rows[1], rows[2], strict=False)
    )
    return (
        bool(cells)
        and not later.intersection(cells)
        and not any(map(is_number, cells))
        and (above_numbers or "" in rows[0][1:])
    )
