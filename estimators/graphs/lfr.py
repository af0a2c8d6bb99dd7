"""The benchmark of Lancichinetti, Fortunato and Radicchi, in which a share μ of each node's edges leave its community.

Degrees and the sizes of communities follow power laws. Each degree is split into an inner and an outer part, and the
ends of edges are paired at random: inside each community, and then between communities.
"""

import itertools
import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError

_ATTEMPTS = 50
_NETWORKX_ATTEMPTS = 10
_MOST_SWAPS = 200
_MIXING_TOLERANCE = 0.01
_MOST_LOST = 0.05
"""The share of the edges that may be left out because the degrees that were drawn have no simple graph."""


@dataclass(frozen=True)
class Parameters:
    nodes: int
    mu: float
    degree: float
    max_degree: int
    min_size: int
    max_size: int
    degree_exponent: float
    size_exponent: float


def draw_graph(parameters: Parameters, seed: int) -> tuple[IntArray, IntArray]:
    """The ends of each edge, and the community of each node. The measured mixing is μ, to within 0.01."""
    generator = np.random.default_rng([seed, 1])
    for _ in range(_ATTEMPTS):
        degrees = _degrees(parameters, generator)
        wanted = _rounded((1 - parameters.mu) * degrees, generator)
        sizes = _sizes(parameters, max(parameters.min_size, int(wanted.min()) + 1), generator)
        if sizes is None:
            continue
        communities = _seated(wanted, sizes, generator)
        inner = np.minimum(wanted, sizes[communities] - 1)
        outer = _rounded((degrees - wanted) * np.where(inner < wanted, inner / np.maximum(wanted, 1), 1), generator)
        inside = _inner_edges(inner, communities, generator)
        between = _paired(np.repeat(np.arange(parameters.nodes), outer), communities, generator)
        edges = len(inside) + len(between)
        is_whole = 2 * edges >= (1 - _MOST_LOST) * degrees.sum()
        if is_whole and abs(len(between) - parameters.mu * edges) <= max(1, _MIXING_TOLERANCE * edges):
            return np.array(inside + between, np.int64), communities
    raise InputError(
        f"cannot build this LFR graph: in {_ATTEMPTS} draws, no communities of these sizes fitted n, the degrees and "
        "mu. Raise n, or change the sizes or the degrees."
    )


def draw_by_networkx(parameters: Parameters, seed: int) -> tuple[IntArray, IntArray]:
    """The same from networkx's generator, without its loops. It adds outer edges, so its mixing is well above μ."""
    import networkx as nx

    source = random.Random(seed)
    for attempts_left in reversed(range(_NETWORKX_ATTEMPTS)):
        try:
            network = nx.LFR_benchmark_graph(
                parameters.nodes,
                parameters.degree_exponent,
                parameters.size_exponent,
                parameters.mu,
                average_degree=parameters.degree,
                max_degree=parameters.max_degree,
                min_community=parameters.min_size,
                max_community=parameters.max_size,
                seed=source,
            )
            break
        except nx.NetworkXException as error:  # The sizes that were drawn may not fit the degrees.
            if not attempts_left:
                raise InputError(
                    f"networkx cannot build this LFR graph ({error}). Change its degrees or sizes."
                ) from None
    ends = np.fromiter(itertools.chain.from_iterable(network.edges), np.int64).reshape(-1, 2)
    first_members = [min(network.nodes[node]["community"]) for node in range(len(network))]
    return ends[ends[:, 0] != ends[:, 1]], np.unique(first_members, return_inverse=True)[1]


def _degrees(parameters: Parameters, generator: np.random.Generator) -> IntArray:
    """From a power law that is cut off below, so as to have the wanted mean. Its least degree may have less weight."""
    degrees = np.arange(parameters.max_degree, 0, -1)
    weights = _power_law(degrees, parameters.degree_exponent)
    excess = np.cumsum(weights * (degrees - parameters.degree))
    if excess[-1] > 0:
        raise InputError(
            f"cannot build this LFR graph: with this tau1 and max_degree, degree must be at least "
            f"{weights @ degrees:.3g}."
        )
    least = int(np.argmax(excess < 0)) or len(degrees) - 1
    weights[least], weights[least + 1 :] = excess[least - 1] / (parameters.degree - degrees[least]), 0
    return generator.choice(degrees, parameters.nodes, p=weights / weights.sum())


