"""Exact stationary samples, against Propp-Wilson vectorised in NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Race
from benchmarks.peers.propp_wilson_numpy import propp_wilson
from estimators import as_chain, perfect

PEER = "Propp-Wilson in NumPy"
CASES = [
    ("dirichlet:d=3", 10**6, 1),
    ("cycle:d=17", 10**4, 1),
    ("dirichlet:d=100", 10**4, 0.1),
    ("random-sparse:d=1000", 1000, 0.02),
]


def benchmarks(folder: Path) -> Iterator[Race]:
    for spec, count, share in CASES:
        chain = as_chain(spec)
        ours = partial(perfect.perfect_samples, chain, count)
        peer = partial(propp_wilson, chain.matrix, round(count * share))
        yield Race(f"{count:,} perfect samples of {spec}, in Python", ours, peer, PEER, 2, share)
