"""The methods that coalescence is compared with: spectral partitioning, and networkx's Louvain."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.arrays import FloatArray
from estimators.communities.costs import Tally, tally
from estimators.communities.network import Network, Nodes, compact, connected_parts
from estimators.errors import InputError

MAX_SPECTRAL_GROUPS = 64
"""The most that are tried in a component, unless their number is given."""
_MOST_DENSE_NODES = 1000


def spectral_partition(
    network: Network, cost: Callable[[Tally], float], groups: int | None, generator: np.random.Generator
) -> Nodes:
    """Split each component by the walk's k leading eigenvectors, for the k that is given or else costs least."""
    components, matrix = connected_parts(network), _matrix(network)
    order = np.argsort(components, kind="stable")
    members = [nodes for nodes in np.split(order, np.cumsum(np.bincount(components))[:-1]) if len(nodes) > 1]
    if groups is not None and len(members) != 1:
        raise InputError(f"groups applies to one component with edges, but the graph has {len(members):,}.")
    partition, used = components.copy(), int(components.max()) + 1
    for nodes in members:
        if groups is not None and not 1 <= groups <= len(nodes) // 2:
            raise InputError(f"groups must lie between 1 and half the nodes, {len(nodes) // 2:,}, not {groups}.")
        most = groups or min(MAX_SPECTRAL_GROUPS, len(nodes) // 2)
        if most == 1:
            continue
        block = matrix[nodes][:, nodes]
        block = block / block.data.mean()
        part = Network(block.indptr.astype(np.int64), block.indices.astype(np.uint32), block.data, block.sum(axis=1))
        vectors = _leading_eigenvectors(block, part.degrees, most, generator)
        splits = (_assign(vectors[:, :k]) for k in range(groups or 1, most + 1))
        best = min(splits, key=lambda split: cost(tally(part, split)))
        partition[nodes], used = used + best, used + most
    return compact(partition)


def louvain_partition(network: Network, generator: np.random.Generator) -> Nodes:
    import networkx as nx

    seed, partition = int(generator.integers(2**31)), np.empty(network.size, np.uint32)
    for number, nodes in enumerate(nx.community.louvain_communities(nx.Graph(_matrix(network)), seed=seed)):
        partition[list(nodes)] = number
    return partition


def _matrix(network: Network) -> Any:
    from scipy.sparse import csr_array

    return csr_array((network.weights, network.targets, network.row_starts), shape=(network.size, network.size))


def _leading_eigenvectors(matrix: Any, degrees: FloatArray, count: int, generator: np.random.Generator) -> FloatArray:
    """Those of ``D^(-1/2) A D^(-1/2)``, which are the walk's, times the roots of the degrees."""
    from scipy.linalg import eigh
    from scipy.sparse.linalg import eigsh

    size, scale = len(degrees), degrees**-0.5
    symmetric = (matrix * scale * scale[:, None]).tocsr()
    if size <= _MOST_DENSE_NODES:
        values, vectors = eigh(symmetric.toarray(), subset_by_index=(size - count, size - 1))
    else:
        values, vectors = eigsh(symmetric, count, which="LA", v0=generator.standard_normal(size), tol=1e-4)
    return vectors[:, np.argsort(-values)]


def _assign(vectors: FloatArray) -> Nodes:
    """Damle, Minden and Ying's rounding: pivoted QR picks a node for each group, and each node takes the nearest."""
    from scipy.linalg import polar, qr

    pivots = qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    return np.argmax(np.abs(vectors @ polar(vectors[pivots].T)[0]), axis=1).astype(np.uint32)
