"""A table's header: whether there is one, and what its names say of their columns."""

import re
from itertools import chain

from estimators.files.cells import is_number, quoted
from estimators.files.table import SPACE, WORKBOOKS, Table
from estimators.observed.options import DataReading

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 200_000


def _names(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


RUN = _names(
    r"[pu]?id|(run|subject|patient|person|participant|individual|user|customer|session|trajectory|traj"
    r"|replicate|rep|sequence|seq|chain|trial|episode)[ _.]?(id|no)?"
)
KEY = _names(rf"{RUN.pattern}|(?!state|status|event|page|cluster).+[ _.]id")
"""Names of columns that tell runs apart, or may."""
TIME = _names(r"t|time[ _]?(stamp|step|point)?|step|date([ _]?time)?|frame|wave|period|visit|iter(ation)?|index")
CALENDAR = _names(r"year|quarter|month|week|day|hour|minute")
MARK = _names(r"|-1|na|n/a|nan|null")
"""Cells that say nothing of their column."""
_STATE = _names(r"(state|status|label|value|symbol|sequence|trajectory|token|observation|category|event)s?|obs|dtraj")


def row_length(row: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((k + 1 for k in range(len(row) - 1, -1, -1) if row[k]), 0)


def sample_rows(table: Table) -> list[list[str]]:
    rows = [row for row in table.rows[:_SAMPLE_ROWS] if any(row)]
    return rows[: max(50, _SAMPLE_CELLS // len(rows[0]))] if rows else rows


def split_header(table: Table, reading: DataReading, notes: list[str]) -> tuple[list[str] | None, Table]:
    """The columns' names, if they have any, and the table below them."""
    rows = sample_rows(table)
    width = max(map(row_length, rows))
    if reading.header == "no" or (reading.header == "auto" and not _has_header(table, rows, width, reading)):
        return None, table
    names, size = rows[0], 1
    if width == 1 and reading.header == "auto" and reading.column is None and not _STATE.fullmatch(names[0]):
        notes.append(f'Took "{names[0]}" for a header. If it is the first state, pass --header no.')
    if len(rows) > 5 and width > 1 and table.rows[1] and _is_second_header(rows):
        wanted = str(reading.column or "").casefold()

        def worth(row: list[str]) -> tuple[bool, int]:
            return bool(wanted) and wanted in map(str.casefold, row), len(set(row) - {""})

        (names, spare), size = sorted(rows[:2], key=worth, reverse=True), 2
        notes.append(f"Skipped a second header row: {quoted(filter(None, spare), 3)}.")
    if len(names) == width - 1 and all(len(row) == width for row in rows[size:]):
        names = ["", *names]  # R writes no cell above the row labels.
    return names[:width], table.below(size)


def _has_header(table: Table, rows: list[list[str]], width: int, reading: DataReading) -> bool:
    first, *rest = rows
    options = {str(option).casefold() for option in (reading.column, reading.id, reading.time) if option}
    if any(cell.casefold() in options and not cell.isdecimal() for cell in first[:1000]):
        return True
    if not rest or (table.separator == SPACE and len(set(map(len, rest))) > 1):
        return False
    labelled = not first[0] and all(row[0] for row in rest)  # An empty corner above the rows' names.
    cells, later = [cell for cell in first if cell], set(chain.from_iterable(row[labelled:] for row in rest))
    words = [cell for cell in cells if not is_number(cell) and not MARK.fullmatch(cell)]
    if width == 1:
        return bool(words) and words[0] not in later and _heads_column(words[0], later, table.path.suffix.lower())
    if any(pattern.fullmatch(word) for word in set(words) - later for pattern in (TIME, KEY)):
        return True
    numbers_steps = (labelled and len(rest) > 2) or (len(cells) > 3 and cells[-1] not in later)
    if numbers_steps and _counts_up(cells[1:]):  # Such as 0, 1, 2, or years.
        return True
    return len(first) >= width - 1 and 2 * len(words) > len(cells) and not later.intersection(words)


def _heads_column(word: str, later: set[str], suffix: str) -> bool:
    """Whether a word that never recurs is a header, and not a first state that is never revisited."""
    states = [cell for cell in later if not MARK.fullmatch(cell)]
    if _STATE.fullmatch(word) or all(map(is_number, states)):
        return True
    return suffix in (".csv", ".tsv", *WORKBOOKS) and (set(map(len, states)) != {len(word)} or word == "x")


def _counts_up(cells: list[str]) -> bool:
    start = int(cells[0]) if cells and cells[0].isdecimal() and len(cells[0]) < 10 else 0
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _is_second_header(rows: list[list[str]]) -> bool:
    """Whether the second row is of units, or the first of groups of columns."""
    cells, later = [cell for cell in rows[1] if not MARK.fullmatch(cell)], set(chain.from_iterable(rows[2:]))
    if not cells or later.intersection(cells) or any(map(is_number, cells)):
        return False
    above_numbers = any(cell in cells and is_number(below) for cell, below in zip(rows[1], rows[2], strict=False))
    return above_numbers or "" in rows[0][1:] or not rows[1][0] or any(map(KEY.fullmatch, cells))
