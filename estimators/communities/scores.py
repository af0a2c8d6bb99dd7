"""Agreement between two partitions of the same nodes. Nodes whose true community is negative are left out."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import IntArray
from estimators.graphs.graph import Graph


class Agreement(NamedTuple):
    nmi: float
    """Mutual information over the mean of the two entropies."""
    adjusted_rand: float
    """Hubert and Arabie's index: 1 for equal partitions, and 0 on average for unrelated ones."""


def agreement(truth: ArrayLike, found: ArrayLike) -> Agreement:
    """Both scores, or NaN where no node's community is known."""
    known = np.asarray(truth, np.int64) >= 0
    truth, found = np.asarray(truth, np.int64)[known], np.asarray(found, np.int64)[known]
    if not len(truth):
        return Agreement(math.nan, math.nan)
    rows, columns, cells = (np.unique_counts(x).counts for x in (truth, found, truth * (found.max() + 1) + found))
    if len(rows) == len(columns) == len(cells):
        return Agreement(1.0, 1.0)
    entropies = _entropy(rows) + _entropy(columns)
    chance = _pairs(rows) * _pairs(columns) / math.comb(len(truth), 2)
    return Agreement(
        max(0.0, 2 * (entropies - _entropy(cells)) / entropies),
        (_pairs(cells) - chance) / ((_pairs(rows) + _pairs(columns)) / 2 - chance),
    )


def mixing(graph: Graph, truth: IntArray) -> float:
    """The share of the weight that runs between known communities, loops apart."""
    tails, heads = truth[graph.sources], truth[graph.targets]
    weights = graph.weights * ((tails >= 0) & (heads >= 0) & (graph.sources != graph.targets))
    return float(weights[tails != heads].sum() / weights.sum()) if weights.any() else math.nan


def _entropy(counts: IntArray) -> float:
    shares = counts / counts.sum()
    return float(-np.sum(shares * np.log(shares)))


def _pairs(counts: IntArray) -> int:
    return int(np.sum(counts * (counts - 1) // 2))
