"""Each command at three sizes, against the script that a user would write. ``sweep`` and ``run`` are in ``kinds``."""

import subprocess
import time
from functools import cache, lru_cache, partial

import numpy as np
from pyarrow import parquet

import estimators
import orchestrator
from benchmarks import floors
from benchmarks.communities import edges
from benchmarks.harness import Race, command, sweep
from benchmarks.ladder import Ladder
from benchmarks.sweeps import IMPORTS
from estimators import as_chain, memory

CHAIN = "dirichlet:d=11,seed=7"
KERNELS = "numba"
STORES = "zarr"
PICTURES = f"{STORES}, xarray, dask.array, matplotlib.figure, matplotlib.backends.backend_agg"
CELLS = (2000, 2_000_000, 20_000_000)


def _own_data(folder):
    ladder = partial(Ladder, folder=folder)
    np.save(folder / "chain.npy", as_chain(CHAIN).matrix)

    @cache
    def observed(length, suffix, chain="chain.npy"):
        command("simulate", chain, "--length", length, "--output", name := f"{time.time_ns()}{suffix}", folder=folder)
        return name

    @cache
    def bases(length):
        np.save(folder / f"{length}.npy", np.random.default_rng(7).integers(4, size=length, dtype=np.uint8))
        return f"{length}.npy"

    @cache
    def matrix(states):
        np.save(folder / f"d{states}.npy", as_chain(f"dirichlet:d={states},seed=7").matrix)
        return f"d{states}.npy"

    @cache
    def graph(nodes):
        np.savetxt(folder / f"{nodes}.edges", edges(nodes), fmt="%d")
        return f"{nodes}.edges"

    for script, peer in (("analyze_numpy", "NumPy"), ("analyze_deeptime", "deeptime, for the law and one gap alone")):
        yield ladder(
            f"analyze, beside {peer.partition(',')[0]}, states",
            (6, 400, 1265),  # The last has ten times the entries.
            lambda size: ("analyze", matrix(size), "--format", "json"),
            lambda size: estimators.analyze(matrix(size)),
            lambda size, script=script: (script, matrix(size)),
            peer,
            "numpy",
            core=lambda size: np.linalg.eigvals(np.load(matrix(size))),
        )
    for suffix, sizes in ((".csv", (1000, 10**7, 10**8)), (".npy", (1000, 3 * 10**7, 3 * 10**8))):
        yield ladder(
            f"simulate to {suffix}, states",
            sizes,
            lambda size, suffix=suffix: ("simulate", "chain.npy", "--length", size, "-o", f"out{suffix}", "--force"),
            None,
            lambda size, suffix=suffix: ("observed_numpy", "simulate", "chain.npy", size, f"peer{suffix}"),
            "QuantEcon and pandas",
            KERNELS,
            peer_most=sizes[1],
        )
        yield ladder(
            f"estimate from {suffix}, observations",
            sizes,
            lambda size, suffix=suffix: ("estimate", observed(size, suffix)),
            lambda size, suffix=suffix: estimators.estimate_chain(observed(size, suffix)),
            lambda size, suffix=suffix: ("observed_numpy", "estimate", observed(size, suffix)),
            "pandas and NumPy",
            f"{KERNELS}, scipy.special",
            core=lambda size, suffix=suffix: floors.read_file(observed(size, suffix)),
        )
    yield ladder(
        "estimate --order 5, observations",
        (10**4, 10**8, 10**9),
        lambda size: ("estimate", bases(size), "--order", 5, "--format", "json"),
        lambda size: memory.estimate_memory(np.load(bases(size), mmap_mode="r"), 4, 5),
        lambda size: ("contexts_numpy", bases(size), 4, 5),
        "NumPy, for the counts alone",
        KERNELS,
        core=lambda size: floors.read_file(bases(size)),
    )
    yield ladder(
        "test, observations",
        (1000, 10**5, 10**6),
        lambda size: ("test", observed(size, ".csv"), "--reference", "chain.npy"),
        lambda size: estimators.compare_to_chain(observed(size, ".csv"), "chain.npy"),
        lambda size: ("observed_numpy", "test", observed(size, ".csv"), "chain.npy", 999),
        "pandas, NumPy and QuantEcon",
        KERNELS,
        peer_most=10**5,
    )
    yield ladder(
        "simulate --perfect, 60 states, samples",
        (10, 10**4, 10**5),
        lambda size: ("simulate", matrix(60), "--perfect", size, "-o", "out.npy", "--force"),
        lambda size: estimators.perfect_samples(matrix(60), size),
        lambda size: ("propp_wilson_numpy", matrix(60), size, "peer.npy"),
        "NumPy",
        KERNELS,
        peer_most=2000,
    )
    for method, cost, script, peer, most in (
        ("consensus", "description", "louvain_networkx", "networkx's Louvain", 10_000),
        ("consensus", "description", "leiden_igraph", "igraph's Leiden", None),
        ("moves", "modularity", "leiden_igraph", "igraph's Leiden", None),
    ):
        options = "--method", method, "--cost", cost, "--format", "json"
        yield ladder(
            f"communities{f' by {method} on {cost}' * (method == 'moves')}, beside {peer}, nodes",
            (300, 10_000, 100_000),
            lambda size, options=options: ("communities", graph(size), *options),
            lambda size, how=(method, cost): estimators.find_communities(graph(size), method=how[0], cost=how[1]),
            lambda size, script=script: (script, graph(size)),
            peer,
            KERNELS,
            peer_most=most,
            core=lambda size: floors.read_file(graph(size)),
        )


