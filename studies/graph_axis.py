"""Graphs as an axis of objects. A file is stored whole, and a family by its spec, to be drawn on the workers."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from estimators import graphs
from studies.protocol import Axis, Input, InputType

if TYPE_CHECKING:
    from estimators.chains import Reading
    from estimators.graphs import Graph, GraphLike
    from estimators.specs import Spec

_TRUTH_SUFFIXES = (".clusters", ".communities", ".truth")
_MOST_NODES_TRIED = 5000


class GraphSource(NamedTuple):
    name: str
    nodes: int
    attributes: tuple[str, ...]
    draw: Callable[[int, int], Graph]
    """From a seed, which only a family whose spec has none heeds, and the study's edition."""


def _load(source: GraphLike, reading: Reading) -> list[Input]:
    if specs := graphs.graph_specs(source):
        return list(map(_family_input, specs))
    options = graphs.GraphReading(reading.weight, reading.unweighted, reading.directed, reading.edge_header)
    graph = graphs.as_graph(source, options)
    codes = {name: graphs.known_communities(graph, name) for name in graph.attributes}
    notes = list(graph.notes)
    beside = [Path(source).with_suffix(s) for s in _TRUTH_SUFFIXES] if isinstance(source, str | os.PathLike) else []
    for path in [path for path in beside if path.is_file() and graphs.truth_attribute(graph) is None][:1]:
        codes["truth"] = graphs.known_communities(graph, path)
        notes.append(f"The known communities are from {path.name}.")
    attributes = np.array(list(codes.values()), np.int64).ravel()
    identity = hashlib.sha256(f"{graph.digest}{list(codes)}".encode() + attributes.tobytes()).hexdigest()[:32]
    arrays = {"row_starts": graph.row_starts, "targets": graph.targets, "weights": graph.weights}
    details = {"nodes": graph.labels, "directed": graph.directed, "attributes": list(codes), "notes": notes}
    return [Input(graph.name, f"sha256:{identity}", arrays | {"attributes": attributes}, details)]


def _family_input(spec: Spec) -> Input:
    model = spec.build()
    if model.nodes <= _MOST_NODES_TRIED:  # Some parameters prove impossible only when a graph is drawn.
        model.draw(spec.arguments.get("seed", 0))
    canonical = spec.canonical if "seed" in spec.arguments else spec.canonical.removesuffix(",seed=0")
    return Input(spec.label, canonical, details={"spec": canonical})


def _restore(value: Input) -> GraphSource:
    if "spec" in value.details:
        (spec,) = graphs.graph_specs(value.details["spec"])

        def draw(seed: int, edition: int) -> Graph:
            model = _in_edition(spec, edition).build()
            return replace(model.draw(spec.arguments.get("seed", seed)), name=value.label)

        return GraphSource(value.label, spec.build().nodes, ("community",), draw)
    labels, names = tuple(value.details["nodes"]), tuple(value.details["attributes"])
    codes = value.arrays["attributes"].reshape(len(names), len(labels)).tolist()
    graph = graphs.Graph(
        value.arrays["row_starts"],
        value.arrays["targets"],
        value.arrays["weights"],
        labels,
        value.details["directed"],
        value.label,
        attributes={name: [None if c < 0 else c for c in row] for name, row in zip(names, codes, strict=True)},
    )
    return GraphSource(value.label, graph.size, names, lambda seed, edition: graph)


def _in_edition(spec: Spec, edition: int) -> Spec:
    """In the first edition, ``lfr`` was networkx's."""
    if edition == 1 and spec.family is graphs.FAMILIES["lfr"]:
        return replace(spec, family=graphs.FAMILIES["lfr-networkx"])
    return spec


GRAPH = Axis(
    "graph",
    "A file, or a spec such as lfr:n=1000,mu=0.1|0.3. A spec without a seed gives each replicate a new graph.",
    "single",
    str,
    inputs=InputType(_load, _restore, families=lambda: graphs.FAMILIES),
)
