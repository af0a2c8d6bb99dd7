"""Every kind of study at three sizes, on one worker, against scripts on one core that store nothing."""

import time
from functools import cache, partial

import numpy as np

import orchestrator
from benchmarks import floors
from benchmarks.ladder import Ladder
from benchmarks.peers.inference_quantecon import VISITS
from estimators.chains import as_chain, load_chains
from studies import define

LIBRARIES = "xarray, zarr, distributed, dask.array, scipy.special"
"""xarray imports ``dask.array`` when it makes its first array."""

REPLICATES = (4, 400, 4000)
# The kind, what it runs on, its settings, and its target at the largest size.
ON_TRAJECTORIES = [
    ("transition-matrix", "dense", {}, 10),
    ("transition-matrix", "slow", {}, 10),
    ("transition-matrix", "sparse", {}, 10),
    ("pi-min", "dense", {}, 10),
    ("pi-min", "wide", {}, 10),
    ("spectral-gap", "dense", {}, 10),
    ("spectral-gap", "wide", {}, 2),
    ("pseudo-gap", "dense", {}, 10),
    ("pseudo-gap", "wide", {}, 2),
    ("pseudo-gap", "dense", {"estimator": "skipped"}, 10),
    ("pseudo-gap", "slow", {"estimator": "skipped"}, 10),
    ("mixing-time", "dense", {}, 10),
    ("mixing-time", "slow", {}, 2),
    ("mixing-time", "wide", {}, 2),
    ("average-mixing", "dense", {}, 10),
    ("identity-test", "dense", {}, 10),
    ("cover-time", "dense", {"visits": ",".join(map(str, VISITS))}, 10),
]


def _reversible(spec):
    weights = as_chain(spec).matrix + as_chain(spec).matrix.T
    return weights / weights.sum(axis=1, keepdims=True)


def _ladder(folder, name, kind, sizes, settings, script, peer_name, *, kernels=True, **more):
    def words(size):
        options = [word for key, value in settings(size).items() for word in (f"--{key}", value)]
        return "sweep", kind, *options, "--workers", 1, "--store", f"{time.time_ns()}.zarr"

    def python(size):
        return orchestrator.run(define(kind, **settings(size)), f"{time.time_ns()}.zarr", workers=1)

    smallest = cache(partial(python, sizes[0]))

    def cluster_and_store():
        floors.run_one_task()
        floors.write_arrays(smallest(), f"{time.time_ns()}.zarr")

    libraries = LIBRARIES + ", numba" * kernels
    return Ladder(
        name, sizes, words, python, script, peer_name, libraries, folder, fixed_core=cluster_and_store, **more
    )


def _on_trajectories(folder):
    chains = {
        "dense": ("12 states", _reversible("dirichlet:d=12,seed=7")),
        "slow": ("a barbell of 14", as_chain("barbell:d=14").matrix),
        "sparse": ("200 sparse states", as_chain("random-sparse:d=200,degree=4,seed=7").matrix),
        "wide": ("100 states", _reversible("dirichlet:d=100,seed=7")),
    }
    for key, (_, matrix) in chains.items():
        np.save(folder / f"{key}.npy", matrix)
    for kind, key, settings, target in ON_TRAJECTORIES:
        study = "-".join([kind, *filter(None, [settings.get("estimator")])])
        yield _ladder(
            folder,
            f"{study}, {chains[key][0]}, replicates",
            kind,
            (1, 100, 1000) if key == "wide" or study != kind else REPLICATES,
            lambda size, key=key, settings=settings: {"chain": f"{key}.npy", "replicates": size} | settings,
            lambda size, key=key, study=study: ("inference_quantecon", study, f"{key}.npy", size),
            "QuantEcon and NumPy",
            peer_most=20,
            target=target,
        )


def _others(folder):
    ladder, alphas = partial(_ladder, folder), {"alpha": "0.25,0.5"}

    @cache
    def saved(spec):
        np.savez(path := folder / f"{time.time_ns()}.npz", *(chain.matrix for chain in load_chains(spec)))
        return path

    def eigenvalues_and_powers(size):
        """The spectrum of each chain, and 11 squarings of each of its two lazy versions."""
        for matrix in np.load(saved(f"dirichlet:d=250,seed=101..{100 + size}")).values():
            np.linalg.eigvals(matrix)
            for _ in range(22):
                matrix @ matrix

    for kind, spec, sizes, most, settings in (
        ("convergence", "dirichlet:d=250,seed=101..{}", (1, 20, 200), 20, {"time": "1:2048:12"}),
        ("lazy-cost", "dirichlet:d=7,seed=101..{}", (10, 3000, 30_000), 3000, {}),
    ):
        yield ladder(
            f"{kind}, {spec.partition(',')[0]}, chains",
            kind,
            sizes,
            lambda size, spec=spec, settings=settings: {"chain": spec.format(100 + size)} | alphas | settings,
            lambda size, spec=spec, kind=kind: ("studies_numpy", kind, saved(spec.format(100 + size)), 0),
            "NumPy, for the main quantities alone",
            kernels=False,
            core=eigenvalues_and_powers if kind == "convergence" else None,
            peer_most=most,
        )
    source = {"source": "random-order:k=4", "depth": 4, "length": "1e2:1e6:5"}
    for kind, settings, spec, sizes, most, peer in (
        ("cftp", {"chain": "cycle:d=19"} | alphas, "cycle:d=19", (100, 30_000, 300_000), 10_000, "NumPy"),
        ("slow-mixing", source, "shift-register:d=16", REPLICATES, 40, "QuantEcon and NumPy"),
        ("communities", {"graph": "sbm:p=0.65,q=0.05", "method": "consensus"}, "m1", (3, 300, 3000), 30, "networkx"),
    ):
        yield ladder(
            f"{kind}, {next(iter(settings.values()))}, replicates",
            kind,
            sizes,
            lambda size, settings=settings: settings | {"replicates": size},
            lambda size, spec=spec, kind=kind: ("studies_numpy", kind, saved(spec), size),
            peer,
            peer_most=most,
        )
    np.save(folder / "ring.npy", as_chain("cycle:d=9").matrix)
    yield ladder(
        "statistical-window, cycle:d=9, replicates",
        "statistical-window",
        (1, 2000, 20_000),
        lambda size: {"chain": "cycle:d=9", "samples": 10**6, "time": "0..10", "replicates": size},
        lambda size: ("window_numpy", "ring.npy", 10**6, 11, size),
        "NumPy",
        peer_most=10,
        target=20,
    )


def benchmarks(folder):
    yield from _on_trajectories(folder)
    yield from _others(folder)
