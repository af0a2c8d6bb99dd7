"""Exact removal of a repeated eigenvalue, which rounding would otherwise scatter.

Merging states that have the same row removes eigenvalues 0 and keeps all others. Shift registers, and
chains on the last few symbols of a sequence, owe their large Jordan blocks to such rows.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from estimators.arrays import FloatArray
from estimators.exact.large_law import moves_of


def lumped(matrix: FloatArray | csr_array) -> tuple[csr_array, float]:
    """A transition matrix with fewer states if there is one, and 1 minus the one eigenvalue that it has lost.

    Rows are compared as they are, and then with as much laziness as possible taken out.
    """
    whole, moves = csr_array(matrix, copy=True), moves_of(matrix)
    rates = moves.sum(axis=1)
    fastest = float(rates.max())
    restless = moves + diags_array(np.where(rates < fastest * (1 - 1e-13), fastest - rates, 0))
    for rows, gap in ((whole, 1.0), (restless.tocsr(), fastest)):
        merged = _merged(rows)
        if merged.shape[0] < whole.shape[0]:
            return merged + max(1 - gap, 0) * eye_array(merged.shape[0], format="csr"), min(gap, 1)
    return whole, 1.0


def _merged(moves: csr_array) -> csr_array:
    """Rows are the same if their entries agree to 12 digits. If merging goes on for too long, none is kept."""
    generator, original = np.random.default_rng(0), moves
    for _ in range(moves.shape[0] if moves.shape[0] * moves.nnz < 1e8 else 64):
        moves.eliminate_zeros()
        size = moves.shape[0]
        digits = np.rint((np.log(moves.data) - 1) * 1e12).astype(np.int64)
        hashes = np.zeros(size, np.int64)
        weights = generator.integers(-(2**63), 2**63, size)
        np.add.at(hashes, np.repeat(np.arange(size), np.diff(moves.indptr)), digits * weights[moves.indices])
        _, kept, groups = np.unique(hashes, return_index=True, return_inverse=True)
        if len(kept) == size:
            return moves
        moves = moves[kept] @ csr_array((np.ones(size), (np.arange(size), groups)))
    return original
