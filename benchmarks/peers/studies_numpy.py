"""The main quantities of six kinds of study, on one core. None has the bounds or intervals that a study adds."""

import networkx as nx
import numpy as np
from quantecon import MarkovChain
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.peers.matrix_quantecon import counts_at
from benchmarks.peers.propp_wilson_numpy import propp_wilson

ALPHAS = (0.25, 0.5)


def lazy(matrix: np.ndarray, alpha: float) -> np.ndarray:
    return alpha * np.eye(len(matrix)) + (1 - alpha) * matrix


def stationary(matrix: np.ndarray) -> np.ndarray:
    return np.linalg.solve((np.eye(len(matrix)) - matrix + 1).T, np.ones(len(matrix)))


def distance(power: np.ndarray, law: np.ndarray) -> float:
    return np.abs(power - law).sum(axis=1).max() / 2


def convergence(matrix: np.ndarray, alpha: float) -> tuple[float, list[float]]:
    """The second largest modulus of an eigenvalue, and the distances at times 1, 2, 4, ..., 2048."""
    power = matrix = lazy(matrix, alpha)
    law = stationary(matrix)
    distances = [distance(power, law)]
    for _ in range(11):
        power = power @ power
        distances.append(distance(power, law))
    return np.sort(np.abs(np.linalg.eigvals(matrix)))[-2], distances


def lazy_cost(matrices: list[np.ndarray]) -> list[tuple[int, float, float]]:
    """The mixing time, pseudo-spectral gap and second eigenvalue of each chain, and then of their lazy versions."""
    found = []
    for matrix in [*matrices, *(lazy(matrix, alpha) for matrix in matrices for alpha in ALPHAS)]:
        law, power, time = stationary(matrix), matrix, 1
        while distance(power, law) > 0.25:
            power, time = power @ matrix, time + 1
        operator = power = np.sqrt(law[:, None] / law) * matrix
        best, k = 0, 1
        while k * best < 1:
            best = max(best, (1 - np.linalg.svd(power, compute_uv=False)[1] ** 2) / k)
            power, k = power @ operator, k + 1
        found.append((time, best, np.sort(np.linalg.eigvals(matrix).real)[-2]))
    return found


def cftp(matrix: np.ndarray, replicates: int) -> list[np.ndarray]:
    return [propp_wilson(lazy(matrix, alpha), replicates) for alpha in ALPHAS]


def slow_mixing(matrix: np.ndarray, replicates: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The loss and the visits at each length, on the chain of a source's contexts."""
    chain, generator, found = MarkovChain(matrix), np.random.default_rng(0), []
    for _ in range(replicates):
        counts = counts_at(chain, [10**k for k in range(2, 7)], 1, generator).reshape(-1, chain.n, chain.n)
        visits = counts.sum(axis=-1, keepdims=True)
        found.append((np.abs(counts / np.maximum(visits, 1) - matrix).sum(axis=-1).max(axis=-1), visits))
    return found


def communities(replicates: int) -> list[float]:
    scores = []
    for seed in range(replicates):
        groups = nx.community.louvain_communities(nx.planted_partition_graph(5, 40, 0.65, 0.05, seed=seed), seed=seed)
        found = {node: number for number, nodes in enumerate(groups) for node in nodes}
        scores.append(normalized_mutual_info_score(np.arange(200) // 40, [found[node] for node in range(200)]))
    return scores


def window(matrix: np.ndarray, samples: int, times: int, replicates: int) -> list[float]:
    """The risk of each extreme pair of a symmetric matrix at each time, drawing every sample.

    Comparing single-precision uniforms with each threshold is the fastest way to count a few states: several times
    faster than ``choice`` or ``searchsorted``.
    """
    generator, uniforms, risks = np.random.default_rng(0), np.empty(samples, np.float32), []
    values, vectors = np.linalg.eigh(matrix)
    modes = vectors.T[np.argsort(np.abs(values[:-1]))[[-1, 0]]]
    for shift in modes / (2 * np.abs(modes).max() * len(matrix)):
        laws = 1 / len(matrix) + np.array([shift, -shift])
        for _ in range(times):
            scores, misses = np.log(laws[0] / laws[1]), np.zeros(2)
            for truth, thresholds in enumerate(np.cumsum(laws, axis=1)[:, :-1].astype(np.float32)):
                for _ in range(replicates):
                    generator.random(out=uniforms, dtype=np.float32)
                    counts = np.diff([0, *(np.count_nonzero(uniforms < edge) for edge in thresholds), samples])
                    misses[truth] += (counts @ scores > 0) == truth
            risks.append(misses.max() / replicates)
            laws = laws @ matrix
    return risks
