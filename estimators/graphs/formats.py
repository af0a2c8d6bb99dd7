"""Graphs from networkx and from matrices, and so from the file formats that those libraries read."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from estimators import files
from estimators.errors import InputError
from estimators.graphs.graph import Graph, check_size
from estimators.graphs.reading import GraphReading, choose_weight

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import sparray


def from_networkx(network: nx.Graph, reading: GraphReading, *, name: str, parallel_edges_add: bool = True) -> Graph:
    """Edges without the attribute that holds the weights have weight 1."""
    position = {node: index for index, node in enumerate(network)}
    edges = list(network.edges(data=True))
    key, notes = choose_weight(list(dict.fromkeys(key for *_, data in edges for key in data)), reading, name)
    weights = None
    if key is not None:
        default = network.graph.get("edge_default", {}).get(key, 1)
        weights = [_weight(data.get(key, default), source, target, name) for source, target, data in edges]
        if absent := sum(key not in data for *_, data in edges):
            notes.append(f'Edges without "{key}" have weight {default} ({absent:,}).')
    elif network.is_multigraph() and parallel_edges_add and not reading.unweighted:
        weights = [1.0] * len(edges)
    nodes = [data for _, data in network.nodes(data=True)]
    defaults = network.graph.get("node_default", {})
    keys = dict.fromkeys(key for data in nodes for key in data)
    return Graph.from_edges(
        network,
        [position[edge[0]] for edge in edges],
        [position[edge[1]] for edge in edges],
        weights,
        directed=network.is_directed(),
        name=name,
        notes=notes,
        attributes={str(key): [data.get(key, defaults.get(key)) for data in nodes] for key in keys},
    )


def from_matrix(matrix: ArrayLike | sparray, reading: GraphReading, *, name: str, first_label: int = 0) -> Graph:
    """A dense or sparse matrix of weights. The graph is directed unless the matrix is symmetric."""
    from scipy.sparse import coo_array, triu

    try:
        entries = coo_array(matrix if hasattr(matrix, "tocoo") else np.asarray(matrix, float), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is neither a networkx graph nor a matrix of numbers: {error}") from None
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
        raise InputError(f"{name} must be a square matrix, but has shape {entries.shape}.")
    directed = bool((entries != entries.T).nnz)
    if not directed:
        entries = triu(entries)
    labels = range(first_label, first_label + entries.shape[0])
    weights = None if reading.unweighted else entries.data
    return Graph.from_edges(labels, entries.row, entries.col, weights, directed=directed, name=name)


def read_gml(path: Path, reading: GraphReading) -> Graph:
    import networkx as nx

    text = files.read_text(path)
    # Published files repeat edges without saying so, which networkx allows in a multigraph alone.
    lenient = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    with files.reading_file(path, "GML"):
        network = nx.parse_gml(lenient, label=None)
    declared = re.search(r"\bmultigraph\s+1", text) is not None
    graph = from_networkx(network, reading, name=path.name, parallel_edges_add=declared)
    return _named_by_label(graph)


def read_graphml(path: Path, reading: GraphReading) -> Graph:
    import networkx as nx

    with files.reading_file(path, "GraphML"):
        network = nx.read_graphml(path)
    return from_networkx(network, reading, name=path.name)


def read_pajek(path: Path, reading: GraphReading) -> Graph:
    import networkx as nx

    with files.reading_file(path, "Pajek"):
        network = nx.parse_pajek(files.read_text(path).splitlines())
    return from_networkx(network, reading, name=path.name)


def read_matrix_market(path: Path, reading: GraphReading) -> Graph:
    matrix = files.read_market(path, lambda size, entries: check_size(path.name, nodes=size, edges=entries / 2))
    return from_matrix(matrix, reading, name=path.name, first_label=1)


def read_array(path: Path, reading: GraphReading) -> Graph:
    return from_matrix(files.read_arrays(path)[path.stem], reading, name=path.name)


def _named_by_label(graph: Graph) -> Graph:
    """GML numbers its nodes, and keeps their names in ``label``."""
    labels = graph.attributes.get("label")
    if labels is None:
        return graph
    if None in labels or len(set(map(str, labels))) < graph.size:
        return replace(graph, notes=(*graph.notes, "Nodes are named by id, since labels are missing or repeated."))
    return replace(graph, labels=tuple(map(str, labels)), attributes={**graph.attributes, "id": graph.labels})


def _weight(value: str | float, source: object, target: object, name: str) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        raise InputError(f'{name}: the weight of the edge from "{source}" to "{target}" is "{value}".') from None
