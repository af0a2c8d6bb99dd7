"""The loads that shortest paths put on the edges of a reversible chain.

An edge has length ``1 / Q(e)``, with Q the edge measure. Any paths would give valid bounds.
"""

import heapq
import math
from functools import cache
from typing import Any

import numpy as np

from estimators.arrays import FloatArray, IntArray

_UNCOMPILED_PAIRS = 2**13
"""Python joins this many pairs of states in the time that it takes to load Numba. Both give the same bits."""
_pairs_joined = 0


def path_constants(flows: FloatArray, law: FloatArray) -> tuple[float, float, float]:
    """κ by length, κ by number of edges, and α, for a symmetric and connected edge measure."""
    with np.errstate(divide="ignore"):
        lengths = 1 / flows
    fractions, exponents = np.frexp(lengths)
    rounded = np.ldexp(fractions.astype(np.float32).astype(float), exponents)  # So that equal paths tie.
    least = rounded.min(axis=0)
    heads = np.argsort(rounded - least, axis=1)
    graph = heads, np.take_along_axis(rounded, heads, axis=1), least, lengths, law
    global _pairs_joined
    _pairs_joined += flows.size
    route = _route if _pairs_joined <= _UNCOMPILED_PAIRS else _compiled_route()
    loads, odd_loads = np.zeros((2, *flows.shape, 2))
    route(*graph, 1, loads)
    odd_paths = odd_loads[..., 0].max() if route(*graph, 2, odd_loads) else math.inf
    by_edges = (loads[..., 1] * np.where(flows > 0, lengths, 0)).max()
    return float(loads[..., 0].max()), float(by_edges), float(odd_paths)


@cache
def _compiled_route() -> Any:
    from estimators.compiled import kernel

    return kernel(_route)


def _route(
    heads: IntArray,
    rounded: FloatArray,
    least: FloatArray,
    lengths: FloatArray,
    law: FloatArray,
    sides: int,
    loads: FloatArray,
) -> bool:
    """Add each path's length and number of edges, weighed by the law of its ends, to the loads of its edges.

    With one side, paths join every pair of states. With two, each step changes side, and a path leads from a
    state to its twin: that is an odd closed path. Returns whether there are such paths.

    This is Dijkstra's search, cut short. No way into a state is shorter than its ``least``, and each row of
    ``heads`` ascends by the excess of ``rounded`` over that. So most edges of a dense chain are never looked at.
    How far to look is guessed from the last source, and a search that needed more is done again.
    Ties go to the state nearest the source, on alternate sides of it, which spreads the load.
    """
    size, nodes = len(law), sides * len(law)
    states, source, guess = np.arange(nodes) % size, 0, np.inf
    while source < size:
        distance, parent, searched = np.full(nodes, np.inf), np.full(nodes, source), np.zeros(nodes, np.bool_)
        first, last = (0, size) if sides == 1 else (size + source, size + source + 1)
        ends, entries = distance[first:last], least[states[first] :][: last - first]
        distance[source], heap, order = 0, [(0.0, 0, source)], [source][:0]
        reach = allowed = least[source] + guess  # No edge that ends past this is tried.
        work, turn = 0, -1 if source % 2 else 1
        while heap and heap[0][0] < reach:
            node = heapq.heappop(heap)[2]
            if searched[node]:
                continue
            searched[node] = True
            order.append(node)
            far, state, across = distance[node], states[node], size if node < nodes - size else 0
            for k in range(size):
                head, further = heads[state, k], far + rounded[state, k]
                if further - least[head] >= reach:
                    break
                work += 1
                if further < distance[head + across]:
                    distance[head + across], parent[head + across] = further, node
                    # From the twin's own side, the twin is two steps away at least.
                    if (key := further + least[head] if across else further) < reach:
                        rank = (head - source) * turn
                        heapq.heappush(heap, (key, rank + size * (rank < 0), head + across))
            if work >= 4 * len(ends) - 3:
                reach, work = min(reach, (ends - entries).max()), 0
        needed = (ends - entries).max()
        if needed == allowed == np.inf:
            return False
        if needed > allowed:
            guess = np.inf
            continue
        guess = 1.15 * max(needed - least[source], 0.0)
        order += [end for end in range(first, last) if not searched[end]]
        spans, hops, by_span, by_hop = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
        for node in order[1:]:
            spans[node] = spans[parent[node]] + lengths[states[parent[node]], states[node]]
            hops[node] = hops[parent[node]] + 1
        for node in order[:0:-1]:  # The edge into a state carries the paths to it and to all beyond it.
            before, weight = parent[node], law[source] * (law[node] if sides == 1 else 1.0 * (node == first))
            span, hop = by_span[node] + weight * spans[node], by_hop[node] + weight * hops[node]
            by_span[before] += span
            by_hop[before] += hop
            loads[states[before], states[node], 0] += span
            loads[states[before], states[node], 1] += hop
        source += 1
    return True
