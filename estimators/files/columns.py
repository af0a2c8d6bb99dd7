"""Whole columns of a table as arrays. A long, regular file is read without a Python object for each cell."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from estimators.errors import InputError
from estimators.files.access import reading_file
from estimators.files.table import Table

if TYPE_CHECKING:
    import pyarrow


class Coded(NamedTuple):
    """Values as positions in a list of the distinct ones. Position -1 stands for no value at all."""

    codes: np.ndarray
    values: list[Any]

    @classmethod
    def of(cls, values: Iterable[Any]) -> Coded:
        positions: dict[Any, int] = defaultdict(count().__next__)
        return cls(np.fromiter(map(positions.__getitem__, values), np.int32), list(positions))


def read_columns(
    table: Table, width: int, positions: Sequence[int], plain: int | None = None
) -> tuple[list[Coded], np.ndarray | None]:
    """The columns at ``positions``, and the one at ``plain`` uncoded, as numbers or dates where that is quick.

    A blank line is an empty cell in a table of one column, and is skipped in a wider one.
    """
    if not table.complete:
        import pyarrow

        try:
            return _read_regular(table, width, positions, plain)
        except pyarrow.ArrowInvalid:  # The rows differ in length, or are spaced by hand.
            table = table.completed()
    for line, row in enumerate(table.rows, table.first_line):
        if len(row) > width and any(row[width:]):
            raise InputError(
                f"{table.path.name}, line {line}: {len(row)} cells, where the table has {width}. "
                "Put quotes around a label that holds the separator, or pass --separator."
            )
    rows = [row for row in table.rows if row or width == 1]

    def cells(position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in rows]

    return [Coded.of(cells(k)) for k in positions], None if plain is None else np.array(cells(plain))


def _read_regular(
    table: Table, width: int, positions: Sequence[int], plain: int | None
) -> tuple[list[Coded], np.ndarray | None]:
    import pyarrow
    from pyarrow import csv

    names = list(map(str, range(max(width, *map(len, table.rows)))))
    coded = dict.fromkeys((names[k] for k in positions), pyarrow.dictionary(pyarrow.int32(), pyarrow.binary()))
    multiline = any("\n" in "".join(row) for row in table.rows)
    found = csv.read_csv(
        table.path,
        csv.ReadOptions(skip_rows=table.first_line - 1, column_names=names, block_size=2**20),
        csv.ParseOptions(delimiter=table.separator, ignore_empty_lines=width > 1, newlines_in_values=multiline),
        csv.ConvertOptions(column_types=coded, include_columns=[*coded, *([] if plain is None else [names[plain]])]),
    )
    columns = []
    for position in positions:
        codes, distinct = _unified(found[names[position]])
        with reading_file(table.path, "text"):
            texts = list(map(bytes.decode, distinct))
        if any(text[:1] == " " and text.lstrip()[:1] == '"' for text in texts):
            raise pyarrow.ArrowInvalid("a space before a quote")
        columns.append(Coded(codes, list(map(str.strip, texts))))
    return columns, None if plain is None else found[names[plain]].to_numpy()


def _unified(column: pyarrow.ChunkedArray) -> tuple[np.ndarray, list[bytes]]:
    """Arrow codes each block of a file apart. Recode them alike, in the narrowest type, since they may be many."""
    import pyarrow

    dictionaries = pyarrow.chunked_array([block.dictionary for block in column.chunks], pyarrow.binary())
    merged = dictionaries.dictionary_encode().combine_chunks()
    recoding = np.from_dlpack(merged.indices).astype(np.min_scalar_type(-1 - len(merged.dictionary)))
    codes, row, entry = np.empty(len(column), recoding.dtype), 0, 0
    for block in column.chunks:
        indices: np.ndarray = np.from_dlpack(block.indices)
        recoding[entry:].take(indices, out=codes[row : row + len(block)], mode="clip")
        row, entry = row + len(block), entry + len(block.dictionary)
    return codes, merged.dictionary.to_pylist()
