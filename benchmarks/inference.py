"""Inference from one trajectory: coverage, level, and posterior intervals against deeptime."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, Race
from estimators import as_chain, exact, intervals, sample_counts
from estimators.estimation import Sample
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


def coverage(source: object, length: int, replicates: int = 600) -> tuple[float, str]:
    chain = as_chain(source)
    truths = {
        "pi_min": exact.stationary_law(chain).min(),
        "pseudo_spectral_gap": exact.pseudo_spectral_gap(chain).value,
        "mixing_time": exact.mixing_time(chain),
        "average_mixing_time": exact.average_mixing_time(chain),
    } | ({"absolute_gap": exact.absolute_gap(chain)} if exact.is_reversible(chain) else {})
    counts = sample_counts(chain, length, replicates=replicates, seed=1)
    sample = Sample(length, counts.sum(axis=-1), lambda: counts)
    found = intervals.confidence_intervals(sample, "posterior", intervals.Request(tuple(truths), draws=199))
    rates = {
        name: np.mean((found[name].low <= truth * (1 + 1e-12)) & (truth * (1 - 1e-12) <= found[name].high))
        for name, truth in truths.items()
    }
    listed = ", ".join(f"{name} {rate:.3f}" for name, rate in rates.items())
    return min(rates.values()), f"{replicates} trajectories: {listed}; declined {found['pi_min'].vacuous.mean():.2f}"


def level(source: object, replicates: int = 8192) -> tuple[float, str]:
    tests, lengths = ["monte-carlo", "per-row", "e-value"], [50, 2000, 10**12]
    study = define("identity-test", chain=source, test=tests, length=lengths, level_share=1, replicates=replicates)
    rates = study.block(chain=0, alternative=0, alpha=0).compute()["false_rejection"][:, 0].mean(axis=-1)
    listed = "; ".join(f"{name} {', '.join(f'{r:.3f}' for r in own)}" for name, own in zip(tests, rates, strict=True))
    return rates.max(), f"{replicates:,} trajectories each of 50, 2,000 and 1e12 states: {listed}"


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
