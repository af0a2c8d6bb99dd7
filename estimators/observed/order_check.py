"""First order against second: Anderson and Goodman's likelihood-ratio test.

For each middle state b, the triples (a, b, c) make a contingency table of the state before against the state after.
A first-order chain makes the two independent.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from estimators.arrays import IntArray
from estimators.observed.contingency import freedom, g_statistic, gamma_tail, null_moments
from estimators.observed.counting import count_triples
from estimators.observed.observations import Observations
from estimators.samplers.streams import Stream

MAX_CELLS = 2**23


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
    found = _triples(observations)
    if found is None:
        return OrderCheck(math.nan, 0, math.nan, math.nan, 0)
    tables = [table for table in _tables(*found) if min(table.shape) > 1]
    statistic = max(0.0, float(sum(map(g_statistic, tables))))
    degrees, triples = sum(map(freedom, tables)), int(found[-1].sum())
    if degrees == 0:
        return OrderCheck(statistic, 0, math.nan, math.nan, triples)
    mean, variance = map(np.sum, null_moments(tables, Stream(seed, "order check").generator()))
    p_value = gamma_tail(statistic, mean, variance) if variance > 1e-9 else math.nan
    return OrderCheck(statistic, degrees, float(p_value), float(chdtrc(degrees, statistic)), triples)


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
