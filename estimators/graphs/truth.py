"""Known communities, from an attribute of the nodes, a file, or an object in memory."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estimators import files
from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.files.cells import is_number, quoted
from estimators.graphs.edge_list import content_rows
from estimators.graphs.graph import Graph

TRUTH_NAMES = ("community", "gt", "ground_truth", "truth", "club", "block", "cluster", "group", "class", "value")


def truth_attribute(graph: Graph) -> str | None:
    """The attribute that by its name holds known communities."""
    present = {name.lower(): name for name in graph.attributes}
    return next((present[name] for name in TRUTH_NAMES if name in present), None)


def known_communities(graph: Graph, truth: Any) -> IntArray:
    """A number for each node's known community, or -1 where it has none.

    ``truth`` is an attribute's name, a file of nodes and communities, a mapping from nodes, or a value for each node.
    """
    if isinstance(truth, Mapping):
        values = _by_node(graph, {files.as_label(node): value for node, value in truth.items()}, "the truth")
    elif not isinstance(truth, str | os.PathLike):
        values = list(truth)
        if len(values) != graph.size:
            raise InputError(f"the truth has {len(values):,} values, but {graph.name} has {graph.size:,} nodes.")
    elif attribute := next((name for name in graph.attributes if name.lower() == str(truth).lower()), None):
        values = graph.attributes.get(str(truth), graph.attributes[attribute])
    elif os.path.exists(truth):
        values = _read(graph, Path(truth))
    else:
        known = quoted(graph.attributes, 20) or "none"
        raise InputError(f'"{truth}" is neither a file nor an attribute of the nodes of {graph.name} ({known}).')
    numbers: dict[Any, int] = {"": -1, "nan": -1, "NA": -1}
    names = (frozenset(v) if isinstance(v, set | frozenset) else files.as_label(v) for v in values)
    return np.array([numbers.setdefault(name, len(numbers) - 3) for name in names], np.int64)


def _read(graph: Graph, path: Path) -> Sequence[Any]:
    rows = content_rows(files.read_table(path))
    if all(len(row) == 1 for _, row in rows):
        raise InputError(f"{path.name} must have two columns, a node and its community, but has one.")
    given: dict[str, str] = {}
    nodes = set(map(files.as_label, graph.labels))
    if files.as_label(rows[0][1][0]) not in nodes and not is_number(rows[0][1][0]):
        rows = rows[1:]
    for line, row in rows:
        if len(row) > 2:
            raise InputError(f"{path.name}, line {line}: expected a node and its community, not {len(row)} values.")
        node, community = map(files.as_label, [*row, ""][:2])
        if given.setdefault(node, community) != community:
            raise InputError(f'{path.name}, line {line}: node "{node}" is given a second community.')
    return _by_node(graph, given, path.name)


def _by_node(graph: Graph, given: Mapping[str, Any], name: str) -> Sequence[Any]:
    labels = list(map(files.as_label, graph.labels))
    if given.keys().isdisjoint(labels) and "id" in graph.attributes:
        labels = list(map(files.as_label, graph.attributes["id"]))
    missing, strangers = [label for label in labels if label not in given], sorted(given.keys() - set(labels))
    if missing and (strangers or not given):  # Numbering from 0 in one file and from 1 in the other looks like this.
        raise InputError(
            f"{name} and {graph.name} name their nodes differently: only the graph has {quoted(missing, 3)}, "
            f"and only the truth has {quoted(strangers, 3) or 'nothing'}."
        )
    return [given.get(label) for label in labels]
