"""How ``lazychain estimate`` shows a first-order chain."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from estimators import observed
from orchestrator import plotting
from orchestrator.cli.output import Format, Table, emit, note, show
from orchestrator.cli.pictures import save_picture

_SHOWN_STATES = 12


def show_chain(report: observed.Report, output: Format, plot: Path | None) -> None:
    tidy = Table(("quantity", "of", "state", "next_state", "estimate", "low", "high"), _tidy_rows(report))
    emit(output, document=report.document(), tables=list(_tables(report)), tidy=tidy)
    for text in report.notes:
        note(show(text))
    if plot is not None:
        save_picture(plotting.draw_estimate(report), plot)


def _parts(report: observed.Report) -> list[observed.Mixing]:
    return [part for part in (report.mixing, report.largest_class, report.lazy) if part is not None]


def _p(value: float) -> str:
    return f"p = {show(float(f'{value:.3g}'))}"


def _facts(report: observed.Report) -> Iterator[tuple[str, object]]:
    check = report.order_check
    yield "states", len(report.states)
    yield "observations", report.observations
    yield "runs", report.runs
    yield "transitions" if report.lag == 1 else f"transitions at lag {report.lag}", int(report.counts.sum())
    if report.pairs_across_gaps:
        yield "pairs across gaps", report.pairs_across_gaps
    yield "irreducible", report.irreducible
    yield "period", report.period
    yield "first order rejected", report.first_order_rejected
    yield "order 1 against 2", f"G = {check.statistic:.5g} on {check.degrees_of_freedom:,} df, {_p(check.p_value)}"
    yield "runs or halves disagree", report.runs_disagree
    if report.runs > 1:
        yield "runs against each other", _p(report.agreement.runs_p_value)
    yield "first halves against second", _p(report.agreement.halves_p_value)


def _tables(report: observed.Report) -> Iterator[Table]:
    size = len(report.states)
    yield Table(("data", "value"), [(name, show(value)) for name, value in _facts(report)])
    if size <= _SHOWN_STATES:
        by_state = zip(
            report.states, report.transition_matrix, report.counts.sum(axis=1), report.mixing.stationary, strict=True
        )
        rows = [(state, *row, total, share) for state, row, total, share in by_state]
        yield Table(("from", *report.states, "transitions", "stationary"), rows, "Transition matrix")
    else:
        yield Table(("Transition matrix",), [(f"{size:,} x {size:,}: see --format csv or json",)])
    for part in _parts(report):
        lines = [(name, i.estimate, i.low, i.high) for name, i in part.quantities.items()]
        yield Table(("quantity", "estimate", "low", "high"), lines, report.heading(part))


def _tidy_rows(report: observed.Report) -> Iterator[tuple[Any, ...]]:
    for part in _parts(report):
        for name, interval in part.quantities.items():
            yield name, part.describes, None, None, interval.estimate, interval.low, interval.high
        for rank, timescale in enumerate(part.implied_timescales, 1):
            yield f"implied_timescale_{rank}", part.describes, None, None, timescale, None, None
        for state, share in zip(part.states, part.stationary, strict=True):
            yield "stationary", part.describes, state, None, share, None, None
    yield "order_check_p_value", "the data", None, None, report.order_check.p_value, None, None
    for name, p_value in vars(report.agreement).items():
        yield f"agreement_{name}", "the data", None, None, p_value, None, None
    matrices = report.transition_matrix, report.transition_matrix_low, report.transition_matrix_high
    for i, state in enumerate(report.states):
        for following, *values in zip(report.states, *(matrix[i].tolist() for matrix in matrices), strict=True):
            yield "transition_matrix", "the chain", state, following, *values
    for i, j in zip(*report.counts.nonzero(), strict=True):
        yield "counts", "the data", report.states[i], report.states[j], report.counts[i, j], None, None
