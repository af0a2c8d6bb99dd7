"""Specs such as ``cycle:d=8|16``, which name members of a family.

A family is a function whose parameters are annotated ``int``, ``float``, ``bool``, ``str`` or ``tuple[float, ...]``.
One without an annotation is a number, unless its default is a text or a truth value. The signature is the grammar, and
the first line of the docstring is the help.
"""

import inspect
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from estimators.errors import InputError, unknown_name
from estimators.numbers import MAX_LIST, parse_real, parse_span, parse_whole, ungrouped

_WHOLE = re.compile(r"\s*-?\d+(\.\.\d+)?\s*")
_TRUTHS = {"true": True, "false": False, "1": 1, "0": 0}

type Argument = float | str | tuple[float, ...]
type Families = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Spec:
    """One member of a family."""

    family: Callable[..., Any]
    arguments: Mapping[str, Any]
    label: str
    """The spec with the parameters that were given."""
    canonical: str
    """The spec with every parameter, defaults included."""

    def build(self) -> Any:
        try:
            return self.family(**self.arguments)
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None


def family_name(text: str) -> str:
    """The family that a spec names, in canonical form."""
    return text.partition(":")[0].strip().lower().replace("_", "-")


def by_name(*families: Callable[..., Any]) -> Families:
    return {family_name(family.__name__): family for family in families}


def only_member[Member](members: Sequence[Member], source: object, plural: str) -> Member:
    """The member, where a spec may name no more than one."""
    if len(members) > 1:
        raise InputError(f"{source} names {len(members)} {plural}, but one is needed here.")
    return members[0]


def expand_spec(text: str, families: Families, *, what: str = "chain family") -> list[Spec]:
    """Every member that ``family:key=value,...`` names. A value may list ``a|b|c`` or span ``a..b``."""
    name = family_name(text)
    if name not in families:
        raise unknown_name(what, name, families)
    parameters = _parameters(families[name])
    try:
        given = _split_arguments(text.partition(":")[2], parameters)
        choices = {key: _choices(key, given[key], parameters[key]) for key in parameters if key in given}
    except InputError as error:
        raise InputError(f"{text}: {error}") from None
    defaults = {key: parameter.default for key, parameter in parameters.items()}
    for key, default in defaults.items():
        if default is inspect.Parameter.empty and key not in given:
            raise InputError(f'{text}: "{key}" is missing. Write {usage(name, families[name])}.')
    if math.prod(map(len, choices.values())) > MAX_LIST:
        raise InputError(f"{text}: a spec names at most {MAX_LIST:,} members.")
    members = (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))
    return [Spec(families[name], chosen, _write(name, chosen), _write(name, defaults | chosen)) for chosen in members]


def usage(name: str, family: Callable[..., Any]) -> str:
    """A family's spec, with its defaults, and capitals for what must be given."""
    parameters = _parameters(family).items()
    return _write(name, {k: k.upper() if p.default is p.empty else p.default for k, p in parameters})


@cache
def _parameters(family: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    parameters = inspect.signature(family, eval_str=True).parameters
    return {key: _typed(p) for key, p in parameters.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _typed(parameter: inspect.Parameter) -> inspect.Parameter:
    """The parameter, annotated with the type that its text is read as."""
    if parameter.annotation is parameter.empty and isinstance(parameter.default, str | bool):
        return parameter.replace(annotation=type(parameter.default))
    for plain in (int, bool, str):
        if parameter.annotation == plain | None:
            return parameter.replace(annotation=plain)
    return parameter


def _split_arguments(text: str, parameters: Mapping[str, inspect.Parameter]) -> dict[str, str]:
    given: dict[str, str] = {}
    key = None
    for item in filter(None, map(str.strip, text.split(","))):
        if "=" not in item:
            if key is None or not _continues(given[key], item, parameters[key]):
                raise InputError(f'"{item}" is not key=value. For several values of a key, write key=a|b.')
            given[key] += f",{item}"
            continue
        typed, _, value = item.partition("=")
        key = typed.strip().replace("-", "_")
        if key not in parameters:
            key = next((name for name in parameters if name.lower() == key.lower()), key.lower())
        if key not in parameters:
            raise unknown_name("parameter", key, parameters)
        if key in given:
            raise InputError(f'"{key}" is given twice. For several values, write {key}=a|b.')
        given[key] = value
    return given


def _continues(value: str, item: str, parameter: inspect.Parameter) -> bool:
    """Whether what follows a comma belongs to the value before it: as a tuple's next number, or as its thousands."""
    if parameter.annotation == tuple[float, ...]:
        return True
    return parameter.annotation is not str and "," not in ungrouped(f"{value},{item}")


def _choices(key: str, text: str, parameter: inspect.Parameter) -> list[Argument]:
    values: list[Argument] = []
    try:
        for item in text.split("|"):
            digits = ungrouped(item)
            if parameter.annotation is int or (parameter.annotation is parameter.empty and _WHOLE.fullmatch(digits)):
                values += parse_span(digits) or [parse_whole(digits)]
            elif parameter.annotation is bool:
                values.append(_parse_truth(item))
            elif parameter.annotation is str:
                values.append(item.strip())
            elif parameter.annotation == tuple[float, ...]:
                values.append(tuple(map(parse_real, item.split(","))))
            else:
                values.append(parse_real(item))
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    return list(dict.fromkeys(values))


def _parse_truth(text: str) -> int:
    try:
        return _TRUTHS[text.strip().lower()]
    except KeyError:
        raise InputError(f'"{text}" is neither true nor false.') from None


def _write(name: str, arguments: Mapping[str, object]) -> str:
    items = ",".join(f"{key}={_write_value(value)}" for key, value in arguments.items())
    return f"{name}:{items}" if items else name


def _write_value(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_write_value, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)
