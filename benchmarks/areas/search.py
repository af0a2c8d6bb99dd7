"""The adaptive search against the cheapest grid that is as precise, and a grid's estimate against a finer grid's."""

import time
from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import stats

import lazychain
from benchmarks.areas import Figure, Measured
from benchmarks.processes import new_store, sweep
from studies.summaries.replicates import rate_with_interval

STUDY = {"chain": "dirichlet:d=10", "alpha": "0,0.25,0.5,0.9", "epsilon": "0.1,0.01,0.001"}
SHORTEST, LONGEST, DELTA, PRECISION = 1e3, 1e11, 0.05, 0.05
CHAINS = {
    "sticky": "two-state:p=1e-4,q=1e-3",
    "bridge": [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]],
    "drift": "birth-death:d=8,up=0.6,down=0.2",
    "rare row": [[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]],
    "detour": [[0.2, 0.8, 0], [0.699, 0.3, 0.001], [0.05, 0, 0.95]],
    "cycle": "cycle:d=7",
    "dense": "dirichlet:d=5",
}
INTERPOLATED = {
    "transition-matrix": {"epsilon": [0.1, 0.2, 0.4]},
    "pi-min": {"epsilon": [0.1, 0.2, 0.4], "interval": "none"},
    "mixing-time": {"epsilon": [0.1, 0.2, 0.3], "interval": "none"},
    "pseudo-gap": {"epsilon": [0.03, 0.05, 0.1], "interval": "none"},
    "average-mixing": {"epsilon": [0.05, 0.1, 0.2], "interval": "none"},
}


def cpu_seconds(store: str) -> float:
    return lazychain.status(store).runs[-1]["cpu_seconds"]


@cache
def searched() -> tuple[str, float]:
    started = time.perf_counter()
    store = sweep("transition-matrix", STUDY | {"length": f"auto:{SHORTEST:g}:{LONGEST:g}"})
    return store, time.perf_counter() - started


def cheapest_grid(slope: float) -> tuple[int, int]:
    """Lengths and replicates with which a grid's interval is within the precision just half the time.

    The risk is taken to fall as the search measured it. The search itself reaches the precision every time.
    """
    generator, width, choices = np.random.default_rng(0), 2 * np.log1p(PRECISION), []
    for steps in range(1, 7):
        spacing = width / steps
        offsets = spacing * (np.arange(-3 * steps, 3 * steps + 1) + generator.random((400, 1)))
        for replicates in (2 ** np.arange(8, 18, 0.25)).astype(int):
            misses = generator.binomial(replicates, np.minimum(1, DELTA * np.exp(slope * offsets)))
            _, low, high = rate_with_interval(misses, replicates)
            short, enough = (np.cumprod(side, axis=1).sum(axis=1) for side in (low >= DELTA, high[:, ::-1] < DELTA))
            if np.mean(offsets.shape[1] - short - enough < steps) >= 0.5:
                lengths = int(np.log(LONGEST / SHORTEST) / spacing) + 1
                choices.append((lengths * replicates, lengths, replicates))
                break
    return min(choices)[1:]


def share_of_grid() -> Measured:
    store, _ = searched()
    results = lazychain.open(store)
    near = results.risk.where((results.replicates_done >= 1000) & (results.risk > 0))
    distances = np.log(results.length / results.sample_complexity.squeeze("delta")).broadcast_like(near)
    x, y = distances.values.ravel(), np.log(near.transpose(*distances.dims).values.ravel())
    usable = np.isfinite(y) & (abs(x) < 0.2)
    lengths, replicates = cheapest_grid(stats.linregress(x[usable], y[usable]).slope)
    part = sweep("transition-matrix", STUDY | {"length": f"{SHORTEST}:{LONGEST}:{lengths}", "replicates": 256})
    ours, grid = cpu_seconds(store), cpu_seconds(part) * replicates / 256
    shape = f"{lengths} lengths and {replicates:,} replicates, timed on 256"
    return ours / grid, f"{ours:.0f} s of CPU against {grid:.0f} s ({shape})"


def share_far_from_finer_grid() -> Measured:
    ratios = []
    for kind, settings in INTERPOLATED.items():
        study = {"kind": kind, "chain": CHAINS, **settings}
        finer = study | {"length": "1e2:1e6:33", "replicates": 2500, "seed": 99}
        truth = lazychain.run(finer, new_store(), workers=1).sample_complexity
        for seed in range(3):
            results = lazychain.run(study | {"seed": seed}, new_store(), workers=1)
            ratios += (results.sample_complexity / truth).values.ravel().tolist()
    errors = np.abs(np.array(ratios)[np.isfinite(ratios)] - 1)
    return np.mean(errors > 0.2), f"{np.sum(errors > 0.2)} of {len(errors)}; the worst is {errors.max():.0%} off"


def figures() -> Iterator[Figure]:
    wall = "d = 10, 4 α, 3 ε, δ = 0.05, precision 5%"
    yield Figure("search: seconds", lambda: (searched()[1], wall), 180, at_most=True)
    yield Figure("search: CPU time over the best grid's", share_of_grid, 0.2, at_most=True)
    yield Figure("default grid: share of estimates over 20% off", share_far_from_finer_grid, 0.05, at_most=True)
