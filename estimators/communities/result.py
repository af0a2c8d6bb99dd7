"""What a method finds: a partition, and the partitions at the critical times on the way to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from estimators.arrays import IntArray
from estimators.communities.names import CostName, Method
from estimators.communities.scores import Agreement, agreement
from estimators.display import Printable, Table
from estimators.graphs.graph import Graph
from estimators.graphs.truth import Truth, known_communities

NEVER = np.iinfo(np.int64).max
_COST_TITLES = {"description": "description length", "modularity": "minus modularity", "j": "J"}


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
class Communities(Printable):
    """A partition of a graph's nodes, and how it was found."""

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
    truth: IntArray | None = None
    """The known community of each node, or -1 where it has none."""
    seed: int | None = None
    """``None`` if a generator was given."""

    @property
    def count(self) -> int:
        return int(self.partition.max()) + 1

    @property
    def membership(self) -> dict[str, int]:
        """The community of each node, by its label."""
        return dict(zip(self.graph.labels, self.partition.tolist(), strict=True))

    @property
    def scores(self) -> Agreement | None:
        """The NMI and adjusted Rand index against ``truth``, if one was given."""
        return None if self.truth is None else agreement(self.truth, self.partition)

    def partition_at(self, time: int) -> IntArray:
        """The clusters of the walks at a look-back, numbered like ``partition``. At 0, every node is alone."""
        return by_size(self.merges.clusters(time))[self.merges.positions]

    def agreement(self, truth: Truth) -> Agreement:
        """The NMI and adjusted Rand index against an attribute, a file, a mapping or a value for each node."""
        return agreement(known_communities(self.graph, truth), self.partition)

    def document(self) -> dict[str, Any]:
        """The result as plain values, which the command prints as JSON."""
        details = {"seed": self.seed, "best_time": self.best_time, "critical_times": self._history()}
        return self._summary() | details | {"notes": list(self.notes), "membership": self.membership}

    def tables(self) -> Iterator[Table]:
        """The summary comes last, where it stays in view below a long membership."""
        members: list[list[str]] = [[] for _ in range(self.count)]
        for label, community in self.membership.items():
            members[community].append(label)
        rows = [(community, len(labels), ", ".join(labels)) for community, labels in enumerate(members)]
        yield Table(("community", "size", "nodes"), rows, "Membership")
        if history := self._history():
            marked = [(*row.values(), "least cost" if row["time"] == self.best_time else "") for row in history]
            yield Table((*history[0], ""), marked, f"Critical times (cost: {_COST_TITLES[self.cost_name]})")
        summary = self._summary()
        yield Table(tuple(summary), [tuple(summary.values())], "Result")

    def tidy(self) -> Table:
        """A row for each node, which the command prints as CSV."""
        return Table(("node", "community"), self.membership.items())

    def remarks(self) -> tuple[str, ...]:
        return self.notes

    def _summary(self) -> dict[str, object]:
        summary = {
            "graph": self.graph.name,
            "nodes": self.graph.size,
            "edges": self.graph.edges,
            "method": self.method,
            "communities": self.count,
            "modularity": self.modularity,
            "cost_name": self.cost_name,
            "cost": self.cost,
        }
        return summary if (scores := self.scores) is None else summary | scores._asdict()

    def _history(self) -> list[dict[str, Any]]:
        history = [critical._asdict() for critical in self.critical_times]
        if self.truth is not None:
            for row in history:
                row |= agreement(self.truth, self.partition_at(row["time"]))._asdict()
        return history


def by_size(partition: np.ndarray) -> IntArray:
    """The same partition, numbered from its largest community down."""
    return np.argsort(np.argsort(-np.bincount(partition), kind="stable"))[partition]
