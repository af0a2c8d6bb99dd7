"""The look that all pictures share, and text that stays text."""

import functools
import io
import logging
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#777777")
"""After Okabe and Ito, with indigo and grey in place of yellow and black. Markers differ too."""
MARKERS = ("o", "s", "D", "P", "X", "p", "*")
DASHES = ((0, (5, 2)), (0, (1, 1.5)), (0, (6, 1.5, 1, 1.5)), (0, (3, 1, 1, 1, 1, 1)))
INK, UNKNOWN = "#222222", "#dddddd"
MOST_NAMES = 40
"""So many names fit along a side, or in a legend."""

_LEGEND_LETTERS = 50

type Look = dict[str, Any]
"""Keyword arguments for one of matplotlib's artists."""

_SETTINGS: Any = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 9,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9,
    "figure.labelsize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "text.usetex": False,
    "text.parse_math": True,  # Or the backslash that guards a dollar sign would show.
    "svg.fonttype": "none",
    "svg.hashsalt": "lazychain",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def styled[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Run with our settings, and leave the user's as they were."""

    @functools.wraps(function)
    def within(*args: P.args, **kwargs: P.kwargs) -> T:
        with mpl.rc_context(_SETTINGS):
            return function(*args, **kwargs)

    return within


def new_picture(width: float, height: float) -> Figure:
    """In inches."""
    picture = Figure((width, height), layout="constrained")
    FigureCanvasAgg(picture)
    return picture


@styled
def render(picture: Figure, form: str, *, dpi: int = 200) -> bytes:
    """The picture as a ``png``, ``svg`` or ``pdf`` file, the same each time."""
    file = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        picture.savefig(file, format=form, dpi=dpi, metadata=_UNDATED.get(form))
    if form != "svg" and any("missing from" in str(warning.message) for warning in caught):
        logging.getLogger("lazychain").warning("The font lacks some characters of the labels. An SVG keeps them.")
    return file.getvalue()


def literal(text: object, width: int = 200, lines: int = 3) -> str:
    """Text that matplotlib shows as it is, wrapped. A long one loses its middle: names differ at the ends."""
    shown, room = _CONTROL.sub(" ", str(text)), width * lines
    if len(shown) > room:
        shown = f"{shown[: room // 2 - 1]}…{shown[-(room // 2) :]}"
    # A spec has no spaces, so it may break after a comma or a colon.
    rows = [""]
    for word in re.split(r"(?<=[ ,:])", shown):
        for piece in textwrap.wrap(word, width, drop_whitespace=False, break_on_hyphens=False):
            if rows[-1] and len(rows[-1] + piece.rstrip()) > width:
                rows.append("")
            rows[-1] += piece
    return "\n".join(row.rstrip() for row in rows).replace("$", r"\$")


def number(value: float, _position: object = None) -> str:
    """Plain from 0.001 to 9999, and otherwise with a power of ten."""
    if value == 0 or not math.isfinite(value) or 1e-3 <= abs(value) < 1e4:
        return f"{value:.6g}".replace("-", "−")
    mantissa, _, exponent = f"{value:.3e}".partition("e")
    return f"{float(mantissa):g}×".removeprefix("1×").replace("-", "−") + _power(int(exponent))


def _power(exponent: int) -> str:
    return "10" + str(exponent).translate(_RAISED)


def log_ticks(axis: Axis, *, most: int = 7) -> None:
    """Label a logarithmic side, once its limits are set."""
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high) - math.log10(low)
    if decades < 0.7:
        axis.set_major_locator(ticker.MaxNLocator(min(most, 6), steps=[1, 2, 5, 10], min_n_ticks=3))
    else:
        axis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if decades < 1.3 else (1, 3) if decades < 1.9 else (1,), numticks=most)
        )
    plain = decades < 1.9 or (low > 1e-4 and high < 1e4)
    axis.set_major_formatter(number if plain else lambda value, _: _power(round(math.log10(value))))
    axis.set_minor_locator(ticker.NullLocator())


def name_ticks(axis: Axis, names: Sequence[str], *, inches: float) -> None:
    """Names at 0, 1, 2, ... along a side of this length: slanted where they would touch, and thinned past that."""
    step = math.ceil(len(names) / max(2, inches / 0.13))
    shown = [literal(name, 44, 1) for name in names[::step]]
    slanted = axis.axis_name == "x" and max(map(len, shown)) * 0.09 * len(shown) > inches  # type: ignore[attr-defined]
    steep = inches / len(shown) < 0.25
    slant = {"rotation": 90} if steep else {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(range(0, len(names), step), shown, **(slant if slanted else {}))


def add_legend(picture: Figure, entries: Mapping[str, Artist]) -> None:
    """Below the panels, in as many columns as fit. The picture grows to hold it."""
    if not entries:
        return
    width, height = picture.get_size_inches()
    labels = [literal(label, min(_LEGEND_LETTERS, int(width * 13) - 8)) for label in entries]
    lines = [label.splitlines() or [""] for label in labels]

    def fits(columns: int) -> bool:
        parts = np.array_split([max(map(len, label)) for label in lines], columns)
        return sum(part.max() * 0.066 + 0.55 for part in parts) < width

    columns = next((count for count in range(min(len(labels), 6), 1, -1) if fits(count)), 1)
    # A legend skips a label that starts with an underscore, so the texts are set afterwards.
    legend = picture.legend(entries.values(), ["-"] * len(labels), loc="outside lower center", ncols=columns)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    rows = max(part.sum() for part in np.array_split([len(label) for label in lines], columns))
    picture.set_size_inches(width, height + 0.17 * rows + 0.1)
