"""Sources with memory: simulating them against plain chains, and counting contexts against NumPy."""

import numpy as np

from benchmarks.harness import Figure, Race, best_seconds
from benchmarks.peers.contexts_numpy import count_words
from estimators import as_chain, memory, samplers

STEPS, REPLICATES = 10**6, 32


def benchmarks(folder):
    for order in (3, 8, 12):
        name = f"source of {2**order:,} contexts: cost a step over a chain's"
        yield Figure(name, lambda order=order: _step_ratio(order), 2, at_most=True)
    generator = np.random.default_rng(0)
    for symbols, depth, length in ((4, 3, 10**5), (2, 2, 10**7), (4, 5, 10**7), (2, 16, 10**7), (2, 24, 10**7)):
        run = generator.integers(symbols, size=length, dtype=np.uint8)
        yield Race(
            f"counting contexts: {symbols} symbols, depth {depth}, {length:.0e} observations",
            lambda run=run, symbols=symbols, depth=depth: memory.count_contexts(run, symbols, depth),
            lambda run=run, symbols=symbols, depth=depth: count_words(run, symbols, depth),
            "NumPy",
            2,
        )


def _step_ratio(order):
    """Against the cheapest chain with as many states: two successors each."""
    source, chain = memory.as_source(f"random-order:k={order}"), as_chain(f"random-sparse:d={2**order},degree=2")
    settings = {"stream": samplers.Stream(0), "replicates": range(REPLICATES), "method": "step"}
    ours = best_seconds(lambda: list(memory.sample_contexts(source, [(STEPS, order)], **settings)))
    plain = best_seconds(lambda: list(samplers.iter_counts(chain, [STEPS + 1], **settings)))
    scale = 1e9 / (STEPS * REPLICATES)
    return ours / plain, f"{ours * scale:.3g} ns against {plain * scale:.3g} ns"
