"""From a graph to its communities, by any of the methods."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np

from estimators.arrays import IntArray
from estimators.communities.baselines import Groups, louvain_partition, spectral_partition
from estimators.communities.consensus import consensus_partitions
from estimators.communities.costs import COSTS, Tally, modularity, tally
from estimators.communities.geometry import is_geometric
from estimators.communities.names import CostName, Method, check_max_groups, check_method, usual_cost
from estimators.communities.network import Network, Nodes, connected_parts, shuffled_network, singletons
from estimators.communities.poster import poster_partitions
from estimators.communities.refinement import refine
from estimators.communities.result import NEVER, Communities, CriticalTime, Merges, by_size
from estimators.errors import InputError, unknown_name
from estimators.graphs.graph import Graph
from estimators.graphs.like import GraphLike
from estimators.graphs.load import as_graph
from estimators.graphs.reading import GraphReading
from estimators.graphs.truth import Truth, known_communities
from estimators.samplers.streams import Stream

_WALKS = {"consensus": consensus_partitions, "walks": consensus_partitions, "poster": poster_partitions}
_CHOOSE_THEIR_COST = ("consensus", "moves", "spectral")
"""Not ``walks``, which leaves communities in pieces, whose borders triangles cross in any graph."""
_GEOMETRIC_NOTE = (
    "Cost: modularity. Triangles cross the borders between communities, as in a geometric graph, where the "
    "description length would find patches."
)


def find_communities(
    graph: GraphLike,
    *,
    method: Method = "consensus",
    cost: CostName | None = None,
    groups: int | None = None,
    max_groups: int | None = None,
    truth: Truth | None = None,
    seed: int | np.random.Generator = 0,
    reading: GraphReading | None = None,
    **options: object,
) -> Communities:
    """Partition a graph into communities, by random walks that coalesce.

    Parameters
    ----------
    graph : GraphLike
        A file, a spec such as ``"lfr:n=1000"``, a networkx graph, or a matrix of weights.
    method : {"consensus", "poster", "spectral", "louvain", "walks", "moves"}
        ``consensus`` runs coalescing walks and then local moves, and ``walks`` and ``moves`` are those stages alone.
        ``poster`` is the method of Asadi et al., ``spectral`` uses the walk's eigenvectors, and ``louvain`` is
        networkx's.
    cost : {"description", "modularity", "j"}, optional
        What is minimised. By default it is the description length; but modularity for ``poster`` and ``louvain``, and
        on a graph that proves to be geometric.
    groups : int, optional
        The number of communities, for the spectral method.
    max_groups : int, optional
        The most communities that the spectral method tries in a component.
    truth : str, path, mapping or sequence, optional
        Known communities to score the result against: an attribute of the nodes, a file of nodes and communities, a
        mapping from nodes, or a value for each node. They play no part in finding the partition.
    seed : int or numpy.random.Generator
        Keys the random numbers.
    reading, **options
        How to read the graph, as for :func:`as_graph`.

    Returns
    -------
    Communities
        ``membership`` maps each node to its community, and ``count``, ``modularity`` and ``cost`` describe the
        partition. With a ``truth``, ``scores`` holds ``nmi`` and ``adjusted_rand``.

    Examples
    --------
    >>> found = lazychain.find_communities("sbm:blocks=3,size=20,p=0.9,q=0.02", truth="community")
    >>> found.count
    3
    >>> found.scores
    Agreement(nmi=1.0, adjusted_rand=1.0)
    """
    if cost is not None and cost not in COSTS:
        raise unknown_name("cost", cost, get_args(CostName))
    if groups is not None and method != "spectral":
        raise InputError("only the spectral method takes a number of groups; the others find it.")
    check_max_groups(max_groups)
    graph = as_graph(graph, reading, **options)
    known = None if truth is None else known_communities(graph, truth)
    check_method(method, name=graph.name, nodes=graph.size)
    generator = seed if isinstance(seed, np.random.Generator) else Stream(seed, "communities").generator()
    found = _by_suitable_cost(graph, method, Groups(groups, max_groups), cost, generator)
    notes = found.notes
    if known is not None and (unknown := int(np.sum(known < 0))):
        notes += (f"Nodes with no known community ({unknown:,}) are left out of the scores.",)
    return replace(found, notes=notes, truth=known, seed=None if isinstance(seed, np.random.Generator) else seed)


def _by_suitable_cost(
    graph: Graph, method: Method, groups: Groups, cost: CostName | None, generator: np.random.Generator
) -> Communities:
    network, positions = shuffled_network(graph, generator)
    find = partial(_find, graph, network, positions, method, groups)
    if cost is not None or groups.exactly is not None or method not in _CHOOSE_THEIR_COST:
        return find(cost or usual_cost(method), generator)
    afresh = copy.deepcopy(generator)  # So the second result is the one that asking for modularity gives.
    found = find("description", generator)
    if not is_geometric(network, found.partition[np.argsort(positions)].astype(np.uint32)):
        return found
    found = find("modularity", afresh)
    return replace(found, notes=(*found.notes, _GEOMETRIC_NOTE))


def _find(
    graph: Graph,
    network: Network,
    positions: IntArray,
    method: Method,
    groups: Groups,
    cost: CostName,
    generator: np.random.Generator,
) -> Communities:
    components = connected_parts(network)
    notes = [*graph.notes, *_treatment(graph, components, cost)]
    has_edges = len(network.targets) > 0
    merges = Merges(positions, np.full(graph.size, NEVER), np.arange(graph.size))
    history = _record(_WALKS[method](network, generator), merges, cost) if has_edges and method in _WALKS else ()
    best = min(history, key=lambda critical: critical.cost, default=None)
    partition = merges.clusters(best.time if best else 0).astype(np.uint32)
    if has_edges and method == "spectral":
        partition = spectral_partition(network, COSTS[cost], groups, generator)
    elif has_edges and method == "louvain":
        partition = louvain_partition(network, generator)
    elif has_edges and method in ("consensus", "moves"):
        partition = _refined(network, partition, components, cost, generator, notes)
    counts = tally(network, partition)
    return Communities(
        graph=graph,
        method=method,
        cost_name=cost,
        partition=by_size(partition)[positions],
        cost=COSTS[cost](counts),
        modularity=modularity(counts),
        critical_times=history,
        best_time=best.time if best else None,
        notes=tuple(notes),
        merges=merges,
    )


def _record(stages: Iterable[tuple[int, Nodes, Tally]], merges: Merges, cost: CostName) -> tuple[CriticalTime, ...]:
    history, nodes = [], singletons(len(merges.times))
    for time, clusters, counts in stages:
        joined = (clusters != nodes) & (merges.times == NEVER)
        merges.times[joined], merges.parents[joined] = time, clusters[joined]
        history.append(CriticalTime(time, len(counts.sizes), COSTS[cost](counts), modularity(counts)))
    return tuple(history)


def _refined(
    network: Network, start: Nodes, components: Nodes, cost: CostName, generator: np.random.Generator, notes: list[str]
) -> Nodes:
    def cost_of(partition: Nodes) -> float:
        return COSTS[cost](tally(network, partition))

    best = min(refine(network, start, cost, generator), start, key=cost_of)
    if cost != "description" or cost_of(best) < cost_of(components):
        return best
    best = refine(network, start, "modularity", generator)
    if modularity(tally(network, best)) < modularity(tally(network, components)) + 1e-12:
        return components
    notes.append("No split shortens the description, so these communities, found by modularity, may be chance.")
    return best


def _treatment(graph: Graph, components: Nodes, cost: CostName) -> list[str]:
    """How weights, direction, loops and components are treated."""
    weights = "none, so every edge counts 1"
    if graph.weighted:
        weights = "used by the walks, but J counts edges" if cost == "j" else "used, as strengths of ties"
    direction = "undirected"
    if graph.directed:
        direction = f"ignored; arcs both ways {'add their weights' if graph.weighted else 'are one edge'}"
    sizes = np.bincount(components)
    parts = "1" if len(sizes) == 1 else f"{len(sizes):,}, and no community spans two"
    if isolated := np.sum(sizes == 1):
        parts += f"; each isolated node ({isolated:,}) is a community"
    loops = f"{graph.loops:,} left out" if graph.loops else "none"
    return [f"Weights: {weights}.", f"Direction: {direction}.", f"Loops: {loops}.", f"Components: {parts}."]
