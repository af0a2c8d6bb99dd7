"""Reading ``auto`` in a study's settings, and laying out the axes that it stands for."""

from collections.abc import Mapping
from typing import Any

from estimators.errors import InputError
from studies import values
from studies.adaptive import settings as rules
from studies.adaptive.settings import Adaptive
from studies.protocol import Kind


def adaptive_axes(kind: Kind, settings: Mapping[str, Any]) -> set[str]:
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


def adaptive_choices(kind: Kind, settings: Mapping[str, Any], delta: float) -> list[Adaptive]:
    """What ``auto`` stands for. A search without a range offers ever shorter ones, for the kind to accept one."""
    assert kind.risk is not None
    along = kind.risk.along
    ends = _search_range(along, settings)
    option = rules.MC_ERROR if ends is None else rules.PRECISION
    tolerance = values.option_value(option, settings) or rules.DEFAULT_TOLERANCES[option.name]
    if ends is None:
        return [Adaptive("replicates", tolerance, along)]
    most = rules.search_replicates(delta, tolerance)
    if "replicates" in settings and not _is_auto(settings["replicates"]):
        most = len(values.numbers(kind.axis("replicate"), settings["replicates"]))
        if most < 2 * rules.FIRST_REPLICATES:
            raise InputError(f"in a search, replicates is a cap, and must be at least {2 * rules.FIRST_REPLICATES}.")
    values.numbers(kind.axis(along), [end for end in ends if end])
    longest = rules.DEFAULT_LONGEST if ends[1] is None else [ends[1]]
    return [Adaptive("search", tolerance, along, (ends[0], end), most) for end in longest]


def _search_range(along: str, settings: Mapping[str, Any]) -> tuple[int, int | None] | None:
    return rules.parse_search(values.as_text(settings.get(along, "")))


def _is_auto(given: Any) -> bool:
    return str(given).strip().lower() == "auto"
