"""Heat maps: one variable over two axes."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from orchestrator.plotting import style
from orchestrator.plotting.arrangement import Arrangement, is_text

_MOST_MARKS = 2000


def show_matrix(panel: Axes, values: np.ndarray, norm: Normalize, *, origin: str = "upper") -> AxesImage:
    """Cells of equal size, grey where unknown."""
    colours = mpl.colormaps["viridis"].with_extremes(bad=style.UNKNOWN)
    panel.spines[:].set_visible(False)
    clipped = np.clip(values, norm.vmin, norm.vmax)
    return panel.imshow(clipped, colours, norm, aspect="auto", interpolation="nearest", origin=origin)  # type: ignore[arg-type]


def _roundest(values: np.ndarray, *, most: int) -> list[int]:
    """The positions of at most so many values that lie well apart, those with the fewest digits first."""
    digits = [f"{value:.5e}".partition("e")[0].replace(".", "").rstrip("0") for value in values]
    chosen: list[int] = []
    for place in sorted(range(len(values)), key=lambda place: (len(digits[place]), digits[place] not in ("", "1"))):
        if all(abs(place - other) >= len(values) / most for other in chosen):
            chosen.append(place)
    return sorted(chosen)


def draw_heat(plan: Arrangement, panels: Sequence[Axes], inches: tuple[float, float]) -> dict[str, Artist]:
    """Returns the entries of the legend."""
    figure, entries = plan.figure, dict[str, Artist]()
    known = plan.results[figure.variable].values
    known = known[np.isfinite(known) & ((known > 0) | (not figure.log))]
    ends: Sequence[float] = (known.min(), known.max()) if known.size else (0.1, 1)
    if figure.limits is not None:
        ends = np.clip(ends, min(figure.limits), max(figure.limits)).tolist() if figure.log else figure.limits
    norm = (LogNorm if figure.log else Normalize)(ends[0], ends[1])
    for panel, at in zip(panels, plan.panels(), strict=True):
        values, low, high = (
            plan.values(figure.variable + end, at, [plan.colour, plan.x]).reshape(
                plan.results.sizes.get(plan.colour, 1), -1
            )
            for end in ("", "_low", "_high")
        )
        image = show_matrix(panel, values, norm, origin="lower")
        if np.isnan(values).any():
            entries["Unknown"] = Patch(color=style.UNKNOWN)
        for label, marker, marked in (
            ("Censored: a lower bound only", "^", np.isnan(values) & np.isfinite(low)),
            ("Censored: an upper bound only", "v", np.isnan(values) & np.isfinite(high)),
            ("Infinite", "x", np.isinf(values)),
        ):
            if marked.any() and values.size <= _MOST_MARKS:
                look: style.Look = {
                    "marker": marker,
                    "color": style.INK,
                    "markerfacecolor": "white",
                    "linestyle": "none",
                }
                panel.plot(*np.nonzero(marked)[::-1], **look)
                entries[label] = Line2D([], [], **look)
        for side, name, length in ((panel.xaxis, plan.x, inches[0]), (panel.yaxis, plan.colour, inches[1])):
            numbers = name is not None and not is_text(plan.results[name])
            names = plan.names(name) if name else [""]
            if numbers and side is panel.xaxis:
                places = _roundest(plan.results[name].values, most=max(2, int(length / 0.7)))
                side.set_ticks(places, [names[place] for place in places])
            else:
                style.name_ticks(side, names, inches=length)
    bar = panels[0].figure.colorbar(image, ax=panels, aspect=30)
    bar.set_label(style.literal(figure.label, 50))
    if figure.log:
        style.log_ticks(bar.ax.yaxis)
    return entries
