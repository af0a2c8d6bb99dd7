"""Whole sweeps by command on every core, with start-up and storage, and start-up alone."""

from functools import partial

from benchmarks.processes import command, peer_script, python, sweep
from benchmarks.rows.inputs import matrices_file
from benchmarks.timing import Row, Work
from studies import define

FOUR_CHAINS = ["dirichlet:d=10", "cycle:d=9", "birth-death:d=10,up=0.4", "barbell:d=12"]
SCRIPT = "QuantEcon and NumPy"
IMPORTS = "Importing Numba, xarray, zarr and distributed"


def _grid(replicates: int) -> dict[str, object]:
    axes = {"alpha": "0,0.5,0.9", "epsilon": "0.1,0.01", "length": "1e3:1e7:9"}
    return {"chain": FOUR_CHAINS, **axes, "replicates": replicates}


def _short(replicates: int) -> dict[str, object]:
    return {"chain": ["dirichlet:d=10"], "length": 100, "replicates": replicates}


def _many(chains: int) -> dict[str, object]:
    return {"chain": [f"dirichlet:d=6,seed=1..{chains}"], "alpha": "0,0.5", "length": "1e2:1e5:4", "replicates": 20}


def _ours(settings: dict[str, object]) -> Work:
    return partial(sweep, "transition-matrix", settings)


def _script(settings: dict[str, object]) -> Work:
    axes = define("transition-matrix", **{name: settings[name] for name in settings.keys() - {"replicates"}}).axes
    lists = [",".join(map(str, axes[name])) for name in ("alpha", "epsilon", "length")]
    chains = matrices_file(*settings["chain"])
    return partial(peer_script, "matrix_quantecon", chains, *lists, settings["replicates"], "peer.zarr")


def _imports(_: int) -> Work:
    return partial(python, "-c", "import numba, xarray, zarr, distributed")


ROWS = [
    Row(
        name="sweep-grid",
        work="A whole sweep: 4 chains, 3 α, lengths to 1e7, {size} replicates",
        ours=lambda size: _ours(_grid(size)),
        peer=lambda size: _script(_grid(size)),
        peer_name=SCRIPT,
        target=50,
        size=1000,
        smallest=2,
        peer_size=8,
        headline=True,
    ),
    Row(
        name="sweep-short",
        work="A sweep of {size} replicates of length 100, on 10 states",
        ours=lambda size: _ours(_short(size)),
        peer=lambda size: _script(_short(size)),
        peer_name=SCRIPT,
        target=2,
        size=4_000_000,
        smallest=2,
    ),
    Row(
        name="sweep-many",
        work="A sweep of {size} chains of 6 states: 2 α, lengths to 1e5, 20 replicates",
        ours=lambda size: _ours(_many(size)),
        peer=lambda size: _script(_many(size)),
        peer_name=SCRIPT,
        target=2,
        size=400,
        smallest=2,
        peer_size=100,
    ),
    Row(
        name="start-sweep",
        work="A sweep of {size} replicates of length 100",
        ours=lambda size: _ours({"chain": "m2", "length": 100, "replicates": size}),
        peer=_imports,
        peer_name=IMPORTS,
        target=1 / 2.5,
        size=10,
    ),
    Row(
        name="start-help",
        work="`lazychain --help`",
        ours=lambda _: partial(command, "--help"),
        peer=_imports,
        peer_name=IMPORTS,
        target=1 / 0.25,
        size=1,
    ),
]
