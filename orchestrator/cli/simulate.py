"""``lazychain simulate``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from estimators import observed
from estimators.chains.reading import Reading
from estimators.perfect.names import MAX_LOOK_BACK
from orchestrator.cli.options import option_group
from orchestrator.cli.saving import ForceOption


@option_group("reading", Reading, "Reading the chain")
def command(
    source: Annotated[str, typer.Argument(metavar="CHAIN", help="A file, or a spec such as cycle:d=8.")],
    reading: Reading,
    length: Annotated[str | None, typer.Option(metavar="M", help="The number of states in a run, such as 1e6.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .npy, .csv or .tsv file, or else text. By default, standard output."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Keys every random draw.")] = 0,
    alpha: Annotated[float, typer.Option(help="Simulate the α-lazy version of the chain.")] = 0.0,
    start: Annotated[str | None, typer.Option(help="A state, or `stationary`. By default, the first state.")] = None,
    runs: Annotated[str, typer.Option(metavar="R", help="The number of independent runs.")] = "1",
    perfect: Annotated[
        str | None,
        typer.Option("--perfect", metavar="N", help="Write N independent, exact stationary samples, not a trajectory."),
    ] = None,
    max_look_back: Annotated[
        str, typer.Option(metavar="T", help="With --perfect: give up if a sample needs more steps into the past.")
    ] = str(MAX_LOOK_BACK),
    force: ForceOption = False,
) -> None:
    """Write trajectories of a chain, or exact samples of its stationary law."""
    observed.simulate(
        source,
        length,
        runs=runs,
        seed=seed,
        alpha=alpha,
        start=start,
        perfect=perfect,
        max_look_back=max_look_back,
        output=sys.stdout.buffer if output is None or str(output) == "-" else output,
        force=force,
        **vars(reading),
    )
