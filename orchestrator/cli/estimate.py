"""``lazychain estimate``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estimators import memory, observed
from estimators.display import show
from estimators.observed.options import DataReading
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import Format, FormatOption, emit, note, print_result
from orchestrator.cli.saving import ForceOption, PlotOption, save_picture

Files = Annotated[
    list[Path], typer.Argument(help="Tables, plain tokens, FASTA, .npy, .npz or JSON.", metavar="FILE...")
]
Lag = Annotated[int, typer.Option(help="Keep every LAG-th state of each run.")]
Seed = Annotated[int, typer.Option(help="Keys every random draw.")]


@option_group("reading", DataReading, "Reading observations")
def command(
    files: Files,
    reading: DataReading,
    alpha: Annotated[float, typer.Option(help="Give the gaps and times of the α-lazy chain.")] = 0.0,
    holds: Annotated[
        Literal["random", "mean"] | None,
        typer.Option(
            help="With --alpha: hold each state its mean time, or a random time, as the published intervals do."
        ),
    ] = None,
    delta: Annotated[float, typer.Option(help="The intervals have level 1 - δ.")] = 0.05,
    method: Annotated[
        Literal["posterior", "anytime", "hsu", "wolfer-kontorovich", "none"],
        typer.Option("--interval", help="The kind of interval. Posterior is practical; anytime is rigorous and wider."),
    ] = "posterior",
    threshold: Annotated[float, typer.Option(help="The distance to stationarity that counts as mixed.")] = 0.25,
    lag: Lag = 1,
    sliding: Annotated[
        bool, typer.Option("--sliding", help="With --lag: estimate from all pairs that far apart.")
    ] = False,
    assume_markov: Annotated[
        bool, typer.Option("--assume-markov", help="Give intervals even if the data refute one first-order chain.")
    ] = False,
    order: Annotated[
        str | None,
        typer.Option(
            help="Estimate a chain with this much memory: a number, or `auto`, which gives radii only with --decay."
        ),
    ] = None,
    decay: Annotated[
        str | None, typer.Option(metavar="C,RHO", help="With --order: assume that dependencies die down as c·rho^i.")
    ] = None,
    draws: Annotated[int | None, typer.Option(help="The number of posterior draws.")] = None,
    seed: Seed = 0,
    plot: PlotOption = None,
    force: ForceOption = False,
    output: FormatOption = "table",
) -> None:
    """Estimate a chain and its mixing, with intervals, from observed trajectories."""
    report = observed.estimate(
        files,
        alpha=alpha,
        holds=holds,
        delta=delta,
        method=method,
        threshold=threshold,
        lag=lag,
        sliding=sliding,
        draws=draws,
        seed=seed,
        assume_markov=assume_markov,
        order=order,
        decay=decay,
        **vars(reading),
    )
    if isinstance(report, observed.Report):
        print_result(report, output, document=report.document(), tidy=report.tidy())
    else:
        _print_contexts(report, output)
    if plot is not None:
        save_picture(plotting.draw_record(report), plot, force=force)


def _print_contexts(report: memory.MemoryReport, output: Format) -> None:
    """A table for reading has only the most visited contexts. CSV and JSON have all that fit."""
    if output == "table":
        print_result(report, output, document=None)
        return
    if output == "json":
        emit(output, document=report.document(), tables=[])
    else:
        emit(output, document=None, tables=list(report.tables(most=None)))
    for text in report.remarks(most=None):
        note(show(text))
