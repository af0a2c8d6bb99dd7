"""Results for reading: tables of plain values, as text for a terminal and as HTML for a notebook."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Table:
    """Rows of plain values. ``None`` and NaN are unknown."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    title: str = ""


class Printable(ABC):
    """A result that shows as its tables and notes. Declare it with ``@dataclass(frozen=True, repr=False)``."""

    @abstractmethod
    def tables(self) -> Iterable[Table]:
        """What the command prints."""

    def remarks(self) -> Iterable[str]:
        """What the command says beside that."""
        return ()

    def __repr__(self) -> str:
        return "\n\n".join([*map(render, self.tables()), *map(show, self.remarks())])

    def _repr_html_(self) -> str:
        return "".join([*map(_as_html, self.tables()), *(f"<p>{_escaped(text)}</p>" for text in self.remarks())])


def _as_html(table: Table) -> str:
    def row(tag: str, values: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_escaped(value)}</{tag}>" for value in values) + "</tr>"

    body = "".join(row("td", values) for values in table.rows)
    return f"<table><caption>{_escaped(table.title)}</caption>{row('th', table.columns)}{body}</table>"


def _escaped(value: object) -> str:
    return html.escape(show(value))


def counted(number: int, noun: str) -> str:
    """Such as ``1 state`` or ``1,200 states``."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    """A time in its most readable unit."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} s"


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
