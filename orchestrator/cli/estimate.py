"""``lazychain estimate``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estimators import observed
from estimators.errors import InputError
from estimators.observed.options import DataReading
from orchestrator.cli.estimate_first_order import show_chain
from orchestrator.cli.estimate_memory import show_memory
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption
from orchestrator.cli.pictures import PlotOption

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
        str | None, typer.Option(help="Estimate a chain with this much memory: a number, or `auto`.")
    ] = None,
    decay: Annotated[
        str | None, typer.Option(metavar="C,RHO", help="With --order: assume that dependencies die down as c·rho^i.")
    ] = None,
    draws: Annotated[int | None, typer.Option(help="The number of posterior draws.")] = None,
    seed: Seed = 0,
    plot: PlotOption = None,
    output: FormatOption = "table",
) -> None:
    """Estimate a chain and its mixing, with intervals, from observed trajectories."""
    if order is None and decay is not None:
        raise InputError("--decay needs --order.")
    if order is not None and (alpha or sliding or draws is not None or (method, threshold) != ("posterior", 0.25)):
        raise InputError("--order cannot be combined with --alpha, --sliding, --interval, --threshold or --draws.")
    found = observed.read_observations(files, **vars(reading))
    if order is not None:
        show_memory(found.skipped(lag), order, delta, decay, output, plot)
        return
    report = observed.estimate_chain(
        found,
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
    )
    show_chain(report, output, plot)