def _sizes(parameters: Parameters, least: int, generator: np.random.Generator) -> IntArray | None:
    """Sizes that sum to n; or ``None``, if those that were drawn cannot be made to within their bounds."""
    possible = np.arange(min(least, parameters.max_size), parameters.max_size + 1)
    weights = _power_law(possible, parameters.size_exponent)
    drawn = generator.choice(possible, parameters.nodes // possible[0] + 1, p=weights)
    sizes = drawn[np.cumsum(drawn) - drawn < parameters.nodes]
    spare, excess = sizes - possible[0], int(sizes.sum()) - parameters.nodes
    if excess <= spare.sum():
        return sizes - generator.multivariate_hypergeometric(spare, excess)
    sizes = sizes[:-1]
    room, lacking = parameters.max_size - sizes, parameters.nodes - int(sizes.sum())
    return sizes + generator.multivariate_hypergeometric(room, lacking) if lacking <= room.sum() else None


def _power_law(values: IntArray, exponent: float) -> FloatArray:
    weights = np.maximum((values / values.min()) ** -exponent, 1e-300)
    return weights / weights.sum()


def _rounded(values: NDArray[np.floating], generator: np.random.Generator) -> IntArray:
    """Each is rounded up or down without bias, and their sum changes by less than 1."""
    whole = np.floor(values)
    return (whole + np.diff(np.floor(np.cumsum(values - whole) + generator.random()), prepend=0)).astype(np.int64)


def _seated(inner: IntArray, sizes: IntArray, generator: np.random.Generator) -> IntArray:
    """A random community for each node that is larger than its inner degree, or else among the largest with room."""
    free, communities = sizes.copy(), np.empty(len(inner), np.int64)
    for degree in np.unique(inner)[::-1]:
        nodes, least = np.flatnonzero(inner == degree), degree + 1
        while free[sizes >= least].sum() < len(nodes):
            least -= 1
        taken = generator.multivariate_hypergeometric(np.where(sizes >= least, free, 0), len(nodes))
        communities[generator.permutation(nodes)] = np.repeat(np.arange(len(sizes)), taken)
        free -= taken
    return communities


def _inner_edges(inner: IntArray, communities: IntArray, generator: np.random.Generator) -> list[tuple[int, int]]:
    edges = []
    for nodes in np.split(np.argsort(communities, kind="stable"), np.cumsum(np.bincount(communities))[:-1]):
        places, names = np.arange(len(nodes)), nodes.tolist()
        edges += [(names[a], names[b]) for a, b in _paired(np.repeat(places, inner[nodes]), places, generator)]
    return edges


def _paired(ends: IntArray, groups: IntArray, generator: np.random.Generator) -> list[tuple[int, int]]:
    """Pair ends at random into distinct edges, none of them within a group.

    A pair that cannot be an edge swaps ends with a random edge until it can, and after many tries is left out.
    """
    edges: list[tuple[int, int]] = []
    present: set[tuple[int, int]] = set()
    group, uniform = groups.tolist(), random.Random(int(generator.integers(2**63))).random

    def fits(a: int, b: int) -> bool:
        return group[a] != group[b] and (a, b) not in present and (b, a) not in present

    def add(a: int, b: int) -> bool:
        if added := fits(a, b):
            edges.append((a, b))
            present.add((a, b))
        return added

    pairs = generator.permutation(ends)[: len(ends) // 2 * 2].reshape(-1, 2).tolist()
    misfits = [pair for pair in pairs if not add(*pair)]
    for a, b in misfits if edges else []:
        for _ in range(_MOST_SWAPS):
            if add(a, b):
                break
            at = int(uniform() * len(edges))
            c, d = edges[at] if uniform() < 0.5 else edges[at][::-1]
            if fits(a, c):
                present.remove(edges[at])
                present.add((a, c))
                edges[at], a = (a, c), d
            a, b = b, a
    return edges
