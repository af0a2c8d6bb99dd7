"""The pictures of ``lazychain estimate``."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from orchestrator.plotting import style
from orchestrator.plotting.analysis import draw_law
from orchestrator.plotting.heat import show_matrix

if TYPE_CHECKING:
    from estimators.observed import Mixing, Report

_MOST_WRITTEN = 10
_OPEN = "The interval reaches 0 or ∞"


@style.styled
def draw_estimate(report: Report) -> Figure:
    """The transition matrix, the stationary law, and the gaps and times with their intervals."""
    picture = style.new_picture(8.4, 5.6)
    top, bottom = picture.subfigures(2, 1, squeeze=False, height_ratios=(1.9, 1))[:, 0]
    matrix, law = top.subplots(1, 2)
    entries = _matrix(matrix, report.transition_matrix, report.states, report.states, "State")
    # Where the chain as a whole has no gaps or times to speak of, its lazy version or its largest class has.
    part = report.lazy or report.largest_class or report.mixing
    draw_law(law, part.states, part.stationary)
    law.set_title("Stationary law" if report.largest_class is None else "Stationary law of the largest class")
    bottom.suptitle(style.literal(report.heading(part), 120))
    for panel, times in zip(bottom.subplots(1, 2), (False, True), strict=True):
        entries |= _intervals(panel, part, times=times)
    picture.suptitle(_title(report))
    style.add_legend(picture, entries)
    return picture


@style.styled
def draw_contexts(document: Mapping[str, Any]) -> Figure:
    """A chain with memory, from ``MemoryReport.document``: the next state after each context, and its frequency."""
    contexts = document["contexts"]
    picture = style.new_picture(8.4, max(3.6, 0.13 * min(len(contexts), 64) + 1.2))
    matrix, law = picture.subplots(1, 2)
    entries = _matrix(matrix, np.asarray(document["transition_matrix"]), contexts, document["states"], "Context")
    draw_law(law, contexts, np.asarray(document["stationary"]), side="Context")
    law.set_title("Frequency of each context")
    title = f"Order {document['order']}, oldest state first"
    if len(contexts) < document["contexts_seen"]:
        title += f", the {len(contexts):,} most visited contexts"
    picture.suptitle(title)
    style.add_legend(picture, entries)
    return picture


def _title(report: Report) -> str:
    pairs = f" and {report.pairs_across_gaps:,} pairs across gaps" if report.pairs_across_gaps else ""
    title = f"{int(report.counts.sum()):,} transitions{pairs} among {len(report.states):,} states"
    if report.runs_disagree:
        return f"{title}\nThe runs, or their halves, disagree: these data are not of one chain."
    if report.first_order_rejected:
        return f"{title}\nThe data reject a first-order chain, which the results assume."
    return title


def _matrix(
    panel: Axes, values: np.ndarray, rows: Sequence[str], columns: Sequence[str], side: str
) -> dict[str, Artist]:
    largest = np.nanmax(values)
    image = show_matrix(panel, values, Normalize(0, largest))
    panel.figure.colorbar(image, ax=panel)
    style.name_ticks(panel.xaxis, columns, inches=2.8)
    style.name_ticks(panel.yaxis, rows, inches=2.4 if side == "State" else max(2.4, 0.13 * min(len(rows), 64)))
    panel.set(title="Estimated transition probabilities", xlabel="Next state", ylabel=side)
    for row, column in np.argwhere(values > 0) if max(values.shape) <= _MOST_WRITTEN else ():
        value = values[row, column]
        text = "<.01" if value < 0.005 else ">.99" if 0.995 <= value < 1 else f"{value:.2f}".removeprefix("0")
        ink = "black" if value > 0.55 * largest else "white"
        panel.text(column, row, text, ha="center", va="center", color=ink, fontsize=7)
    return {"No transition seen from this state": Patch(color=style.UNKNOWN)} if np.isnan(values).any() else {}


def _intervals(panel: Axes, part: Mixing, *, times: bool) -> dict[str, Artist]:
    chosen = {name: interval for name, interval in part.quantities.items() if name.endswith("time") == times}
    values = np.array([(interval.estimate, interval.low, interval.high) for interval in chosen.values()])
    finite = values[np.isfinite(values) & (values > 0)]
    left, right = (finite.min() / 1.6, finite.max() * 1.6) if finite.size else (0.1, 10)
    panel.set(xscale="log", xlim=(left, right), ylim=(len(chosen) - 0.5, -0.5))
    panel.set_xlabel("Steps" if times else "Probability or gap")
    entries: dict[str, Artist] = {}
    for row, (estimate, low, high) in enumerate(values):
        if 0 < estimate < np.inf:
            panel.plot(estimate, row, "o", color=style.PALETTE[0], markersize=5)
        if part.method == "none":
            continue
        panel.plot(np.clip([low, high], left, right), [row, row], color=style.PALETTE[0])
        if low <= 0:
            entries[_OPEN] = _open_end(panel, left, row, "<")
        if high == np.inf:
            entries[_OPEN] = _open_end(panel, right, row, ">")
    names = [f"{name.replace('_', ' ')}: {_estimate(interval.estimate)}" for name, interval in chosen.items()]
    panel.set_yticks(range(len(chosen)), names)
    style.log_ticks(panel.xaxis, most=5)
    panel.grid(axis="x")
    return entries


def _open_end(panel: Axes, end: float, row: int, marker: str) -> Artist:
    """Mark an interval that runs off the panel, and return the mark for the legend."""
    panel.plot(end, row, marker, clip_on=False, color=style.PALETTE[0], markerfacecolor="white", markersize=6)
    return Line2D([], [], marker=">", color=style.PALETTE[0], markerfacecolor="white", markersize=6)


def _estimate(value: float) -> str:
    return "unknown" if np.isnan(value) else "∞" if np.isinf(value) else style.number(float(f"{value:.3g}"))
