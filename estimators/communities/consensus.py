"""Several couplings from the past in consensus, at a cost linear in the edges.

The coupling is a race. At each past time every node j draws an exponential ``E_j``, and node i moves to the j with
the largest ``w_ij / E_j``. That is a step of the weighted walk, it needs no order of the nodes, and two nodes meet
about as often as their rows overlap. Each node also enters its own race, so that neighbours can meet in one step.
Neighbours join once most couplings take them to the same node at time 0.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from estimators.communities.costs import Tally, modularity, tally
from estimators.communities.network import Network, Nodes, flatten, join, row, singletons, walk_weights
from estimators.compiled import kernel

COUPLINGS = 8
QUORUM = 6
MAX_LOOK_BACK = 24
_LEAST_RISE = 0.005

Singles = NDArray[np.float32]


def consensus_partitions(network: Network, generator: np.random.Generator) -> Iterator[tuple[int, Nodes, Tally]]:
    """Each critical time, with the nested partition that it leaves, until modularity levels off.

    Past that point walks cross between communities, and the clusters soon run together.
    """
    weights = walk_weights(network).astype(np.float32)
    clusters, reached = singletons(network.size), -np.inf
    landings = np.repeat(clusters, COUPLINGS)
    for time in range(1, MAX_LOOK_BACK + 1):
        speeds = 1 / (generator.standard_exponential(len(landings), np.float32) + np.float32(1e-12))
        earlier, landings, merged = landings, np.empty_like(landings), clusters.copy()
        _look_further_back(network, weights, speeds, earlier, landings)
        if _join_by_quorum(network, landings, merged):
            clusters, counts = merged, tally(network, merged)
            yield time, clusters, counts
            if 0 < modularity(counts) < (1 + _LEAST_RISE) * reached or modularity(counts) < reached:
                return
            reached = modularity(counts)


@kernel
def _look_further_back(network: Network, weights: Singles, speeds: Singles, earlier: Nodes, now: Nodes) -> None:
    """``F_T = F_(T-1) ∘ f_(-T)`` for each coupling. The arrays hold a node's couplings side by side."""
    lanes = np.uint64(COUPLINGS)
    best, winners = np.empty(COUPLINGS, np.float32), np.empty(COUPLINGS, np.uint32)
    for node in range(len(network.degrees)):
        first, heaviest = np.uint64(node) * lanes, np.float32(0)
        for entry in row(network, node):
            heaviest = max(heaviest, weights[entry])
        for lane in range(lanes):
            best[lane], winners[lane] = heaviest * speeds[first + lane], node
        for entry in row(network, node):
            neighbour, weight = network.targets[entry], weights[entry]
            for lane in range(lanes):
                score = weight * speeds[neighbour * lanes + lane]
                winners[lane] = neighbour if score > best[lane] else winners[lane]
                best[lane] = score if score > best[lane] else best[lane]
        for lane in range(lanes):
            now[first + lane] = earlier[winners[lane] * lanes + lane]


@kernel
def _join_by_quorum(network: Network, landings: Nodes, clusters: Nodes) -> bool:
    lanes, joined = np.uint64(COUPLINGS), False
    for node in range(len(clusters)):
        for entry in row(network, node):
            neighbour, votes = network.targets[entry], 0
            if neighbour > node:
                break
            for lane in range(lanes):
                votes += landings[np.uint64(node) * lanes + lane] == landings[neighbour * lanes + lane]
            if votes >= QUORUM and clusters[node] != clusters[neighbour]:
                join(clusters, node, neighbour)
                joined = True
    flatten(clusters)
    return joined
