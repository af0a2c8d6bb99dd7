"""Exact stationary samples, against Propp-Wilson vectorised in NumPy."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Race, command, peer_script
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

    np.save(folder / "chain.npy", as_chain("dirichlet:d=100").matrix)
    yield Race(
        "10,000 perfect samples of dirichlet:d=100, by command",
        lambda: command(
            "simulate", "chain.npy", "--perfect", 10**4, "--output", f"{time.time_ns()}.npy", folder=folder
        ),
        partial(peer_script, "propp_wilson_numpy", "chain.npy", 10**4, "peer.npy", folder=folder),
        PEER,
        2,
    )
