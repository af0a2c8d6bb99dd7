"""Tables of probability laws that are not transition matrices, such as initial laws and context trees."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.chain import ROW_SUM_TOLERANCE
from estimators.chains.grid import Rows, numbers_of, rectangle
from estimators.chains.reading import Reading
from estimators.chains.repair import rounding_explains
from estimators.errors import InputError
from estimators.files.cells import is_total
from estimators.files.table import Table, read_table


def read_grid(path: Path, reading: Reading) -> tuple[Rows, Table]:
    """A file's cells as rows of one length, without a last row or column of totals."""
    table = read_table(path, sheet=reading.matrix_name, sheet_option="--matrix-name")
    rows = rectangle(table.rows, path.name)
    if len(rows) > 1 and is_total(rows[-1][0]):
        rows.pop()
    return [row[:-1] for row in rows] if len(rows[0]) > 1 and is_total(rows[0][-1]) else rows, table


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
