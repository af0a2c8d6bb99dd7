"""Results as tidy rows: a column for each axis and each variable, made a batch at a time."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from orchestrator.results import Results
from studies.grid import Box, boxes, fit_extents
from studies.protocol import DONE, PENDING

_BATCH_ROWS = 2**18
_FILL = -1
"""What a store holds for a whole number or a truth value until its cell is done."""


class Column(NamedTuple):
    """Values as they are stored, and how they spread over the rows of a batch."""

    values: np.ndarray
    unknown: np.ndarray
    """NaN, a truth value of -1, and a whole number whose cell is not done."""
    shape: tuple[int, ...]
    rows: np.ndarray | slice

    def spread(self, array: np.ndarray) -> np.ndarray:
        """One entry a row, from an array shaped like the values."""
        return np.broadcast_to(array, self.shape).ravel()[self.rows]


def row_axes(results: Results, names: Sequence[str]) -> list[str]:
    """The axes that any of these variables has, in the order of the study."""
    return [axis for axis in results.axes if any(axis in results.variables[name] for name in names)]


def row_count(results: Results, names: Sequence[str]) -> int:
    return math.prod(len(results.axes[axis]) for axis in row_axes(results, names))


def column_batches(results: Results, names: Sequence[str]) -> Iterator[dict[str, Column]]:
    axes, adaptive = row_axes(results, names), results.store.study.adaptive
    sizes = {axis: len(results.axes[axis]) for axis in axes}
    for box in boxes(sizes, fit_extents(sizes, axes[::-1], _BATCH_ROWS)):
        columns = {name: _column(results, name, box) for name in (*axes, *names)}
        if adaptive is not None:  # It leaves most of its grid empty on purpose.
            along = [columns[name] for name in names if adaptive.along in results.variables[name]]
            if "status" in names:
                tried = [columns["status"].spread(columns["status"].values != PENDING)]
            else:
                tried = [column.spread(~column.unknown) for column in along if column.values.dtype.kind == "f"]
            if tried:
                kept = np.flatnonzero(np.any(tried, axis=0))
                columns = {name: column._replace(rows=kept) for name, column in columns.items()}
        yield columns


def rows(results: Results, names: Sequence[str]) -> Iterator[tuple]:
    """Rows of plain values, with ``None`` for what is unknown."""
    for columns in column_batches(results, names):
        plain = (column.spread(np.where(column.unknown, np.array(None), column.values)) for column in columns.values())
        yield from zip(*(values.tolist() for values in plain), strict=True)


def _column(results: Results, name: str, box: Box) -> Column:
    dims = results.variables.get(name, (name,))
    order = [dims.index(axis) for axis in box if axis in dims]
    absent = tuple(index for index, axis in enumerate(box) if axis not in dims)
    values, unknown = (np.expand_dims(array.transpose(order), absent) for array in _read(results, name, box))
    return Column(values, unknown, tuple(span.stop - span.start for span in box.values()), slice(None))


def _read(results: Results, name: str, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """An axis or a variable, and which of its values are unknown."""
    variable = results.dataset.variables[name].isel(box, missing_dims="ignore")
    values = variable.values
    if values.dtype.kind != "i" or name not in results.store.cell_names:
        return values, np.asarray(values != values)
    filled = np.asarray(values == _FILL)
    if not filled.any() or results.store.study.kind.variable(name).dtype == "bool":
        return values, filled
    done = _done(results, name, box, filled)
    values = variable.values  # A run writes values before their status, so these are no older than it.
    return values, np.asarray((values == _FILL) & ~done)


def _done(results: Results, name: str, box: Box, wanted: np.ndarray) -> np.ndarray:
    """Which of a variable's ``wanted`` values some finished cell has written, whether that cell is in view or not."""
    store, kind = results.store, results.store.study.kind
    positions = {
        axis: pd.Index(store.study.axes[axis]).get_indexer(results.axes[axis][box[axis]])
        for axis in results.variables[name]
    }
    done = np.zeros(wanted.shape, bool)
    for tile in store.written_tiles():
        inside = {axis: (tile[axis].start <= at) & (at < tile[axis].stop) for axis, at in positions.items()}
        part = np.ix_(*inside.values())
        if (wanted[part] & ~done[part]).any():
            status = store.read("status", {**tile, **{axis: at[inside[axis]] for axis, at in positions.items()}})
            done[part] |= (status == DONE).any(axis=kind.lacking(kind.variable(name)))
    return done
