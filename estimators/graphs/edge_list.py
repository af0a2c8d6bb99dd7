"""Edge lists: a row for each edge, with its two nodes and perhaps a weight."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from estimators import files
from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError
from estimators.files.cells import groups_thousands, quoted
from estimators.graphs.graph import Graph, sum_by_key
from estimators.graphs.layout import MISSING, Layout, Rows, content_rows, find_layout
from estimators.graphs.reading import GraphReading

_TOP_CHARACTERS = 2**14
_SAYS_DIRECTED = re.compile(r"^[#%] *(directed graph|asym)\b", re.IGNORECASE | re.MULTILINE)  # SNAP and KONECT.
_NETWORKX_ROW = re.compile(r"^\S+ \S+ \{.*\}$", re.MULTILINE)

type Columns = tuple[Sequence[object], IntArray, FloatArray | None]
"""The labels, the positions in them of each edge's two ends, and the weights."""


def read_edge_list(path: Path, reading: GraphReading, top: str = "") -> Graph:
    """``top`` is the beginning of a text file, where comments may say that it is directed."""
    separator = "space" if _NETWORKX_ROW.search(top) else None
    table = files.read_table(path, separator=separator, characters=_TOP_CHARACTERS)
    rows = content_rows(table)
    layout = find_layout(rows, reading, path.name)
    columns = None if table.complete else _whole_number_columns(table, layout)
    if columns is None:
        if not table.complete:
            rows = content_rows(table.completed())
            layout = find_layout(rows, reading, path.name)
        columns = _text_columns([row for row in rows if row[0] >= layout.first_line], layout, table)
    labels, ends, weights = columns
    notes = [*table.notes, *layout.notes]
    if _begins_with_counts(labels, ends):
        raise InputError(
            f"{path.name}: line {layout.first_line} counts the nodes and edges. Pass --edge-header to skip it."
        )
    directed = reading.directed or layout.directed or bool(_SAYS_DIRECTED.search(top))
    if not directed:
        ends, weights, directed = _settle_direction(len(labels), ends, weights, notes)
    return Graph.from_edges(labels, ends[:, 0], ends[:, 1], weights, directed=directed, name=path.name, notes=notes)


def _begins_with_counts(labels: Sequence[object], ends: IntArray) -> bool:
    """Whether the first row is "nodes edges": its second number is that of the other rows, and far past any node's."""
    first, edges = [str(labels[end]) for end in ends[0]], len(ends) - 1
    counts = [[str(len(labels) - extra), str(edges)] for extra in (1, 2)]  # The row itself adds one or two nodes.
    return first in counts and edges > len(labels) + 1 and np.count_nonzero(ends == ends[0, 1]) == 1


def _whole_number_columns(table: files.Table, layout: Layout) -> Columns | None:
    """Read a long, regular file of numbered nodes in bulk. Return ``None`` for any other."""
    text = files.read_text(table.path).split("\n", layout.first_line - 1)[-1]
    if "{" in text or _has_padded_number(text):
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


def _has_padded_number(text: str) -> bool:
    """Whether a name such as 007 would be lost as a number."""
    codes = np.frombuffer(f" {text}".encode(), np.uint8)
    digits = (codes >= ord("0")) & (codes <= ord("9"))
    return bool(np.any((codes[1:-1] == ord("0")) & digits[2:] & ~digits[:-2] & (codes[:-2] != ord("."))))


def _text_columns(rows: Rows, layout: Layout, table: files.Table) -> Columns:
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
    words = [label for label in labels if not (label.isdecimal() and len(label) < 19)]
    if not words:
        labels.sort(key=int)
    elif len(words) < len(labels) and all(map(MISSING.fullmatch, words)):
        line = next(line for line, row in rows if words[0] in map(files.as_label, row))
        raise InputError(f'{name}, line {line}: a node\'s number is missing ("{words[0]}").')
    elif alike := lookalikes(words):
        layout.notes.append(
            f"Names that differ only in case or a final full stop are different nodes: {quoted(alike)}."
        )
    position = {label: index for index, label in enumerate(labels)}
    codes = {cell: position[label] for cell, label in label_of.items()}
    ends = np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells)).reshape(-1, 2)
    if layout.weight is None:
        return labels, ends, None
    return labels, ends, np.array([_weight(row[layout.weight], line, name) for line, row in rows])


def lookalikes(names: Iterable[str]) -> list[str]:
    """The first two of some distinct names that may be one name, typed in two ways."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.casefold().rstrip("."), name)) != name:
            return [other, name]
    return []


def _weight(cell: str, line: int, name: str) -> float:
    with contextlib.suppress(ValueError):
        return float(cell)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise InputError(f'{name}, line {line}: the comma in "{cell}" may mark decimals or thousands. Use a point.')
    try:
        return float(files.as_label(cell).replace(",", "" if groups_thousands(cell) else "."))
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