def _stores(folder):
    @cache
    def store(cells):
        grid = "--chain", "cycle:d=5|7", "--alpha", "0,0.5", "--length", "1e2:1e3:5"
        return sweep("transition-matrix", *grid, "--replicates", cells // 20, folder=folder)

    @lru_cache(maxsize=1)
    def exported(path):
        command("export", path, "-o", "rows.parquet", "--force", folder=folder)
        return parquet.read_table(folder / "rows.parquet", read_dictionary=["chain"])

    def picture(path):
        orchestrator.plot(path).savefig("ours.png", dpi=200)

    cell = [word for at in ("chain=cycle:d=7", "alpha=0.5", "length=1000", "replicate=9") for word in ("--where", at)]
    tasks = {
        "status": (["status"], None, STORES),
        "query": (["query"], lambda path: orchestrator.open_results(path).sample_complexity.to_series(), STORES),
        "export to .csv": (["export", "-o", "ours.csv", "--force"], None, f"{STORES}, pyarrow.csv"),
        "export to .parquet": (["export", "-o", "ours.parquet", "--force"], None, f"{STORES}, pyarrow.parquet"),
        "plot": (["plot", "-o", "ours.png", "--force"], picture, PICTURES),
        "report": (["report", "-o", "ours.html", "--force"], None, PICTURES),
        "replay": (["replay", *cell], None, f"{STORES}, numba"),
        "resume": (["resume"], orchestrator.resume, STORES),
    }
    drawn = cache(orchestrator.plot)
    cores = {
        "status": lambda path: floors.read_arrays(path, ["status"]),
        "query": lambda path: floors.read_arrays(path, ["sample_complexity"]),
        "export to .parquet": lambda path: floors.write_parquet(exported(path)),
        "plot": lambda path: drawn(path).savefig("floor.png", dpi=200),
        "report": lambda path: [drawn(path).savefig("floor.svg") for _ in range(3)],
        "resume": floors.read_arrays,  # It checks every chunk.
    }

    def loaded(size):
        """``open_results`` returns up to 256 MB in memory."""
        floors.read_arrays(store(size), most_bytes=2**28)

    for name, ((first, *options), python, libraries) in tasks.items():
        yield Ladder(
            f"{name}, cells",
            CELLS,
            lambda size, first=first, options=options: (first, store(size), *options),
            python and (lambda size, python=python: python(store(size))),
            lambda size, name=name: ("results_xarray", name.rpartition(".")[2], store(size)),
            "xarray",
            libraries,
            folder,
            peer_most=CELLS[1] if name.endswith("csv") else None,
            core=(lambda size, name=name: cores[name](store(size))) if name in cores else None,
            python_core=loaded if name == "query" else None,
        )


def _listing(folder):
    """It has no input, and no peer."""
    imports = partial(subprocess.run, IMPORTS, check=True)
    return Race("list", partial(command, "list", folder=folder), imports, "importing our four large libraries", 2)


def benchmarks(folder):
    yield _listing(folder)
    yield from _own_data(folder)
    yield from _stores(folder)
