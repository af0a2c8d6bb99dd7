"""Printing: results on standard output as a table, CSV or strict JSON, and all else on standard error."""

import csv
import json
import logging
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

Format = Literal["table", "csv", "json"]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How results are printed.")]

_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Table:
    """Rows of plain values. ``None`` and NaN are unknown."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    title: str = ""


def emit(output: Format, *, document: Any, tables: Sequence[Table], tidy: Table | None = None) -> None:
    """Print ``document`` as JSON, ``tables`` for reading, or as CSV ``tidy``, by default the first table."""
    if output == "json":
        print(json.dumps(strict(document), ensure_ascii=False, allow_nan=False))
    elif output == "csv":
        write_csv(tidy or tables[0], sys.stdout)
    else:
        print("\n\n".join(map(render, tables)))


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def show_log() -> None:
    """Pass on what the library logs as notes."""
    log = logging.getLogger("lazychain")
    log.handlers, log.propagate = [_NoteHandler()], False
    log.setLevel(logging.INFO)


def duration(seconds: float) -> str:
    """A time in its most readable unit."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} s"


def strict(value: Any) -> Any:
    """Plain JSON values, with ``"inf"`` for an infinity and ``None`` for NaN."""
    if type(value) in (str, int):
        return value
    if hasattr(value, "dtype") and value.dtype.kind in "biuf" and (abs(value) < math.inf).all():
        return value.tolist()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return value


def write_csv(table: Table, file: Any) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, table.columns))
    writer.writerows([_csv_cell(value) for value in row] for row in table.rows)


def spreadsheet_text(text: str) -> str:
    """Mark text that a spreadsheet would run as a formula with its own sign for text, an apostrophe."""
    return f"'{text}" if _FORMULA.match(text) and len(text) > 1 and not _NUMBER.fullmatch(text) else text


def render(table: Table) -> str:
    """Aligned columns that are never cut or wrapped, whatever the terminal's width."""
    rows = list(table.rows)
    lines = [[show(value) for value in row] for row in (table.columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    textual = [any(isinstance(row[k], str) for row in rows) for k in range(len(widths))]
    lines.insert(1, ["-" * width for width in widths])
    body = (
        "  ".join(c.ljust(w) if text else c.rjust(w) for c, w, text in zip(line, widths, textual, strict=True)).rstrip()
        for line in lines
    )
    return "\n".join([show(table.title), *body] if table.title else body)


def show(value: Any) -> str:
    """A value for reading: six significant digits, and ``?`` where it is unknown."""
    if hasattr(value, "item"):
        value = value.item()
    if value is None or value != value:
        return "?"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer() and abs(value) <= 1e15):
        return f"{int(value):,}"
    if isinstance(value, float):
        return f"{float(f'{value:.6g}'):,.6f}".rstrip("0").rstrip(".") if 1e3 <= abs(value) < 1e15 else f"{value:.6g}"
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def _csv_cell(value: Any) -> Any:
    return spreadsheet_text(value) if isinstance(value, str) else strict(value)
