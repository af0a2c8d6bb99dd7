"""The samplers on one core, against QuantEcon's ``simulate`` and ``numpy.bincount``."""

from functools import partial

import numpy as np
import quantecon

from benchmarks.harness import Figure, Race, best_seconds
from estimators import as_chain, sample_counts

PEER = "QuantEcon and bincount"


def peer_counts(chain, markov, steps):
    """One trajectory, in pieces large enough to pay for each bincount, and else small enough to stay in cache."""
    generator, size = np.random.default_rng(0), chain.size
    piece, state = max(2**16, 2 * chain.edges), 0
    counts = np.zeros(size * size if size <= 2048 else 0, np.int64)
    for first in range(0, steps, piece):
        path = markov.simulate_indices(min(piece, steps - first) + 1, init=state, random_state=generator)
        state = int(path[-1])
        if len(counts):  # With too many pairs to bin, the peer is let off counting.
            counts += np.bincount(path[:-1] * size + path[1:], minlength=len(counts))
    return counts


def race(name, spec, length, replicates, method, target):
    chain = as_chain(spec)
    markov = quantecon.MarkovChain(chain.matrix if chain.size <= 2048 else chain.sparse)
    ours = partial(sample_counts, chain, length, replicates=replicates, seed=1, method=method)
    steps = 4_000_000
    return Race(name, ours, partial(peer_counts, chain, markov, steps), PEER, target, steps / (length * replicates))


def worst_choice():
    """Over the lengths where step and leap cross, the most that auto costs beyond the better one."""
    worst = (0.0, "")
    specs = ["dirichlet:d=3", "dirichlet:d=12", "dirichlet:d=60", "cycle:d=40", "barbell:d=24", "birth-death:d=25"]
    for spec in [*specs, "random-sparse:d=300,degree=5", "two-state:p=1e-6,q=1e-5"]:
        chain = as_chain(spec)
        for length in (10 ** np.arange(2.5, 6.6, 0.5)).astype(int):
            run = partial(sample_counts, chain, length, replicates=int(np.clip(3e6 / length, 16, 1000)), seed=1)
            step, leap, auto = (best_seconds(partial(run, method=method)) for method in ("step", "leap", "auto"))
            worst = max(worst, (auto / min(step, leap), f"worst at {spec}, length {length:,}"))
    return worst


def benchmarks(folder):
    for d in (3, 10, 30, 100):
        yield race(f"step, dense d = {d}", f"dirichlet:d={d}", 10**7, 32, "step", 25 if d == 10 else 10)
    yield race("step, a cycle of 200", "cycle:d=200", 10**7, 32, "step", 10)
    yield race("step, dense d = 1,000", "dirichlet:d=1000", 10**7, 16, "step", 5)
    yield race("step, sparse d = 100,000, 8 a row", "random-sparse:d=100000", 10**7, 16, "step", 5)
    yield race("step, d = 10, one replicate", "dirichlet:d=10", 10**8, 1, "step", 2)
    yield race("leap, d = 10, length 1e9", "dirichlet:d=10", 10**9, 2000, "leap", 50_000)
    yield race("leap, d = 100, length 1e9", "dirichlet:d=100", 10**9, 100, "leap", 2)
    yield race("leap, d = 1,000, length 1e9", "dirichlet:d=1000", 10**9, 4, "leap", 2)
    yield race("leap by bisection, slow d = 10, length 1e9", "birth-death:d=10,up=0.05", 10**9, 500, "leap", 10_000)
    yield Figure("auto over the better of step and leap", worst_choice, 1.5, at_most=True)
