"""What a method finds: a partition, and the partitions at the critical times on the way to it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estimators import graphs
from estimators.arrays import IntArray
from estimators.communities.names import CostName, Method
from estimators.communities.scores import Agreement, agreement
from estimators.graphs.graph import Graph

NEVER = np.iinfo(np.int64).max


class CriticalTime(NamedTuple):
    time: int
    communities: int
    cost: float
    modularity: float


class Merges(NamedTuple):
    """Nested partitions, in memory linear in the nodes. Nodes are by their positions in the shuffled network."""

    positions: IntArray
    """Of the graph's nodes."""
    times: IntArray
    """When each node stopped being the first of its cluster."""
    parents: IntArray
    """The first node of the cluster that it joined then."""

    def clusters(self, time: int) -> IntArray:
        """The first node of each node's cluster, after the merges up to a time."""
        roots = np.where(self.times <= time, self.parents, np.arange(len(self.parents)))
        while not np.array_equal(roots[roots], roots):
            roots = roots[roots]
        return roots


@dataclass(frozen=True, eq=False, repr=False)
class Communities:
    graph: Graph
    method: Method
    cost_name: CostName
    partition: IntArray
    """The community of each node of the graph. They are numbered from 0, largest first."""
    cost: float
    modularity: float
    critical_times: tuple[CriticalTime, ...]
    """Empty for a method without walks."""
    best_time: int | None
    """The critical time of least cost. Local moves start from its partition."""
    notes: tuple[str, ...]
    """How the graph was read and treated."""
    merges: Merges

    @property
    def count(self) -> int:
        return int(self.partition.max()) + 1

    @property
    def membership(self) -> dict[str, int]:
        """The community of each node, by its label."""
        return dict(zip(self.graph.labels, self.partition.tolist(), strict=True))

    def partition_at(self, time: int) -> IntArray:
        """The clusters of the walks at a look-back, numbered like ``partition``. At 0, every node is alone."""
        return by_size(self.merges.clusters(time))[self.merges.positions]

    def agreement(self, truth: Any) -> Agreement:
        """The NMI and adjusted Rand index against an attribute, a file, a mapping or a value for each node."""
        return agreement(graphs.known_communities(self.graph, truth), self.partition)

    def __repr__(self) -> str:
        return f"<Communities of {self.graph.name} by {self.method}: {self.count:,}, modularity {self.modularity:.4g}>"


def by_size(partition: np.ndarray) -> IntArray:
    """The same partition, numbered from its largest community down."""
    return np.argsort(np.argsort(-np.bincount(partition), kind="stable"))[partition]
