"""The samplers on one core, against QuantEcon's ``simulate`` and ``numpy.bincount``. A size is a number of steps."""

from collections.abc import Callable
from functools import partial

import networkx as nx

from benchmarks.peers.counts_quantecon import transition_counts
from benchmarks.timing import Row
from estimators import Chain, as_chain, sample_counts
from estimators.samplers.counts import Method


def _torus() -> Chain:
    return as_chain(nx.to_scipy_sparse_array(nx.grid_2d_graph(200, 200, periodic=True)) / 4)


def _sampler(
    name: str,
    work: str,
    source: str | Callable[[], Chain],
    method: Method,
    *,
    length: int,
    replicates: int,
    target: float,
    headline: bool = False,
) -> Row:
    def chain() -> Chain:
        return as_chain(source) if isinstance(source, str) else source()

    return Row(
        name=name,
        work=f"{work}: {replicates:,} × {length:.0e} steps".replace("e+0", "e"),
        ours=lambda steps: partial(
            sample_counts, chain(), steps // replicates, replicates=replicates, seed=1, method=method
        ),
        peer=lambda steps: partial(transition_counts, chain(), steps),
        peer_name="QuantEcon and NumPy",
        target=target,
        size=length * replicates,
        smallest=100_000,
        peer_size=20_000_000,
        headline=headline,
    )


_STEP, _LEAP = "Simulating step by step", "Drawing counts from their exact law"

ROWS = [
    _sampler("step-10", f"{_STEP}, 10 states", "dirichlet:d=10", "step", length=10**7, replicates=96, target=25),
    _sampler("step-30", f"{_STEP}, 30 states", "dirichlet:d=30", "step", length=10**7, replicates=64, target=10),
    _sampler(
        "step-100",
        f"{_STEP}, 100 states",
        "dirichlet:d=100",
        "step",
        length=10**7,
        replicates=48,
        target=10,
        headline=True,
    ),
    _sampler("step-single", f"{_STEP}, 10 states", "dirichlet:d=10", "step", length=3 * 10**8, replicates=1, target=2),
    _sampler(
        "leap-10",
        f"{_LEAP}, 10 states",
        "dirichlet:d=10",
        "leap",
        length=10**9,
        replicates=30_000,
        target=50_000,
        headline=True,
    ),
    _sampler("leap-1000", f"{_LEAP}, 1,000 states", "dirichlet:d=1000", "leap", length=10**9, replicates=4, target=2),
    _sampler(
        "sparse-random",
        "The default sampler, 100,000 states with 8 successors each",
        "random-sparse:d=100000",
        "auto",
        length=10**7,
        replicates=16,
        target=5,
    ),
    _sampler(
        "sparse-cycle",
        "The default sampler, a cycle of 4,096 states",
        "cycle:d=4096",
        "auto",
        length=5 * 10**7,
        replicates=16,
        target=5,
    ),
    _sampler(
        "sparse-torus",
        "The default sampler, a torus of 40,000 states",
        _torus,
        "auto",
        length=2 * 10**7,
        replicates=16,
        target=5,
    ),
]
