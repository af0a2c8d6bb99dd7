"""The picture of ``lazychain analyze``: a chain's convergence, stationary law and spectrum."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from estimators.exact.analysis import Analysis, Distances, Parts
from orchestrator.plotting import style

_LEAST_DISTANCE, _MOST_DISTANCE = 1e-6, 10


@style.styled
def draw_analysis(report: Analysis) -> Figure:
    """What the analysis leaves out has no panel."""
    parts = {"curves": 4.0, "stationary": 3.2, "eigenvalues": 2.8}
    parts = {name: width for name, width in parts.items() if name == "stationary" or report[name]}
    picture = style.new_picture(sum(parts.values()) + 0.8, 3.4)
    row = picture.subplots(1, len(parts), width_ratios=list(parts.values()), squeeze=False)[0]
    panels = dict(zip(parts, row, strict=True))
    picture.suptitle(style.literal(report.chain, int(sum(parts.values()) * 12)))
    draw_law(panels["stationary"], report.states, np.array(report.law_within_classes))
    panels["stationary"].set_title(
        "Stationary law of each closed class" if report.stationary is None else "Stationary law"
    )
    if report.eigenvalues:
        _spectrum(panels["eigenvalues"], report.eigenvalues)
    if report.curves:
        style.add_legend(picture, _convergence(panels["curves"], report.curves, report.threshold))
        if report.lag > 1:
            panels["curves"].set_xlabel(f"Time t, in steps of {report.lag:,} observations")
    return picture


def draw_law(panel: Axes, states: Sequence[str], law: np.ndarray, *, side: str = "State") -> None:
    """Probabilities by state, on a logarithmic scale where they span over three decades."""
    named, positive = len(states) <= style.MOST_NAMES, law[law > 0]
    if not positive.size:
        panel.text(0.5, 0.5, "unknown", transform=panel.transAxes, ha="center", color="#777777")
        panel.set_axis_off()
        return
    if named:
        panel.bar(range(len(states)), law, color=style.PALETTE[0])
        style.name_ticks(panel.xaxis, states, inches=2.8)
    else:
        panel.plot(law, ".", color=style.PALETTE[0], markersize=2, rasterized=len(law) > 5000)
    if positive.max() > 1e3 * positive.min():
        panel.set_yscale("log", nonpositive="clip" if named else "mask")
        style.log_ticks(panel.yaxis)
    else:
        panel.set_ylim(0, 1.08 * positive.max())
        panel.yaxis.set_major_formatter(style.number)
    panel.set(xlabel=side if named else f"{side}, by position from 0", ylabel="Probability")


def _spectrum(panel: Axes, values: Parts) -> None:
    panel.add_patch(Circle((0, 0), 1, fill=False, color="#999999", linewidth=0.8))
    panel.plot(values["real"], values["imaginary"], "o", color=style.PALETTE[0], alpha=0.8)
    panel.set(title="Eigenvalues", xlabel="Real part", ylabel="Imaginary part", xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
    panel.set(aspect="equal", xticks=(-1, 0, 1), yticks=(-1, 0, 1))
    panel.grid()


def _convergence(panel: Axes, curves: Distances, threshold: float) -> dict[str, Artist]:
    order = np.argsort(curves["time"])
    times, entries = np.array(curves["time"], float)[order], dict[str, Artist]()

    def line(label: str, values: np.ndarray, **look: Any) -> None:
        if np.isfinite(values).any():
            if not values.any():
                label += ": 0"
            elif np.nanmin(values) > _MOST_DISTANCE:
                label += ", off the scale"
            (entries[label],) = panel.plot(times, np.maximum(values[order], _LEAST_DISTANCE / 1e3), **look)

    line("Worst start", curves["worst"], color=style.INK, marker="o", zorder=3)
    line("Start drawn from π", curves["average"], color="#777777", marker="s", markersize=2.5, zorder=3)
    for index, (name, values) in enumerate(curves.get("bounds", {}).items()):
        look = {"color": style.PALETTE[index], "linestyle": style.DASHES[index % len(style.DASHES)]}
        line(f"{name} ({'lower' if name == 'eigenvalue' else 'upper'} bound)", values, **look)
    entries[f"Mixed: {style.number(threshold)}"] = panel.axhline(threshold, color="#999999", linewidth=0.8)
    least = min(value for value in (*curves["worst"], *curves["average"], threshold) if value > 0)
    panel.set(yscale="log", ylim=(max(least, min(_LEAST_DISTANCE, threshold)) / 2, _MOST_DISTANCE))
    panel.set(title="Distance to stationarity", xlabel="Time t", ylabel="Total variation distance")
    style.log_ticks(panel.yaxis)
    if times[0] > 0 and times[-1] > 10 * times[0]:
        panel.set_xscale("log")
        style.log_ticks(panel.xaxis)
    panel.grid()
    return entries
