"""The communicating classes of a directed graph, and their periods. Every positive entry is an edge."""

from dataclasses import dataclass

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Components:
    """Classes are numbered in the order of their first states."""

    membership: IntArray
    """The class of each state."""
    firsts: IntArray
    """The first state of each class."""
    closed: BoolArray
    periods: IntArray
    """0 for a single state without a loop."""


def complete_components(count: int, size: int) -> Components:
    """The classes of ``count`` separate graphs that each have every edge."""
    classes = np.arange(count)
    return Components(np.repeat(classes, size), classes * size, np.ones(count, bool), np.ones(count, np.int64))


def plainly_ergodic(matrices: FloatArray) -> bool:
    """Whether every chain has a loop, and a few steps lead from its first state to all others and back.

    That settles most matrices fitted to counts, far sooner than a search of their edges.
    """
    if not matrices.diagonal(axis1=1, axis2=2).any(-1).all():
        return False
    onward, back = matrices[:, :1] > 0, matrices[:, :, :1] > 0
    for _ in range(3):
        onward, back = onward | (onward @ matrices > 0), back | (matrices @ back > 0)
        if onward.all() and back.all():
            return True
    return False


def components(size: int, sources: IntArray, targets: IntArray) -> Components:
    """The classes of the graph with these edges, which are sorted by source."""
    from scipy.sparse import csgraph, csr_array

    def graph(tails: IntArray, heads: IntArray) -> csr_array:
        starts = np.searchsorted(tails, np.arange(size + 1)).astype(np.int32)
        return csr_array((np.ones(len(heads)), heads.astype(np.int32), starts), shape=(size, size))

    edges = graph(sources, targets)
    count, labels = csgraph.connected_components(edges, connection="strong")
    closed = np.ones(count, bool)
    if count == 1:
        membership, firsts = np.zeros(size, np.int64), np.zeros(1, np.int64)
    else:
        firsts = np.unique(labels, return_index=True)[1]
        membership, firsts = np.argsort(np.argsort(firsts))[labels], np.sort(firsts)
        inside = membership[sources] == membership[targets]
        closed[membership[sources[~inside]]] = False
        sources, targets = sources[inside], targets[inside]
        edges = graph(sources, targets)
    periods = np.zeros(count, np.int64)
    periods[membership[sources[sources == targets]]] = 1
    if not periods.all():
        # The period divides the amount by which any edge misses the next level of a breadth-first search.
        depths = csgraph.dijkstra(edges, indices=firsts, min_only=True).astype(np.int64)
        np.gcd.at(periods, membership[sources], depths[sources] + 1 - depths[targets])
    return Components(membership, firsts, closed, periods)
