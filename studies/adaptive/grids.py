"""Reading ``auto`` in a study's settings, and laying out the axes that it stands for."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context

from estimators.errors import InputError
from studies import auto, values
from studies.auto import Adaptive
from studies.protocol import Kind


def adaptive_axes(kind: Kind, settings: Mapping[str, object]) -> set[str]:
    """The axes that the study lays out by itself."""
    searching = kind.risk is not None and _search_range(kind.risk.along, settings) is not None
    stopping = _is_auto(settings.get("replicates"))
    if stopping and kind.risk is None:
        raise InputError(f"{kind.name} has no risk by which to stop, so replicates must be a number.")
    if "precision" in settings and not searching:
        raise InputError("precision is for a search. Give the length as auto, or leave precision out.")
    if "mc_error" in settings and (searching or not stopping):
        raise InputError("mc_error is for auto replicates on a grid of lengths.")
    return {kind.risk.along, "replicate"} if kind.risk and searching else {"replicate"} if stopping else set()


def adaptive_choices(kind: Kind, settings: Mapping[str, object], delta: float) -> list[Adaptive]:
    """What ``auto`` stands for. A search without a range offers ever shorter ones, for the kind to accept one."""
    assert kind.risk is not None
    along = kind.risk.along
    ends = _search_range(along, settings)
    option = auto.MC_ERROR if ends is None else auto.PRECISION
    tolerance = values.option_value(option, settings) or auto.DEFAULT_TOLERANCES[option.name]
    if ends is None:
        if delta < (least := auto.least_stopping_delta()):
            raise InputError(f"auto replicates {_cannot_show(delta, least, auto.MOST_REPLICATES)}")
        return [Adaptive("replicates", tolerance, along)]
    most = auto.search_replicates(delta, tolerance)
    if "replicates" in settings and not _is_auto(settings["replicates"]):
        most = len(values.numbers(kind.axis("replicate"), settings["replicates"]))
        if most < 2 * auto.FIRST_REPLICATES:
            raise InputError(f"in a search, replicates is a cap, and must be at least {2 * auto.FIRST_REPLICATES}.")
    if delta < (least := auto.least_searched_delta(most)):
        needed = 2 * auto.LEAST_MISSES / delta
        advice = (
            f" Raise replicates to {2 ** math.ceil(math.log2(needed)):,}." if needed <= auto.MOST_REPLICATES else ""
        )
        raise InputError(f"a search {_cannot_show(delta, least, most)}{advice}")
    values.numbers(kind.axis(along), [end for end in ends if end])
    longest = auto.DEFAULT_LONGEST if ends[1] is None else [ends[1]]
    return [Adaptive("search", tolerance, along, (ends[0], end), most) for end in longest]


def _cannot_show(delta: float, least: float, replicates: int) -> str:
    shown = Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(least))
    return (
        f"cannot show a risk under δ = {delta:g} with at most {replicates:,} replicates. "
        f"The least δ that can be reached is {float(shown):g}."
    )


def _search_range(along: str, settings: Mapping[str, object]) -> tuple[int, int | None] | None:
    return auto.parse_search(values.as_text(settings.get(along, "")))


def _is_auto(given: object) -> bool:
    return str(given).strip().lower() == "auto"
