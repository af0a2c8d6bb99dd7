"""Choosing variables, and filtering axes by value or range."""

import fnmatch
import operator
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from estimators.errors import InputError, unknown_name
from estimators.numbers import parse_list, parse_real, split_list, ungrouped
from studies.protocol import Kind

COMPANIONS = ("error", "low", "high", "theory", "verdict")
_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def with_companions(variables: Collection[str], names: Iterable[str]) -> list[str]:
    """The variables, each followed by its error, interval, theory and verdict."""
    chosen = []
    for typed in names:
        name = typed.strip().lower().replace("-", "_")
        if name not in variables:
            raise unknown_name("variable", typed, variables)
        chosen += [name, *(f"{name}_{end}" for end in COMPANIONS if f"{name}_{end}" in variables)]
    return list(dict.fromkeys(chosen))


def positions(axes: Mapping[str, np.ndarray | range], kind: Kind, conditions: Sequence[str]) -> dict[str, np.ndarray]:
    """For each axis that a condition names, the positions that meet all of them."""
    kept: dict[str, np.ndarray] = {}
    for condition in conditions:
        match = re.fullmatch(r"\s*([\w-]+)\s*(<=|>=|!=|==|=|<|>)(.*)", condition, re.DOTALL)
        if match is None:
            raise InputError(f'"{condition}" is not a condition. Write alpha=0.5, length=1e3..1e6 or epsilon<0.1.')
        name, relation, text = match[1].lower().replace("-", "_"), match[2], match[3].strip()
        name = next((axis.name for axis in kind.axes if axis.former_name == name), name)
        if name not in axes:
            raise unknown_name("axis", name, axes)
        values = np.asarray(axes[name])
        if values.dtype != object:
            text = kind.axis(name).spell_out(text) if name in kind.dims else text
        elif relation in _ORDERS:
            raise InputError(f'{condition}: the values of {name} are names, which "{relation}" cannot compare.')
        if relation in _ORDERS:
            meets = _ORDERS[relation](values, parse_real(text))
        else:
            meets = (_named if values.dtype == object else _numbered)(name, values, text) != (relation == "!=")
        kept[name] = kept.get(name, True) & meets
        if not kept[name].any():
            raise InputError(f"no value of {name} meets {condition}. It has {_listed(values)}.")
    return {name: np.flatnonzero(meets) for name, meets in kept.items()}


def _named(name: str, labels: np.ndarray, text: str) -> np.ndarray:
    """A label, or labels and patterns between commas or bars. Labels may hold commas, so whole ones go first."""
    if text in set(labels):
        return labels == text
    meets = np.zeros(len(labels), bool)
    for item in map(str.strip, text.split("|" if "|" in text or "=" in text else ",")):
        matches = np.array([item == label or fnmatch.fnmatchcase(label, item) for label in labels])
        if not matches.any():
            raise unknown_name(name, item, labels)
        meets |= matches
    return meets


def _numbered(name: str, values: np.ndarray, text: str) -> np.ndarray:
    meets = np.zeros(len(values), bool)
    for item in _items(values, text):
        meets |= _meets(name, values, item)
    return meets


def _meets(name: str, values: np.ndarray, item: str) -> np.ndarray:
    ends = re.split(r"\.\.|:", item)
    if len(ends) == 2:
        low, high = (parse_real(end) if end.strip() else far for end, far in zip(ends, (-np.inf, np.inf), strict=True))
        return (low <= values) & (values <= high)
    meets = np.zeros(len(values), bool)
    for number in parse_list(item, whole=values.dtype.kind == "i" and len(ends) == 3):
        exact = values == number
        # Tables show six digits, so a value typed from one must be found.
        matches = exact if exact.any() or values.dtype.kind == "i" else np.isclose(values, number, 5e-6, 0)
        if not matches.any():
            raise InputError(f"{name} has no value {number:.15g}. It has {_listed(values)}.")
        meets |= matches
    return meets


def _items(values: np.ndarray, text: str) -> list[str]:
    """The items of a list. Tables print 46,341, so the axis's own values say whether that is one number or two."""
    joined = ungrouped(text)
    if joined == text:
        return split_list(text)
    as_one, as_several = split_list(joined), [part.strip() for part in text.split(",")]
    if not _could_be_meant(values, as_one):
        return split_list(text)
    if _could_be_meant(values, as_several):
        raise InputError(f'is "{text}" one number or several? Write {joined}, or "{", ".join(as_several)}".')
    return as_one


def _could_be_meant(values: np.ndarray, items: list[str]) -> bool:
    """Whether each item is a value of the axis, or a range that holds one."""
    if any(re.match(r"0\d", item) for item in items):
        return False
    try:
        return all(_meets("", values, item).any() for item in items)
    except InputError:
        return False


def _listed(values: np.ndarray) -> str:
    shown = values if len(values) <= 24 else [*values[:12], "...", *values[-4:]]
    return ", ".join(map(str, shown))
