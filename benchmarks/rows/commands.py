"""The commands for a known chain, for observations and for graphs, against the script that a user would write."""

from functools import partial

from benchmarks.peers.posterior_deeptime import gap_interval
from benchmarks.processes import command, peer_script
from benchmarks.rows.inputs import four_symbols_file, graph_file, matrix_file, reversible_matrix, trajectory_file
from benchmarks.timing import Row
from estimators import infer, sample_counts
from estimators.arrays import IntArray

CHAIN = "dirichlet:d=11,seed=7"
SIMULATIONS = 999


def _dense(states: int) -> str:
    return matrix_file(f"dirichlet:d={states},seed=7")


def _counts() -> IntArray:
    return sample_counts(reversible_matrix(100), 10**6, replicates=1, seed=0)[0]


def _analyze(peer_name: str) -> Row:
    return Row(
        name=f"analyze-{peer_name.lower()}",
        work="`analyze`, {size} states",
        ours=lambda size: partial(command, "analyze", _dense(size), "--format", "json"),
        peer=lambda size: partial(peer_script, f"analyze_{peer_name.lower()}", _dense(size)),
        peer_name=peer_name,
        target=2,
        size=1000,
        smallest=6,
    )


def _estimate(suffix: str, size: int, peer_name: str) -> Row:
    return Row(
        name=f"estimate-{suffix}",
        work=f"`estimate`, {{size}} observations of 11 states in a .{suffix} file",
        ours=lambda size: partial(command, "estimate", trajectory_file(CHAIN, size, f".{suffix}")),
        peer=lambda size: partial(
            peer_script, "observed_numpy", "estimate", trajectory_file(CHAIN, size, f".{suffix}")
        ),
        peer_name=peer_name,
        target=2,
        size=size,
        smallest=10_000,
    )


ROWS = [
    _analyze("NumPy"),
    _analyze("deeptime"),
    Row(
        name="simulate-csv",
        work="`simulate`, {size} steps into a .csv file",
        ours=lambda size: partial(command, "simulate", CHAIN, "--length", size, "-o", "ours.csv", "--force"),
        peer=lambda size: partial(peer_script, "observed_numpy", "simulate", matrix_file(CHAIN), size, "peer.csv"),
        peer_name="QuantEcon and pandas",
        target=2,
        size=10**8,
        smallest=1000,
        peer_size=10**7,
    ),
    Row(
        name="simulate-perfect",
        work="`simulate --perfect`, {size} samples on 60 states",
        ours=lambda size: partial(command, "simulate", _dense(60), "--perfect", size, "-o", "ours.npy", "--force"),
        peer=lambda size: partial(peer_script, "propp_wilson_numpy", _dense(60), size, "peer.npy"),
        peer_name="NumPy",
        target=2,
        size=100_000,
        peer_size=2000,
    ),
    _estimate("csv", 10**8, "pandas and NumPy"),
    _estimate("npy", 3 * 10**8, "NumPy"),
    Row(
        name="estimate-order",
        work="`estimate --order 5`, {size} observations of 4 symbols",
        ours=lambda size: partial(command, "estimate", four_symbols_file(size), "--order", 5, "--format", "json"),
        peer=lambda size: partial(peer_script, "contexts_numpy", four_symbols_file(size), 4, 5),
        peer_name="NumPy",
        target=2,
        size=3 * 10**8,
        smallest=10_000,
    ),
    Row(
        name="posterior",
        work="The interval of the absolute gap in Python, 100 states, {size} draws",
        ours=lambda size: partial(infer, _counts(), quantities=["absolute_gap"], draws=size),
        peer=lambda size: partial(gap_interval, _counts(), size),
        peer_name="deeptime's BayesianMSM",
        target=5,
        size=3000,
        smallest=40,
        peer_size=400,
    ),
    Row(
        name="test-reference",
        work=f"`test`, {{size}} observations, {SIMULATIONS} simulations",
        ours=lambda size: partial(
            command, "test", trajectory_file(CHAIN, size, ".csv"), "--reference", CHAIN, "--simulations", SIMULATIONS
        ),
        peer=lambda size: partial(
            peer_script, "observed_numpy", "test", trajectory_file(CHAIN, size, ".csv"), matrix_file(CHAIN), SIMULATIONS
        ),
        peer_name="pandas, QuantEcon and NumPy",
        target=2,
        size=10**6,
        smallest=20_000,
        peer_size=200_000,
    ),
    Row(
        name="communities-leiden",
        work="`communities`, an LFR graph of {size} nodes",
        ours=lambda size: partial(command, "communities", graph_file(size), "--format", "json"),
        peer=lambda size: partial(peer_script, "leiden_igraph", graph_file(size)),
        peer_name="igraph's Leiden",
        target=2,
        size=100_000,
        smallest=1000,
    ),
]
