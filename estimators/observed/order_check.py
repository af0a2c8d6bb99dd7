"""First order against second: Anderson and Goodman's likelihood-ratio test.

For each middle state b, the triples (a, b, c) make a contingency table of the state before against the state after.
A first-order chain makes the two independent.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.observed.counting import count_triples
from estimators.observed.observations import Observations
from estimators.samplers.streams import Stream

MAX_CELLS = 2**23
_FULL_CELL = 5  # The least expected count at which the χ² law holds.
_SIMULATED_CELLS = 2**16
_LARGEST_URN = 10**9  # NumPy's limit for hypergeometric draws.


@dataclass(frozen=True)
class OrderCheck:
    statistic: float
    """``G = 2 Σ N_abc ln(N_abc N_b / (N_ab N_bc))``."""
    degrees_of_freedom: int
    """``Σ_b (rows - 1)(columns - 1)``, over the rows and columns that occur."""
    p_value: float
    """From the gamma law with G's mean and variance given the margins. NaN where the data cannot tell."""
    chi2_p_value: float
    """From the χ² law, which misleads where counts are small."""
    triples: int


def check_order(observations: Observations, *, seed: int = 0) -> OrderCheck:
    """Test whether the state before last helps to predict the next one."""
    from scipy.special import chdtrc, gammaincc

    found = _triples(observations)
    if found is None:
        return OrderCheck(math.nan, 0, math.nan, math.nan, 0)
    tables = [table for table in _tables(*found) if min(table.shape) > 1]
    statistic = max(0.0, float(sum(map(_g_statistic, tables))))
    freedom, triples = sum(map(_freedom, tables)), int(found[-1].sum())
    if freedom == 0:
        return OrderCheck(statistic, 0, math.nan, math.nan, triples)
    mean, variance = _null_moments(tables, Stream(seed, "order check").generator())
    p_value = gammaincc(mean**2 / variance, statistic * mean / variance) if variance > 1e-9 else math.nan
    return OrderCheck(statistic, freedom, float(p_value), float(chdtrc(freedom, statistic)), triples)


def _n_log_n(counts: Any) -> Any:
    return counts * np.log(np.maximum(counts, 1))


def _margin_terms(rows: IntArray, columns: IntArray) -> float:
    return float(_n_log_n(rows).sum() + _n_log_n(columns).sum() - _n_log_n(rows.sum()))


def _g_statistic(table: IntArray) -> float:
    return 2 * (float(_n_log_n(table).sum()) - _margin_terms(table.sum(axis=1), table.sum(axis=0)))


def _freedom(table: IntArray) -> int:
    return (table.shape[0] - 1) * (table.shape[1] - 1)


def _null_moments(tables: list[IntArray], generator: np.random.Generator) -> tuple[float, float]:
    """G's mean and variance under independence: by Williams's correction in full tables, by simulation in thin ones."""
    mean, variance, thin = 0.0, 0.0, []
    for table in tables:
        rows, columns, total = table.sum(axis=1), table.sum(axis=0), float(table.sum())
        if rows.min() / total * columns.min() < _FULL_CELL and total < _LARGEST_URN:
            thin.append((rows, columns))
            continue
        expected = _freedom(table) + (total * np.sum(1 / rows) - 1) * (total * np.sum(1 / columns) - 1) / (6 * total)
        mean, variance = mean + expected, variance + 2 * expected**2 / _freedom(table)
    if thin:
        statistics = _simulated_statistics(thin, generator)
        mean += statistics.mean(axis=1).sum()
        variance += statistics.var(axis=1, ddof=1).sum() * (1 + 1 / statistics.shape[1])
    return mean, variance


def _simulated_statistics(margins: list[tuple[IntArray, IntArray]], generator: np.random.Generator) -> FloatArray:
    """G of random tables with the given margins, shaped ``(tables, draws)``.

    Each cell is hypergeometric given those above it and to its left, so an antidiagonal of all tables is one draw.
    """
    heights, widths = (np.array([len(pair[axis]) for pair in margins]) for axis in (0, 1))
    draws = int(np.clip(_SIMULATED_CELLS // (heights @ widths), 4, 1000))
    parts = ((rows, columns, np.cumsum(columns[::-1])[::-1]) for rows, columns in margins)
    rows, columns, tails = (np.repeat(np.concatenate(part)[:, None], draws, 1) for part in zip(*parts, strict=True))
    table = np.repeat(np.arange(len(margins)), heights)
    first_column, width = (np.cumsum(widths) - widths)[table], widths[table]
    rank = np.arange(len(table)) - (np.cumsum(heights) - heights)[table]
    sums = np.zeros(rows.shape)
    for diagonal in range((heights + widths).max() - 1):
        i = np.flatnonzero((rank <= diagonal) & (diagonal < rank + width))
        j = first_column[i] + diagonal - rank[i]
        cells = generator.hypergeometric(columns[j], tails[j] - columns[j], rows[i])
        tails[j] -= rows[i]
        columns[j] -= cells
        rows[i] -= cells
        sums[i] += _n_log_n(cells)
    fixed = np.array([_margin_terms(*pair) for pair in margins])
    return 2 * (np.add.reduceat(sums, np.cumsum(heights) - heights) - fixed[:, None])


def _tables(before: IntArray, middle: IntArray, after: IntArray, counts: IntArray) -> Iterator[IntArray]:
    """Each middle state's table, without empty rows and columns."""
    order = np.argsort(middle, kind="stable")
    for cells in np.split(order, np.flatnonzero(np.diff(middle[order])) + 1) if len(order) else ():
        rows, columns = (np.unique(codes[cells], return_inverse=True)[1] for codes in (before, after))
        table = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
        table[rows, columns] = counts[cells]
        yield table


def _triples(observations: Observations) -> tuple[IntArray, ...] | None:
    """The codes and counts of the triples within runs. Cells exist only for two observed pairs in a row."""
    follows = observations.pairs > 0
    follows[0, 0] = True
    older, newer = np.nonzero(follows)
    degrees = follows.sum(axis=1)
    starts = np.concatenate([[0], np.cumsum(degrees[newer])])
    if starts[-1] > MAX_CELLS:
        return None
    first_cells = np.zeros(follows.shape, np.int32)
    first_cells[older, newer] = starts[:-1]
    ranks = np.cumsum(follows, axis=1, dtype=np.int32) - 1
    counts = count_triples(observations.chunks(), first_cells, ranks, starts[-1])
    cells = np.flatnonzero(counts)
    pairs = np.searchsorted(starts, cells, side="right") - 1
    before, middle = older[pairs], newer[pairs]
    after = newer[np.searchsorted(older, middle) + cells - starts[pairs]]
    whole = (before > 0) & (middle > 0) & (after > 0)
    return before[whole], middle[whole], after[whole], counts[cells[whole]]
