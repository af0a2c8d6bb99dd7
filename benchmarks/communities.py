"""Community detection on LFR graphs, against networkx's Louvain and beside igraph's Leiden. Nodes are shuffled."""

import random
import tracemalloc
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np

from benchmarks.harness import Figure, Race, best_seconds, command, peer_script
from estimators import communities, graphs

SMALL, LARGE = 10_000, 100_000


@cache
def lfr(nodes: int) -> graphs.Graph:
    return graphs.as_graph(f"lfr:n={nodes},mu=0.3")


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
    louvain_script = partial(peer_script, "louvain_networkx", f"{SMALL}.edges", folder=folder)
    for nodes in (SMALL, LARGE):
        name, file, share = f"LFR, {nodes:,} nodes", f"{nodes}.edges", lfr(SMALL).edges / lfr(nodes).edges
        np.savetxt(folder / file, edges(nodes), fmt="%d")
        peer = igraph.Graph(nodes, edges(nodes))
        ours = partial(communities.find_communities, lfr(nodes))
        our_command = partial(command, "communities", file, "--format", "json", folder=folder)
        leiden_script = partial(peer_script, "leiden_igraph", file, folder=folder)
        yield Figure(f"{name}: NMI", partial(quality, nodes, peer), 0.95)
        yield Race(f"{name}, in Python", ours, louvain, "networkx's Louvain", 2, share)
        yield Race(f"{name}, by command", our_command, louvain_script, "networkx's Louvain", 2, share)
        leiden = partial(peer.community_leiden, "modularity")
        yield Race(f"{name}, in Python, beside Leiden", ours, leiden, "igraph's Leiden", 2)
        yield Race(f"{name}, by command, beside Leiden", our_command, leiden_script, "igraph's Leiden", 2)
    sizes = f"at {LARGE:,} nodes over that at {SMALL:,}"
    yield Figure(f"LFR, time an edge {sizes}", partial(growth, best_seconds, "µs", 1e6), 2, at_most=True)
    yield Figure(f"LFR, memory an edge {sizes}", partial(growth, peak_bytes, "bytes", 1), 1.25, at_most=True)

    blocks = graphs.as_graph("sbm")
    network = nx.Graph(blocks.adjacency)
    nx.write_edgelist(network, folder / "blocks.edges", data=False)
    yield Race(
        "Five blocks of 40, in Python",
        partial(communities.find_communities, blocks),
        partial(nx.community.louvain_communities, network, seed=0),
        "networkx's Louvain",
        2,
    )
    yield Race(
        "Five blocks of 40, by command (start-up alone)",
        partial(command, "communities", "blocks.edges", "--format", "json", folder=folder),
        partial(peer_script, "louvain_networkx", "blocks.edges", folder=folder),
        "networkx's Louvain",
        2,
    )
