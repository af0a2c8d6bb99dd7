"""Exact removal of a repeated eigenvalue, which rounding would otherwise scatter.

Merging states that have the same row removes eigenvalues 0 and keeps all others. Shift registers, and
chains on the last few symbols of a sequence, owe their large Jordan blocks to such rows.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array


def lumped(matrix: Any) -> tuple[csr_array, float]:
    """A transition matrix with fewer states if there is one, and the one eigenvalue that it has lost."""
    matrix = csr_array(matrix)
    for laziness in {0.0: None, float(matrix.diagonal().min()): None}:
        moves = _merged(matrix - laziness * eye_array(matrix.shape[0], format="csr"))
        if moves.shape[0] < matrix.shape[0]:
            return moves + laziness * eye_array(moves.shape[0], format="csr"), laziness
    return matrix, 0.0


def _merged(moves: csr_array) -> csr_array:
    """Rows are the same if their entries agree to 12 digits."""
    generator = np.random.default_rng(0)
    for _ in range(64):
        moves.eliminate_zeros()
        size = moves.shape[0]
        digits = np.rint((np.log(moves.data) - 1) * 1e12).astype(np.int64)
        hashes = np.zeros(size, np.int64)
        weights = generator.integers(-(2**63), 2**63, size)
        np.add.at(hashes, np.repeat(np.arange(size), np.diff(moves.indptr)), digits * weights[moves.indices])
        _, kept, groups = np.unique(hashes, return_index=True, return_inverse=True)
        if len(kept) == size:
            break
        moves = moves[kept] @ csr_array((np.ones(size), (np.arange(size), groups)))
    return moves
