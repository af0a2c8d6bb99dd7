"""The transition-matrix study, with start-up and storage, against a QuantEcon script on the same cores."""

import subprocess
import sys
import time
from functools import partial

import numpy as np

import orchestrator
from benchmarks.harness import Figure, best_seconds, command, peak_megabytes, peer_script, seconds, sweep
from studies import define

FOUR_CHAINS = ["dirichlet:d=10", "cycle:d=9", "birth-death:d=10,up=0.4", "barbell:d=12"]
IMPORTS = [sys.executable, "-c", "import numba, xarray, zarr, distributed"]


def options(settings):
    return [word for key, values in settings.items() for value in np.atleast_1d(values) for word in (f"--{key}", value)]


def against_script(folder, settings, *, peer_replicates=None, in_python=False):
    """The script's cost is linear in replicates. Where it runs on a few, its start-up is counted once."""
    study = define("transition-matrix", **settings)
    np.savez(folder / "chains.npz", *(chain.matrix for chain in study.objects("chain")))
    alphas, epsilons, lengths = (",".join(map(str, study.axes[axis])) for axis in ("alpha", "epsilon", "length"))

    def script(lengths, replicates):
        arguments = "chains.npz", alphas, epsilons, lengths, replicates, "peer.zarr"
        return partial(peer_script, "matrix_quantecon", *arguments, folder=folder)

    if in_python:
        ours = best_seconds(lambda: orchestrator.run(study, folder / f"{time.time_ns()}.zarr"))
    else:
        ours = best_seconds(partial(sweep, "transition-matrix", *options(settings), folder=folder))
    replicates, share = len(study.axes["replicate"]), ""
    if peer_replicates is None:
        peer = best_seconds(script(lengths, replicates))
    else:
        start_up = best_seconds(script(2, 2))
        peer = (seconds(script(lengths, peer_replicates)) - start_up) * replicates / peer_replicates
        peer, share = peer + start_up * (not in_python), f", timed on {peer_replicates:,} replicates"
    return peer / ours, f"{ours:.3g} s against {peer:.3g} s (QuantEcon script{share})"


def memory_by_length(folder):
    def peak(length):
        store = f"{time.time_ns()}.zarr"
        arguments = "--chain", "dirichlet:d=10", "--alpha", "0.5", "--length", length, "--store", store
        return peak_megabytes("sweep", "transition-matrix", *arguments, folder=folder)

    peak("1e4,1e12")  # Compiling takes memory too.
    short, long = peak("1e4"), peak("1e12")
    return long / short, f"{long:.0f} MB against {short:.0f} MB"


def against_imports(work):
    ours, imports = best_seconds(work), best_seconds(partial(subprocess.run, IMPORTS, check=True))
    return ours / imports, f"{ours:.2f} s against {imports:.2f} s to import numba, xarray, zarr and distributed"


def benchmarks(folder):
    main = {
        "chain": FOUR_CHAINS,
        "alpha": "0,0.5,0.9",
        "epsilon": "0.1,0.01",
        "length": "1e3:1e7:9",
        "replicates": 1000,
    }
    short = {"chain": "dirichlet:d=10", "length": 100, "replicates": 10**6}
    many = {"chain": "dirichlet:d=6,seed=1..3000", "alpha": "0,0.5", "length": "1e2:1e5:4", "replicates": 20}
    races = {
        "4 chains, 3 α, lengths 1e3 to 1e7, 1,000 replicates": (main, 20, 50),
        "the same, 10,000 replicates": (main | {"replicates": 10**4}, 20, 50),
        "1e6 replicates of length 100, d = 10": (short, None, 1),
        "1e7 replicates of length 100, d = 10": (short | {"replicates": 10**7}, 2 * 10**6, 2),
        "3,000 chains, 2 α, lengths to 1e5, 20 replicates": (many, 4, 2),
    }
    for name, (settings, few, target) in races.items():
        yield Figure(f"sweep: {name}", partial(against_script, folder, settings, peer_replicates=few), target)
    in_python = partial(against_script, folder, main, peer_replicates=20, in_python=True)
    yield Figure("orchestrator.run: the first of these", in_python, 50)
    yield Figure("peak memory, length 1e12 over 1e4", partial(memory_by_length, folder), 1.1, at_most=True)
    tiny = partial(sweep, "transition-matrix", "--chain", "m2", "--length", "100", "--replicates", 10, folder=folder)
    yield Figure("--help over imports", partial(against_imports, partial(command, "--help", folder=folder)), 0.25, True)
    yield Figure("tiny sweep over imports", partial(against_imports, tiny), 2, at_most=True)
