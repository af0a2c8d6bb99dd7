"""Exact analysis: stationary laws against QuantEcon, spectra against deeptime, and all of ``analyze``."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from deeptime.markov.tools import analysis
from quantecon import gth_solve

from benchmarks.harness import Figure, Race, command, forget, seconds, sweep
from benchmarks.peers.studies_numpy import ALPHAS, lazy_cost
from estimators import as_chain, exact
from estimators.chains import load_chains

SIZE = 1000


def afresh(work: Callable[..., object], *arguments: object) -> Callable[[], object]:
    return lambda: (forget(), work(*arguments))


def random_matrix(size: int, *, reversible: bool = False, link: float = 1.0) -> np.ndarray:
    """Random weights. Those between the two halves of the states are multiplied by ``link``."""
    weights = np.random.default_rng(size).exponential(size=(size, size))
    half = np.arange(size) < size // 2
    weights = (weights + weights.T if reversible else weights) * np.where(half[:, None] == half, 1, link)
    return weights / weights.sum(axis=1, keepdims=True)


def stationary_laws() -> Iterator[Race | Figure]:
    for size in (SIZE, 2 * SIZE):
        matrix = random_matrix(size, link=1e-12)
        ours = afresh(exact.stationary_law, matrix)
        yield Race(f"stationary law, d = {size:,}", ours, lambda m=matrix: gth_solve(m), "QuantEcon gth_solve", 2)

    def difference() -> tuple[float, str]:
        weights = random_matrix(SIZE) * np.geomspace(1, 1e-30, SIZE)
        matrix = weights / weights.sum(axis=1, keepdims=True)
        law = exact.stationary_law(matrix)
        return np.abs(law / gth_solve(matrix) - 1).max(), f"largest relative difference; π_min = {law.min():.0e}"

    yield Figure("stationary law against gth_solve, d = 1,000", difference, 1e-13, at_most=True)


def spectra() -> Iterator[Race]:
    def ours(matrix: np.ndarray) -> object:
        return exact.eigenvalues(matrix), exact.implied_timescales(matrix)

    def peer(matrix: np.ndarray, **options: bool) -> Callable[[], object]:
        return lambda: (analysis.eigenvalues(matrix, **options), analysis.timescales(matrix, **options))

    general, reversible = random_matrix(SIZE), random_matrix(SIZE, reversible=True)
    told = peer(reversible, reversible=True)
    yield Race("spectrum and timescales, d = 1,000", afresh(ours, general), peer(general), "deeptime", 1)
    yield Race("the same, reversible", afresh(ours, reversible), peer(reversible), "deeptime", 2)
    yield Race("the same, and the peer is told so", afresh(ours, reversible), told, "deeptime, reversible=True", 2)
    alone = afresh(exact.eigenvalues, general)
    yield Race("spectrum alone, verified", alone, lambda: analysis.eigenvalues(general), "deeptime, unverified", 1)


def analyses(folder: Path) -> Iterator[Race]:
    """The peer is one eigendecomposition, counted ten times."""
    matrices = {
        "random": random_matrix(SIZE),
        "reversible with a gap of 1e-9": random_matrix(SIZE, reversible=True, link=5e-10),
        "not reversible with a gap of 1e-9": random_matrix(SIZE, link=5e-10),
    }
    for name, matrix in matrices.items():
        peer = {"peer": lambda m=matrix: np.linalg.eig(m), "peer_name": "10 × numpy.linalg.eig", "peer_share": 0.1}
        yield Race(f"analyze, d = 1,000, {name}", afresh(exact.analyze, matrix), target=1, **peer)
    np.save(folder / "random.npy", matrices["random"])
    yield Race(
        "lazychain analyze, d = 1,000, random",
        lambda: command("analyze", "random.npy", "--format", "json", folder=folder),
        lambda: np.linalg.eig(matrices["random"]),
        "10 × numpy.linalg.eig",
        target=1,
        peer_share=0.1,
    )


def large_and_many(folder: Path) -> Iterator[Race | Figure]:
    def law_and_gaps(spec: str) -> tuple[float, str]:
        chain = as_chain(spec)
        gaps = (exact.spectral_gap, exact.absolute_gap, lambda own: exact.pseudo_spectral_gap(own).value)
        taken = seconds(afresh(lambda: [exact.stationary_law(chain), *(gap(chain) for gap in gaps)]))
        assert not np.isnan([gap(chain) for gap in gaps]).any()
        return taken, "seconds"

    for spec in ("cycle:d=100001", "birth-death:d=100000", "random-sparse:d=100000"):
        yield Figure(f"law and three gaps of {spec}", lambda spec=spec: law_and_gaps(spec), 60, at_most=True)

    def many() -> tuple[float, str]:
        chains = ("--chain", "dirichlet:d=5,seed=1..2000", "--workers", 1)
        return seconds(lambda: sweep("lazy-cost", *chains, folder=folder)), "seconds, on one worker"

    chains = load_chains("dirichlet:d=7,seed=101..3100")
    ours, script = afresh(exact.lazy_costs, chains, ALPHAS), lambda: list(lazy_cost([c.matrix for c in chains], 0))
    yield Race("the mathematics of lazy-cost, 3,000 chains", ours, script, "NumPy, for the main quantities alone", 2)
    yield Figure("lazy-cost, 2,000 chains and 3 values of α", many, 20, at_most=True)


def benchmarks(folder: Path) -> Iterator[Race | Figure]:
    yield from stationary_laws()
    yield from spectra()
    yield from analyses(folder)
    yield from large_and_many(folder)
