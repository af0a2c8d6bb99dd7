"""Results as tidy rows: a column for each axis and each variable, made a batch at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from studies.grid import boxes, fit_extents
from studies.protocol import PENDING

_BATCH_ROWS = 2**18


def row_axes(results: xr.Dataset, names: Sequence[str]) -> list[str]:
    """The axes that any of these variables has, in the order of the study."""
    return [str(axis) for axis in results.coords if any(axis in results[name].dims for name in names)]


def row_count(results: xr.Dataset, names: Sequence[str]) -> int:
    return math.prod(results.sizes[axis] for axis in row_axes(results, names))


def column_batches(results: xr.Dataset, names: Sequence[str]) -> Iterator[dict[str, np.ma.MaskedArray]]:
    """Columns in which what is unknown is masked: NaN, and the -1 that fills unfinished whole numbers."""
    axes, along = row_axes(results, names), results.attrs.get("adaptive_along")
    sizes = {axis: results.sizes[axis] for axis in axes}
    for box in boxes(sizes, fit_extents(sizes, axes[::-1], _BATCH_ROWS)):
        shape = {axis: span.stop - span.start for axis, span in box.items()}
        columns = {}
        for name in (*axes, *names):
            variable = results.variables[name].to_base_variable().isel(box, missing_dims="ignore")
            values = variable.set_dims(shape).values.ravel()
            unknown = (values != values) | (values == -1 if values.dtype.kind == "i" and name in names else False)
            columns[name] = np.ma.masked_array(values, unknown)
        # An adaptive study leaves most of its grid empty on purpose.
        measured = [
            c.mask
            for name, c in columns.items()
            if c.dtype.kind == "f" and name in names and along in results[name].dims
        ]
        tried = columns["status"] != PENDING if "status" in names else ~np.all(measured, axis=0) if measured else None
        yield columns if along is None or tried is None else {name: c[np.asarray(tried)] for name, c in columns.items()}


def rows(results: xr.Dataset, names: Sequence[str]) -> Iterator[tuple]:
    """Rows of plain values, with ``None`` for what is unknown."""
    for columns in column_batches(results, names):
        yield from zip(*(column.tolist() for column in columns.values()), strict=True)
