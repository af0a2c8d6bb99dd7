"""Tables of counts whose rows may share one law: the G statistic, its law if they do, and an e-value against it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincc, gammaln

from estimators.arrays import FloatArray, IntArray

type Margins = tuple[IntArray, IntArray]

_FULL_CELL = 5  # The least expected count at which the χ² law holds.
_SIMULATED_CELLS = 2**16
LARGEST_URN = 10**9
"""NumPy's limit for hypergeometric draws."""


def n_log_n(counts: ArrayLike) -> FloatArray:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


def margins_of(table: IntArray) -> Margins:
    return table.sum(axis=1), table.sum(axis=0)


def g_statistic(table: IntArray) -> float:
    return 2 * (float(n_log_n(table).sum()) - _margin_terms(*margins_of(table)))


def freedom(table: IntArray) -> int:
    return (table.shape[0] - 1) * (table.shape[1] - 1)


def trimmed(table: IntArray) -> IntArray:
    """Without its empty rows and columns."""
    return table[np.ix_(table.any(axis=1), table.any(axis=0))]


def null_moments(tables: list[IntArray], generator: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """Each G's mean and variance given the margins: by Williams's correction, or in thin tables by simulation."""
    means, variances = np.zeros((2, len(tables)))
    thin = {}
    for k, table in enumerate(tables):
        (rows, columns), total = margins_of(table), float(table.sum())
        if rows.min() / total * columns.min() < _FULL_CELL and total < LARGEST_URN:
            thin[k] = rows, columns
            continue
        means[k] = freedom(table) + (total * np.sum(1 / rows) - 1) * (total * np.sum(1 / columns) - 1) / (6 * total)
        variances[k] = 2 * means[k] ** 2 / freedom(table)
    if thin:
        draws = int(np.clip(_SIMULATED_CELLS // sum(tables[k].size for k in thin), 4, 1000))
        statistics = simulated_statistics(list(thin.values()), draws, generator)
        means[list(thin)] = statistics.mean(axis=1)
        variances[list(thin)] = statistics.var(axis=1, ddof=1) * (1 + 1 / draws)
    return means, variances


def gamma_tail(statistic: ArrayLike, mean: ArrayLike, variance: ArrayLike) -> FloatArray:
    """The chance of a value this large under the gamma law with these moments."""
    rate = np.divide(mean, variance)
    return np.asarray(gammaincc(rate * mean, rate * np.maximum(statistic, 0)))


def simulated_statistics(margins: list[Margins], draws: int, generator: np.random.Generator) -> FloatArray:
    """G of random tables with the given margins, shaped ``(tables, draws)``.

    Each cell is hypergeometric given those above it and to its left, so an antidiagonal of all tables is one draw.
    """
    heights, widths = (np.array([len(pair[axis]) for pair in margins]) for axis in (0, 1))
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
        sums[i] += n_log_n(cells)
    fixed = np.array([_margin_terms(*pair) for pair in margins])
    return 2 * (np.add.reduceat(sums, np.cumsum(heights) - heights) - fixed[:, None])


def log_evidence(first: IntArray, second: IntArray) -> FloatArray:
    """The log of an e-value against one law for two sets of counts, whose outcomes lie along the last axis.

    It is the likelihood of each set under a Dirichlet(1/2) law of its own, over the greatest likelihood of both under
    one law. That is at most a martingale of mean 1, however the number of draws depends on their outcomes.
    """
    weight, pooled = first.shape[-1] / 2, first + second
    evidence = n_log_n(pooled.sum(axis=-1)) - n_log_n(pooled).sum(axis=-1)
    for counts in (first, second):
        evidence += (gammaln(counts + 0.5) - gammaln(0.5)).sum(axis=-1)
        evidence += gammaln(weight) - gammaln(counts.sum(axis=-1) + weight)
    return np.asarray(evidence)


def _margin_terms(rows: IntArray, columns: IntArray) -> float:
    return float(n_log_n(rows).sum() + n_log_n(columns).sum() - n_log_n(rows.sum()))
