"""The one reader of tables: delimited text and workbooks, as rows of text below any title."""

import csv
import io
import re
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from estimators.errors import InputError
from estimators.files.access import choose_part, read_text, reading_file
from estimators.files.cells import is_number

WORKBOOKS = (".xlsx", ".xlsm")
SPACE, NO_SEPARATOR = " ", "\x1f"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "none": NO_SEPARATOR}
_MOST_TITLE_ROWS = 12
_QUOTED = re.compile(r'"[^"]*"')
_DECORATION = re.compile(r"```\w*|sep=.?|#( .*)?")


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[list[str]]
    """Cells without surrounding space. A blank line is an empty list."""
    separator: str
    first_line: int = 1
    """The number in the file of the first row."""
    complete: bool = True
    """False when only the top of the file was read."""
    notes: tuple[str, ...] = ()

    def below(self, count: int) -> Table:
        """The table without its first rows."""
        return replace(self, rows=self.rows[count:], first_line=self.first_line + count)

    def completed(self) -> Table:
        """The table with all of its rows."""
        if self.complete:
            return self
        rows = _split(read_text(self.path), self.separator, self.path)
        return replace(self, rows=_without_tail(rows[self.first_line - 1 :]), complete=True)


def read_table(
    path: Path,
    *,
    separator: str | None = None,
    sheet: str | None = None,
    sheet_option: str = "--sheet",
    characters: int = -1,
) -> Table:
    """Read a workbook's sheet or a delimited file; of a long file, only the rows within ``characters``."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".parquet"):
        raise InputError(f"{path.name}: {path.suffix} files are not read. Save it as .csv or .xlsx.")
    complete = True
    if path.suffix.lower() in WORKBOOKS:
        rows, separator = _sheet_rows(path, sheet, sheet_option), "\t"
    else:
        text = read_text(path, characters if path.is_file() else -1)
        if path.is_file() and len(text) == characters:
            top = text[: text.rfind("\n") + 1]
            complete = top.count("\n") < 2 * _MOST_TITLE_ROWS
            text = read_text(path) if complete else top
        separator = _find_separator(text, path) if separator is None else _SEPARATOR_NAMES.get(separator, separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f'separator must be one character, "tab", "space" or "none", not "{separator}".')
        rows = _split(text, separator, path)
    table = _without_title(Table(path, _without_tail(rows), separator, complete=complete))
    if not table.rows:
        raise InputError(f"{path.name} is empty.")
    return table


def _find_separator(text: str, path: Path) -> str:
    """The mark that most lines hold. Commas come late, since they may be decimal commas."""
    sample = _QUOTED.sub("q", text[: 2**16]).split("\n")[:200]
    lines = [line.strip(" ") for line in sample if line.strip() and not _DECORATION.fullmatch(line.strip())]
    holding = {mark: sum(mark in line for line in lines[-max(2, len(lines) - 1) :]) for mark in "\t;,|"}
    mark = max(holding, key=holding.__getitem__)
    if 3 * holding[mark] >= len(lines) > 0:
        return mark
    words = [line.split() for line in lines[len(lines) // 2 :]]
    if all(len(line) == 1 for line in words):
        return NO_SEPARATOR
    if len(lines) == 1 or all(is_number(line[-1]) and len(line) > 1 for line in words):
        return SPACE
    phrases = max(map(len, words)) <= 4 and min(len(line.split()) for line in lines) == 1
    return NO_SEPARATOR if phrases or path.suffix.lower() in (".csv", ".tsv") else SPACE


def _split(text: str, separator: str, path: Path) -> list[list[str]]:
    if separator in (SPACE, NO_SEPARATOR) and '"' not in text:
        if separator == SPACE:
            return [line.split() for line in text.split("\n")]
        return [[line] if line else [] for line in map(str.strip, text.split("\n"))]
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [list(map(str.strip, row)) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path.name}, line {reader.line_num}: {error}. Is a quote left open?") from None
    if text.count('"') % 2 and any("\n" in cell for cell in rows[-1]):
        raise InputError(f"{path.name}, line {len(rows)}: a quote is opened and never closed.")
    return [[] if row == [""] else row for row in rows]


def _sheet_rows(path: Path, sheet: str | None, option: str) -> list[list[str]]:
    import openpyxl

    def text(cell: openpyxl.cell.Cell) -> str:
        return "" if cell.value is None else str(cell.value).strip()

    with reading_file(path, "a workbook"), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # Some programs record a wrong extent.
        filled = [p.title for p in book.worksheets if any(v is not None for row in p.values for v in row)]
        shown = [title for title in filled if book[title].sheet_state == "visible" or title == sheet]
        rows = [list(map(text, row)) for row in book[choose_part(path, "sheet", shown, sheet, option)].iter_rows()]
    margin = min(next(k for k, cell in enumerate(row) if cell) for row in rows if any(row))
    return [row[margin:] if any(row) else [] for row in rows]


def _is_decoration(row: list[str]) -> bool:
    """Comments, code fences, and the line that tells a spreadsheet the separator."""
    return row[0][:2] == "# " or (not any(row[1:]) and _DECORATION.fullmatch(row[0]) is not None)


def _without_tail(rows: list[list[str]]) -> list[list[str]]:
    while rows and (not any(rows[-1]) or rows[-1] == ["```"]):
        rows.pop()
    return rows


def _without_title(table: Table) -> Table:
    """Drop what stands above the table: prose that is narrower than it, or set apart by a blank row."""
    rows, start = table.rows, 0
    later = Counter(chain.from_iterable(row[:200] for row in rows[:200]))

    def is_remark(row: list[str]) -> bool:
        if row[:1] == ["#"]:
            return later["#"] <= _MOST_TITLE_ROWS and (len(row) == 1 or table.separator == SPACE)
        return not any(row) or (_is_decoration(row) and later[row[0]] <= 2)

    def is_prose(row: list[str]) -> bool:
        return not is_number(row[0]) and all(later[cell] == 1 or is_number(cell) for cell in row if cell)

    def filled(row: list[str]) -> int:
        return len(row) - row.count("")

    while start < len(rows) and is_remark(rows[start]):
        start += 1
    top = rows[start : start + _MOST_TITLE_ROWS]
    width = max(map(filled, rows[start:][-5:]), default=0)
    count = next((k for k, row in enumerate(top) if not any(row)), 0)
    wordy = any(" " in cell or ":" in cell or len(cell) > 8 for row in top[:count] for cell in row)
    heading = count == 1 and filled(top[0]) >= max(2, width - 1) and table.separator != SPACE
    if heading or not ((wordy or table.separator == SPACE) and all(map(is_prose, top[:count]))):
        count = 0
    while count < len(top) and (not any(top[count]) or (filled(top[count]) == 1 < width and is_prose(top[count]))):
        count += 1
    if count == 0 or start + count >= len(rows):
        return table.below(start)
    note = f'Skipped the text above line {start + count + 1}, which begins "{" ".join(top[0]).strip()[:40]}".'
    return replace(table.below(start + count), notes=(note,))
