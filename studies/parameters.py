"""The parameters of inputs, such as the ``d`` of ``cycle:d=8``, as coordinates along their axis."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

type Parameters = Mapping[str, float | str]

_SPEC = re.compile(r"[\w-]+:(\w+=.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-?inf")
_TRUTHS = {"True": 1.0, "False": 0.0}


class Coordinate(NamedTuple):
    name: str
    axis: str
    parameter: str
    values: np.ndarray
    """Floats with NaN where an input lacks the parameter, or texts with an empty one."""


def spec_parameters(spec: str) -> dict[str, float | str]:
    """Those that ``family:key=value,...`` gives a value. Any other text has none."""
    match = _SPEC.fullmatch(spec)
    items = (item.partition("=") for item in re.split(r",(?=\w+=)", match[1])) if match else ()
    return {k: float(v) if _NUMBER.fullmatch(v) else _TRUTHS.get(v, v) for k, _, v in items if v != "None"}


def coordinates(parameters: Mapping[str, Sequence[Parameters]], taken: Collection[str]) -> Iterator[Coordinate]:
    """One for each parameter that any input has, from those of each input along each axis of objects.

    Along the first axis it has the parameter's name. Along another, or if that is taken, the axis's name goes first.
    """
    used = set(taken)
    for number, (axis, inputs) in enumerate(parameters.items()):
        for parameter in sorted(set[str]().union(*inputs)):
            name = f"{axis}_{parameter}" if number else parameter
            while name in used:
                name = f"{axis}_{name}"
            used.add(name)
            yield Coordinate(name, axis, parameter, _column([given.get(parameter) for given in inputs]))


def _column(values: list[float | str | None]) -> np.ndarray:
    if not any(isinstance(value, str) for value in values):
        return np.array(values, float)
    return np.array(["" if v is None else v if isinstance(v, str) else f"{v:.15g}" for v in values], object)
