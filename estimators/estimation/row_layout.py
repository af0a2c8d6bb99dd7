"""One array form for dense and sparse matrices alike, so that row-wise formulas are written once."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import MAX_EDGES, Chain
from estimators.errors import InputError


@dataclass(frozen=True, eq=False)
class RowLayout:
    """Matrices as arrays shaped ``(..., d, width)``.

    A dense layout is the matrix itself. A sparse one lists each row's possible entries and then, in the
    last place, the sum of all the others. Lumping them loses nothing in an ℓ1 distance to a matrix that
    is zero there.
    """

    identity: FloatArray
    uniform: FloatArray
    """The matrix whose entries are all 1/d."""
    support: Chain | None = None
    places: IntArray | None = None
    """Where each edge of ``support`` goes in the flattened array."""

    @classmethod
    def dense(cls, size: int) -> RowLayout:
        return cls(np.eye(size), np.full((size, size), 1 / size))

    @staticmethod
    @lru_cache(maxsize=4)
    def of(support: Chain) -> RowLayout:
        """The narrowest layout for matrices that are zero where this chain's is."""
        size, degrees = support.size, np.diff(support.row_starts)
        width = min(size, int(degrees.max()) + 1)
        if size * width > 2 * MAX_EDGES:
            raise InputError(f"{support.name}: states times the longest row must be at most {2 * MAX_EDGES:,}.")
        places = support.sources * width + np.arange(support.edges) - support.row_starts[support.sources]
        identity, uniform = np.zeros((2, size, width))
        identity.ravel()[places[support.sources == support.targets]] = 1
        uniform.ravel()[places] = 1 / size
        uniform[:, -1] += (size - degrees) / size
        return RowLayout(identity, uniform, support, places)

    def arrange(self, by_edge: np.ndarray) -> np.ndarray:
        """Lay out values shaped ``(..., edges)`` that follow the edges of ``support``."""
        batch = by_edge.shape[:-1]
        if by_edge.shape[-1] < self.identity.size:
            spread = np.zeros((*batch, self.identity.size), by_edge.dtype)
            spread[..., self.places] = by_edge
            by_edge = spread
        return by_edge.reshape(*batch, *self.identity.shape)

    def matrix(self, chain: Chain) -> FloatArray:
        """Lay out a chain's transition matrix."""
        if self.support is None:
            return chain.matrix
        entries, known = (c.sources * c.size + c.targets for c in (chain, self.support))
        by_edge = np.zeros(self.support.edges)
        by_edge[np.searchsorted(known, entries)] = chain.probabilities
        return self.arrange(by_edge)
