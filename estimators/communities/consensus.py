"""Several couplings from the past in consensus, at a cost linear in the edges.

The coupling is a race. At each past time every node j draws an exponential ``E_j``, and node i moves to the j with
the largest ``w_ij / E_j``. That is a step of the weighted walk, it needs no order of the nodes, and two nodes meet
about as often as their rows overlap. Each node also enters its own race, so that neighbours can meet in one step.
Neighbours join once most couplings take them to the same node at time 0.
"""

from collections.abc import Iterator

import numpy as np

from estimators.arrays import IntArray
from estimators.communities.costs import Tally, modularity, tally
from estimators.communities.network import Network, Nodes, flatten, join, row, singletons, walk_weights
from estimators.compiled import kernel

COUPLINGS = 8
QUORUM = 6
MAX_LOOK_BACK = 24
_LEAST_RISE = 0.005
_OUTSIDER = -(2**62)


def consensus_partitions(network: Network, generator: np.random.Generator) -> Iterator[tuple[int, Nodes, Tally]]:
    """Each critical time, with the nested partition that it leaves, until modularity levels off.

    Past that point walks cross between communities, and the clusters soon run together.
    """
    head_starts = _packed(np.log(walk_weights(network)))
    clusters, reached = singletons(network.size), -np.inf
    numbers = landings = np.repeat(clusters, COUPLINGS)
    for time in range(1, MAX_LOOK_BACK + 1):
        earlier, landings, merged = landings, np.empty_like(landings), clusters.copy()
        _look_further_back(network, head_starts, _runners(numbers, generator), earlier, landings)
        if _join_by_quorum(network, landings, merged):
            clusters, counts = merged, tally(network, merged)
            yield time, clusters, counts
            if 0 < modularity(counts) < (1 + _LEAST_RISE) * reached or modularity(counts) < reached:
                return
            reached = modularity(counts)


def _packed(logarithms: np.ndarray) -> IntArray:
    """Fixed point in the high half of a word. A node's number goes in the low half, so a maximum names its winner."""
    return (logarithms * 2**20).astype(np.int64) << 32


def _runners(numbers: Nodes, generator: np.random.Generator) -> IntArray:
    """``-ln E`` for each node and coupling, with the node's number."""
    return numbers - _packed(np.log(generator.standard_exponential(len(numbers), np.float32) + 1e-12))


@kernel
def _look_further_back(network: Network, head_starts: IntArray, runners: IntArray, earlier: Nodes, now: Nodes) -> None:
    """``F_T = F_(T-1) ∘ f_(-T)`` for each coupling. The arrays hold a node's couplings side by side, four to a pass."""
    lanes, one, two, three = np.uint64(COUPLINGS), np.uint64(1), np.uint64(2), np.uint64(3)
    for node in range(len(network.degrees)):
        head_start = _OUTSIDER
        for entry in row(network, node):
            head_start = max(head_start, head_starts[entry])
        for quartet in range(np.uint64(COUPLINGS // 4)):
            lane = np.uint64(4) * quartet
            at = np.uint64(node) * lanes + lane
            a, b, c, d = (
                head_start + runners[at],
                head_start + runners[at + one],
                head_start + runners[at + two],
                head_start + runners[at + three],
            )
            for entry in row(network, node):
                to, lead = network.targets[entry] * lanes + lane, head_starts[entry]
                a, b = max(a, lead + runners[to]), max(b, lead + runners[to + one])
                c, d = max(c, lead + runners[to + two]), max(d, lead + runners[to + three])
            for offset, winner in enumerate((a, b, c, d)):
                now[at + np.uint64(offset)] = earlier[np.uint32(winner) * lanes + lane + np.uint64(offset)]


@kernel
def _join_by_quorum(network: Network, landings: Nodes, clusters: Nodes) -> bool:
    lanes, joined = np.uint64(COUPLINGS), False
    for node in range(len(clusters)):
        for entry in row(network, node):
            neighbour, votes = network.targets[entry], 0
            if neighbour > node:
                break
            if clusters[node] == clusters[neighbour]:
                continue
            for lane in range(lanes):
                votes += landings[np.uint64(node) * lanes + lane] == landings[neighbour * lanes + lane]
            if votes >= QUORUM:
                join(clusters, node, neighbour)
                joined = True
    flatten(clusters)
    return joined
