"""``lazychain analyze``: the exact properties of a chain."""

from typing import Annotated

import typer

from estimators import exact
from estimators.chains.reading import Reading
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, emit, note
from orchestrator.cli.saving import ForceOption, PlotOption, save_picture


@option_group("reading", Reading, "Reading files")
def command(
    chain: Annotated[str, typer.Argument(help="A matrix or graph file, or a spec such as cycle:d=8.")],
    *,
    alpha: Annotated[float, typer.Option(help="Analyse the α-lazy version, αI + (1 - α)M.")] = 0.0,
    threshold: Annotated[float, typer.Option(help="The distance at which the chain counts as mixed.")] = 0.25,
    times: Annotated[str | None, typer.Option(help="Times for the curves, such as 1,2,5 or 1:1e9:10.")] = None,
    target: Annotated[list[str] | None, typer.Option(help="Add hitting times of this state; repeat for a set.")] = None,
    matrices: Annotated[
        bool, typer.Option("--matrices", help="Add reversals, all hitting times and the spectral decomposition.")
    ] = False,
    plot: PlotOption = None,
    force: ForceOption = False,
    output: FormatOption = "table",
    reading: Reading,
) -> None:
    """Compute a chain's structure, stationary law, gaps and mixing times, and the bounds on them."""
    found = exact.analyze(
        chain, alpha=alpha, threshold=threshold, times=times, targets=target or (), matrices=matrices, reading=reading
    )
    for text in found.remarks():
        note(text)
    emit(output, document=found, tables=list(found.tables()) if output == "table" else [], tidy=found.tidy())
    if plot is not None:
        save_picture(plotting.draw_analysis(found), plot, force=force)
