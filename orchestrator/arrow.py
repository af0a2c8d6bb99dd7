"""Tidy rows as Arrow tables. They are made from buffers, since ``pyarrow.array`` imports pandas."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from estimators.files import Coded
from orchestrator.results import Results
from orchestrator.tidy import Column, column_batches


def arrow_tables(results: Results, names: Sequence[str], text: Callable[[str], str] = str) -> Iterator[pa.Table]:
    """A table for each batch that has rows. Each label is passed through ``text`` and held once."""
    for columns in column_batches(results, names):
        table = pa.Table.from_arrays([_array(column, text) for column in columns.values()], list(columns))
        if len(table):
            yield table


def _array(column: Column, text: Callable[[str], str]) -> pa.Array:
    unknown = column.spread(column.unknown) if column.unknown.any() else None
    if column.values.dtype.kind in "biuf":
        return _numbers(column.spread(column.values), unknown)
    codes, labels = Coded.of(column.values.flat)
    encoded = [text(str(label)).encode() for label in labels]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    strings = pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))
    return pa.DictionaryArray.from_arrays(_numbers(column.spread(codes.reshape(column.values.shape)), unknown), strings)


def _numbers(values: np.ndarray, unknown: np.ndarray | None) -> pa.Array:
    known = None if unknown is None else _bits(~unknown)
    content = _bits(values) if values.dtype == bool else pa.py_buffer(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [known, content])


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
