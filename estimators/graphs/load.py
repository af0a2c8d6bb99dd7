"""Graphs from whatever names or holds them: a spec, a file, or an object in memory."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from estimators import files
from estimators.errors import InputError
from estimators.graphs import formats
from estimators.graphs.edge_list import read_edge_list
from estimators.graphs.families import FAMILIES
from estimators.graphs.graph import Graph
from estimators.graphs.like import GraphLike
from estimators.graphs.reading import GraphReading
from estimators.keywords import with_keywords
from estimators.specs import Spec, expand_spec, family_name, only_member

_BY_SUFFIX: dict[str, Callable[[Path, GraphReading], Graph]] = {
    ".gml": formats.read_gml,
    ".graphml": formats.read_graphml,
    ".mtx": formats.read_matrix_market,
    ".npy": formats.read_array,
    ".xlsx": read_edge_list,
    ".xlsm": read_edge_list,
}
_BY_CONTENT = {
    r"<graphml\b": formats.read_graphml,
    r"^\s*graph\s*\[": formats.read_gml,
    r"^%%MatrixMarket": formats.read_matrix_market,
    r"^\*vertices\b": formats.read_pajek,
}


def read_graph(path: str | os.PathLike[str], reading: GraphReading | None = None) -> Graph:
    """Read an edge list, GML, GraphML, Pajek, or a matrix of weights in Matrix Market or .npy form."""
    path, reading = Path(path), reading or GraphReading()
    if reader := _BY_SUFFIX.get(path.suffix.lower()):
        return reader(path, reading)
    top = files.read_text(path, 2**12) if path.is_file() else ""
    for sign, read in _BY_CONTENT.items():
        if re.search(sign, top, re.MULTILINE | re.IGNORECASE):
            return read(path, reading)
    if re.match(r"\s*(<\?xml|<gexf|\{|(strict )?(di)?graph\b.*\{\s*\n)", top):
        raise InputError(f"{path.name} is in a form that is not read. Save it as an edge list, GML or GraphML.")
    return read_edge_list(path, reading, top)


def load_graphs(source: GraphLike, reading: GraphReading | None = None) -> list[Graph]:
    """Every graph that ``source`` names. Only a spec can name several."""
    reading = reading or GraphReading()
    if isinstance(source, Graph):
        return [source]
    if hasattr(source, "is_multigraph"):
        return [formats.from_networkx(source, reading, name=str(getattr(source, "name", None) or "graph"))]
    if not isinstance(source, str | os.PathLike):
        return [formats.from_matrix(source, reading, name="graph")]
    if specs := graph_specs(source):
        return [replace(spec.build().draw(spec.arguments.get("seed", 0)), name=spec.label) for spec in specs]
    return [read_graph(source, reading)]


def graph_specs(source: GraphLike) -> list[Spec]:
    """The members of a family that ``source`` names, or none if it is not a spec."""
    if not isinstance(source, str) or os.path.exists(source) or not (family_name(source) in FAMILIES or "=" in source):
        return []
    return expand_spec(source, FAMILIES, what="graph family")


def as_graph(source: GraphLike, reading: GraphReading | None = None, **options: object) -> Graph:
    """Read, draw or convert one graph.

    Parameters
    ----------
    source : GraphLike
        A file (an edge list, GML, GraphML, Pajek, Matrix Market or ``.npy``), a spec such as ``"lfr:n=1000"``, a
        networkx graph, or a dense or sparse matrix of weights. A ``Graph`` is returned as it is.
    reading : GraphReading, optional
        The options below, as one record.
    **options
        ``weight`` names the column or attribute that holds the weights, and ``unweighted=True`` gives every edge
        weight 1. For an edge list, ``directed=True`` makes each row an arc, and ``edge_header=True`` says that the
        first row names the columns.

    Returns
    -------
    Graph
        Its ``labels`` name the nodes, ``adjacency`` holds the weights, and ``notes`` say what was assumed.

    Examples
    --------
    >>> graph = lazychain.as_graph([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    >>> graph
    <Graph graph: 3 nodes, 2 edges>
    >>> graph.weighted, graph.directed
    (True, False)
    """
    return only_member(load_graphs(source, with_keywords(reading or GraphReading(), options)), source, "graphs")
