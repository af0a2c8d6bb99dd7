"""Local moves in the manner of Traag, Waltman and van Eck's Leiden algorithm.

They raise ``Σ_c (inner weight of c) - penalty·(sum of the degrees in c)²/2``. With ``penalty = γ/2m`` that is
modularity at resolution γ. With weights and degrees of 1 and ``penalty = 1/2`` it is a constant less J/2.
"""

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.communities.network import Network, Nodes, compact, factor, row, singletons
from estimators.compiled import inlined, kernel

_TIE = 1e-12  # Smaller relative gains may be rounding errors, which could move a node back and forth for ever.
_RUNS = 2048


def improve(network: Network, start: Nodes, penalty: float, generator: np.random.Generator) -> Nodes:
    """One pass through the levels: move nodes, then well-knit parts of communities, then parts of those."""
    partition, level_of = start.copy(), singletons(network.size)
    links, linked = np.zeros(network.size), np.empty(network.size + 1, np.uint32)
    while True:
        size = network.size
        order = _visiting_order(size, generator)
        members = np.bincount(partition, minlength=size)
        volumes = np.bincount(partition, network.degrees, size)
        scratch = np.ones(size, np.bool_), np.empty(size, np.int64), links, linked
        _move_nodes(network, penalty, order.copy(), partition, members, volumes, *scratch)
        parts = singletons(size)
        alone = np.ones(size, np.bool_)
        if not _knit(network, penalty, order, partition, parts, network.degrees.copy(), alone, links, linked):
            return compact(partition)[level_of]
        parts = compact(parts)
        network, level_of = contract(network, parts), parts[level_of]
        coarse = np.empty(network.size, np.uint32)
        coarse[parts] = partition
        partition = compact(coarse)


def _visiting_order(size: int, generator: np.random.Generator) -> IntArray:
    """Nodes are numbered at random already, so a large network is shuffled in runs whose rows lie together."""
    run = 1 + size // _RUNS
    order = (generator.permutation(-(-size // run))[:, None] * run + np.arange(run)).ravel()
    return order[order < size]


def contract(network: Network, parts: Nodes) -> Network:
    """The network with one node for each part of a compact partition. Inner edges count in the degrees alone."""
    degrees = np.asarray(np.bincount(parts, network.degrees), float)
    size, room = len(degrees), len(network.targets)
    coarse = Network(np.zeros(size + 1, np.int64), np.empty(room, np.uint32), np.empty(room), degrees)
    scratch = np.full(size, -1), np.empty(network.size, np.int64), np.zeros(size), np.empty(size + 1, np.uint32)
    _contract(network, parts, coarse, *scratch)
    used = coarse.row_starts[-1]
    return Network(coarse.row_starts, coarse.targets[:used], coarse.weights[:used], degrees)


@inlined
def _gather(network: Network, node: int, groups: Nodes, links: FloatArray, linked: Nodes, count: int) -> int:
    """Add a node's weight to each group into ``links``, and list new groups in ``linked``. Return the list's length."""
    for entry in row(network, node):
        group = groups[network.targets[entry]]
        linked[np.uint64(count)] = group
        count += links[group] == 0
        links[group] += network.weights[entry]
    return count


@inlined
def _lead(network: Network, node: int, partition: Nodes) -> float:
    """A node's weight to its own community, less that to all others together. It is quick to sum, and settles most."""
    lead, home = 0.0, partition[node]
    for entry in row(network, node):
        lead += (2 * factor(partition[network.targets[entry]] == home) - 1) * network.weights[entry]
    return lead


@kernel
def _move_nodes(
    network: Network,
    penalty: float,
    queue: IntArray,
    partition: Nodes,
    members: IntArray,
    volumes: FloatArray,
    queued: BoolArray,
    empty: IntArray,
    links: FloatArray,
    linked: Nodes,
) -> None:
    """Move each queued node to its best community, and queue the neighbours that it leaves outside."""
    size, spare = len(partition), 0
    for community in range(size):
        empty[spare] = community
        spare += members[community] == 0
    head, waiting = 0, size
    while waiting > 0:
        node = queue[head]
        head, waiting = head + 1 if head + 1 < size else 0, waiting - 1
        queued[node] = False
        home, degree = np.int64(partition[node]), network.degrees[node]
        if members[home] > 1 and _lead(network, node, partition) > penalty * degree * volumes[home]:
            continue
        count = _gather(network, node, partition, links, linked, 0)
        volumes[home] -= degree
        best, best_gain = home, links[home] - penalty * degree * volumes[home] + _TIE * degree
        if best_gain < 0 and members[home] > 1:
            best, best_gain = empty[spare - 1], 0.0
        for k in range(count):
            community = linked[k]
            gain = links[community] - penalty * degree * volumes[community]
            links[community] = 0
            if gain > best_gain:
                best, best_gain = np.int64(community), gain
        volumes[best] += degree
        if best == home:
            continue
        partition[node] = best
        spare -= members[best] == 0
        members[best] += 1
        members[home] -= 1
        if members[home] == 0:
            empty[spare], volumes[home] = home, 0.0
            spare += 1
        for entry in row(network, node):
            neighbour = network.targets[entry]
            if not queued[neighbour] and partition[neighbour] != best:
                queue[head + waiting - (size if head + waiting >= size else 0)] = neighbour
                queued[neighbour] = True
                waiting += 1


@kernel
def _knit(
    network: Network,
    penalty: float,
    order: IntArray,
    partition: Nodes,
    parts: Nodes,
    volumes: FloatArray,
    alone: BoolArray,
    links: FloatArray,
    linked: Nodes,
) -> bool:
    """Let each node that is still alone join the best part of its own community. Return whether any did."""
    joined = False
    for node in order:
        if not alone[node]:
            continue
        best, best_gain, degree = node, 0.0, network.degrees[node]
        for k in range(_gather(network, node, parts, links, linked, 0)):
            part = linked[k]
            gain = (links[part] - penalty * degree * volumes[part]) * factor(partition[part] == partition[node])
            links[part] = 0
            if gain > best_gain:
                best, best_gain = np.int64(part), gain
        if best != node:
            parts[node], alone[best], joined = best, False, True
            volumes[best] += degree
    return joined


@kernel
def _contract(
    network: Network, parts: Nodes, coarse: Network, first: IntArray, after: IntArray, links: FloatArray, linked: Nodes
) -> None:
    for node in range(len(parts)):
        after[node], first[parts[node]] = first[parts[node]], node
    used = 0
    for part in range(len(first)):
        node, count = first[part], 0
        while node >= 0:
            count = _gather(network, node, parts, links, linked, count)
            node = after[node]
        for k in range(count):
            other = linked[k]
            if other != part:
                coarse.targets[used], coarse.weights[used] = other, links[other]
                used += 1
            links[other] = 0
        coarse.row_starts[part + 1] = used
