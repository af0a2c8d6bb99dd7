"""Each inference study with QuantEcon and NumPy, on one core.

One trajectory a replicate serves all lengths. Only the estimates and risks are computed, not the intervals.
"""

from collections.abc import Iterator

import numpy as np
from quantecon import MarkovChain

LENGTHS = np.geomspace(1e2, 1e6, 9).round().astype(int)
EPSILON, THRESHOLD, LEVEL, LAGS, SIMULATIONS = 0.1, 0.25, 0.025, 10, 999
VISITS = (1, 100, 50_000)


def paths(matrix: np.ndarray, replicates: int, seed: int) -> Iterator[np.ndarray]:
    chain, generator = MarkovChain(matrix), np.random.default_rng(seed)
    return (chain.simulate_indices(LENGTHS[-1], init=0, random_state=generator) for _ in range(replicates))


def prefix_counts(path: np.ndarray, size: int, lag: int = 1, offset: int = 0) -> np.ndarray:
    """The counts of the skipped path within each length."""
    points = path[offset::lag]
    keys = points[:-1] * size + points[1:]
    parts = np.split(keys, (LENGTHS[:-1] - 1 - offset) // lag)
    return np.cumsum([np.bincount(part, minlength=size**2) for part in parts], axis=0).reshape(-1, size, size)


def counts(matrix: np.ndarray, replicates: int, seed: int = 0) -> np.ndarray:
    return np.array([prefix_counts(path, len(matrix)) for path in paths(matrix, replicates, seed)])


def fit(tables: np.ndarray) -> np.ndarray:
    smoothed = tables + 1 / tables.shape[-1]
    return smoothed / smoothed.sum(axis=-1, keepdims=True)


def stationary(matrices: np.ndarray) -> np.ndarray:
    size = matrices.shape[-1]
    return np.linalg.solve((np.eye(size) - matrices + 1).mT, np.ones(size))


def operator(weights: np.ndarray, law: np.ndarray) -> np.ndarray:
    root = np.sqrt(law)
    return root[..., :, None] * weights / root[..., None, :]


def pseudo_gaps(matrices: np.ndarray) -> np.ndarray:
    power = first = operator(matrices, stationary(matrices))
    best, k = np.zeros(matrices.shape[:-2]), 1
    while k * best.min() < 1:
        best = np.maximum(best, (1 - np.linalg.svd(power, compute_uv=False)[..., 1] ** 2) / k)
        power, k = power @ first, k + 1
    return best


def absolute_gap(operators: np.ndarray) -> np.ndarray:
    values = np.linalg.eigvalsh(operators + operators.mT) / 2
    return 1 - np.maximum(values[..., -2], -values[..., 0])


def first_time(matrices: np.ndarray, average: bool) -> np.ndarray:
    law, power, times = stationary(matrices), matrices, np.ones(matrices.shape[:-2])
    while True:
        rows = np.abs(power - law[..., None, :]).sum(axis=-1) / 2
        early = ((rows * law).sum(axis=-1) if average else rows.max(axis=-1)) > THRESHOLD
        if not early.any():
            return times
        power, times = power @ matrices, times + early


def transition_matrix(matrix: np.ndarray, replicates: int) -> np.ndarray:
    tables = counts(matrix, replicates)
    return np.abs(tables / np.maximum(tables.sum(-1, keepdims=True), 1) - matrix).sum(-1).max(-1) >= EPSILON


def pi_min(matrix: np.ndarray, replicates: int) -> np.ndarray:
    return np.abs(counts(matrix, replicates).sum(-1).min(-1) / LENGTHS / stationary(matrix).min() - 1) >= EPSILON


def pseudo_gap(matrix: np.ndarray, replicates: int) -> np.ndarray:
    return np.abs(pseudo_gaps(fit(counts(matrix, replicates))) - pseudo_gaps(matrix)) >= EPSILON


def skipped_pseudo_gap(matrix: np.ndarray, replicates: int) -> np.ndarray:
    size, estimates = len(matrix), []
    for path in paths(matrix, replicates, 0):
        terms = []
        for lag in range(1, LAGS + 1):
            tables = np.array([prefix_counts(path, size, lag, lag - 1 + offset) for offset in range(lag)])
            sigmas = np.linalg.svd(operator(fit(tables), tables.sum(-1) + 1), compute_uv=False)[..., 1]
            terms.append((1 - sigmas**2).mean(axis=0) / lag)
        estimates.append(np.max(terms, axis=0))
    return np.abs(np.array(estimates) - pseudo_gaps(matrix)) >= EPSILON


def spectral_gap(matrix: np.ndarray, replicates: int) -> np.ndarray:
    tables = counts(matrix, replicates)
    estimates = absolute_gap(operator(fit(tables), tables.sum(-1) + 1))
    return np.abs(estimates - absolute_gap(operator(matrix, stationary(matrix)))) >= EPSILON


def mixing_time(matrix: np.ndarray, replicates: int, average: bool = False) -> np.ndarray:
    return np.abs(first_time(fit(counts(matrix, replicates)), average) / first_time(matrix, average) - 1) >= EPSILON


def average_mixing(matrix: np.ndarray, replicates: int) -> np.ndarray:
    return mixing_time(matrix, replicates, average=True)


def identity_test(matrix: np.ndarray, replicates: int) -> np.ndarray:
    """One null sample of 999 serves 4,000 replicates."""

    def statistic(tables: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * np.nansum(tables * np.log(tables / (tables.sum(-1, keepdims=True) * matrix)), axis=(-1, -2))

    other, state = matrix.copy(), stationary(matrix).argmin()
    heavy = np.isin(np.arange(len(matrix)), np.argsort(-matrix[state])[::2])
    other[state] *= np.where(
        heavy, 1 - EPSILON / 2 / matrix[state, heavy].sum(), 1 + EPSILON / 2 / matrix[state, ~heavy].sum()
    )
    null = statistic(counts(matrix, max(1, SIMULATIONS * replicates // 4000), seed=1))
    critical = np.quantile(null, 1 - LEVEL, axis=0)
    errors = statistic(counts(matrix, replicates)) > critical, statistic(counts(other, replicates, seed=2)) <= critical
    return np.max(np.mean(errors, axis=1), axis=0, keepdims=True)


def cover_time(matrix: np.ndarray, replicates: int) -> np.ndarray:
    chain, generator, size, times = MarkovChain(matrix), np.random.default_rng(0), len(matrix), []
    for _ in range(replicates):
        found, seen, piece, taken = {}, np.zeros(size, int), np.zeros(1, int), 0
        while len(found) < len(VISITS):
            after = seen + np.bincount(piece, minlength=size)
            for k in (k for k in VISITS if seen.min() < k <= after.min()):
                found[k] = (
                    taken + 1 + max(np.flatnonzero(piece == i)[k - seen[i] - 1] for i in np.flatnonzero(seen < k))
                )
            seen, taken = after, taken + len(piece)
            piece = chain.simulate_indices(2**14, init=piece[-1], random_state=generator)[1:]
        times.append(list(found.values()))
    return np.array(times)[..., None] > LENGTHS
