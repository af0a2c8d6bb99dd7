"""Random graphs with planted communities, which are kept in the attribute ``community``.

Nodes are numbered in random order, so that no method can learn the communities from the numbering.
"""

import itertools
from collections.abc import Callable

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.graphs.graph import Graph, check_size


def sbm(blocks: int = 5, size: int = 40, p: float = 0.65, q: float = 0.05, seed: int = 0) -> Graph:
    """Stochastic block model: pairs are joined with chance p inside a block, and q between blocks."""
    _require(blocks >= 1 and size >= 1, "blocks and size must be at least 1")
    _require(0 <= p <= 1 and 0 <= q <= 1, "p and q must lie in [0, 1]")
    generator, nodes = _generator(seed), blocks * size
    check_size("the graph", nodes=nodes)
    check_size("the graph", nodes=nodes, edges=nodes * (p * (size - 1) + q * (nodes - size)) / 2)

    def chosen(cells: int, chance: float) -> IntArray:
        return generator.choice(cells, generator.binomial(cells, chance), replace=False, shuffle=False)

    # Each cell of the adjacency matrix is drawn, and those above the diagonal are kept.
    tails, offsets = np.divmod(chosen(nodes * size, p), size)
    inside = np.column_stack([tails, tails // size * size + offsets])
    tails, offsets = np.divmod(chosen(nodes * (nodes - size), q), max(nodes - size, 1))
    between = np.column_stack([tails, offsets + size * (offsets >= tails // size * size)])
    ends = np.concatenate([inside, between])
    return _shuffled(ends[ends[:, 0] < ends[:, 1]], np.arange(nodes) // size, generator)


def lfr(
    n: int,
    mu: float = 0.3,
    degree: float = 20.0,
    max_degree: int = 50,
    min_size: int = 20,
    max_size: int = 100,
    tau1: float = 2.5,
    tau2: float = 1.5,
    seed: int = 0,
) -> Graph:
    """networkx's LFR benchmark, with power-law degrees and community sizes. Its true mixing exceeds mu."""
    import networkx as nx

    generator = _generator(seed)
    _require(0 <= mu <= 1, "mu must lie in [0, 1]")
    _require(1 <= degree <= max_degree, "degree must lie between 1 and max_degree")
    _require(2 <= min_size <= max_size, "min_size must lie between 2 and max_size")
    # Otherwise a node can run out of partners, and the generator never returns.
    _require(n >= max_size + max_degree, "n must be at least max_size + max_degree")
    _require(round(max_degree * (1 - mu)) < max_size, "max_size must exceed max_degree·(1 - mu)")
    check_size("the graph", nodes=n, edges=n * degree / 2)
    sizes = {"min_community": min_size, "max_community": max_size, "max_degree": max_degree}
    try:
        network = nx.LFR_benchmark_graph(n, tau1, tau2, mu, average_degree=degree, seed=seed, **sizes)
    except nx.NetworkXException as error:
        raise InputError(f"networkx cannot build this graph ({error}). Change the seed, degrees or sizes.") from None
    ends = np.fromiter(itertools.chain.from_iterable(network.edges), np.int64).reshape(-1, 2)
    first_members = [min(network.nodes[node]["community"]) for node in range(n)]
    return _shuffled(ends[ends[:, 0] != ends[:, 1]], np.unique(first_members, return_inverse=True)[1], generator)


FAMILIES: dict[str, Callable[..., Graph]] = {"sbm": sbm, "lfr": lfr}


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise InputError(f"{rule}.")


def _generator(seed: int) -> np.random.Generator:
    _require(seed >= 0, "seed must be at least 0")
    return np.random.default_rng(seed)


def _shuffled(ends: IntArray, communities: IntArray, generator: np.random.Generator) -> Graph:
    numbers = generator.permutation(len(communities))
    planted = communities[np.argsort(numbers)].tolist()
    return Graph.from_edges(range(len(numbers)), *numbers[ends].T, attributes={"community": planted})
