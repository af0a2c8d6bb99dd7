"""Inputs that both sides of a row read. Each file is made once, in the current folder."""

import time
from functools import cache

import networkx as nx
import numpy as np

from benchmarks.processes import command
from estimators import as_chain
from estimators.arrays import FloatArray
from estimators.chains import load_chains


def reversible_matrix(states: int) -> FloatArray:
    matrix = as_chain(f"dirichlet:d={states},seed=7").matrix
    weights = matrix + matrix.T
    return weights / weights.sum(axis=1, keepdims=True)


def matrices(*specs: str) -> list[FloatArray]:
    return [chain.matrix for spec in specs for chain in load_chains(spec)]


@cache
def matrix_file(spec: str) -> str:
    np.save(path := _new_path(".npy"), as_chain(spec).matrix)
    return path


@cache
def matrices_file(*specs: str) -> str:
    np.savez(path := _new_path(".npz"), *matrices(*specs))
    return path


@cache
def trajectory_file(spec: str, length: int, suffix: str) -> str:
    command("simulate", spec, "--length", length, "--output", path := _new_path(suffix))
    return path


@cache
def four_symbols_file(length: int) -> str:
    np.save(path := _new_path(".npy"), np.random.default_rng(7).integers(4, size=length, dtype=np.uint8))
    return path


@cache
def graph_file(nodes: int) -> str:
    """An LFR graph from networkx's generator, which is the same whatever the release of lazychain."""
    degrees, sizes = {"average_degree": 20, "max_degree": 50}, {"min_community": 20, "max_community": 100}
    graph = nx.LFR_benchmark_graph(nodes, tau1=2.5, tau2=1.5, mu=0.3, seed=0, **degrees, **sizes)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    nx.write_edgelist(graph, path := _new_path(".edges"), data=False)
    return path


def _new_path(suffix: str) -> str:
    return f"{time.time_ns()}{suffix}"
