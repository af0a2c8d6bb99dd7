"""Propp-Wilson in NumPy, for all samples at once: propp_wilson_numpy.py MATRIX.npy SAMPLES OUTPUT.npy

No library offers it. This keeps the composed map of each sample, so it redraws nothing and stops at the
exact coalescence time. Moves are independent, and inverted by one search over all rows.
"""

import sys

import numpy as np


def propp_wilson(matrix: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    generator, size = np.random.default_rng(seed), len(matrix)
    sources, targets = np.nonzero(matrix)
    cumulative = sources + matrix.cumsum(axis=1)[sources, targets]
    states, samples = np.arange(size), np.empty(count, np.int64)
    pending, maps = np.arange(count), np.tile(states, (count, 1))
    while len(pending):
        edges = np.searchsorted(cumulative, states + generator.random(maps.shape), side="right")
        maps = np.take_along_axis(maps, targets.take(edges, mode="clip"), axis=1)
        done = (maps == maps[:, :1]).all(axis=1)
        samples[pending[done]] = maps[done, 0]
        pending, maps = pending[~done], maps[~done]
    return samples


if __name__ == "__main__":
    np.save(sys.argv[3], propp_wilson(np.load(sys.argv[1]), int(sys.argv[2])))
