"""The transition-matrix study with QuantEcon and NumPy, on every core, into zarr.

Usage: MATRICES.npz ALPHAS EPSILONS LENGTHS REPLICATES STORE, with lists between commas.
"""

import itertools
import multiprocessing
import os
import sys

import numpy as np
import quantecon
import xarray as xr

PIECE = 2**17  # States simulated at a time, which stay in cache.


def counts_at(
    chain: quantecon.MarkovChain, lengths: list[int], replicates: int, generator: np.random.Generator
) -> np.ndarray:
    """Counts shaped (lengths, replicates, d * d), from one trajectory for all lengths."""
    size = chain.n
    counts = np.zeros((len(lengths), replicates, size * size), np.int64)
    total, states, reached = np.zeros(replicates * size * size, np.int64), np.zeros(replicates, np.int64), 1
    offsets = np.arange(replicates)[:, None] * size * size
    for row, length in enumerate(lengths):
        while reached < length:
            steps = min(length - reached, max(1, PIECE // replicates))
            paths = chain.simulate_indices(steps + 1, init=states, random_state=generator)
            codes = paths[:, :-1] * size
            codes += paths[:, 1:]
            if replicates > 1:
                codes += offsets
            total += np.bincount(codes.ravel(), minlength=len(total))
            states, reached = paths[:, -1], reached + steps
        counts[row] = total.reshape(replicates, -1)
    return counts


def losses(matrix: np.ndarray, alpha: float, lengths: list[int], replicates: int, seed: int) -> np.ndarray:
    size, generator = len(matrix), np.random.default_rng(seed)
    chain = quantecon.MarkovChain(alpha * np.eye(size) + (1 - alpha) * matrix)
    found, batch = [], max(1, PIECE // lengths[-1])
    for first in range(0, replicates, batch):
        counts = counts_at(chain, lengths, min(batch, replicates - first), generator).reshape(
            len(lengths), -1, size, size
        )
        totals = counts.sum(axis=-1, keepdims=True)
        rows = np.where(totals > 0, counts / np.maximum(totals, 1), 1 / size)
        if alpha:
            rows = np.maximum(rows - alpha * np.eye(size), 0)
            rows /= rows.sum(axis=-1, keepdims=True)
        found.append(np.abs(rows - matrix).sum(axis=-1).max(axis=-1))
    return np.concatenate(found, axis=-1)


if __name__ == "__main__":
    matrices = list(np.load(sys.argv[1]).values())
    alphas, epsilons, lengths = ([float(item) for item in text.split(",")] for text in sys.argv[2:5])
    lengths, replicates = [int(length) for length in lengths], int(sys.argv[5])
    cores = os.process_cpu_count()
    shares = [len(part) for part in np.array_split(range(replicates), min(cores, replicates))]
    settings = [(matrix, alpha, lengths, share) for matrix in matrices for alpha in alphas for share in shares]
    losses(matrices[0], 0, [2], 1, 0)  # Load the kernel once, before forking.
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        parts = pool.starmap(losses, [(*job, seed) for seed, job in enumerate(settings)])
    loss = np.array([np.concatenate(group, axis=-1) for group in itertools.batched(parts, len(shares), strict=True)])
    loss = loss.reshape(len(matrices), len(alphas), *loss.shape[1:])
    results = xr.Dataset({"loss": (("chain", "alpha", "length", "replicate"), loss)}, {"epsilon": epsilons})
    results.assign(risk=(results.loss >= results.epsilon).mean("replicate")).to_zarr(sys.argv[6], mode="w")
