"""Which axis of the results goes along x, which becomes colour, and which become panels."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import xarray as xr

from estimators.errors import InputError, unknown_name
from orchestrator.plotting.style import MOST_NAMES, PALETTE, number
from studies.figures import LABELS, SYMBOLS, Figure

MOST_PANELS = 24
MOST_ASKED_PANELS = 64
_MOST_SHADES = 200
_SUMMARIES = ("quantile", "mean", "rate")


@dataclass(frozen=True)
class Choices:
    """What the user asks for, over what a figure declares."""

    x: str | None = None
    y: str | None = None
    """A variable; or an axis, for a heat map."""
    colour: str | None = None
    """An axis; or a variable, for a heat map."""
    facet: Sequence[str] = ()
    scale: Literal["log", "linear"] | None = None


@dataclass(frozen=True)
class Arrangement:
    figure: Figure
    results: xr.Dataset
    """With no more of each axis than is shown."""
    x: str | None
    """An axis or a variable."""
    along: str | None
    """The axis that a curve runs over: ``x`` itself, or the first axis of that variable."""
    colour: str | None
    facets: tuple[str, ...]
    fixed: tuple[str, ...]
    """Axes of one value, which the title names."""
    notes: tuple[str, ...] = ()
    """What is left out."""

    def panels(self) -> list[dict[str, int]]:
        positions = itertools.product(*(range(self.results.sizes[name]) for name in self.facets))
        return [dict(zip(self.facets, position, strict=True)) for position in positions]

    def names(self, axis: str) -> list[str]:
        return [value if isinstance(value, str) else number(value) for value in self.results[axis].values.tolist()]

    def describe(self, at: Mapping[str, int], *, alone: bool = False) -> str:
        """Such as ``cycle:d=8,  α = 0.5``. A name needs no introduction, unless it stands ``alone`` on its axis."""
        parts = []
        for axis, index in at.items():
            value = self.results[axis].values[index]
            if isinstance(value, str):
                parts.append(f"{axis}: {value}" if alone and not value.startswith(axis) else value)
            else:
                parts.append(f"{SYMBOLS.get(axis, axis)} = {number(value)}")
        return ",  ".join(parts)

    def values(self, name: str, at: Mapping[str, int], over: Sequence[str | None]) -> np.ndarray:
        """A variable at these positions, spread ``over`` those axes. NaN if there is no such variable."""
        sizes = {axis: self.results.sizes[axis] for axis in over if axis}
        if name not in self.results:
            return np.full(list(sizes.values()) or 1, np.nan)
        variable = self.results.variables[name].to_base_variable()
        chosen = variable.isel({axis: at.get(str(axis), 0) for axis in variable.dims if axis not in sizes})
        return np.atleast_1d(chosen.set_dims(sizes).values.astype(float))


def label_of(results: xr.Dataset, name: str) -> str:
    long_name = "" if name in results.dims else results[name].attrs.get("long_name", "")
    return LABELS.get(name) or (long_name if 0 < len(long_name) < 50 else name.replace("_", " ").capitalize())


def is_text(values: xr.DataArray | np.ndarray) -> bool:
    return values.dtype.kind in "OUT"


def arrange(results: xr.Dataset, figure: Figure, choices: Choices) -> Arrangement:
    figure, colour = _amended(results, figure, choices)
    layers = [figure.variable, *figure.beside]
    x, facets = normal(choices.x), [normal(name) or "" for text in choices.facet for name in text.split(",")]
    if x is not None and x not in results.dims:
        x = _variable(results, x)
        layers.append(x)
    dims = [str(name) for name in results.coords if any(name in results[layer].dims for layer in layers)]
    if figure.level in ("delta", "1-delta") and "delta" in (colour, *facets) and "delta" not in dims:
        dims.append("delta")
    asked = [name for name in (x if x in results.dims else None, colour, *facets) if name is not None]
    _check_asked(results, figure, asked, dims)
    if "quantile" in dims and "quantile" not in asked and 0.5 in results["quantile"]:
        results = results.sel(quantile=[0.5])
    free = [name for name in dims if name not in asked and results.sizes[name] > 1]
    x = x or _default_x(results, figure, free, [name for name in dims if name not in asked])
    along = x if x in results.dims else None
    if x is not None and along is None:
        if figure.heat:
            raise InputError(f"the sides of a heat map are axes, and {x} is a variable.")
        along = next((str(name) for name in results[x].dims if name in free), None)
    free = [name for name in free if name != along]
    colour = colour or _default_colour(results, figure, free)
    free = [name for name in free if name != colour]
    results, notes = _cut(results, facets, free, None if figure.heat else colour)
    shown = tuple(name for name in (*facets, *free) if results.sizes[name] > 1)
    fixed = tuple(name for name in dims if name not in (along, colour, *shown))
    return Arrangement(figure, results, x, along, colour, shown, fixed, tuple(notes))


def normal(name: str | None) -> str | None:
    return None if name is None else name.strip().lower().replace("-", "_")


def _variable(results: xr.Dataset, name: str) -> str:
    """A variable of numbers. One over replicates stands for its summary."""
    if name not in results:
        raise unknown_name("axis or variable", name, map(str, (*results.dims, *results.data_vars)))
    if is_text(results[name]):
        raise InputError(f"{name} holds words, which cannot be drawn. `lazychain query` prints it.")
    if "replicate" not in results[name].dims:
        return name
    for summary in _SUMMARIES:
        if f"{name}_{summary}" in results:
            return f"{name}_{summary}"
    raise InputError(f"{name} has a value for each replicate, and no summary to draw. `lazychain export` writes it.")


def _amended(results: xr.Dataset, figure: Figure, choices: Choices) -> tuple[Figure, str | None]:
    """The figure of the variable that is asked for, and the axis that is asked to be its colour or its rows."""
    y, colour = normal(choices.y), normal(choices.colour)
    if y in results.dims or (y is None and colour in results.data_vars):
        if colour in results.dims:
            raise InputError(f"with the axis {y} as y, this is a heat map, whose colour is a variable, not {colour}.")
        figure, y, colour = replace(figure, heat=True), colour, y
    if y is not None and (name := _variable(results, y)) != figure.variable:
        values = results[name].values
        values = values[np.isfinite(values)]
        wide = values.size > 0 and values.min() > 0 and values.max() > 50 * values.min()
        caption = results[name].attrs.get("long_name", "")
        beside = {f"{name}_theory": ""}
        figure = Figure(name, caption, name, "", figure.x, figure.colour, beside, log=bool(wide), heat=figure.heat)
    if choices.scale is not None and figure.log != (choices.scale == "log"):
        figure = replace(figure, log=not figure.log, limits=None)
    beside = {name: label for name, label in figure.beside.items() if name in results and not figure.heat}
    return replace(figure, beside=beside, label=figure.label or label_of(results, figure.variable)), colour


def _check_asked(results: xr.Dataset, figure: Figure, asked: list[str], dims: list[str]) -> None:
    for name in asked:
        if name not in results.dims:
            raise unknown_name("axis", name, dims)
        if name not in dims:
            raise InputError(f"{figure.variable} does not depend on {name}. Its axes are: {', '.join(dims)}.")
        if asked.count(name) > 1:
            raise InputError(f"{name} is given twice. An axis can be only one of x, colour and facet.")


def _default_x(results: xr.Dataset, figure: Figure, free: list[str], unasked: list[str]) -> str | None:
    for name in figure.x:
        if name in free:
            return name
        if name in results.data_vars and not figure.heat and results[name].dims[0] in free:
            values = results[name].values
            if np.isfinite(values).any() and np.nanmin(values) < np.nanmax(values):
                return name
    varying = [name for name in free if name in results[figure.variable].dims]
    return next(iter([*varying, *(name for name in figure.x if name in unasked), *unasked]), None)


def _default_colour(results: xr.Dataset, figure: Figure, free: list[str]) -> str | None:
    """Rivals, such as estimators, belong in one panel. The first axis, which holds the chains, comes last."""
    first = next(iter(results.coords))

    def rank(name: str) -> tuple[int, ...]:
        if figure.heat:
            return results.sizes[name] > MOST_NAMES, -results.sizes[name]
        return name == first, not is_text(results[name]), name in ("delta", "epsilon"), -free.index(name)

    for name in (*(name for name in figure.colour if name in free), *sorted(free, key=rank)):
        if figure.heat or not is_text(results[name]) or results.sizes[name] <= len(PALETTE):
            return name
    return None


def _cut(results: xr.Dataset, asked: list[str], free: list[str], colour: str | None) -> tuple[xr.Dataset, list[str]]:
    """Keep what can be read: the first values of the axes that there is no room for."""
    panels = math.prod(results.sizes[name] for name in asked)
    if panels > MOST_ASKED_PANELS:
        raise InputError(f"that is {panels:,} panels, and the limit is {MOST_ASKED_PANELS}. Narrow it with --where.")
    if colour and results.sizes[colour] > (most := MOST_NAMES if is_text(results[colour]) else _MOST_SHADES):
        raise InputError(
            f"{colour} has {results.sizes[colour]:,} values, and at most {most} colours can be told apart. "
            "Narrow it with --where, or make it x."
        )
    notes = []
    for name in free:
        size, room = results.sizes[name], max(1, MOST_PANELS // panels)
        if size > room:
            kept = room if panels == 1 else 1
            results = results.isel({name: slice(kept)})
            which = f"{kept} of the {size:,} values of {name} are" if kept > 1 else f"of {size:,} values of {name} is"
            notes.append(f"Only the first {which} drawn.")
        panels *= results.sizes[name]
    return results, notes
