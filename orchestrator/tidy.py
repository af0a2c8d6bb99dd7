"""Results as tidy rows: a column for each axis and each variable, made a batch at a time."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from orchestrator.results import Results
from studies.grid import Box, boxes, fit_extents
from studies.protocol import PENDING

_BATCH_ROWS = 2**18


class Column(NamedTuple):
    """Values as they are stored, and how they spread over the rows of a batch."""

    values: np.ndarray
    unknown: np.ndarray
    """NaN, and the -1 that fills unfinished whole numbers."""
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
    own = results.variables.get(name, (name,))
    values = results.axes[name][box[name]] if name in box else results.read(name, box)
    values = values.transpose([own.index(axis) for axis in box if axis in own])
    values = np.expand_dims(values, tuple(index for index, axis in enumerate(box) if axis not in own))
    unknown = (values != values) | (values == -1 if values.dtype.kind == "i" and name not in box else False)
    return Column(values, np.asarray(unknown), tuple(span.stop - span.start for span in box.values()), slice(None))
