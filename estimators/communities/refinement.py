"""Lowering a cost by local moves, from a given partition.

Modularity and J are lowered directly. The description length is lowered through modularity, at the resolutions
of a ladder that starts at the one that fits the given partition.
"""

import math
from typing import NamedTuple

import numpy as np

from estimators.communities.costs import COSTS, Tally, description_length, fitted_resolution, tally
from estimators.communities.leiden import improve
from estimators.communities.names import CostName
from estimators.communities.network import Network, Nodes, connected_parts

_RUNG = math.sqrt(2)
_LEAST_GAIN = 1e-4
_MOST_PASSES = 10
_LEAST_RESOLUTION = 0.2
_PATIENCE = 3


class _Candidate(NamedTuple):
    cost: float
    resolution: float
    partition: Nodes
    counts: Tally


def refine(network: Network, start: Nodes, cost: CostName, generator: np.random.Generator) -> Nodes:
    """A partition into connected communities."""
    if cost == "j":
        units = network._replace(weights=np.ones_like(network.weights), degrees=np.ones_like(network.degrees))
        return connected_parts(network, _settle(units, start, 0.5, cost, generator))
    if cost == "modularity":
        return connected_parts(network, _settle(network, start, 1 / len(network.targets), cost, generator))
    return connected_parts(network, _climb(network, start, generator).partition)


def _settle(network: Network, start: Nodes, penalty: float, cost: CostName, generator: np.random.Generator) -> Nodes:
    """Repeat passes until two in a row gain next to nothing."""
    partition, least, idle = start, math.inf, 0
    for _ in range(_MOST_PASSES):
        partition = improve(network, partition, penalty, generator)
        value = COSTS[cost](tally(network, partition))
        least, idle = value, 0 if value < least - _LEAST_GAIN * abs(value) else idle + 1
        if idle == 2:
            break
    return partition


def _climb(network: Network, start: Nodes, generator: np.random.Generator) -> _Candidate:
    """Go down the ladder and then up it from the best rung, each time from the last partition, while that pays."""

    def visit(partition: Nodes, resolution: float) -> _Candidate:
        partition = improve(network, partition, resolution / len(network.targets), generator)
        counts = tally(network, partition)
        trivial = counts.inner_edges.sum() in (0, counts.edges)
        return _Candidate(math.inf if trivial else description_length(counts), resolution, partition, counts)

    def is_better(one: _Candidate, other: _Candidate) -> bool:
        return one.cost < other.cost - _LEAST_GAIN * abs(one.cost)

    def polish(best: _Candidate) -> _Candidate:
        for _ in range(_MOST_PASSES):
            again = visit(best.partition, fitted_resolution(best.counts))
            if not is_better(again, best):
                return again if again.cost < best.cost else best
            best = again
        return best

    best = visit(start, max(1.0, fitted_resolution(tally(network, start))))
    for direction in (-1, 1):
        at, misses, stride = best, 0, 1
        while misses < _PATIENCE and _LEAST_RESOLUTION < at.resolution * _RUNG**direction < 2 * network.size:
            before, at = at, visit(at.partition, at.resolution * _RUNG ** (direction * stride))
            if is_better(at, best):
                best, misses, stride = at, 0, 1
            elif len(at.counts.sizes) == len(before.counts.sizes):
                stride = 2
            else:
                # A rung that is clearly worse counts double.
                misses += 1 if at.cost < best.cost + 0.02 * abs(best.cost) + 10 else 2
    return polish(best)
