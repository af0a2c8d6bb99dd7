"""What ``lazychain estimate``, ``test`` and ``simulate`` do, with pandas, NumPy and QuantEcon.

estimate FILE | test FILE MATRIX.npy SIMULATIONS | simulate MATRIX.npy LENGTH FILE.csv
"""

import sys

import numpy as np

DRAWS = 999


def read(path: str) -> tuple[np.ndarray, int]:
    if path.endswith(".npy"):
        states = np.load(path)
        return states, int(states.max()) + 1
    import pandas as pd

    column = pd.read_csv(path, usecols=["state"], dtype="category")["state"]
    return column.cat.codes.to_numpy(), len(column.cat.categories)


def count(states: np.ndarray, size: int, span: int) -> np.ndarray:
    keys = states[: 1 - span].astype(np.intp)
    for shift in range(1, span):
        keys *= size
        keys += states[shift : len(states) + 1 - span + shift]
    return np.bincount(keys, minlength=size**span).reshape((size,) * span)


def g_statistic(counts: np.ndarray, expected: np.ndarray, axes: tuple[int, ...] | None) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return 2 * np.nansum(counts * np.log(counts / expected), axis=axes)


def estimate(path: str) -> None:
    from scipy.special import chdtrc

    states, size = read(path)
    triples = count(states, size, 3)
    counts = triples.sum(axis=2)
    counts[states[-2], states[-1]] += 1
    expected = triples.sum(2, keepdims=True) * triples.sum(0, keepdims=True) / triples.sum((0, 2), keepdims=True)
    print(chdtrc(size * (size - 1) ** 2, g_statistic(triples, expected, None)))
    draws = np.random.default_rng(0).gamma(counts + 1 / size, size=(DRAWS, size, size))
    matrices = np.concatenate([counts[None], draws])
    matrices /= matrices.sum(axis=2, keepdims=True)
    laws = np.linalg.solve((np.eye(size) - matrices + 1).mT, np.ones(size))
    roots = np.sqrt(laws)
    deflated = roots[:, :, None] * (matrices / roots[:, None] - roots[:, None])
    gaps, power, k = np.zeros(len(matrices)), deflated, 1
    while k * gaps.min() < 1:
        gaps = np.maximum(gaps, (1 - np.linalg.norm(power, 2, axis=(1, 2)) ** 2) / k)
        power, k = power @ deflated, k + 1
    times, power = np.ones((2, len(matrices))), matrices
    while (distances := np.abs(power - laws[:, None]).sum(axis=2) / 2).max() > 0.25:
        times += np.array([distances.max(axis=1), (distances * laws).sum(axis=1)]) > 0.25
        power = power @ matrices
    absolute = 1 - np.abs(np.linalg.eigvals(deflated)).max(axis=1)
    for values in (laws.min(axis=1), absolute, gaps, *times):
        print(values[0], np.quantile(values[1:], [0.025, 0.975]))


def test(path: str, reference: str, simulations: str) -> None:
    from quantecon import MarkovChain

    (states, size), matrix = read(path), np.load(reference)
    chain = MarkovChain(matrix)
    null = [count(chain.simulate_indices(len(states), int(states[0])), size, 2) for _ in range(int(simulations))]
    counts = np.array([count(states, size, 2), *null])
    statistics = g_statistic(counts, counts.sum(axis=2, keepdims=True) * matrix, (1, 2))
    print((statistics >= statistics[0]).mean())


def simulate(reference: str, length: str, path: str) -> None:
    import pandas as pd
    from quantecon import MarkovChain

    states = MarkovChain(np.load(reference)).simulate_indices(int(float(length)), 0).astype(np.int32)
    pd.DataFrame({"state": states}).to_csv(path, index=False)


{"estimate": estimate, "test": test, "simulate": simulate}[sys.argv[1]](*sys.argv[2:])
