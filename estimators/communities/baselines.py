"""The methods that coalescence is compared with: spectral partitioning, and networkx's Louvain."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, polar, qr
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from estimators.arrays import FloatArray
from estimators.communities.costs import Tally, tally
from estimators.communities.network import Network, Nodes, compact, connected_parts
from estimators.errors import InputError

_FIRST_GROUPS = 64
"""Every number of groups up to this is tried, and beyond it a ladder of them."""
_RUNGS_AN_OCTAVE = 4
_MOST_WORK = 2**33
"""Nodes times groups squared. The eigenvectors and each rounding cost in proportion to it."""
_MOST_DENSE_NODES = 1000


class Groups(NamedTuple):
    """What is given of the number of groups in a component."""

    exactly: int | None = None
    at_most: int | None = None


class _Split(NamedTuple):
    cost: float
    groups: int
    partition: Nodes


def spectral_partition(
    network: Network, cost: Callable[[Tally], float], wanted: Groups, generator: np.random.Generator
) -> Nodes:
    """Split each component by the walk's k leading eigenvectors, for the k that is given or else costs least."""
    components, matrix, groups = connected_parts(network), _matrix(network), wanted.exactly
    order = np.argsort(components, kind="stable")
    members = [nodes for nodes in np.split(order, np.cumsum(np.bincount(components))[:-1]) if len(nodes) > 1]
    if groups is not None and len(members) != 1:
        raise InputError(f"groups applies to one component with edges, but the graph has {len(members):,}.")
    partition, used = components.copy(), int(components.max()) + 1
    for nodes in members:
        if groups is not None and not 1 <= groups <= len(nodes) // 2:
            raise InputError(f"groups must lie between 1 and half the nodes, {len(nodes) // 2:,}, not {groups}.")
        most = groups or min(wanted.at_most or len(nodes), len(nodes) // 2)
        if most == 1:
            continue
        block = matrix[nodes][:, nodes]
        block = block / block.data.mean()
        part = Network(block.indptr.astype(np.int64), block.indices.astype(np.uint32), block.data, block.sum(axis=1))
        if groups is None:
            best = _search(block, part, cost, most, generator)
        else:
            best = _assign(_leading_eigenvectors(block, part.degrees, groups, generator)[1])
        partition[nodes], used = used + best, used + most
    return compact(partition)


def _search(
    matrix: csr_array, network: Network, cost: Callable[[Tally], float], most: int, generator: np.random.Generator
) -> Nodes:
    """The cheapest split found. The range of k is doubled for as long as the best lies in its upper half."""
    splits: dict[int, _Split] = {}

    def cheapest(candidates: Iterable[int]) -> _Split:
        for k in set(candidates) - splits.keys():
            partition = _assign(vectors[:, :k])
            splits[k] = _Split(cost(tally(network, partition)), k, partition)
        return min(splits.values(), key=lambda split: (split.cost, split.groups))

    count, affordable = min(_FIRST_GROUPS, most), math.isqrt(_MOST_WORK // network.size)
    values, vectors = _leading_eigenvectors(matrix, network.degrees, count, generator)
    best = cheapest(range(1, count + 1))
    while 2 * best.groups > count and count < min(most, affordable):
        before, count = count, min(2 * count, most, affordable)
        values, vectors = _leading_eigenvectors(matrix, network.degrees, count, generator)
        widest_gap = before + int(np.argmax(-np.diff(values[before - 1 :])))
        best = cheapest([widest_gap, *map(round, np.geomspace(before, count, _RUNGS_AN_OCTAVE + 1))])
    if count < most and best.groups > 0.8 * count:
        raise InputError(
            f"a component of {network.size:,} nodes seems to have more than {count:,} communities, which is the most "
            "that spectral can search there. Use consensus."
        )
    stride = best.groups // 8 if count > _FIRST_GROUPS else 0
    while stride:
        best, stride = cheapest([best.groups - stride, min(best.groups + stride, count)]), stride // 2
    return best.partition


def louvain_partition(network: Network, generator: np.random.Generator) -> Nodes:
    import networkx as nx

    seed, partition = int(generator.integers(2**31)), np.empty(network.size, np.uint32)
    for number, nodes in enumerate(nx.community.louvain_communities(nx.Graph(_matrix(network)), seed=seed)):
        partition[list(nodes)] = number
    return partition


def _matrix(network: Network) -> csr_array:
    return csr_array((network.weights, network.targets, network.row_starts), shape=(network.size, network.size))


def _leading_eigenvectors(
    matrix: csr_array, degrees: FloatArray, count: int, generator: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """The walk's largest eigenvalues, descending, and its eigenvectors times the roots of the degrees."""
    size, scale = len(degrees), degrees**-0.5
    symmetric = (matrix * scale * scale[:, None]).tocsr()
    if size <= _MOST_DENSE_NODES:
        values, vectors = eigh(symmetric.toarray(), subset_by_index=(size - count, size - 1))
    else:
        values, vectors = eigsh(symmetric, count, which="LA", v0=generator.standard_normal(size), tol=1e-4)
    order = np.argsort(-values)
    return values[order], vectors[:, order]


def _assign(vectors: FloatArray) -> Nodes:
    """Damle, Minden and Ying's rounding: pivoted QR picks a node for each group, and each node takes the nearest."""
    pivots = qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    return np.argmax(np.abs(vectors @ polar(vectors[pivots].T)[0]), axis=1).astype(np.uint32)
