"""Telling a graph of communities from a geometric one, whose nodes are joined because they lie close in some space.

In a planted partition, the ends of an edge between communities share neighbours only by chance. Any patch of a
geometric graph looks like a community too, but an edge across its border lies in about half as many
triangles as one inside.
"""

import math

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.communities.network import Network, Nodes, row
from estimators.compiled import kernel

_CORNERS = 512
"""The nodes whose triangles are counted. They are a random sample, since a network is shuffled."""
_GEOMETRIC = 1 / 3
_LEAST_EXCESS = 100
"""Fewer closed pairs than this could all be due to one misplaced node."""


def is_geometric(network: Network, partition: Nodes) -> bool:
    """Whether edges between communities have, beyond chance, a third as many triangles as those inside."""
    degrees = np.diff(network.row_starts)
    volumes, sums = np.bincount(partition, degrees), np.zeros(4)
    _count(network, partition, degrees, np.zeros(network.size, np.bool_), np.zeros(len(volumes)), sums)
    closed_inside, closed_between, products_between, between = sums
    if closed_inside == 0 or closed_between == 0:
        return False
    # By chance, a pair in different communities is an edge in proportion to the product of its degrees.
    chance = between * products_between / (volumes.sum() ** 2 - volumes @ volumes)
    excess, spread = closed_between - chance, math.sqrt(6 * chance)  # A triangle counts up to six times.
    if excess < _LEAST_EXCESS + 4 * spread:
        return False
    return bool(excess / between > _GEOMETRIC * closed_inside / (degrees.sum() - between))


@kernel
def _count(
    network: Network, partition: Nodes, degrees: IntArray, marks: BoolArray, volumes: FloatArray, sums: FloatArray
) -> None:
    """Sum, over ordered pairs of a corner's neighbours: those that are joined inside a community, those joined between
    two, and the products of degrees of all those in two. Last, count the network's entries between communities."""
    for corner in range(min(_CORNERS, len(partition))):
        whole = 0.0
        for entry in row(network, corner):
            node = network.targets[entry]
            marks[node] = True
            volumes[partition[node]] += degrees[node]
            whole += degrees[node]
        for entry in row(network, corner):
            node = network.targets[entry]
            sums[2] += degrees[node] * (whole - volumes[partition[node]])
            for further in row(network, node):
                other = network.targets[further]
                if marks[other]:
                    sums[0 if partition[other] == partition[node] else 1] += 1
        for entry in row(network, corner):
            marks[network.targets[entry]], volumes[partition[network.targets[entry]]] = False, 0.0
    between = 0
    for first in range(len(partition)):
        for entry in row(network, first):
            between += partition[network.targets[entry]] != partition[first]
    sums[3] = between
