"""``lazychain communities``"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from estimators import communities, graphs
from estimators.communities.names import COST_HELP, METHOD_HELP, CostName, Method
from estimators.graphs.reading import GraphReading
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, Table, emit, note
from orchestrator.cli.pictures import PlotOption, save_picture

if TYPE_CHECKING:
    from estimators.communities import Communities

_COST_TITLES = {"description": "description length", "modularity": "minus modularity", "j": "J"}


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
    output: FormatOption = "table",
) -> None:
    """Find the communities of a graph, by random walks that coalesce."""
    loaded = graphs.as_graph(graph, reading)
    known = None if truth is None else graphs.known_communities(loaded, truth)
    found = communities.find_communities(loaded, method=method, cost=cost, groups=groups, seed=seed)
    notes = list(found.notes)
    summary = {
        "graph": loaded.name,
        "nodes": loaded.size,
        "edges": loaded.edges,
        "method": method,
        "communities": found.count,
        "modularity": found.modularity,
        "cost_name": found.cost_name,
        "cost": found.cost,
    }
    history: list[dict[str, Any]] = [critical._asdict() for critical in found.critical_times]
    if known is not None:
        summary |= communities.agreement(known, found.partition)._asdict()
        for row in history:
            row |= communities.agreement(known, found.partition_at(row["time"]))._asdict()
        if unknown := int((known < 0).sum()):
            notes.append(f"Nodes with no known community ({unknown:,}) are left out of the scores.")
    for text in notes:
        note(text)
    membership = found.membership
    details = {"seed": seed, "best_time": found.best_time, "critical_times": history, "notes": notes}
    emit(
        output,
        document=summary | details | {"membership": membership},
        tables=_tables(found, summary, history) if output == "table" else [],
        tidy=Table(("node", "community"), membership.items()),
    )
    if plot is not None:
        save_picture(plotting.draw_clusters(found), plot)


def _tables(found: Communities, summary: dict[str, Any], history: list[dict[str, Any]]) -> list[Table]:
    """The summary comes last, where it stays in view below a long membership."""
    members: list[list[str]] = [[] for _ in range(found.count)]
    for label, community in found.membership.items():
        members[community].append(label)
    rows = [(community, len(labels), ", ".join(labels)) for community, labels in enumerate(members)]
    tables = [Table(("community", "size", "nodes"), rows, "Membership")]
    if history:
        rows_by_time = [(*row.values(), "least cost" if row["time"] == found.best_time else "") for row in history]
        tables.append(Table((*history[0], ""), rows_by_time, f"Critical times (cost: {_COST_TITLES[found.cost_name]})"))
    return [*tables, Table(tuple(summary), [tuple(summary.values())], "Result")]
