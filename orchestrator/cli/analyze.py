"""``lazychain analyze``: the exact properties of a chain."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from estimators import chains, exact
from estimators.chains.reading import Reading
from estimators.numbers import check_alpha, parse_list
from orchestrator import plotting
from orchestrator.cli.options import option_group
from orchestrator.cli.output import FormatOption, Table, emit, note
from orchestrator.cli.pictures import PlotOption, save_picture

_SHOWN_STATES = 40
_SHOWN_MODES = 8
_SUMMARY = (
    *("irreducible", "period", "ergodic", "reversible", "pi_min", "spectral_gap", "absolute_gap"),
    *("pseudo_spectral_gap", "pseudo_spectral_k", "second_eigenvalue_modulus", "threshold", "mixing_time"),
    *("average_mixing_time", "kemeny_constant", "max_hitting_time", "entropy_rate"),
)
_MATRICES = (
    *("transition_matrix", "edge_measure", "time_reversal", "additive_reversibilization"),
    *("multiplicative_reversibilization", "hitting_times"),
)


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
    output: FormatOption = "table",
    reading: Reading,
) -> None:
    """Compute a chain's structure, stationary law, gaps and mixing times, and the bounds on them."""
    alpha, steps = check_alpha(alpha), None if times is None else [int(t) for t in parse_list(times, whole=True)]
    given = chains.as_chain(chain, reading)
    for text in given.notes:
        note(text)
    report = exact.analyze(given.lazy(alpha), threshold=threshold, times=steps, targets=target or (), matrices=matrices)
    tables = list(_tables(report)) if output == "table" else []
    emit(
        output,
        document=report | {"alpha": alpha},
        tables=tables,
        tidy=Table(("quantity", "of", "value"), _tidy(report)),
    )
    if plot is not None:
        save_picture(plotting.draw_analysis(report), plot)


def _tables(report: dict[str, Any]) -> Iterator[Table]:
    states, reasons = report["states"], report["reasons"]
    rows = [(name, report[name], reasons.get(name, "")) for name in _SUMMARY]
    rows += [(name, None, why) for name, why in reasons.items() if name in ("absorption", "decomposition", "matrices")]
    title = f"{report['chain']}: {len(states):,} {'state' if len(states) == 1 else 'states'}"
    if report["lag"] > 1:
        title += f", in steps of {report['lag']:,} observations"
    yield Table(("quantity", "value", ""), [row for row in rows if row[1] is not None or row[2]], title)
    if not report["irreducible"]:
        closed = enumerate(report["closed_classes"], 1)
        members = [(number, len(own["states"]), own["period"], _few(own["states"])) for number, own in closed]
        yield _shortened(("class", "size", "period", "states"), members, "Closed classes")
    yield _states(report)
    if report["absorption"]:
        chances = report["absorption"]["probabilities"][:_SHOWN_MODES]
        columns = ("state", "mean_steps", *(f"ends_in_class_{number + 1}" for number in range(len(chances))))
        by_state = zip(report["transient"], report["absorption"]["mean_steps"], *chances, strict=True)
        yield _shortened(columns, list(by_state), "Absorption from the transient states")
    if report["eigenvalues"] and len(states) > 1:
        real, imaginary = (part[1:] for part in report["eigenvalues"].values())
        modes = list(zip(real, imaginary, report["implied_timescales"], strict=True))
        timescale = "timescale" if report["lag"] == 1 else "timescale_in_observations"
        yield _shortened(("real", "imaginary", timescale), modes, "Eigenvalues after the leading 1", _SHOWN_MODES)
    if report["bounds"]:
        bounds = [["" if value is None else value for value in bound.values()] for bound in report["bounds"]]
        yield Table(("bound", "on", "low", "truth", "high"), bounds, "Bounds")
    if report["curves"]:
        curves = _flat_curves(report["curves"])
        shown = {name: values for name, values in curves.items() if any(value == value for value in values)}
        yield Table(
            tuple(shown), zip(*shown.values(), strict=True), "Distance to stationarity, and bounds on the worst"
        )
    for name in _MATRICES:
        if name in report:
            yield Table(("", *states), [(state, *row) for state, row in zip(states, report[name], strict=True)], name)


def _states(report: dict[str, Any]) -> Table:
    columns = {"state": report["states"], "stationary": exact.law_within_classes(report)}
    if "hitting_times_to_targets" in report:
        columns["steps_to_targets"] = report["hitting_times_to_targets"]
    title = "Stationary law" if report["stationary"] is not None else "Stationary law of each closed class"
    return _shortened(tuple(columns), list(zip(*columns.values(), strict=True)), title)


def _shortened(columns: tuple[str, ...], rows: list[Any], title: str, limit: int = _SHOWN_STATES) -> Table:
    more = f" (the first {limit} of {len(rows):,}; CSV and JSON have all)" if len(rows) > limit else ""
    return Table(columns, rows[:limit], title + more)


def _few(states: list[str]) -> str:
    return ", ".join(states[:_SHOWN_MODES]) + (", ..." if len(states) > _SHOWN_MODES else "")


def _flat_curves(curves: dict[str, Any]) -> dict[str, Any]:
    plain = {name: values for name, values in curves.items() if name != "bounds"}
    return plain | {f"bound_{name.replace('-', '_')}": values for name, values in curves.get("bounds", {}).items()}


def _tidy(report: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """One value a row: its name, and the state, mode or time that it belongs to."""
    states = report["states"]
    yield from ((name, "", report[name]) for name in (*_SUMMARY, "lag"))
    series: list[tuple[str, Any, Any]] = []
    for number, own in enumerate(report["closed_classes"], 1):
        suffix = "" if report["stationary"] is not None else f"_in_class_{number}"
        series.append((f"stationary{suffix}", own["states"], own["stationary"]))
    if report["stationary"] is not None:
        series = [("stationary", states, report["stationary"])]
    if report["absorption"]:
        series.append(("mean_steps_to_absorption", report["transient"], report["absorption"]["mean_steps"]))
        chances = enumerate(report["absorption"]["probabilities"], 1)
        series += [(f"ends_in_class_{number}", report["transient"], row) for number, row in chances]
    if "hitting_times_to_targets" in report:
        series.append(("steps_to_targets", states, report["hitting_times_to_targets"]))
    series += [
        (f"eigenvalue_{name}", range(1, len(states) + 1), v) for name, v in (report["eigenvalues"] or {}).items()
    ]
    series.append(("implied_timescale", range(2, len(states) + 1), report["implied_timescales"]))
    for bound in report["bounds"]:
        ends = {end: bound[end] for end in ("low", "truth", "high") if bound[end] is not None}
        series.append((f"{bound['quantity']}_by_{bound['name']}", ends, ends.values()))
    curves = _flat_curves(report["curves"] or {})
    series += [(name, curves["time"], values) for name, values in curves.items() if name != "time"]
    for name in filter(report.__contains__, _MATRICES):
        series += [(f"{name}_from_{state}", states, row) for state, row in zip(states, report[name], strict=True)]
    for name, keys, values in series:
        yield from ((name, key, value) for key, value in zip(keys, values, strict=False))
