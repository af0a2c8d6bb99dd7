"""How many single steps the pairs across gaps are worth.

A pair g steps apart tells much of the slow modes and next to nothing of the fast ones, and how much depends on the
matrix. So Fisher's information is compared with that of the single steps alone, at matrices that the single steps find
plausible, and the least gain is taken. Where the gain varies widely among them the likelihood is far from quadratic,
or has two peaks, and none is claimed.
"""

from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.observed.gap_fit import binary_digits
from estimators.observed.timeline import GapPairs
from estimators.samplers.streams import Stream

_MOST_STATES = 16
_MOST_ENTRIES = 2**20
_FEWEST_STEPS = 10
_DRAWS = 20
_STEADY = 30  # The most that a gain may vary by, as a ratio.
_WORTHWHILE = 1.1


class Gains(NamedTuple):
    """Factors by which the single steps would have to grow to tell as much as all the data. Each is 1 or more."""

    overall: float
    """In the direction that gains least, so that it serves for any function of the matrix."""
    entries: FloatArray
    """For each entry on its own."""


def information_gains(counts: IntArray, pairs: GapPairs, *, seed: int) -> Gains:
    size, departures = len(counts), counts.sum(axis=1)
    leaving = (departures > 0) | (np.bincount(pairs.sources, minlength=size) > 0)
    if not 1 < size <= _MOST_STATES or departures[leaving].min() < _FEWEST_STEPS:
        return Gains(1.0, np.ones(counts.shape))
    pairs, generator = pairs.shortest(_MOST_ENTRIES // size**4), Stream(seed, "gaps").generator()
    matrices = np.maximum(generator.gamma(counts + 0.5, size=(_DRAWS, size, size)), 1e-12)
    matrices[:, ~leaving] = np.eye(size)[~leaving]
    matrices /= matrices.sum(axis=-1, keepdims=True)
    gains = np.array([_gains_at(matrix, departures, leaving, pairs) for matrix in matrices])
    least = gains.min(axis=0)
    least[(gains.max(axis=0) > _STEADY * least) | (least < _WORTHWHILE)] = 1
    entries = np.ones(counts.shape)
    entries[leaving] = least[1:].reshape(-1, size)
    return Gains(float(least[0]), entries)


def _gains_at(matrix: FloatArray, departures: IntArray, leaving: BoolArray, pairs: GapPairs) -> FloatArray:
    """The overall gain, then that of each entry in the rows that were left.

    Entry (i, j) has the direction ``√(P_ij / N_i) (e_j - P_i)`` in row i. In these coordinates the information in the
    single steps is a projection, which drops one redundant direction from each row.
    """
    size = len(matrix)
    rows, columns = np.nonzero(np.broadcast_to(leaving[:, None], matrix.shape))
    roots = np.sqrt(matrix[rows, columns])
    directions = np.zeros((len(rows), size, size))
    scales = roots / np.sqrt(departures[rows])
    directions[np.arange(len(rows)), rows] = scales[:, None] * (np.eye(size)[columns] - matrix[rows])
    single = np.eye(len(rows)) - np.outer(roots, roots) * (rows[:, None] == rows)
    covariance = single @ np.linalg.solve(np.eye(len(rows)) + _information(matrix, directions, pairs), single)
    return np.append(1 / np.linalg.eigvalsh(covariance)[-1], single.diagonal() / covariance.diagonal())


def _information(matrix: FloatArray, directions: FloatArray, pairs: GapPairs) -> FloatArray:
    """``Σ_g Σ_ij N^g_i ∂(P^g)_ij ∂(P^g)_ij / (P^g)_ij``, for each two directions."""
    gaps, ranks = np.unique(pairs.steps, return_inverse=True)
    departures = np.zeros((len(gaps), len(matrix)))
    np.add.at(departures, (ranks, pairs.sources), pairs.counts)
    powers = np.tile(np.eye(len(matrix)), (len(gaps), 1, 1))
    slopes = np.zeros((len(directions), *powers.shape))
    square, slope = matrix, directions[:, None]
    for chosen in binary_digits(gaps):
        slopes[:, chosen] = slopes[:, chosen] @ square + powers[chosen] @ slope
        powers[chosen] = powers[chosen] @ square
        square, slope = square @ square, slope @ square + square @ slope
    scores = (slopes * np.sqrt(departures[..., None] / np.maximum(powers, 1e-30))).reshape(len(directions), -1)
    return scores @ scores.T
