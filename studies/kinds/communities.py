"""Community detection by coupling from the past (Asadi et al.), beside spectral partitioning and Louvain."""

from dataclasses import replace
from typing import TYPE_CHECKING, get_args

import numpy as np

from estimators import communities, graphs
from estimators.communities.names import (
    COST_HELP,
    MAX_GROUPS_HELP,
    METHOD_HELP,
    CostName,
    Method,
    check_max_groups,
    check_method,
    usual_cost,
)
from estimators.errors import unknown_name
from studies.axes import REPLICATE
from studies.figures import Figure
from studies.graph_axis import GRAPH
from studies.protocol import Axis, Kind, Option, Values, Variable

if TYPE_CHECKING:
    from studies.block import Block
    from studies.study import Study

_BY_ALGORITHM, _BY_GRAPH = ("graph", "algorithm", "replicate"), ("graph", "replicate")


def compute(block: Block) -> Values:
    values = block.empty_over("replicate")
    stream = block.stream("graph")
    for column, replicate in enumerate(block.replicates):
        graph = block["graph"].draw(int(stream.child("graph").generator(replicate).integers(2**63)), block.edition)
        attribute = block["truth"] or graphs.truth_attribute(graph)
        known = graphs.known_communities(graph, attribute) if attribute else np.full(graph.size, -1)
        values["edges"][column], values["mixing"][column] = graph.edges, communities.mixing(graph, known)
        for row, method in enumerate(block["algorithm"]):
            # Every method starts from the same numbers, so that "walks" is the first stage of this very "consensus".
            generator = stream.child("method").generator(replicate)
            cost = block["cost"] or (usual_cost(method) if block.edition == 1 else None)
            found = communities.find_communities(
                graph, method=method, cost=cost, max_groups=block["max_groups"], seed=generator
            )
            scores = communities.agreement(known, found.partition)._asdict()
            for name, value in (scores | {"modularity": found.modularity, "communities": found.count}).items():
                values[name][row, column] = value
    return {**values, "nodes": block["graph"].nodes}


def check(study: Study) -> None:
    truth = study.options["truth"]
    for source in study.objects("graph"):
        if truth is not None and truth not in source.attributes:
            raise unknown_name(f"attribute of the nodes of {source.name}", truth, source.attributes)
        for method in study.axes["algorithm"]:
            check_method(str(method), name=source.name, nodes=source.nodes)


KIND = Kind(
    name="communities",
    help="How well coalescing walks, spectral partitioning and Louvain recover a graph's communities.",
    axes=(
        GRAPH,
        Axis(
            "algorithm",
            METHOD_HELP,
            "shared",
            str,
            "consensus,poster,spectral,louvain",
            choices=get_args(Method),
            former_name="method",
        ),
        replace(REPLICATE, help="Independent runs for each graph and algorithm.", default="10"),
    ),
    options=(
        Option("cost", COST_HELP, CostName | None, None),
        Option("max_groups", MAX_GROUPS_HELP, int | None, None, check_max_groups, formerly={1: 64}),
        Option("truth", "The attribute that holds the known communities, if not a usual one.", str | None, None),
    ),
    variables=(
        Variable("nmi", "Normalised mutual information with the known communities", _BY_ALGORITHM, summary="spread"),
        Variable("adjusted_rand", "Adjusted Rand index against the known communities", _BY_ALGORITHM, summary="spread"),
        Variable("modularity", "Modularity of the partition found", _BY_ALGORITHM, summary="mean"),
        Variable("communities", "Number of communities found", _BY_ALGORITHM, "int64", summary="mean"),
        Variable("mixing", "Measured share of the weight between known communities", _BY_GRAPH, summary="mean"),
        Variable("edges", "Number of edges", _BY_GRAPH, "int64", summary="mean"),
        Variable("nodes", "Number of nodes", ("graph",), "int64"),
    ),
    compute=compute,
    check=check,
    answer=("nmi_mean", "adjusted_rand_mean", "modularity_mean", "communities_mean"),
    figures=(
        Figure(
            "recovery",
            "Agreement with the known communities.",
            "nmi_mean",
            "Normalised mutual information",
            ("graph",),
            ("algorithm",),
            limits=(0, 1),
        ),
        Figure(
            "mixing",
            "Agreement with the known communities, as more weight lies between them.",
            "nmi_mean",
            "Normalised mutual information",
            ("mixing_mean",),
            ("algorithm",),
            limits=(0, 1),
        ),
        Figure(
            "modularity",
            "The modularity of the partition found.",
            "modularity_mean",
            "Modularity",
            ("graph",),
            ("algorithm",),
        ),
    ),
)
