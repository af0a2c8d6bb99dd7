"""Curves with their intervals, the bounds beside them, and marks where only a bound is known."""

from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from orchestrator.plotting import style
from orchestrator.plotting.arrangement import Arrangement, is_text, label_of

_SHADES = ListedColormap(mpl.colormaps["viridis"](np.linspace(0, 0.9, 256)))  # Yellow is lost on white.
_MOST_BARS = 6
_MOST_MARKERS = 30
_FAR = 1e6
"""An interval without an end runs this many times past the panel."""


def is_geometric(values: np.ndarray) -> bool:
    """Whether a logarithmic side spreads these values more evenly than a linear one."""
    positive = np.unique(values[np.isfinite(values) & (values > 0)]).astype(float)
    if len(positive) < 2 or positive[-1] < 4 * positive[0] or (values < 0).any():
        return False
    logs = np.log(positive)
    return bool(np.diff(logs).max() / np.ptp(logs) <= np.diff(positive).max() / np.ptp(positive) + 1e-9)


class Curves:
    """Draws the panels of one picture, and gathers its legend."""

    def __init__(self, plan: Arrangement, panels: Sequence[Axes], inches: float) -> None:
        self.plan, self.figure, self.panels, self.inches = plan, plan.figure, panels, inches
        self.named = plan.x is None or is_text(plan.results[plan.x])
        self.joined = not self.named and plan.x == plan.along and plan.results.sizes[plan.x] > 1
        self.count = plan.results.sizes[plan.colour] if plan.colour else 1
        self.shades: Normalize | None = None
        if plan.colour and self.count > len(style.PALETTE) and not is_text(values := plan.results[plan.colour].values):
            self.shades = (LogNorm if values.min() > 0 and is_geometric(values) else Normalize)(*values[[0, -1]])
        self.range = self._range()
        self.hues: dict[int, Artist] = {}
        self.marks: dict[str, Artist] = {}
        self.drawn: list[np.ndarray] = []

    def draw(self) -> dict[str, Artist]:
        """Returns the entries of the legend."""
        self.panels[0].set(yscale="log" if self.figure.log else "linear", ylim=self.range)
        for panel, at in zip(self.panels, self.plan.panels(), strict=True):
            panel.grid(axis="y" if self.named else "both")
            before = len(self.drawn)
            for layer, name in enumerate((self.figure.variable, *self.figure.beside)):
                coloured = self.plan.colour in (*self.plan.results[name].dims, *self._x_dims())
                for hue in range(self.count) if coloured else (None,):
                    self._series(panel, at, layer, name, hue)
            self._level(panel, at)
            if len(self.drawn) == before:
                panel.text(0.5, 0.5, "no values", transform=panel.transAxes, ha="center", color="#777777")
        self._sides()
        if self.shades is not None and self.plan.colour:
            bar = self.panels[0].figure.colorbar(ScalarMappable(self.shades, _SHADES), ax=self.panels, aspect=30)
            bar.set_label(style.literal(label_of(self.plan.results, self.plan.colour)))
            if isinstance(self.shades, LogNorm):
                style.log_ticks(bar.ax.yaxis)
            return self.marks
        hues = {self.plan.describe({str(self.plan.colour): hue}): self.hues[hue] for hue in sorted(self.hues)}
        return hues | dict(sorted(self.marks.items(), key=lambda item: item[0].startswith(("Censored", "Inf", "Zero"))))

    def _x_dims(self) -> tuple:
        return self.plan.results[self.plan.x].dims if self.plan.x else ()

    def _range(self) -> tuple[float, float]:
        """Room for every value and every end of an interval, within the figure's limits."""
        figure, results = self.figure, self.plan.results
        layers = (figure.variable, *figure.beside)
        names = [name + end for name in layers for end in ("", "_low", "_high") if name + end in results]
        arrays = [results[name].values for name in names] + [self._levels({})]
        for name in (name for name in layers if f"{name}_error" in results):
            arrays += [(results[name] + sign * results[f"{name}_error"]).values for sign in (-2, 2)]
        values = np.concatenate([np.ravel(array).astype(float) for array in arrays])
        values = values[np.isfinite(values) & ((values > 0) | (not figure.log))]
        if figure.limits is not None:
            ends = np.array(figure.limits, float)
            values = np.clip(values, ends[0], ends[1]) if figure.log else ends
        values = (np.log10(values) if figure.log else values) if values.size else np.array([0.0, 1.0])
        margin = 0.06 * np.ptp(values) or 0.5
        low, high = values.min() - margin, values.max() + margin
        return (10 ** max(low, -300), 10 ** min(high, 300)) if figure.log else (low, high)

    def _look(self, layer: int, hue: int | None) -> style.Look:
        if hue is None:
            colour: ColorType = style.INK if self.plan.colour else style.PALETTE[layer % len(style.PALETTE)]
        elif self.shades is not None:
            colour = _SHADES(self.shades(self.plan.results[self.plan.colour].values[hue]))
        else:
            colour = style.PALETTE[hue % len(style.PALETTE)]
        marker = style.MARKERS[(hue or 0) % len(style.MARKERS)] if self.shades is None else "o"
        if layer == 0:
            # Later curves are drawn thinner, so that those that coincide can all be seen.
            size = 1 + 0.55 * (1 - hue / (self.count - 1)) if hue is not None and 1 < self.count <= 5 else 1.1
            sizes = {"markersize": 3.2 * size if self.joined else 4.5, "linewidth": 1.1 * size}
            return {"color": colour, "marker": marker, "linestyle": "-" if self.joined else "none", **sizes}
        if self.joined:
            return {"color": colour, "linestyle": style.DASHES[(layer - 1) % len(style.DASHES)], "linewidth": 1.1}
        return {"color": colour, "marker": "_x+1"[(layer - 1) % 4], "markersize": 7, "linestyle": "none"}

    def _series(self, panel: Axes, at: Mapping[str, int], layer: int, name: str, hue: int | None) -> None:
        plan = self.plan
        at = at if hue is None else {**at, str(plan.colour): hue}
        y, low, high, error = (plan.values(name + end, at, [plan.along]) for end in ("", "_low", "_high", "_error"))
        bounded = f"{name}_low" in plan.results
        if not bounded:
            low, high = y - 2 * error, y + 2 * error
        if self.named:
            x = np.arange(len(y)) + (0 if hue is None else (hue - (self.count - 1) / 2) * min(0.15, 0.7 / self.count))
        else:
            x = plan.values(str(plan.x), at, [plan.along])
        known = np.isfinite(x) & (np.isfinite(y) if layer else ~(np.isnan(y) & np.isnan(low) & np.isnan(high)))
        if not known.any():
            return
        x, y, low, high = x[known], y[known], low[known], high[known]
        self.drawn.append(x)
        look = self._look(layer, hue)
        crowded = len(x) > _MOST_MARKERS
        thinned: style.Look = (
            (
                {"markevery": len(x) // 15}
                if self.joined
                else {"markersize": 2, "alpha": 0.6, "rasterized": len(x) > 500}
            )
            if crowded
            else {}
        )
        lone: style.Look = {"marker": "_", "markersize": 9} if layer and len(x) == 1 and self.joined else {}
        panel.plot(x, self._placed(y, np.nan), **look | thinned | lone, zorder=2 if layer else 3)
        if hue is not None:
            main_is_coloured = self.plan.colour in plan.results[self.figure.variable].dims
            self.hues.setdefault(hue, Line2D([], [], **(self._look(0, hue) if main_is_coloured else look)))
        if self.figure.beside:
            label = self.figure.beside[name] or plan.results[name].attrs.get("long_name", name) if layer else None
            if label and np.isinf(plan.results[name].values).any():
                label += " (where finite)"
            self.marks.setdefault(label or self.figure.legend, Line2D([], [], **self._look(layer, None)))
        if bounded or np.isfinite(error).any():
            self._interval(panel, x, y, low, high, look, "95% interval" if bounded else "±2 standard errors")
        if not layer:
            self._censored(panel, x, y, low, high, look["color"])

    def _placed(self, values: np.ndarray, unknown: float) -> np.ndarray:
        """Values that a logarithmic side can take: zero goes far below the panel."""
        values = np.where(np.isfinite(values), values, unknown)
        return np.maximum(values, self.range[0] / _FAR) if self.figure.log else values

    def _interval(
        self,
        panel: Axes,
        x: np.ndarray,
        y: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        look: style.Look,
        label: str,
    ) -> None:
        bottom, top = self.range
        measured, colour = np.isfinite(y), look["color"]
        if not measured.any():
            return
        low = self._placed(low, bottom if self.figure.log else 2 * bottom - top)
        high = self._placed(high, top if self.figure.log else 2 * top - bottom)
        gaps = len(x) > 1 and not measured.all()
        if self.joined and self.plan.results.sizes[self.plan.x] > _MOST_BARS and len(x) > 1 and not gaps:
            panel.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
            self.marks[label] = Patch(color=style.INK, alpha=0.18, linewidth=0)
        else:
            panel.vlines(x[measured], low[measured], high[measured], color=colour, linewidth=look.get("linewidth", 1))
            self.marks.setdefault(label, Line2D([], [], color=style.INK, marker="|", markersize=9, linestyle="none"))

    def _censored(
        self, panel: Axes, x: np.ndarray, y: np.ndarray, low: np.ndarray, high: np.ndarray, colour: ColorType
    ) -> None:
        """A bound is never drawn as a value: it gets a hollow arrowhead towards the truth, and no line."""
        bottom, top = (np.full(len(x), end) for end in self.range)
        unknown, zero = np.isnan(y), (y == 0) & self.figure.log & (self.figure.limits is None)
        for label, marker, heights, chosen, fill in (
            ("Censored: above this", "^", low, unknown & np.isfinite(low), "white"),
            ("Censored: at most this", "v", high, unknown & np.isfinite(high), "white"),
            ("Infinite", "^", top, y == np.inf, None),
            ("Zero", "v", bottom, zero, None),
        ):
            if chosen.any():
                look: style.Look = {"marker": marker, "markersize": 6, "markerfacecolor": fill, "linestyle": "none"}
                marked = np.clip(heights[chosen], *self.range)
                panel.plot(x[chosen], marked, color=colour, clip_on=False, zorder=4, label=label, **look)
                self.marks[label] = Line2D([], [], color=style.INK, **look)

    def _levels(self, at: Mapping[str, int]) -> np.ndarray:
        level = self.figure.level
        if not isinstance(level, str):
            return np.array([] if level is None else [level])
        deltas = self.plan.results["delta"].values[[at["delta"]] if "delta" in at else slice(None)]
        return deltas if level == "delta" else 1 - deltas

    def _level(self, panel: Axes, at: Mapping[str, int]) -> None:
        levels = self._levels(at)
        look: style.Look = {"color": "#555555", "linewidth": 0.8, "linestyle": (0, (2, 2))}
        for level in levels:
            panel.axhline(level, zorder=1, **look)
        if isinstance(self.figure.level, str):
            values = f" = {', '.join(map(style.number, levels))}" if "delta" not in at and len(levels) < 5 else ""
            self.marks[("δ" if self.figure.level == "delta" else "1 − δ") + values] = Line2D([], [], **look)

    def _sides(self) -> None:
        first, plan = self.panels[0], self.plan
        if self.figure.log:
            style.log_ticks(first.yaxis)
        else:
            first.yaxis.set_major_formatter(style.number)
        if self.named:
            names = plan.names(plan.x) if plan.x else [""]
            first.set_xlim(-0.6 - len(names) / 100, len(names) * 1.01 - 0.4)
            for panel in self.panels if len(names) <= style.MOST_NAMES else ():
                style.name_ticks(panel.xaxis, names, inches=self.inches)
            return
        values = plan.results[plan.x].values
        distinct = np.unique(values[np.isfinite(values)])
        # A power law is straight only on two logarithmic sides. Even steps, as of time, ask for a linear one.
        powers = (
            self.figure.log
            and len(distinct) > 2
            and distinct[-1] >= 5 * distinct[0]
            and np.ptp(np.diff(distinct)) > 1e-9
        )
        if (is_geometric(values) or powers) and distinct[0] > 0 and plan.x != "alpha":
            first.set_xscale("log")
            first.autoscale(axis="x")
            style.log_ticks(first.xaxis, most=int(self.inches * 2.2) + 1)
            if self.joined and len(values) <= 3:
                first.set_xticks(values, plan.names(str(plan.x)))
            return
        if is_geometric(values) and plan.x != "alpha" and np.nanmax(values) > 50 * (least := values[values > 0].min()):
            first.set_xscale("symlog", linthresh=least, linscale=0.4)
            first.autoscale(axis="x")
        else:
            first.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=values.dtype.kind == "i", steps=[1, 2, 5, 10]))
        if values.size == 1:
            first.set_xticks(values.ravel())
        first.xaxis.set_major_formatter(style.number)
