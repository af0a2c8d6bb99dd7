"""Tables of probability laws that are not transition matrices, such as initial laws and context trees."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.chain import ROW_SUM_TOLERANCE
from estimators.chains.grid import Rows, numbers_of, rectangle
from estimators.chains.reading import Reading
from estimators.chains.repair import rounding_explains
from estimators.errors import InputError
from estimators.files.cells import is_number, is_total, quoted
from estimators.files.table import Table, read_table

_LABEL_HEADS = ("state", "states", "context", "contexts")


def read_grid(path: Path, reading: Reading) -> tuple[Rows, Table]:
    """A file's cells as rows of one length, labels first, without totals, remarks or a second row of headings."""
    table = read_table(path, sheet=reading.matrix_name, sheet_option="--matrix-name")
    rows = rectangle(table.rows, path.name)
    if len(rows) > 1 and is_total(rows[-1][0]):
        rows.pop()
    if len(rows) > 2 and not any(map(is_number, rows[1])):
        named = [any(cell.casefold() in _LABEL_HEADS for cell in row) for row in rows[:2]]
        if named == [False, True] or not rows[1][0]:
            del rows[not named[1]]
    columns = [list(column) for column in zip(*rows, strict=True)]
    columns.sort(key=lambda column: column[0].casefold() not in _LABEL_HEADS)
    labelled = columns[0][0].casefold() in _LABEL_HEADS or _is_prose(columns[0][1:])
    spare = [k for k, (head, *body) in enumerate(columns) if k and (is_total(head) or (labelled and _is_prose(body)))]
    notes = [f"Left out the column {quoted(columns[k][0] for k in spare)}."] if spare else []
    kept = (column for k, column in enumerate(columns) if k not in spare)
    return [list(row) for row in zip(*kept, strict=True)], replace(table, notes=(*table.notes, *notes))


def laws_of(
    cells: Rows, table: Table, reading: Reading, *, laws: Sequence[str], outcomes: Sequence[str] | None
) -> tuple[FloatArray, list[str]]:
    """Read a law from each row of cells, rescaling only what rounding or percent explain. Notes say what was done."""
    name = table.path.name
    weights = numbers_of(cells, name, laws, outcomes, separator=table.separator)
    matrix, notes = weights.matrix, [*table.notes, *weights.notes]
    for row in np.flatnonzero(~(np.isfinite(matrix) & (matrix >= 0)).all(axis=1))[:1]:
        raise InputError(f'{name}: "{laws[row]}" has a probability that is negative or not finite.')
    totals = matrix.sum(axis=1)
    wrong = totals == 0
    if not (reading.normalize or wrong.any()):
        digits = 2 if 50 < np.median(totals) < 200 else 0  # Percent.
        wrong = ~rounding_explains(matrix / 10**digits, weights.decimals + digits)
    for row in np.flatnonzero(wrong)[:1]:
        raise InputError(
            f'{name}: the probabilities of "{laws[row]}" sum to {totals[row]:.10g}, which rounding cannot explain. '
            "If one is missing, add it; to rescale them anyway, pass --normalize."
        )
    if (np.abs(totals - 1) <= ROW_SUM_TOLERANCE).all():
        return matrix, notes
    return matrix / totals[:, None], [*notes, f"Rescaled laws that summed to {totals.min():g} to {totals.max():g}."]


def _is_prose(cells: list[str]) -> bool:
    return not any(map(is_number, cells)) and any(map(str.isalpha, "".join(cells)))
