"""The kinds of study that no other area races, on one worker, against scripts for their main quantity alone."""

from functools import partial

import numpy as np

from benchmarks.harness import Race, peer_script, sweep
from estimators.chains import load_chains

# A kind's options, the chains that stand for them in the script, and the replicates.
CASES = [
    ("convergence", ["--time", "1:2048:12"], "dirichlet:d=300,seed=1..10", None),
    ("lazy-cost", [], "dirichlet:d=8,seed=1..3000", None),
    ("cftp", [], "cycle:d=17", 100),
    ("cftp", [], "cycle:d=17", 100_000),
    (
        "slow-mixing",
        ["--source", "random-order:k=3", "--depth", 3, "--length", "1e2:1e6:5"],
        "shift-register:d=8",
        1000,
    ),
    ("communities", ["--graph", "sbm:p=0.65,q=0.05", "--method", "consensus"], "m1", 300),
]


def benchmarks(folder):
    for number, (kind, options, spec, replicates) in enumerate(CASES):
        np.savez(folder / f"{number}.npz", *(chain.matrix for chain in load_chains(spec)))
        own_input = kind in ("slow-mixing", "communities")
        chains = [] if own_input else ["--chain", spec, "--alpha", "0.25,0.5"]
        counts = ["--replicates", replicates] if replicates else []
        yield Race(
            f"sweep {kind}, {options[1] if own_input else spec}" + (f", {replicates:,} replicates" if counts else ""),
            partial(sweep, kind, *chains, *options, *counts, "--workers", 1, folder=folder),
            partial(peer_script, "studies_numpy", kind, f"{number}.npz", replicates or 0, folder=folder),
            "a script",
            2,
        )
