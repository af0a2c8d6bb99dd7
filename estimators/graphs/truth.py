"""Known communities, from an attribute of the nodes, a file, or an object in memory."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from estimators import files
from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.files.cells import is_number, quoted
from estimators.graphs.edge_list import lookalikes
from estimators.graphs.graph import Graph
from estimators.graphs.layout import content_rows

TRUTH_NAMES = ("community", "gt", "ground_truth", "truth", "club", "block", "cluster", "group", "class", "value")

type Truth = str | os.PathLike[str] | Mapping[Any, object] | Iterable[object]
"""An attribute's name, a file of nodes and communities, a mapping from nodes, or a value for each node."""


def truth_attribute(graph: Graph) -> str | None:
    """The attribute that by its name holds known communities."""
    present = {name.lower(): name for name in graph.attributes}
    return next((present[name] for name in TRUTH_NAMES if name in present), None)


def known_communities(graph: Graph, truth: Truth) -> IntArray:
    """A number for each node's known community, or -1 where it has none."""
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
    numbers: dict[str | frozenset[object], int] = {"": -1, "nan": -1, "NA": -1}
    names = (frozenset(v) if isinstance(v, set | frozenset) else files.as_label(v) for v in values)
    return np.array([numbers.setdefault(name, len(numbers) - 3) for name in names], np.int64)


def _read(graph: Graph, path: Path) -> Sequence[object]:
    """Columns of nodes and communities, or for nodes that are numbered in a run, the communities alone."""
    rows = content_rows(files.read_table(path))
    nodes = set(map(files.as_label, [*graph.labels, *graph.attributes.get("id", ())]))
    width = max((len(row) for _, row in rows), default=0)
    if width < 2:
        return _in_order(graph, [row[0] for _, row in rows], path.name)
    label_of = cache(files.as_label)
    columns = [[label_of(row[k]) if k < len(row) else "" for _, row in rows] for k in range(width)]
    keys = max(columns, key=lambda column: len(nodes.intersection(column)))
    others = [column for column in columns if column is not keys and any(column)]
    named = [column for column in others if column[0].lower() in TRUTH_NAMES]
    if len(named or others) != 1:
        raise InputError(f'{path.name} has {width} columns. Head the one that holds the communities "community".')
    (groups,), given = named or others, dict[str, str]()
    start = int(keys[0] not in nodes and not is_number(keys[0]))
    for (line, _), node, community in zip(rows[start:], keys[start:], groups[start:], strict=True):
        if given.setdefault(node, community) != community:
            raise InputError(f'{path.name}, line {line}: node "{node}" is given a second community.')
    if alike := [name for name in lookalikes(dict.fromkeys(given.values())) if len(name) > 1]:
        raise InputError(f"{path.name}: the communities {quoted(alike)} may be one. Spell them alike, or unlike.")
    return _by_node(graph, given, path.name)


def _in_order(graph: Graph, values: list[str], name: str) -> Sequence[object]:
    if len(values) == graph.size + 1 and not is_number(values[0]) and values[0] not in values[1:]:
        values = values[1:]
    for first in (0, 1):
        given = dict(zip(map(str, itertools.count(first)), values, strict=False))
        if given.keys() == set(graph.labels):
            return [given[label] for label in graph.labels]
    raise InputError(
        f"{name} has one column, which will do only with a row for each node, and nodes numbered from 0 or 1. "
        "Give two: the node and its community."
    )


def _by_node(graph: Graph, given: Mapping[str, object], name: str) -> Sequence[object]:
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
