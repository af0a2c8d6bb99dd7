"""The interval methods by name, behind one function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, FloatArray
from estimators.errors import unknown_name
from estimators.estimation.gaps import offset_tables
from estimators.estimation.problems import Tuning
from estimators.estimation.sample import Sample
from estimators.intervals.anytime import anytime
from estimators.intervals.posterior import MAX_DRAWS, least_draws, posterior
from estimators.intervals.published import contraction, hsu, wolfer_kontorovich
from estimators.intervals.request import QUANTITIES, TIMES, Bounds, Request


@dataclass(frozen=True)
class Method:
    bounds: Callable[[Sample, Request], Bounds]
    quantities: tuple[str, ...] = QUANTITIES
    from_path: tuple[str, ...] = ()
    """The quantities for which one-step counts are not enough."""
    lazy: bool = False
    """Whether it can speak of the lazy version of the chain that was observed."""
    max_states: int = 2048
    tables: Callable[[Tuning], int] = lambda tuning: tuning.max_lag
    """How many tables of skipped counts it needs for those ``from_path``."""


METHODS = {
    "posterior": Method(posterior, lazy=True, max_states=512),
    "anytime": Method(anytime, lazy=True),
    "hsu": Method(hsu, ("pi_min", "absolute_gap", "mixing_time")),
    "wolfer-kontorovich": Method(
        wolfer_kontorovich, QUANTITIES[:3], from_path=("pseudo_spectral_gap",), tables=offset_tables
    ),
    "contraction": Method(contraction, ("mixing_time",), from_path=("mixing_time",)),
    "none": Method(lambda sample, request: {}, ()),
}


class Intervals(NamedTuple):
    """One for each trajectory. Where a method declines, the interval is the quantity's whole range."""

    low: FloatArray
    high: FloatArray
    vacuous: BoolArray
    """It does not keep a probability or a gap from 0, or a time from infinity."""


def default_method(states: int, delta: float) -> str:
    """``posterior`` where its draws can serve so many states and so small a δ, and otherwise ``anytime``."""
    drawable = states <= METHODS["posterior"].max_states and least_draws(delta) <= MAX_DRAWS
    return "posterior" if drawable else "anytime"


def offered(method: str, sample: Sample, request: Request) -> tuple[str, ...]:
    """The quantities asked for that the method can bound from this sample."""
    if method not in METHODS:
        raise unknown_name("interval method", method, METHODS)
    chosen = METHODS[method]
    return tuple(
        name
        for name in request.quantities
        if name in chosen.quantities
        and 1 < sample.size <= chosen.max_states
        and (sample.pieces is not None or name not in chosen.from_path)
        and (chosen.lazy or request.alpha == 0 or name == "pi_min")
    )


def confidence_intervals(sample: Sample, method: str, request: Request) -> dict[str, Intervals]:
    """Intervals of level 1 - δ for each quantity of the request."""
    names = offered(method, sample, request)
    bounds = METHODS[method].bounds(sample, replace(request, quantities=names)) if names else {}
    unbounded = np.full(len(sample.visits), np.nan)
    results = {}
    for name in request.quantities:
        least, most = (1, np.inf) if name in TIMES else (0, 1 / sample.size if name == "pi_min" else 1)
        low, high = bounds[name] if name in names and name in bounds else (unbounded, unbounded)
        low, high = np.minimum(np.fmax(low, least), most), np.maximum(np.fmin(high, most), least)
        low, high = np.minimum(low, high), np.maximum(low, high)  # Bounds from different powers can cross.
        results[name] = Intervals(low, high, np.isinf(high) if name in TIMES else low == 0)
    return results
