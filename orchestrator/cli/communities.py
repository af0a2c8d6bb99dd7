"""``lazychain communities``"""

from typing import Annotated

import typer

from estimators import communities
from estimators.communities.names import COST_HELP, METHOD_HELP, CostName, Method
from estimators.graphs.reading import GraphReading
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, emit, note
from orchestrator.cli.saving import ForceOption, PlotOption, save_picture


@option_group("reading", GraphReading, "Reading files")
def command(
    graph: Annotated[str, typer.Argument(help="An edge list, GML or GraphML file, or a spec such as lfr:n=1000.")],
    reading: GraphReading,
    method: Annotated[
        Method, typer.Option("--method", "--algorithm", case_sensitive=False, help=METHOD_HELP)
    ] = "consensus",
    cost: Annotated[CostName | None, typer.Option(case_sensitive=False, help=COST_HELP)] = None,
    groups: Annotated[int | None, typer.Option(help="The number of communities, for the spectral method.")] = None,
    truth: Annotated[
        str | None, typer.Option(help="Known communities: an attribute of the nodes, or a file of nodes and groups.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Keys the random numbers.")] = 0,
    plot: PlotOption = None,
    force: ForceOption = False,
    output: FormatOption = "table",
) -> None:
    """Find the communities of a graph, by random walks that coalesce."""
    found = communities.find_communities(
        graph, method=method, cost=cost, groups=groups, truth=truth, seed=seed, reading=reading
    )
    for text in found.remarks():
        note(text)
    document = found.document() if output == "json" else None
    emit(output, document=document, tables=list(found.tables()) if output == "table" else [], tidy=found.tidy())
    if plot is not None:
        save_picture(plotting.draw_clusters(found), plot, force=force)
