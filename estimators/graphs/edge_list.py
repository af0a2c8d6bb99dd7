"""Edge lists: a row for each edge, with its two nodes and perhaps a weight."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estimators import files
from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError
from estimators.files.cells import is_number
from estimators.graphs.graph import Graph, sum_by_key
from estimators.graphs.reading import GraphReading, choose_weight

_TOP_CHARACTERS = 2**15
_SOURCE = re.compile(r"(source|src|from|origin|start|sender)[ _.]?(node)?[ _.]?(id|name)?|u|i")
_TARGET = re.compile(r"(target|dst|dest|destination|to|end|receiver)[ _.]?(node)?[ _.]?(id|name)?|v|j")
_NUMBERED_PAIR = re.compile(r"(\D{2,})1\n(?:\1)2|(\D{3,})a\n\2b")
_PADDED_NUMBER = re.compile(r"0(?<![\d.]0)\d")

Rows = list[tuple[int, list[str]]]
"""Line numbers and cells."""


@dataclass(frozen=True)
class _Layout:
    first_line: int
    width: int
    source: int
    target: int
    weight: int | None
    notes: list[str]


def read_edge_list(path: Path, reading: GraphReading) -> Graph:
    table = files.read_table(path, characters=_TOP_CHARACTERS)
    rows = content_rows(table)
    layout = _find_layout(rows, reading, path.name)
    columns = None if table.complete else _whole_number_columns(table, layout)
    if columns is None:
        if not table.complete:
            rows = content_rows(table.completed())
            layout = _find_layout(rows, reading, path.name)
        columns = _text_columns([row for row in rows if row[0] >= layout.first_line], layout, table)
    labels, ends, weights = columns
    notes = [*table.notes, *layout.notes]
    directed = reading.directed
    if not directed:
        ends, weights, directed = _settle_direction(len(labels), ends, weights, notes)
    return Graph.from_edges(labels, *ends.T, weights, directed=directed, name=path.name, notes=notes)


def content_rows(table: files.Table) -> Rows:
    """The rows that are neither blank nor comments, without empty columns at either side."""
    rows = [(line, row) for line, row in enumerate(table.rows, table.first_line) if any(row)]
    numbered = all(is_number(row[0]) for _, row in rows[len(rows) // 2 :][:50] if row[0][:1] not in ("#", "%"))
    names_have_marks = not numbered and any(row[0][1:2].strip() and row[0][0] in "#%" for _, row in rows[10:])

    def is_comment(cell: str) -> bool:
        return not (names_have_marks and cell[1:2].strip())

    rows = [(line, row) for line, row in rows if row[0][:1] not in ("#", "%") or not is_comment(row[0])]
    if rows and not any(row[0] for _, row in rows):
        rows = [(line, row[1:]) for line, row in rows]
    for _, row in rows:
        while not row[-1]:
            row.pop()
    return rows


def _find_layout(rows: Rows, reading: GraphReading, name: str) -> _Layout:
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
        others = [cell for k, cell in enumerate(first) if k not in (source, target)]
        key, remarks = choose_weight(others, reading, name)
        weight = None if key is None else first.index(key)
        if not ends:
            notes.append(f'Line {line}, which begins "{first[0]}", is taken as a header.')
        return _Layout(body[0][0], max(len(first), 2), source, target, weight, notes + remarks)
    if len(body) > 2 and not is_number(first[0]) and _is_unique(first, body):
        notes.append(
            f"Line {line} is taken as an edge, though its nodes occur nowhere else. If not, pass --edge-header."
        )
    _refuse_matrix(rows, name)
    if len(first) > 2 and first[2].startswith("{"):
        return _unpack_data(rows, reading, name)
    if reading.weight is not None:
        raise InputError(f'{name} has no header, so no column is named "{reading.weight}".')
    if len(first) > 3:
        notes.append("Columns after the third are ignored.")
    weight = 2 if len(first) > 2 and not reading.unweighted else None
    return _Layout(line, max(len(first), 2), 0, 1, weight, notes)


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


def _unpack_data(rows: Rows, reading: GraphReading, name: str) -> _Layout:
    """Replace the dictionaries that networkx writes, such as ``{'weight': 2}``, by their weights."""
    dictionaries = []
    for line, row in rows:
        try:
            dictionaries.append(dict(ast.literal_eval(" ".join(row[2:]))))
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise InputError(f"{name}, line {line}: the text after the nodes is not a dictionary.") from None
    key, notes = choose_weight(list(dict.fromkeys(key for data in dictionaries for key in data)), reading, name)
    for (_, row), data in zip(rows, dictionaries, strict=True):
        row[2:] = [str(data.get(key, 1))]
    return _Layout(rows[0][0], 3, 0, 1, None if key is None else 2, notes)


def _whole_number_columns(table: files.Table, layout: _Layout) -> tuple[list[int], IntArray, FloatArray | None] | None:
    """Read a long, regular file of numbered nodes in bulk. Return ``None`` for any other."""
    text = files.read_text(table.path).split("\n", layout.first_line - 1)[-1]
    if "{" in text or _PADDED_NUMBER.search(text):
        return None
    types = {layout.source: "i8", layout.target: "i8", layout.weight: "f8"}
    try:
        records = np.loadtxt(
            table.path,
            ",".join(types.get(column, "U1") for column in range(layout.width)),
            delimiter=table.separator.strip(" ") or None,
            skiprows=layout.first_line - 1,
            encoding="utf-8-sig",
            ndmin=1,
        )
    except ValueError:
        return None
    numbers = np.column_stack([records[f"f{layout.source}"], records[f"f{layout.target}"]])
    if numbers.min() >= 0 and numbers.max() < 4 * numbers.size:
        present = np.bincount(numbers.ravel()) > 0
        labels, ends = np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
    else:
        labels, ends = np.unique(numbers, return_inverse=True)
    return labels.tolist(), ends, None if layout.weight is None else records[f"f{layout.weight}"]


def _text_columns(rows: Rows, layout: _Layout, table: files.Table) -> tuple[list[str], IntArray, FloatArray | None]:
    name, needed = table.path.name, max(layout.source, layout.target, layout.weight or 0) + 1
    for line, row in rows:
        if not needed <= len(row) <= layout.width or not (row[layout.source] and row[layout.target]):
            wanted = "two nodes" + ("" if layout.weight is None else " and a weight")
            raise InputError(
                f'{name}, line {line}: "{table.separator.join(row)[:60]}" does not fit the first row, '
                f"which has {wanted} in {layout.width} columns."
            )
    cells = [row[column] for _, row in rows for column in (layout.source, layout.target)]
    label_of = {cell: files.as_label(cell) for cell in dict.fromkeys(cells)}
    labels = list(dict.fromkeys(label_of.values()))
    if all(label.isdecimal() and len(label) < 19 for label in labels):
        labels.sort(key=int)
    position = {label: index for index, label in enumerate(labels)}
    codes = {cell: position[label] for cell, label in label_of.items()}
    ends = np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells)).reshape(-1, 2)
    if layout.weight is None:
        return labels, ends, None
    return labels, ends, np.array([_weight(row[layout.weight], line, name) for line, row in rows])


def _weight(cell: str, line: int, name: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise InputError(f'{name}, line {line}: the comma in "{cell}" may mark decimals or thousands. Use a point.')
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise InputError(
            f'{name}, line {line}: the weight "{cell}" is not a number. To ignore that column, pass --unweighted.'
        ) from None


def _settle_direction(
    size: int, ends: IntArray, weights: FloatArray | None, notes: list[str]
) -> tuple[IntArray, FloatArray | None, bool]:
    """An edge list is undirected, unless it gives some pair different weights in its two directions."""
    if weights is None or not np.all(np.isfinite(weights) & (weights >= 0)):
        return ends, weights, False
    tails, heads = ends.T
    keys = np.minimum(tails, heads) * size + np.maximum(tails, heads)
    (rising, up), (falling, down) = (sum_by_key(keys[way], weights[way]) for way in (tails < heads, tails > heads))
    both, in_rising, in_falling = np.intersect1d(rising, falling, assume_unique=True, return_indices=True)
    if not len(both):
        return ends, weights, False
    if not np.allclose(up[in_rising], down[in_falling], rtol=1e-9, atol=0):
        notes.append("The list is read as directed, since some pairs have different weights in their two directions.")
        return ends, weights, True
    notes.append(f"Pairs listed in both directions with the same weight count once ({len(both):,}).")
    kept = ~((tails > heads) & np.isin(keys, both))
    return ends[kept], weights[kept], False
