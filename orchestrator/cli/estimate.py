"""``lazychain estimate``."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from estimators import memory, observed
from estimators.errors import InputError
from estimators.observed.options import DataReading
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, Table, emit, note, show
from orchestrator.cli.pictures import PlotOption, save_picture

Files = Annotated[
    list[Path], typer.Argument(help="Tables, plain tokens, FASTA, .npy, .npz or JSON.", metavar="FILE...")
]
Lag = Annotated[int, typer.Option(help="Keep every LAG-th state of each run.")]
Seed = Annotated[int, typer.Option(help="Keys every random draw.")]

_SHOWN_STATES = 12
_SHOWN_CONTEXTS = 64


@option_group("reading", DataReading, "Reading observations")
def command(
    files: Files,
    reading: DataReading,
    alpha: Annotated[float, typer.Option(help="Lazify the data, and give the α-lazy chain's gaps and times.")] = 0.0,
    holds: Annotated[
        Literal["random", "mean"], typer.Option(help="With --alpha: hold each state a random time, or its mean time.")
    ] = "random",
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
        _estimate_memory(found.skipped(lag), order, delta, decay, output, plot)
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
    )
    tidy = Table(("quantity", "of", "state", "next_state", "estimate", "low", "high"), _tidy_rows(report))
    emit(output, document=report.document(), tables=list(_tables(report)), tidy=tidy)
    for text in report.notes:
        note(show(text))
    if plot is not None:
        save_picture(plotting.draw_estimate(report), plot)


def _parts(report: observed.Report) -> list[observed.Mixing]:
    return [part for part in (report.mixing, report.largest_class, report.lazy) if part is not None]


def _tables(report: observed.Report) -> Iterator[Table]:
    check, size = report.order_check, len(report.states)
    p_value = show(float(f"{check.p_value:.3g}"))
    facts = {
        "states": size,
        "observations": report.observations,
        "runs": report.runs,
        "transitions" if report.lag == 1 else f"transitions at lag {report.lag}": int(report.counts.sum()),
        "irreducible": report.irreducible,
        "period": report.period,
        "first order rejected": report.first_order_rejected,
        "order 1 against 2": f"G = {check.statistic:.5g} on {check.degrees_of_freedom:,} df, p = {p_value}",
    }
    yield Table(("data", "value"), [(name, show(value)) for name, value in facts.items()])
    if size <= _SHOWN_STATES:
        by_state = zip(
            report.states, report.transition_matrix, report.counts.sum(axis=1), report.mixing.stationary, strict=True
        )
        rows = [(state, *row, total, share) for state, row, total, share in by_state]
        yield Table(("from", *report.states, "transitions", "stationary"), rows, "Transition matrix")
    else:
        yield Table(("Transition matrix",), [(f"{size:,} x {size:,}: see --format csv or json",)])
    for part in _parts(report):
        steps = f", in steps of {report.lag:,} observations" if report.lag > 1 else ""
        title = f"Mixing of {part.describes}{steps} ({100 * (1 - report.delta):g}% intervals, {report.method})"
        lines = [(name, i.estimate, i.low, i.high) for name, i in part.quantities.items()]
        yield Table(("quantity", "estimate", "low", "high"), lines, title)


def _tidy_rows(report: observed.Report) -> Iterator[tuple[Any, ...]]:
    for part in _parts(report):
        for name, interval in part.quantities.items():
            yield name, part.describes, None, None, interval.estimate, interval.low, interval.high
        for rank, timescale in enumerate(part.implied_timescales, 1):
            yield f"implied_timescale_{rank}", part.describes, None, None, timescale, None, None
        for state, share in zip(part.states, part.stationary, strict=True):
            yield "stationary", part.describes, state, None, share, None, None
    yield "order_check_p_value", "the data", None, None, report.order_check.p_value, None, None
    matrices = report.transition_matrix, report.transition_matrix_low, report.transition_matrix_high
    for i, state in enumerate(report.states):
        for following, *values in zip(report.states, *(matrix[i].tolist() for matrix in matrices), strict=True):
            yield "transition_matrix", "the chain", state, following, *values
    for i, j in zip(*report.counts.nonzero(), strict=True):
        yield "counts", "the data", report.states[i], report.states[j], report.counts[i, j], None, None


def _estimate_memory(
    found: observed.Observations, order: str, delta: float, decay: str | None, output: Any, plot: Path | None
) -> None:
    recording = memory.Recording(found.positions, found.length)
    report = memory.estimate_memory(recording, len(found.states), order, delta=delta, decay=decay)
    document = report.document(found.states, most=_SHOWN_CONTEXTS if output == "table" else None)
    document["notes"] = [*found.notes, *document["notes"]]
    keys = ("contexts", "transition_matrix", "visits", "radius", "stationary", "good")
    rows = [(context, *row, *rest) for context, row, *rest in zip(*(document[key] for key in keys), strict=True)]
    title = f"After each context of order {report.order}, oldest state first (radius bounds a row's total error)"
    tables = [Table(("context", *found.states, *keys[2:]), rows, title)]
    if scores := document["bic"]:
        tables.append(Table(list(scores[0]), [list(score.values()) for score in scores], "The order of least BIC wins"))
    emit(output, document=document, tables=tables)
    for text in document["notes"]:
        note(show(text))
    if plot is not None:
        save_picture(plotting.draw_contexts(report.document(found.states, most=_SHOWN_CONTEXTS)), plot)
