"""The graph that the methods see: undirected, without loops, with weights of mean 1 and nodes in random order.

A *partition* is an array with a community's number, below the number of nodes, for each node.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import FloatArray, IntArray
from estimators.compiled import inlined, kernel
from estimators.graphs.graph import Graph

_NODES_A_CALL = 64  # On dense graphs, Ctrl-C is heard between calls.
_FACTORS = np.array([0.0, 1.0])

type Nodes = NDArray[np.uint32]
"""Unsigned, so that kernels index with them unchecked for sign."""


class Network(NamedTuple):
    row_starts: IntArray
    targets: Nodes
    weights: FloatArray
    degrees: FloatArray
    """The sum of each node's weights."""

    @property
    def size(self) -> int:
        return len(self.degrees)


def shuffled_network(graph: Graph, generator: np.random.Generator) -> tuple[Network, IntArray]:
    """The network, and the position in it of each node of the graph.

    The order depends on the labels and the generator alone, so the order of a file's lines changes nothing.
    """
    if graph.directed or graph.loops:
        kept = graph.sources != graph.targets if graph.directed else graph.sources < graph.targets
        weights = graph.weights[kept] if graph.weighted else None
        graph = Graph.from_edges(graph.labels, graph.sources[kept], graph.targets[kept], weights)
    order = generator.permutation(sorted(range(graph.size), key=graph.labels.__getitem__))
    positions = np.argsort(order)
    row_starts = np.concatenate([[0], np.cumsum(np.diff(graph.row_starts)[order])])
    entries = len(graph.targets)
    network = Network(row_starts, np.empty(entries, np.uint32), np.ones(entries), np.zeros(graph.size))
    # No weight may underflow to 0.
    weights = np.maximum(graph.weights / graph.weights.max(), 1e-100) if graph.weighted else np.empty(0)
    _renumber(graph.row_starts, graph.targets, weights, order, positions, row_starts.copy(), network)
    if len(weights):
        mean = network.weights.mean()
        network.weights[:] /= mean
        network.degrees[:] /= mean
    return network, positions


def singletons(size: int) -> Nodes:
    return np.arange(size, dtype=np.uint32)


def compact(partition: np.ndarray) -> Nodes:
    """The same partition, numbered from 0 without gaps."""
    return (np.cumsum(np.bincount(partition) > 0) - 1).astype(np.uint32)[partition]


def connected_parts(network: Network, partition: Nodes | None = None) -> Nodes:
    """Split each community, or the whole network, into its connected components."""
    parents = singletons(network.size)
    _join_inside(network, np.zeros_like(parents) if partition is None else partition, parents)
    return compact(parents)


def walk_weights(network: Network) -> FloatArray:
    """The poster's weight for each entry, ``1 + (common neighbours)³``, times the edge's own."""
    common = np.zeros(len(network.targets))
    marks, cursors = np.zeros(network.size, np.uint8), network.row_starts.copy()
    for first in range(0, network.size, _NODES_A_CALL):
        _count_common_neighbours(network, first, min(first + _NODES_A_CALL, network.size), marks, cursors, common)
    return network.weights * (1 + common * common * common)


@inlined
def row(network: Network, node: int) -> range:
    """The entries that leave a node."""
    return range(np.uint64(network.row_starts[node]), np.uint64(network.row_starts[node + 1]))


@inlined
def factor(truth: bool) -> float:
    """1 or 0. A plain conversion is compiled to a branch, which the processor cannot predict."""
    return _FACTORS[np.uint64(truth)]


@inlined
def _root(parents: Nodes, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@inlined
def join(parents: Nodes, one: int, other: int) -> None:
    """Union-find. A root is the least node of its set."""
    one, other = _root(parents, np.uint32(one)), _root(parents, np.uint32(other))
    parents[max(one, other)] = min(one, other)


@inlined
def flatten(parents: Nodes) -> None:
    """Point every node at its root."""
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]


@kernel
def _join_inside(network: Network, partition: Nodes, parents: Nodes) -> None:
    for node in range(len(parents)):
        for entry in row(network, node):
            neighbour = network.targets[entry]
            if neighbour > node:
                break
            if partition[neighbour] == partition[node]:
                join(parents, node, neighbour)
    flatten(parents)


@kernel
def _renumber(
    row_starts: IntArray,
    targets: IntArray,
    weights: FloatArray,
    order: IntArray,
    positions: IntArray,
    cursors: IntArray,
    network: Network,
) -> None:
    """Write each row as a column, which leaves the rows of a symmetric matrix sorted. ``weights`` may be empty."""
    for position in range(len(order)):
        for entry in range(row_starts[order[position]], row_starts[order[position] + 1]):
            neighbour = positions[targets[entry]]
            network.targets[cursors[neighbour]] = position
            if len(weights):
                network.weights[cursors[neighbour]] = weights[entry]
            cursors[neighbour] += 1
    for node in range(len(order)):
        for entry in row(network, node):
            network.degrees[node] += network.weights[entry]


@kernel
def _count_common_neighbours(
    network: Network, first: int, end: int, marks: np.ndarray, cursors: IntArray, common: FloatArray
) -> None:
    """Each edge is counted from its end of higher degree, so that a hub's row is read once."""
    starts = network.row_starts
    for node in range(first, end):
        for entry in row(network, node):
            marks[network.targets[entry]] = 1
        for entry in row(network, node):
            neighbour = network.targets[entry]
            excess = (starts[node + 1] - starts[node]) - (starts[neighbour + 1] - starts[neighbour])
            if excess > 0 or (excess == 0 and neighbour < node):
                count = 0
                for further in row(network, neighbour):
                    count += marks[network.targets[further]]
                common[entry] = common[cursors[neighbour]] = count
            cursors[neighbour] += 1  # Rows are sorted, so this follows the mirror image of the entry.
        for entry in row(network, node):
            marks[network.targets[entry]] = 0
