"""The order in which to eliminate the states of a sparse chain, and whether elimination is affordable."""

import numpy as np
from scipy.sparse import csgraph, csr_array, diags_array, sparray
from scipy.sparse.linalg import spilu, splu

from estimators.arrays import IntArray

_MAX_BANDWIDTH = 2500
_MAX_CYCLES = 5000
_MAX_HUBS = 200


def undirected(matrix: sparray) -> csr_array:
    """The graph of a matrix's entries off the diagonal, in both directions."""
    entries = matrix.tocoo()
    moving = entries.row != entries.col
    graph = csr_array((np.ones(moving.sum()), (entries.row[moving], entries.col[moving])), shape=matrix.shape)
    return graph + graph.T


def elimination_order(matrix: sparray) -> IntArray | None:
    """Least degree first, and hubs last. ``None`` for a graph, such as an expander, that would fill in."""
    graph = undirected(matrix)
    degrees = np.diff(graph.indptr)
    hubs = np.argsort(-degrees, kind="stable")[: min(_MAX_HUBS, np.sum(degrees > 10 * degrees.mean() + 50))]
    others = np.setdiff1d(np.arange(len(degrees)), hubs)
    graph = graph[others][:, others]
    if graph.nnz // 2 - len(others) > _MAX_CYCLES:
        places, entries = np.argsort(csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)), graph.tocoo()
        if np.abs(places[entries.row] - places[entries.col]).max() > _MAX_BANDWIDTH:
            return None
    # SciPy offers SuperLU's ordering only with a factorisation. One that drops every entry is quick.
    dominant = (graph + diags_array(4 * graph.sum(axis=1) + 1.0)).tocsc()
    factors = spilu(dominant, drop_tol=1, fill_factor=1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
    return np.concatenate([others[np.argsort(factors.perm_c)], hubs])


class Factors:
    """The inverse of a sparse matrix that needs little pivoting, as a function."""

    def __init__(self, matrix: sparray, order: IntArray) -> None:
        self._order = order
        permuted = csr_array(matrix)[order][:, order].tocsc()
        self._factors = splu(permuted, permc_spec="NATURAL", diag_pivot_thresh=1e-6, options={"SymmetricMode": True})

    def __call__(self, vector: np.ndarray, trans: str = "N") -> np.ndarray:
        result = np.empty_like(vector)
        result[self._order] = self._factors.solve(vector[self._order], trans)
        return result
