"""Printing: results on standard output as a table, CSV or strict JSON, and all else on standard error."""

import csv
import json
import logging
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TextIO

import typer

from estimators.display import Printable, Table, render, show, spreadsheet_text

Format = Literal["table", "csv", "json"]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How results are printed.")]


def emit(output: Format, *, document: object, tables: Sequence[Table], tidy: Table | None = None) -> None:
    """Print ``document`` as JSON, ``tables`` for reading, or as CSV ``tidy``, by default the first table."""
    if output == "json":
        print(json.dumps(strict(document), ensure_ascii=False, allow_nan=False))
    elif output == "csv":
        write_csv(tidy or tables[0], sys.stdout)
    else:
        print("\n\n".join(map(render, tables)))


def print_result(result: Printable, output: Format, *, document: object, tidy: Table | None = None) -> None:
    """Print a result as :func:`emit` does, and its remarks as notes."""
    emit(output, document=document, tables=list(result.tables()), tidy=tidy)
    for text in result.remarks():
        note(show(text))


def one_row(facts: Mapping[str, object]) -> Table:
    return Table(list(facts), [list(facts.values())])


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


def write_csv(table: Table, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, table.columns))
    writer.writerows([_csv_cell(value) for value in row] for row in table.rows)


def _csv_cell(value: object) -> object:
    return spreadsheet_text(value) if isinstance(value, str) else strict(value)
