"""The method of Asadi, Paravi Torghabeh and Santhanam: partial coalescence in coupling from the past.

Each past time has one uniform, at which every node inverts the distribution function of its row. The clusters at
T = 1 are the preimages of ``F_1``. Later, clusters that ``F_T`` takes whole to one node merge if every path from their
union visits the union equally often. A T at which some do is a *critical time*.
"""

from collections.abc import Iterator

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.communities.costs import Tally, tally
from estimators.communities.network import Network, Nodes, singletons, walk_weights
from estimators.compiled import inlined, kernel
from estimators.perfect.coupling import accumulate_rows, inverse_edge

PATIENCE = 100
"""Steps past the last critical time. This coupling need not coalesce, and on a bipartite graph never does."""


def poster_partitions(network: Network, generator: np.random.Generator) -> Iterator[tuple[int, Nodes, Tally]]:
    """Each critical time, with the partition that it leaves."""
    cumulative = np.empty(len(network.targets))
    accumulate_rows(network.row_starts, walk_weights(network), cumulative)
    clusters = landings = singletons(network.size)
    words, time, critical = np.empty(0, np.uint64), 0, 0
    while time < critical + PATIENCE and np.any(landings != landings[0]):
        words = np.append(words, np.uint64(generator.bit_generator.random_raw()))
        time, earlier, landings = time + 1, landings, np.empty_like(landings)
        _look_further_back(network, cumulative, words, earlier, landings)
        merged = clusters.copy()
        if _merge(network, cumulative, words, landings, merged, *np.full((4, network.size), -1)):
            critical, clusters = time, merged
            yield time, clusters, tally(network, clusters)


@inlined
def _step(network: Network, cumulative: FloatArray, node: int, random_word: np.uint64) -> int:
    if network.row_starts[node] == network.row_starts[node + 1]:
        return node
    return int(np.int64(network.targets[inverse_edge(network.row_starts, cumulative, node, random_word)]))


@kernel
def _look_further_back(network: Network, cumulative: FloatArray, words: WordArray, earlier: Nodes, now: Nodes) -> None:
    """``F_T = F_(T-1) ∘ f_(-T)``, where ``words[T - 1]`` is the randomness of time -T."""
    for node in range(len(now)):
        now[node] = earlier[_step(network, cumulative, node, words[-1])]


@kernel
def _merge(
    network: Network,
    cumulative: FloatArray,
    words: WordArray,
    landings: Nodes,
    clusters: Nodes,
    unions: IntArray,
    leaders: IntArray,
    visits: IntArray,
    mergers: IntArray,
) -> bool:
    """Merge what may be merged. A cluster is named by its first node, and the scratch arrays hold -1.

    ``unions`` comes to hold where a cluster lands, if it lands whole. By landing, ``leaders`` holds the first such
    cluster, and ``mergers`` is 1 while its union has several clusters and no path has broken the rule.
    """
    size = len(clusters)
    for node in range(size):
        if clusters[node] == node:
            unions[node] = landings[node]
        elif landings[node] != landings[clusters[node]]:
            unions[clusters[node]] = -1
    for cluster in range(size):
        if unions[cluster] >= 0 and leaders[unions[cluster]] >= 0:
            mergers[unions[cluster]] = 1
        elif unions[cluster] >= 0:
            leaders[unions[cluster]] = cluster
    for node in range(size):
        union = unions[clusters[node]]
        if union < 0 or mergers[union] != 1:
            continue
        at, count = node, 0
        for time in range(len(words) - 1, 0, -1):  # Every path starts in the union, and all end at one node.
            at = _step(network, cumulative, at, words[time])
            count += unions[clusters[at]] == union
        if visits[union] >= 0 and visits[union] != count:
            mergers[union] = 0
        visits[union] = count
    merged = False
    for node in range(size):
        union = unions[clusters[node]]
        if union >= 0 and mergers[union] == 1:
            clusters[node], merged = leaders[union], True
    return merged
