"""A matrix in a table: which cells are labels, which are numbers, and which column is which state."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.repair import Weights
from estimators.errors import InputError
from estimators.files.cells import as_label, groups_thousands, is_number, is_total, quoted

type Rows = list[list[str]]
_BLANKS = ("", "-", "–", "—", ".")
_FIXED_POINT = re.compile(r"\d*[.,](\d{1,9})\s*%?")
_AUTOMATIC_NAME = re.compile(r"(?:V|X|col(?:umn)? ?|\[,?)?\d+(?:,?\])?", re.IGNORECASE)


def grid_weights(rows: Rows, name: str, *, separator: str = ",") -> Weights:
    """Read a grid of text, with or without labels above it and to its left."""
    rows, notes = rectangle(rows, name), []
    while (
        len(rows) > 3 and len(rows[0]) > 1 and not any(map(is_number, rows[0][1:] + rows[1][1:])) and any(rows[1][1:])
    ):
        known = {row[0].casefold() for row in rows[2:]}
        spare = min((1, 0), key=lambda k: (sum(cell.casefold() in known for cell in rows[k]), len(set(rows[k]))))
        notes.append(f"Skipped a second header row: {quoted(filter(None, rows.pop(spare)), 3)}.")
    if (
        len(rows) > 2
        and rows[1][0]
        and not any(rows[1][1:])
        and not is_number(rows[1][0])
        and rows[1][0] not in rows[0]
    ):
        del rows[1]  # The name of the row labels, on a row of its own.
    if len(rows) > 2 and is_total(rows[-1][0]) and (rows[-1][0] not in rows[0] or _is_margin(rows, name, separator)):
        notes.append(f'Left out the row "{rows.pop()[0]}".')
    rows = _labels_first(rows)
    header, index = _find_labels(rows)
    columns = [as_label(cell) for cell in rows[0][index:]] if header else None
    body = [row[index:] for row in rows[header:]]
    labels = [as_label(row[0]) for row in rows[header:]] if index else None
    if not body or not body[0]:
        raise InputError(f"{name} holds no matrix: it has labels, but no rows of numbers.")
    if columns is not None and len(columns) > len(body):
        spare_columns = [k for k, label in enumerate(columns) if _is_spare(label, labels, [row[k] for row in body])]
        if spare_columns:
            notes.append(f"Left out the column {quoted(columns[k] for k in spare_columns)}.")
            columns, *body = ([c for k, c in enumerate(row) if k not in spare_columns] for row in (columns, *body))
    weights = numbers_of(body, name, labels or columns, columns or labels, separator=separator)
    return aligned(replace(weights, notes=(*notes, *weights.notes)), labels, columns, name)


def numbers_of(
    body: Rows, name: str, rows: Sequence[str] | None, columns: Sequence[str] | None, *, separator: str
) -> Weights:
    """Cells as decimals, fractions or percentages. ``rows`` and ``columns`` name a bad cell."""
    written = (_FIXED_POINT.fullmatch(cell) for cell in islice(chain.from_iterable(body), 10_000))
    decimals = max((len(match[1]) for match in written if match), default=0)
    try:
        return Weights(np.array(body, dtype=float), decimals=decimals)
    except ValueError:
        cells = dict.fromkeys(chain.from_iterable(body))
    for cell in cells:
        if cell not in _BLANKS and not (is_number(cell) and not re.search(r"/\s*[0.,]+$", cell)):
            i = next(k for k, row in enumerate(body) if cell in row)
            j = body[i].index(cell)
            row, column = (n[k] if n and k < len(n) else k for n, k in ((rows, i), (columns, j)))
            raise InputError(f'{name}: row "{row}", column "{column}" is {quoted([cell])}, which is not a number.')
    notes, commas = [], [cell for cell in cells if "," in cell]
    thousands = bool(commas) and all(map(groups_thousands, commas))
    if thousands and separator == ";":
        raise InputError(
            f'{name}: the comma in "{commas[0]}" may mark decimals or thousands. Write numbers without it.'
        )
    if commas:
        notes.append(f'Read the comma in "{commas[0]}" as marking {"thousands" if thousands else "decimals"}.')
    try:
        values = {cell: _value(cell.replace(",", "" if thousands else ".")) for cell in cells}
    except ValueError:
        raise InputError(f"{name}: commas mark both decimals and thousands: {quoted(commas, 4)}.") from None
    percent, blank = any("%" in cell for cell in cells), any(cell in cells for cell in _BLANKS)
    if percent:
        notes.append("Read percentages.")
    if blank:
        notes.append("Read empty cells as 0.")
    matrix = np.array([[values[cell] for cell in row] for row in body])
    if thousands:
        decimals = 0
    elif percent:
        decimals += 2
    return Weights(matrix, notes=tuple(notes), decimals=decimals, may_be_counts=not (percent or blank))


def aligned(weights: Weights, rows: list[str] | None, columns: list[str] | None, name: str) -> Weights:
    """Put the columns in the order of the rows, by label."""
    matrix = weights.matrix
    for axis, labels in (("row", rows), ("column", columns)):
        for label, count in Counter(labels or ()).most_common(1):
            if count > 1:
                raise InputError(f'{name}: {count} {axis}s are labelled "{label}".')
        if labels and "" in labels:
            raise InputError(f"{name}: {axis} {labels.index('') + 1} has no label.")
    if rows is None or columns is None:
        if matrix.shape[0] != matrix.shape[1]:
            hint = " If it lists a graph's edges, pass --edge-list." if matrix.shape[1] in (2, 3) else ""
            raise InputError(f"{name} has {len(matrix)} rows and {matrix.shape[1]} columns, so it is not square.{hint}")
        return replace(weights, states=rows or columns)
    notes = list(weights.notes)
    row_keys, column_keys = _matching_keys(rows, columns)
    position = {key: k for k, key in enumerate(row_keys)}
    extra = [k for k, key in enumerate(column_keys) if key not in position]
    absent = [rows[k] for k in sorted(position[key] for key in position.keys() - column_keys)]
    automatic = [all(map(_AUTOMATIC_NAME.fullmatch, labels)) for labels in (rows, columns)]
    if len(rows) == len(columns) and (len(extra) == len(rows) or _shifted(row_keys, column_keys)):
        notes.append("The rows and columns have different labels, so they are taken to be in the same order.")
        return replace(weights, states=columns if automatic == [True, False] else rows, notes=tuple(notes))
    if extra and absent:
        raise InputError(
            f"{name}: the row {quoted(absent)} has no column, and the column {quoted(columns[k] for k in extra)} "
            "has no row. Give rows and columns the same labels."
        )
    if extra and _rows_sum_to_one(np.delete(matrix, extra, axis=1)) and not _rows_sum_to_one(matrix):
        notes.append(f"Left out the column {quoted(columns[k] for k in extra)}: the rows are whole without it.")
        columns = [label for k, label in enumerate(columns) if k not in extra]
        return aligned(
            replace(weights, matrix=np.delete(matrix, extra, axis=1), notes=tuple(notes)), rows, columns, name
        )
    position |= {column_keys[k]: len(rows) + rank for rank, k in enumerate(extra)}
    order = [position[key] for key in column_keys]
    square = np.zeros((len(position), len(position)))
    square[: len(rows), order] = matrix
    if absent:
        notes.append(f"No column is labelled {quoted(absent)}, so nothing leads there.")
    if order != sorted(order):
        notes.append("Put the columns in the order of the rows, by label.")
    states = rows + [columns[k] for k in extra]
    return replace(
        weights, matrix=square, states=states, notes=tuple(notes), may_be_counts=weights.may_be_counts and not absent
    )


def rectangle(rows: Rows, name: str) -> Rows:
    """Rows of one length, without blank rows, and without blank columns at either side."""
    rows = [row for row in rows if any(row)]
    lengths = Counter(map(len, rows))
    width = max(lengths)
    if len(rows) > 1 and len(rows[0]) == width - 1 and lengths[width] == len(rows) - 1 and is_number(rows[1][-1]):
        rows[0] = ["", *rows[0]]  # R writes no cell above the row labels.
    rows = [row + [""] * (width - len(row)) if len(row) < width else row for row in rows]
    used = [k for k in range(width) if any(row[k] for row in rows)]
    if not used:
        raise InputError(f"{name} is empty.")
    return rows if used[-1] - used[0] + 1 == width else [row[used[0] : used[-1] + 1] for row in rows]


def _labels_first(rows: Rows) -> Rows:
    """Move the column of row labels to the left, if it stands elsewhere."""
    names = {cell.casefold() for cell in rows[0]} - {""}
    for k in range(len(rows[0]) if len(rows) > 2 and _is_word(rows[0][0] + rows[0][-1]) else 0):
        if all(_is_word(row[k]) and row[k].casefold() in names for row in rows[1:]):
            return [[row[k], *row[:k], *row[k + 1 :]] for row in rows]
    return rows


def _find_labels(rows: Rows) -> tuple[bool, bool]:
    """Whether the first row, and whether the first column, hold labels."""
    top, left, corner = rows[0][1:], [row[0] for row in rows[1:]], rows[0][0]
    header = 2 * sum(map(_is_word, top)) > len(top) or (not top and _is_word(corner))
    index = bool(top) and 2 * sum(map(_is_word, left)) > len(left)
    if top and left and not is_number(corner) and sorted(map(as_label, top)) == sorted(map(as_label, left)):
        return (True, True) if _is_word(corner) or _could_label(top) or header else (False, False)
    height, width = len(rows), len(rows[0])
    inner = list(islice(chain.from_iterable(row[1:] for row in rows[1:]), 10_000))
    if not (header or index):
        if height == width + 1:
            return _could_label(rows[0], beside=inner) or any(map(_is_word, rows[0])), False
        if width == height + 1:
            return False, _could_label([corner, *left], beside=inner) or any(map(_is_word, [corner, *left]))
        both = _could_label(top, beside=inner) and _could_label(left, beside=inner)
        both &= not is_number(corner) or (
            top == left and any("." in cell.rstrip("0").rstrip(".") for cell in inner) and len(top) > 1
        )
        return both, both
    if header and not index:
        index = bool(top) and (not corner or width == height) and _could_label(left)
    elif index and not header:
        header = (not corner or width == height) and _could_label(top)
    return header, index


def _is_word(cell: str) -> bool:
    return cell not in _BLANKS and not is_number(cell)


def _could_label(cells: list[str], beside: list[str] | None = None) -> bool:
    """Whether cells can be names: distinct words or whole numbers, and consecutive where all else is whole too."""
    labels = list(map(as_label, cells))
    whole = [int(label) for label in labels if re.fullmatch(r"-?\d{1,18}", label)]
    if not labels or len(set(labels)) < len(labels) or len(whole) + sum(map(_is_word, labels)) < len(labels):
        return False
    if beside is None or not all(as_label(cell).isdigit() for cell in beside):
        return True
    return sorted(whole) in (list(range(len(labels))), list(range(1, len(labels) + 1)))


def _is_spare(label: str, states: list[str] | None, cells: list[str]) -> bool:
    """Whether a column is a margin or remarks."""
    if label.casefold() in (state.casefold() for state in states or ()):
        return False
    return is_total(label) or (states is not None and not any(map(is_number, cells)))


def _is_margin(rows: Rows, name: str, separator: str) -> bool:
    """Whether the last row holds the sums of the others, and so is not a state called "All"."""
    numbers = numbers_of(
        [row[1:] for row in rows[1:]], name, [row[0] for row in rows[1:]], rows[0][1:], separator=separator
    ).matrix
    return not _rows_sum_to_one(numbers) or np.allclose(numbers[:-1].sum(axis=0), numbers[-1])


def _matching_keys(rows: list[str], columns: list[str]) -> tuple[list[str], list[str]]:
    """The labels in the form that matches most: as written, in any case, or without a prefix like "to_"."""

    def folded(labels: list[str]) -> list[str]:
        return [label.casefold() for label in labels]

    def stems(labels: list[str]) -> list[str]:
        start = len(os.path.commonprefix(labels))  # noqa: RUF071
        end = len(os.path.commonprefix([label[start:][::-1] for label in labels]))  # noqa: RUF071
        return [re.sub(r"[\W_]", ".", label[start : len(label) - end]) for label in folded(labels)]

    forms = [(rows, columns), (folded(rows), folded(columns)), (stems(rows), stems(columns))]
    distinct = [pair for pair in forms if all(len(set(keys)) == len(keys) for keys in pair)]
    return max(distinct, key=lambda pair: len(set(pair[0]) & set(pair[1])))


def _shifted(rows: list[str], columns: list[str]) -> bool:
    """Whether one side counts from 0 and the other from 1."""
    from_0, from_1 = ([str(k + first) for k in range(len(rows))] for first in (0, 1))
    return (rows, columns) in ((from_0, from_1), (from_1, from_0))


def _rows_sum_to_one(matrix: FloatArray) -> bool:
    return any(np.allclose(matrix.sum(axis=1), total, rtol=0.02, atol=0) for total in (1, 100))


def _value(cell: str) -> float:
    if cell in _BLANKS:
        return 0.0
    numerator, slash, denominator = cell.replace("−", "-").removesuffix("%").partition("/")
    return float(numerator) / (float(denominator) if slash else 100 if cell.endswith("%") else 1)
