"""The costs by which partitions are compared. Lower is better.

Community c has ``n_c`` nodes, whose degrees sum to ``v_c``, and inner weight ``w_c``; all weights sum to m.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from estimators.arrays import FloatArray
from estimators.communities.network import Network, Nodes, factor, row
from estimators.compiled import kernel


class Tally(NamedTuple):
    """All that the costs need to know of a partition."""

    sizes: FloatArray
    volumes: FloatArray
    squares: FloatArray
    """The sums of the squares of the degrees."""
    inner_weights: FloatArray
    inner_edges: FloatArray
    edges: int
    """Also the total weight m, since weights have mean 1."""


def tally(network: Network, partition: Nodes) -> Tally:
    sums = np.zeros((int(partition.max()) + 1, 5))
    _add_up(network, partition, sums)
    return Tally._make([*sums[sums[:, 0] > 0].T, len(network.targets) // 2])


def editing_cost(counts: Tally) -> float:
    """The poster's J: edges between communities, plus pairs inside them that are not edges."""
    return float(counts.edges + _pairs(counts.sizes).sum() - 2 * counts.inner_edges.sum())


def modularity(counts: Tally) -> float:
    """Newman and Girvan's ``Q = Σ w_c/m - (v_c/2m)²``. It is undefined without edges."""
    if not counts.edges:
        return math.nan
    return float(np.sum(counts.inner_weights / counts.edges - (counts.volumes / (2 * counts.edges)) ** 2))


def description_length(counts: Tally) -> float:
    """The nats that it takes to state the partition and then the graph, less those for the graph alone.

    The model is a degree-corrected planted partition, with a density for each community and one between them.
    """
    sizes = counts.sizes[counts.volumes > 0]  # Isolated nodes say nothing.
    nodes, groups = sizes.sum(), len(sizes)
    if groups <= 1:
        return 0.0
    weights, edges, pairs, expected = (
        np.append(inner, max(total - inner.sum(), 0))
        for inner, total in (
            (counts.inner_weights, counts.edges),
            (counts.inner_edges, counts.edges),
            (_pairs(counts.sizes), _pairs(nodes)),
            (_expected_weights(counts), counts.edges),
        )
    )
    poisson = _log_ratio(weights, expected)
    # A pair is an edge at most once, so a community that is nearly a clique is likelier than Poisson's law says.
    absent, all_absent = pairs - edges, np.array([_pairs(nodes) - counts.edges])
    bernoulli = _log_ratio(absent, pairs) - _log_ratio(all_absent, all_absent + counts.edges)
    membership = math.lgamma(nodes + 1) - _log_factorials(sizes)
    composition = math.lgamma(nodes) - math.lgamma(groups) - math.lgamma(nodes - groups + 1)
    densities = 0.5 * np.log1p(edges[:-1]).sum()
    return float(membership + composition + densities - poisson - bernoulli)


def fitted_resolution(counts: Tally) -> float:
    """The resolution at which modularity is the likelihood of the planted partition that fits (Newman, 2016)."""
    inner, expected = counts.inner_weights.sum(), _expected_weights(counts).sum()
    if not 0 < expected < 0.999 * inner < 0.998 * counts.edges:
        return 1.0
    inside, between = inner / expected, (counts.edges - inner) / (counts.edges - expected)
    return float((inside - between) / math.log(inside / between))


COSTS: dict[str, Callable[[Tally], float]] = {
    "description": description_length,
    "modularity": lambda counts: 0.0 - modularity(counts),
    "j": editing_cost,
}


def _pairs[Sizes: (FloatArray, float)](sizes: Sizes) -> Sizes:
    return sizes * (sizes - 1) / 2


def _expected_weights(counts: Tally) -> FloatArray:
    """The inner weights, if each pair of distinct nodes had a share of m in proportion to their degrees' product."""
    products = np.maximum(counts.volumes**2 - counts.squares, 0)
    return counts.edges * products / (4.0 * counts.edges**2 - counts.squares.sum())


def _log_ratio(observed: FloatArray, expected: FloatArray) -> float:
    """``Σ x ln(x / y)``, with 0 ln 0 = 0."""
    present = (observed > 0) & (expected > 0)
    return float(np.sum(observed[present] * np.log(observed[present] / expected[present])))


def _log_factorials(sizes: FloatArray) -> float:
    return float(np.cumsum(np.log(np.arange(1, sizes.max() + 1)))[sizes.astype(np.int64) - 1].sum())


@kernel
def _add_up(network: Network, partition: Nodes, sums: FloatArray) -> None:
    for node in range(len(partition)):
        home, degree, weight, edges = partition[node], network.degrees[node], 0.0, 0
        for entry in row(network, node):
            if network.targets[entry] > node:
                break
            inside = partition[network.targets[entry]] == home
            weight += factor(inside) * network.weights[entry]
            edges += inside
        sums[home, 0] += 1
        sums[home, 1] += degree
        sums[home, 2] += degree * degree
        sums[home, 3] += weight
        sums[home, 4] += edges
