"""Inference from one trajectory: the coverage of intervals and the level of tests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.areas import Figure, Measured
from benchmarks.areas.coverage import rates
from lazychain import as_chain, define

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


def coverage(source: object, length: int) -> Measured:
    found = {name: rate for name, rate, _, _ in rates(as_chain(source), length)}
    return min(found.values()), ", ".join(f"{name} {rate:.3f}" for name, rate in found.items())


def level(source: object, replicates: int = 8192) -> Measured:
    tests, lengths = ["monte-carlo", "per-row", "e-value"], [50, 2000, 10**12]
    settings = {"test": tests, "length": lengths, "level_share": 1, "replicates": replicates}
    study = define("identity-test", chain=source, alternative="rarest-row", **settings)  # A level needs none.
    levels = study.block(chain=0, alternative=0, alpha=0).compute()["false_rejection"][:, 0].mean(axis=-1)
    listed = "; ".join(f"{name} {', '.join(f'{r:.3f}' for r in row)}" for name, row in zip(tests, levels, strict=True))
    return levels.max(), f"{replicates:,} trajectories each of 50, 2,000 and 1e12 states: {listed}"


def figures() -> Iterator[Figure]:
    for name, (chain, length) in COVERAGE_CASES.items():
        yield Figure(f"least coverage of the default 95% interval, {name}", partial(coverage, chain, length), 0.95)
    # An exact test sits at 0.05, so the worst of nine measured rates gets three standard errors of room.
    for name, chain in LEVEL_CASES.items():
        yield Figure(f"largest level of the 5% identity tests, {name}", partial(level, chain), 0.058, at_most=True)
