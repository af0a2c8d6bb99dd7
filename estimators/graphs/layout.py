"""Which rows of an edge list are edges, and which columns hold their nodes and weights."""

import ast
import re
from dataclasses import dataclass

from estimators import files
from estimators.errors import InputError
from estimators.files.cells import is_number
from estimators.graphs.reading import GraphReading, choose_weight

MISSING = re.compile(r"#[A-Z/0]+[!?]|#N/A|(?i:n/?a|nan|null|none|-?inf)")
"""What programs write in place of a number."""

_SOURCE = re.compile(r"(source|src|from|origin|start|sender)[ _.]?(node)?[ _.]?(id|name)?|u|i")
_TARGET = re.compile(r"(target|dst|dest|destination|to|end|receiver)[ _.]?(node)?[ _.]?(id|name)?|v|j")
_NUMBERED_PAIR = re.compile(r"(\D{2,})1\n(?:\1)2|(\D{3,})a\n\2b")

type Rows = list[tuple[int, list[str]]]
"""Line numbers and cells."""


@dataclass(frozen=True)
class Layout:
    first_line: int
    width: int
    source: int
    target: int
    weight: int | None
    notes: list[str]
    directed: bool = False


def content_rows(table: files.Table) -> Rows:
    """The rows that are neither blank nor comments, without empty columns at either side."""
    rows = [(line, row) for line, row in enumerate(table.rows, table.first_line) if any(row)]
    numbered = all(is_number(row[0]) for _, row in rows[len(rows) // 2 :][:50] if row[0][:1] not in ("#", "%"))
    names_have_marks = not numbered and any(row[0][1:2].strip() and row[0][0] in "#%" for _, row in rows[10:])

    def is_comment(cell: str) -> bool:
        return not (names_have_marks and cell[1:2].strip()) and not MISSING.fullmatch(cell)

    rows = [(line, row) for line, row in rows if row[0][:1] not in ("#", "%") or not is_comment(row[0])]
    if rows and not any(row[0] for _, row in rows):
        rows = [(line, row[1:]) for line, row in rows]
    for _, row in rows:
        while not row[-1]:
            row.pop()
    return rows


def find_layout(rows: Rows, reading: GraphReading, name: str) -> Layout:
    if not rows:
        raise InputError(f"{name} has no edges.")
    start = next((k for k, (_, row) in enumerate(rows[:12]) if _named_ends(row) and _is_unique(row, rows[k + 1 :])), 0)
    (line, first), body = rows[start], rows[start + 1 :]
    notes = [f"Skipped the text above line {line}."] if start else []
    ends = _named_ends(first) if _is_unique(first, body) else None
    if reading.edge_header or ends or _heads_numbers(first, body) or _is_numbered_pair(first, body):
        if not body:
            raise InputError(f"{name} has a header but no edges.")
        unnamed = int(first[0] == "" and len(first) > 2)  # A data frame's index.
        source, target = ends or (unnamed, unnamed + 1)
        _refuse_matrix(body, name)
        if "weight" in (cell.lower() for k, cell in enumerate(first) if k in (source, target)):
            raise InputError(f"{name}, line {line}: two columns of nodes must come before the weights.")
        others = [cell for k, cell in enumerate(first) if k not in (source, target)]
        key, remarks = choose_weight(others, reading, name)
        weight = None if key is None else first.index(key)
        if not ends:
            notes.append(f'Line {line}, which begins "{first[0]}", is taken as a header.')
        directed = ("type", "directed") in zip(
            map(str.lower, first), map(str.lower, body[0][1]), strict=False
        )  # Gephi's.
        return Layout(body[0][0], max(len(first), 2), source, target, weight, notes + remarks, directed)
    if len(body) > 2 and not is_number(first[0]) and _is_unique(first, body):
        notes.append(
            f"Line {line} is taken as an edge, though its nodes occur nowhere else. If not, pass --edge-header."
        )
    _refuse_matrix(rows, name)
    if len(first) == 1:
        raise InputError(f'{name}, line {line}: "{first[0][:60]}" is one value, but an edge needs two nodes.')
    if len(first) > 2 and first[2].startswith("{"):
        return _unpack_data(rows, reading, name)
    if reading.weight is not None:
        raise InputError(f'{name} has no header, so no column is named "{reading.weight}".')
    weight = 2 if len(first) > 2 and not reading.unweighted else None
    if weight is not None:
        notes.append("The third column holds the weights" + ("." if len(first) == 3 else "; later ones are ignored."))
    return Layout(line, len(first), 0, 1, weight, notes)


def _named_ends(row: list[str]) -> tuple[int, int] | None:
    source, target = (
        next((k for k, cell in enumerate(row) if pattern.fullmatch(cell.lower())), None)
        for pattern in (_SOURCE, _TARGET)
    )
    return None if source is None or target is None else (source, target)


def _is_unique(row: list[str], others: Rows) -> bool:
    """Whether a row's first two cells occur in no other, as the names of columns do not."""
    names = set(row[:2]) - {""}
    return all(names.isdisjoint(other) for _, other in others)


def _heads_numbers(first: list[str], body: Rows) -> bool:
    """Whether a row has words above a column of numbers."""
    for column, cell in enumerate(first[:3]):
        below = [row[column] for _, row in body[:200] if column < len(row)]
        if below and not is_number(cell) and all(map(is_number, below)):
            return column == 2 or not any(map(is_number, first))
    return False


def _is_numbered_pair(first: list[str], body: Rows) -> bool:
    """Names such as gene1 and gene2."""
    return bool(_NUMBERED_PAIR.fullmatch("\n".join(first[:2]).lower())) and bool(body) and _is_unique(first, body)


def _refuse_matrix(rows: Rows, name: str) -> None:
    width = len(rows[0][1])
    if width - len(rows) not in (0, 1) or not all(len(r) == width and all(map(is_number, r[1:])) for _, r in rows):
        return
    if width > 4 or (len(rows) > 2 and all(row[k - len(rows)] == "0" for k, (_, row) in enumerate(rows))):
        raise InputError(f"{name} looks like a matrix, not a row for each edge. Save it as an edge list, .npy or .mtx.")


def _unpack_data(rows: Rows, reading: GraphReading, name: str) -> Layout:
    """Replace the dictionaries that networkx writes, such as ``{'weight': 2}``, by their weights."""
    dictionaries = []
    for line, row in rows:
        try:
            dictionaries.append(dict(ast.literal_eval(" ".join(row[2:]))))
        except ValueError, SyntaxError, TypeError, RecursionError:
            raise InputError(f"{name}, line {line}: the text after the nodes is not a dictionary.") from None
    key, notes = choose_weight(list(dict.fromkeys(key for data in dictionaries for key in data)), reading, name)
    for (_, row), data in zip(rows, dictionaries, strict=True):
        row[2:] = [str(data.get(key, 1))]
    return Layout(rows[0][0], 3, 0, 1, None if key is None else 2, notes)
