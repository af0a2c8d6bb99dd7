"""Every kind of study from Python on one worker, against scripts on one core that store nothing."""

from collections.abc import Callable
from functools import partial

import orchestrator
from benchmarks.peers import inference_quantecon as inference
from benchmarks.peers import studies_numpy
from benchmarks.processes import new_store
from benchmarks.rows.inputs import matrices, reversible_matrix
from benchmarks.timing import Row, Work
from estimators import as_chain
from estimators.arrays import FloatArray

SMALL, WIDE = reversible_matrix(12), reversible_matrix(100)
SPARSE, BARBELL = as_chain("random-sparse:d=200,degree=4,seed=7").matrix, as_chain("barbell:d=14").matrix
_DONE = 1


def _study(kind: str, **settings: object) -> Work:
    def run() -> None:
        results = orchestrator.run({"kind": kind, **settings}, new_store(), workers=1)
        if (results.status != _DONE).any():
            raise RuntimeError(f"cells of {kind} failed, so its time means nothing.")

    return run


def _on_trajectories(
    kind: str,
    work: str,
    matrix: FloatArray,
    script: Callable[[FloatArray, int], object],
    *,
    size: int,
    peer_size: int,
    target: float,
    name: str | None = None,
    **settings: object,
) -> Row:
    """Both sides start in the first state, and have lengths from 1e2 to 1e6."""
    return Row(
        name=name or kind,
        work=f"{work}, {{size}} replicates",
        ours=lambda size: _study(kind, chain=matrix, start="0", length="1e2:1e6:9", replicates=size, **settings),
        peer=lambda size: partial(script, matrix, size),
        peer_name="QuantEcon and NumPy",
        target=target,
        size=size,
        peer_size=peer_size,
    )


def _listed(values: tuple[float, ...]) -> str:
    return ",".join(map(str, values))


def _small_chains(count: int) -> str:
    return f"dirichlet:d=7,seed=101..{100 + count}"


_ALPHAS = _listed(studies_numpy.ALPHAS)

ROWS = [
    _on_trajectories(
        "transition-matrix",
        "200 sparse states",
        SPARSE,
        inference.transition_matrix,
        size=1600,
        peer_size=60,
        target=10,
    ),
    _on_trajectories("pi-min", "100 states", WIDE, inference.pi_min, size=800, peer_size=40, target=10),
    _on_trajectories("spectral-gap", "100 states", WIDE, inference.spectral_gap, size=350, peer_size=40, target=2),
    _on_trajectories("pseudo-gap", "100 states", WIDE, inference.pseudo_gap, size=220, peer_size=30, target=2),
    _on_trajectories(
        "pseudo-gap",
        "The estimator that skips, 10 lags, a barbell of 14 states",
        BARBELL,
        inference.skipped_pseudo_gap,
        size=80,
        peer_size=30,
        target=10,
        name="pseudo-gap-skipped",
        estimator="skipped",
        max_lag=inference.LAGS,
    ),
    _on_trajectories("mixing-time", "100 states", WIDE, inference.mixing_time, size=200, peer_size=30, target=2),
    _on_trajectories(
        "average-mixing", "12 states", SMALL, inference.average_mixing, size=3500, peer_size=80, target=10
    ),
    _on_trajectories(
        "identity-test",
        "12 states, with the rarest row moved",
        SMALL,
        inference.identity_test,
        size=400,
        peer_size=45,
        target=10,
        alternative="rarest-row",
    ),
    _on_trajectories(
        "cover-time",
        "12 states, up to 50,000 visits",
        SMALL,
        inference.cover_time,
        size=2500,
        peer_size=100,
        target=10,
        visits=_listed(inference.VISITS),
    ),
    Row(
        name="convergence",
        work="One lazy chain of {size} states, 12 times",
        ours=lambda size: _study("convergence", chain=f"dirichlet:d={size},seed=7", alpha=0.5, time="1:2048:12"),
        peer=lambda size: partial(studies_numpy.convergence, *matrices(f"dirichlet:d={size},seed=7"), alpha=0.5),
        peer_name="NumPy",
        target=2,
        size=1000,
        smallest=20,
    ),
    Row(
        name="lazy-cost",
        work="{size} chains of 7 states, 2 α",
        ours=lambda size: _study("lazy-cost", chain=_small_chains(size), alpha=_ALPHAS),
        peer=lambda size: partial(studies_numpy.lazy_cost, matrices(_small_chains(size))),
        peer_name="NumPy",
        target=2,
        size=30_000,
        smallest=2,
        peer_size=10_000,
        runs=1,
    ),
    Row(
        name="cftp",
        work="A cycle of 19 states, 2 α, {size} replicates",
        ours=lambda size: _study("cftp", chain="cycle:d=19", alpha=_ALPHAS, replicates=size),
        peer=lambda size: partial(studies_numpy.cftp, *matrices("cycle:d=19"), size),
        peer_name="NumPy",
        target=2,
        size=250_000,
        peer_size=10_000,
    ),
    Row(
        name="slow-mixing",
        work="A binary source of order 4, {size} replicates",
        ours=lambda size: _study(
            "slow-mixing", source="random-order:k=4", depth=4, length="1e2:1e6:5", replicates=size
        ),
        peer=lambda size: partial(studies_numpy.slow_mixing, *matrices("shift-register:d=16"), size),
        peer_name="QuantEcon and NumPy",
        target=2,
        size=10_000,
        peer_size=120,
    ),
    Row(
        name="statistical-window",
        work="A cycle of 9 states, 1e6 samples, 11 times, {size} replicates",
        ours=lambda size: _study("statistical-window", chain="cycle:d=9", samples=10**6, time="0..10", replicates=size),
        peer=lambda size: partial(studies_numpy.window, *matrices("cycle:d=9"), 10**6, 11, size),
        peer_name="NumPy",
        target=20,
        size=120_000,
        peer_size=12,
    ),
    Row(
        name="communities-study",
        work="{size} graphs of five blocks of 40 nodes",
        ours=lambda size: _study("communities", graph="sbm:p=0.65,q=0.05", method="consensus", replicates=size),
        peer=lambda size: partial(studies_numpy.communities, size),
        peer_name="networkx's Louvain",
        target=2,
        size=250,
        peer_size=60,
    ),
]
