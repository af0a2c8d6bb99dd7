"""Random graphs with planted communities, which are kept in the attribute ``community``.

Nodes are numbered in random order, so that no method can learn the communities from the numbering.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.graphs.graph import Graph, check_size
from estimators.graphs.lfr import Parameters, draw_by_networkx, draw_graph

type Drawing = Callable[[Parameters, int], tuple[IntArray, IntArray]]


class Model(NamedTuple):
    """A member of a family, checked but not yet drawn."""

    nodes: int
    draw: Callable[[int], Graph]
    """From a seed."""


def sbm(blocks: int = 5, size: int = 40, p: float = 0.65, q: float = 0.05, seed: int = 0) -> Model:
    """Stochastic block model: pairs are joined with chance p inside a block, and q between blocks."""
    _require(blocks >= 1 and size >= 1 and seed >= 0, "blocks and size must be at least 1, and seed at least 0")
    _require(0 <= p <= 1 and 0 <= q <= 1, "p and q must lie in [0, 1]")
    nodes = blocks * size
    check_size("the graph", nodes=nodes, edges=nodes * (p * (size - 1) + q * (nodes - size)) / 2)
    return Model(nodes, partial(_draw_blocks, nodes, size, p, q))


def _lfr_parameters(
    n: int,
    mu: float = 0.3,
    degree: float = 20.0,
    max_degree: int = 50,
    min_size: int = 20,
    max_size: int = 100,
    tau1: float = 2.5,
    tau2: float = 1.5,
    seed: int = 0,
) -> Parameters:
    _require(0 <= mu <= 1, "mu must lie in [0, 1]")
    _require(min(tau1, tau2) > 1 and seed >= 0, "tau1 and tau2 must exceed 1, and seed must be at least 0")
    _require(2 <= degree < max_degree, "degree must be at least 2, and less than max_degree")
    _require(2 <= min_size <= max_size, "min_size must lie between 2 and max_size")
    # Otherwise a node can run out of partners, and networkx's generator never returns.
    _require(n >= max_size + max_degree, "n must be at least max_size + max_degree")
    _require(round(max_degree * (1 - mu)) < max_size, "max_size must exceed max_degree·(1 - mu)")
    check_size("the graph", nodes=n, edges=n * degree / 2)
    return Parameters(n, mu, degree, max_degree, min_size, max_size, tau1, tau2)


def _lfr_family(draw: Drawing, summary: str) -> Callable[..., Model]:
    @wraps(_lfr_parameters)
    def family(**arguments: Any) -> Model:
        parameters = _lfr_parameters(**arguments)
        return Model(parameters.nodes, partial(_draw_lfr, draw, parameters))

    family.__doc__ = summary
    return family


FAMILIES: dict[str, Callable[..., Model]] = {
    "sbm": sbm,
    "lfr": _lfr_family(
        draw_graph, "The LFR benchmark: power-law degrees and sizes, and a share mu of the edges between communities."
    ),
    "lfr-networkx": _lfr_family(
        draw_by_networkx, "networkx's version of the LFR benchmark, whose measured mixing is about 1.5 times mu."
    ),
}


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise InputError(f"{rule}.")


def _draw_blocks(nodes: int, size: int, p: float, q: float, seed: int) -> Graph:
    """Each cell of the adjacency matrix is drawn, and those above the diagonal are kept."""
    generator = np.random.default_rng(seed)

    def chosen(cells: int, chance: float) -> IntArray:
        return generator.choice(cells, generator.binomial(cells, chance), replace=False, shuffle=False)

    tails, offsets = np.divmod(chosen(nodes * size, p), size)
    inside = np.column_stack([tails, tails // size * size + offsets])
    tails, offsets = np.divmod(chosen(nodes * (nodes - size), q), max(nodes - size, 1))
    between = np.column_stack([tails, offsets + size * (offsets >= tails // size * size)])
    ends = np.concatenate([inside, between])
    return _shuffled(ends[ends[:, 0] < ends[:, 1]], np.arange(nodes) // size, generator)


def _draw_lfr(draw: Drawing, parameters: Parameters, seed: int) -> Graph:
    return _shuffled(*draw(parameters, seed), np.random.default_rng(seed))


def _shuffled(ends: IntArray, communities: IntArray, generator: np.random.Generator) -> Graph:
    numbers = generator.permutation(len(communities))
    planted = communities[np.argsort(numbers)].tolist()
    return Graph.from_edges(range(len(numbers)), *numbers[ends].T, attributes={"community": planted})
