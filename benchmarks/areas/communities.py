"""Community detection on LFR graphs: its quality beside igraph's Leiden, and how its cost grows with the graph."""

import random
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial

import igraph
import numpy as np

import lazychain
from benchmarks.areas import Figure, Measured
from benchmarks.timing import best_seconds
from estimators import communities, graphs

SMALL, LARGE = 10_000, 100_000


@cache
def lfr(nodes: int) -> graphs.Graph:
    return lazychain.as_graph(f"lfr-networkx:n={nodes},mu=0.3")


def quality(nodes: int) -> Measured:
    graph = lfr(nodes)
    truth, ends = graphs.known_communities(graph, "community"), np.column_stack([graph.sources, graph.targets])
    random.seed(0)
    found = igraph.Graph(nodes, ends[ends[:, 0] < ends[:, 1]]).community_leiden("modularity")
    leiden = communities.agreement(truth, found.membership).nmi
    ours = communities.agreement(truth, lazychain.find_communities(graph).partition).nmi
    return ours, f"igraph's Leiden {leiden:.3f}; measured mixing {communities.mixing(graph, truth):.2f}"


def microseconds(nodes: int) -> float:
    return 1e6 * best_seconds(lambda size: partial(lazychain.find_communities, lfr(size)), nodes)


def peak_bytes(nodes: int) -> float:
    """Kernels allocate nothing, so NumPy's traced arrays are all that there is."""
    graph = lfr(nodes)
    lazychain.find_communities("sbm")  # Loading the kernels is not part of the work.
    tracemalloc.start()
    lazychain.find_communities(graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(cost: Callable[[int], float], unit: str) -> Measured:
    small, large = (cost(nodes) / lfr(nodes).edges for nodes in (SMALL, LARGE))
    return large / small, f"{small:.3g} and {large:.3g} {unit} an edge"


def figures() -> Iterator[Figure]:
    for nodes in (SMALL, LARGE):
        yield Figure(f"LFR, {nodes:,} nodes: NMI", partial(quality, nodes), 0.95)
    sizes = f"at {LARGE:,} nodes over that at {SMALL:,}"
    yield Figure(f"LFR, time an edge {sizes}", partial(growth, microseconds, "µs"), 2, at_most=True)
    yield Figure(f"LFR, memory an edge {sizes}", partial(growth, peak_bytes, "bytes"), 1.25, at_most=True)
