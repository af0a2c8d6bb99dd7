"""The main quantity of five kinds of study, as a script on one core: ``studies_numpy.py KIND INPUTS.npz SIZE``.

None computes the bounds or intervals that the study adds, and none stores its results.
"""

import sys

import numpy as np

ALPHAS = (0.25, 0.5)


def lazy_versions(matrices):
    return (alpha * np.eye(len(m)) + (1 - alpha) * m for m in matrices for alpha in ALPHAS)


def stationary(matrix):
    return np.linalg.solve((np.eye(len(matrix)) - matrix + 1).T, np.ones(len(matrix)))


def distance(power, law):
    return np.abs(power - law).sum(axis=1).max() / 2


def convergence(matrices, _):
    for matrix in lazy_versions(matrices):
        law, power = stationary(matrix), matrix
        yield np.sort(np.abs(np.linalg.eigvals(matrix)))[-2]
        for _ in range(12):
            yield distance(power, law)
            power = power @ power


def lazy_cost(matrices, _):
    for matrix in (*matrices, *lazy_versions(matrices)):
        law, power, time = stationary(matrix), matrix, 1
        while distance(power, law) > 0.25:
            power, time = power @ matrix, time + 1
        operator = power = np.sqrt(law[:, None] / law) * matrix
        best, k = 0, 1
        while k * best < 1:
            best = max(best, (1 - np.linalg.svd(power, compute_uv=False)[1] ** 2) / k)
            power, k = power @ operator, k + 1
        yield time, best, np.sort(np.linalg.eigvals(matrix).real)[-2]


def cftp(matrices, replicates):
    from propp_wilson_numpy import propp_wilson

    return (propp_wilson(matrix, replicates) for matrix in lazy_versions(matrices))


def slow_mixing(matrices, replicates):
    from matrix_quantecon import counts_at, quantecon

    chain, generator = quantecon.MarkovChain(matrices[0]), np.random.default_rng(0)
    for _ in range(replicates):
        counts = counts_at(chain, [10**k for k in range(2, 7)], 1, generator).reshape(-1, chain.n, chain.n)
        visits = counts.sum(axis=-1, keepdims=True)
        yield np.abs(counts / np.maximum(visits, 1) - chain.P).sum(axis=-1).max(axis=-1), visits


def communities(_, replicates):
    import networkx as nx
    from sklearn.metrics import normalized_mutual_info_score

    for seed in range(replicates):
        graph = nx.planted_partition_graph(5, 40, 0.65, 0.05, seed=seed)
        found = {
            node: k for k, nodes in enumerate(nx.community.louvain_communities(graph, seed=seed)) for node in nodes
        }
        yield normalized_mutual_info_score(np.arange(200) // 40, [found[node] for node in range(200)])


if __name__ == "__main__":
    kinds = {
        study.__name__.replace("_", "-"): study for study in (convergence, lazy_cost, cftp, slow_mixing, communities)
    }
    print(len(list(kinds[sys.argv[1]](list(np.load(sys.argv[2]).values()), int(sys.argv[3])))))
