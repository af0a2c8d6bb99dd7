"""Community detection on LFR graphs, against networkx's Louvain and beside igraph's Leiden. Nodes are shuffled."""

import random
import tracemalloc
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np

from benchmarks.harness import Figure, Race, best_seconds
from estimators import communities, graphs

SMALL, LARGE = 10_000, 100_000


@cache
def lfr(nodes: int) -> graphs.Graph:
    return graphs.as_graph(f"lfr-networkx:n={nodes},mu=0.3")


@cache
def edges(nodes: int) -> np.ndarray:
    ends = np.column_stack([lfr(nodes).sources, lfr(nodes).targets])
    return ends[ends[:, 0] < ends[:, 1]]


def quality(nodes: int, peer: igraph.Graph) -> tuple[float, str]:
    truth = graphs.known_communities(lfr(nodes), "community")
    random.seed(0)
    leiden = communities.agreement(truth, peer.community_leiden("modularity").membership).nmi
    ours = communities.agreement(truth, communities.find_communities(lfr(nodes)).partition).nmi
    return ours, f"igraph's Leiden {leiden:.3f}; measured mixing {communities.mixing(lfr(nodes), truth):.2f}"


def peak_bytes(work: partial) -> float:
    """Kernels allocate nothing, so NumPy's traced arrays are all that there is."""
    communities.find_communities("sbm")  # Loading the kernels is not part of the work.
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(measure, unit: str, scale: float) -> tuple[float, str]:
    small, large = (
        scale * measure(partial(communities.find_communities, lfr(n))) / lfr(n).edges for n in (SMALL, LARGE)
    )
    return large / small, f"{small:.3g} and {large:.3g} {unit} an edge"


def benchmarks(folder: Path) -> Iterator[Race | Figure]:
    # Louvain is timed on the smaller graph alone. That flatters it, since its time grows faster than the edges.
    louvain = partial(nx.community.louvain_communities, nx.Graph(edges(SMALL).tolist()), seed=0)
    for nodes in (SMALL, LARGE):
        name, share = f"LFR, {nodes:,} nodes", lfr(SMALL).edges / lfr(nodes).edges
        peer = igraph.Graph(nodes, edges(nodes))
        ours = partial(communities.find_communities, lfr(nodes))
        yield Figure(f"{name}: NMI", partial(quality, nodes, peer), 0.95)
        yield Race(f"{name}, in Python", ours, louvain, "networkx's Louvain", 2, share)
        leiden = partial(peer.community_leiden, "modularity")
        yield Race(f"{name}, in Python, beside Leiden", ours, leiden, "igraph's Leiden", 2)
    sizes = f"at {LARGE:,} nodes over that at {SMALL:,}"
    yield Figure(f"LFR, time an edge {sizes}", partial(growth, best_seconds, "µs", 1e6), 2, at_most=True)
    yield Figure(f"LFR, memory an edge {sizes}", partial(growth, peak_bytes, "bytes", 1), 1.25, at_most=True)

    blocks = graphs.as_graph("sbm")
    network = nx.Graph(blocks.adjacency)
    yield Race(
        "Five blocks of 40, in Python",
        partial(communities.find_communities, blocks),
        partial(nx.community.louvain_communities, network, seed=0),
        "networkx's Louvain",
        2,
    )
