"""A graph: labelled nodes and a sparse matrix of positive weights."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_NODES = 2**23
MAX_EDGES = 2**26


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Weights held row by row. An undirected edge is in both of its rows, and a loop is in its row once.

    Build one with :meth:`from_edges` or ``as_graph``.
    """

    row_starts: IntArray
    """The edges that leave node ``i`` are ``row_starts[i]:row_starts[i + 1]``, by ascending target."""
    targets: IntArray
    weights: FloatArray
    labels: tuple[str, ...]
    directed: bool = False
    name: str = "graph"
    notes: tuple[str, ...] = ()
    """What was assumed or left out when the graph was read."""
    attributes: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """For each attribute of the nodes, a value for each node, or ``None`` where it has none."""

    @classmethod
    def from_edges(
        cls,
        labels: Iterable[object],
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = False,
        name: str = "graph",
        notes: Iterable[str] = (),
        attributes: Mapping[str, Sequence[object]] | None = None,
    ) -> Graph:
        """Validate edges between positions in ``labels``. Repeats add their weights, or without any count once."""
        names = tuple(map(str, labels))
        tails, heads = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        size, notes = len(names), list(notes)
        check_size(name, nodes=size, edges=len(tails))
        if size == 0:
            raise InputError(f"{name} has no nodes.")
        if len(set(names)) < size:
            raise InputError(f'{name}: two nodes are labelled "{Counter(names).most_common(1)[0][0]}".')
        values = np.ones(len(tails)) if weights is None else np.asarray(weights, float)
        for edge in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
            raise InputError(
                f'{name}: the edge from "{names[tails[edge]]}" to "{names[heads[edge]]}" has weight '
                f"{values[edge]:g}, but a weight must be finite and not negative."
            )
        if not values.all():
            notes.append(f"Edges of weight 0 are left out ({np.sum(values == 0):,}).")
            tails, heads, values = tails[values > 0], heads[values > 0], values[values > 0]
        if not directed:
            tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
        keys, totals = sum_by_key(tails * size + heads, values)
        if len(keys) < len(values):
            treatment = "count once" if weights is None else "add their weights"
            notes.append(f"Repeated edges {treatment} ({len(values) - len(keys):,}).")
        if weights is None:
            totals[:] = 1
        if not directed:
            tails, heads = np.divmod(keys, size)
            mirrored = tails != heads
            keys = np.concatenate([keys, (heads * size + tails)[mirrored]])
            keys, totals = sum_by_key(keys, np.concatenate([totals, totals[mirrored]]))
        row_starts = np.searchsorted(keys, np.arange(size + 1) * size)
        return cls(row_starts, keys % size, totals, names, directed, name, tuple(notes), attributes or {})

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.labels)

    @cached_property
    def sources(self) -> IntArray:
        """The node that each entry leaves."""
        return np.repeat(np.arange(self.size), np.diff(self.row_starts))

    @cached_property
    def loops(self) -> int:
        return int(np.sum(self.sources == self.targets))

    @property
    def edges(self) -> int:
        return len(self.targets) if self.directed else (len(self.targets) + self.loops) // 2

    @property
    def weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    @cached_property
    def adjacency(self) -> csr_array:
        """The weights as a SciPy matrix, which is symmetric unless the graph is directed."""
        from scipy.sparse import csr_array

        return csr_array((self.weights, self.targets, self.row_starts), shape=(self.size, self.size), copy=True)

    @cached_property
    def digest(self) -> str:
        """A hash of the labels and the weights."""
        digest = hashlib.sha256(repr((self.directed, self.labels)).encode())
        for array in (self.row_starts, self.targets, self.weights):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]

    def __repr__(self) -> str:
        return f"<Graph {self.name}: {self.size:,} nodes, {self.edges:,} edges>"


def check_size(name: str, *, nodes: float, edges: float = 0) -> None:
    """Refuse a graph past the limits of size, before it is built."""
    if nodes > MAX_NODES:
        raise InputError(f"{name} has {nodes:.4g} nodes; the limit is {MAX_NODES:,}.")
    if edges > MAX_EDGES:
        raise InputError(f"{name} has {edges:.4g} edges; the limit is {MAX_EDGES:,}.")


def sum_by_key(keys: IntArray, values: FloatArray) -> tuple[IntArray, FloatArray]:
    """The distinct keys in ascending order, and the sum of the values of each."""
    if np.all(values == 1):  # Sorting is several times quicker than finding the order.
        distinct, counts = np.unique(keys, return_counts=True)
        return distinct, counts.astype(float)
    distinct, inverse = np.unique(keys, return_inverse=True)
    return distinct, np.asarray(np.bincount(inverse, values), float)
