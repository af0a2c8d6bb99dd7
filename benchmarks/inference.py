"""Inference from one trajectory: coverage, level, and posterior intervals against deeptime."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.coverage import rates
from benchmarks.harness import Figure, Race
from estimators import as_chain, intervals, sample_counts
from studies import define

SYMMETRIC = 0.5 * np.eye(10) + 0.05
STICKY = 0.98 * np.eye(10) + 0.002
COVERAGE_CASES = {
    "symmetric": (SYMMETRIC, 10**4),
    "symmetric, 1e12 steps": (SYMMETRIC, 10**12),
    "periodic": ("cycle:d=6", 10**4),
    "sticky": (STICKY, 10**4),
    "sparse": ("random-sparse:d=12,degree=3", 10**4),
    "barely moving": ("two-state:p=0.005,q=0.005", 500),
    "barely visited": ("two-state:p=0.002,q=0.5", 2000),
}
LEVEL_CASES = {"three states": "birth-death:d=3,up=0.3,down=0.3", "periodic": "cycle:d=6", "sticky": STICKY}


def coverage(source: object, length: int) -> tuple[float, str]:
    found = {name: rate for name, rate, _, _ in rates(as_chain(source), length)}
    return min(found.values()), ", ".join(f"{name} {rate:.3f}" for name, rate in found.items())


def level(source: object, replicates: int = 8192) -> tuple[float, str]:
    tests, lengths = ["monte-carlo", "per-row", "e-value"], [50, 2000, 10**12]
    study = define("identity-test", chain=source, test=tests, length=lengths, level_share=1, replicates=replicates)
    levels = study.block(chain=0, alternative=0, alpha=0).compute()["false_rejection"][:, 0].mean(axis=-1)
    listed = "; ".join(f"{name} {', '.join(f'{r:.3f}' for r in own)}" for name, own in zip(tests, levels, strict=True))
    return levels.max(), f"{replicates:,} trajectories each of 50, 2,000 and 1e12 states: {listed}"


def reversible_matrix(states: int) -> np.ndarray:
    weights = as_chain(f"dirichlet:d={states}").matrix
    return (weights + weights.T) / (weights + weights.T).sum(axis=1, keepdims=True)


def deeptime_interval(counts: np.ndarray, quantity: str, draws: int) -> np.ndarray:
    from deeptime.markov.msm import BayesianMSM

    posterior = BayesianMSM(draws, reversible=False).fit_fetch(counts.astype(float), ignore_counting_mode=True)
    if quantity == "pi_min":
        values = [model.stationary_distribution.min() for model in posterior.samples]
    else:
        values = [1 - abs(model.eigenvalues(2)[1]) for model in posterior.samples]
    return np.quantile(values, [0.025, 0.975])


def posterior_races() -> Iterator[Race]:
    cases = {
        "10 states": reversible_matrix(10),
        "100 states": reversible_matrix(100),
        "100 sparse states": as_chain("birth-death:d=100,up=0.4,down=0.4").matrix,
    }
    for name, matrix in cases.items():
        counts = sample_counts(matrix, 10**6, replicates=1, seed=0)[0]
        for quantity in ("pi_min", "absolute_gap"):
            ours = partial(intervals.infer, counts, quantities=[quantity], draws=500)
            theirs = partial(deeptime_interval, counts, quantity, 500)
            yield Race(f"posterior interval, {quantity}, {name}, 500 draws", ours, theirs, "deeptime BayesianMSM", 5)


def benchmarks(folder: Path) -> Iterator[Race | Figure]:
    for name, (chain, length) in COVERAGE_CASES.items():
        yield Figure(f"least coverage of the default 95% interval, {name}", partial(coverage, chain, length), 0.95)
    # An exact test sits at 0.05, so the worst of nine measured rates gets three standard errors of room.
    for name, chain in LEVEL_CASES.items():
        yield Figure(f"largest level of the 5% identity tests, {name}", partial(level, chain), 0.058, at_most=True)
    yield from posterior_races()
