"""The loads that shortest paths put on the edges of a reversible chain.

An edge has length ``1 / Q(e)``, with Q the edge measure. Any paths would give valid bounds.

A search has one side or two. With one, paths join every pair of states. With two, each state has a twin, each step
changes side, and a path leads from a state to its twin: that is an odd closed path. Node ``d + i`` is the twin of i.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.compiled import kernel


class _Edges(NamedTuple):
    """The edges in the order in which a search tries them."""

    heads: IntArray
    """Each row ascends by the excess of an edge's length over the ``least`` of its head."""
    lengths: FloatArray
    """In the order of ``heads``, and rounded so that equal paths tie."""
    least: FloatArray
    """The shortest edge into each state."""


def path_constants(flows: FloatArray, law: FloatArray) -> tuple[float, float, float]:
    """κ by length, κ by number of edges, and α, for a symmetric and connected edge measure."""
    with np.errstate(divide="ignore"):
        lengths = 1 / flows
    fractions, exponents = np.frexp(lengths)
    rounded = np.ldexp(fractions.astype(np.float32).astype(float), exponents)
    least = rounded.min(axis=0)
    heads = np.argsort(rounded - least, axis=1)
    edges = _Edges(heads, np.take_along_axis(rounded, heads, axis=1), least)
    loads, odd_loads = np.zeros((2, *flows.shape, 2))
    _route(edges, lengths, law, 1, loads)
    odd_paths = odd_loads[..., 0].max() if _route(edges, lengths, law, 2, odd_loads) else math.inf
    by_edges = (loads[..., 1] * np.where(flows > 0, lengths, 0)).max()
    return float(loads[..., 0].max()), float(by_edges), float(odd_paths)


def _route(edges: _Edges, lengths: FloatArray, law: FloatArray, sides: int, loads: FloatArray) -> bool:
    """Add the paths from every state to ``loads``, and return whether there are such paths.

    How far to search is guessed from the last source, and a search that needed more is done again.
    """
    size, source, guess = len(law), 0, math.inf
    while source < size:
        first, last = (0, size) if sides == 1 else (size + source, size + source + 1)
        allowed = edges.least[source] + guess
        order, parent, needed = _search(edges, sides * size, source, first, last, allowed)
        if needed == allowed == math.inf:
            return False
        if needed > allowed:
            guess = math.inf
            continue
        weights = np.zeros(sides * size)
        weights[first:last] = law[source] * law if sides == 1 else law[source]
        _add_loads(order, parent, weights, lengths, loads)
        source, guess = source + 1, 1.15 * max(needed - edges.least[source], 0.0)
    return True


@kernel
def _search(
    edges: _Edges, nodes: int, source: int, first: int, last: int, reach: float
) -> tuple[IntArray, IntArray, float]:
    """Dijkstra's search for the ends ``first:last``, cut short, so that most edges of a dense chain are never seen.

    No edge is tried whose end, less the shortest edge into it, lies past ``reach``. Ties go to the state nearest the
    source, on alternate sides of it, which spreads the load. Returns the nodes reached, each after its parent; the
    parents; and the reach that the paths needed.
    """
    heads, lengths, least = edges
    size, turn = len(least), -1 if source % 2 else 1
    distance, parent, searched = np.full(nodes, np.inf), np.full(nodes, source), np.zeros(nodes, np.bool_)
    order, count, work = np.empty(nodes, np.int64), 0, 0
    distance[source], heap = 0, [(0.0, 0, source)]
    while heap and heap[0][0] < reach:
        node = heapq.heappop(heap)[2]
        if searched[node]:
            continue
        searched[node], order[count], count = True, node, count + 1
        far, state, across = distance[node], node % size, size if node < nodes - size else 0
        for k in range(size):
            head, further = heads[state, k], far + lengths[state, k]
            if further - least[head] >= reach:
                break
            work += 1
            if further < distance[head + across]:
                distance[head + across], parent[head + across] = further, node
                # From a node on the twin's side, the twin is two steps away at least.
                if (key := further + least[head] if across else further) < reach:
                    rank = (head - source) * turn
                    heapq.heappush(heap, (key, rank if rank >= 0 else rank + size, head + across))
        if work >= 4 * (last - first) - 3:
            reach, work = min(reach, _needed_reach(distance, least, first, last)), 0
    for end in range(first, last):
        if not searched[end]:
            order[count], count = end, count + 1
    return order[:count], parent, _needed_reach(distance, least, first, last)


@kernel
def _needed_reach(distance: FloatArray, least: FloatArray, first: int, last: int) -> float:
    """Beyond this, no edge can shorten the way to any of the ends."""
    needed, twins = -np.inf, len(distance) - len(least)
    for end in range(first, last):
        needed = max(needed, distance[end] - least[end - twins])
    return needed


@kernel
def _add_loads(order: IntArray, parent: IntArray, weights: FloatArray, lengths: FloatArray, loads: FloatArray) -> None:
    """Add each path's length and number of edges, times the weight of its end, to the loads of its edges."""
    size, nodes = len(lengths), len(parent)
    spans, hops, by_span, by_hop = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    for node in order[1:]:
        spans[node] = spans[parent[node]] + lengths[parent[node] % size, node % size]
        hops[node] = hops[parent[node]] + 1
    for node in order[:0:-1]:  # The edge into a state carries the paths to it and to all beyond it.
        before = parent[node]
        span, hop = by_span[node] + weights[node] * spans[node], by_hop[node] + weights[node] * hops[node]
        by_span[before] += span
        by_hop[before] += hop
        loads[before % size, node % size, 0] += span
        loads[before % size, node % size, 1] += hop
