"""The values of axes and options, from text, TOML or Python."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pydantic

from estimators import plugins
from estimators.chains.reading import Reading
from estimators.errors import InputError, unknown_name
from estimators.numbers import canonical, parse_list, parse_real, parse_whole
from estimators.plugins import Code
from studies.protocol import Axis, Input, Option
from studies.user_functions import recorded_path, split_names, user_functions

MAX_REPLICATES = 10**8
_SIZES = ("length", "samples")
"""The axes that count observations."""


def option_value(option: Option, settings: Mapping[str, object]) -> Any:
    given = settings.get(option.name)
    if given is None or given is option.default:
        return option.default
    try:
        given = _as_number(given, option.type)
        adapter = pydantic.TypeAdapter(option.type, config={"coerce_numbers_to_str": True, "allow_inf_nan": False})
        value = adapter.validate_python(given.item() if isinstance(given, np.generic) else given)
    except pydantic.ValidationError as error:
        raise InputError(f'{option.name}: "{given}" will not do. {error.errors()[0]["msg"]}.') from None
    except InputError as error:
        raise InputError(f"{option.name}: {error}") from None
    if option.check is not None:
        option.check(value)
    return canonical(value) if isinstance(value, float) else value


def _as_number(given: object, annotation: object) -> object:
    """The number that text such as ``1/4`` or ``1,000`` stands for, where an option takes numbers."""
    if annotation in (int, int | None):
        return parse_whole(given)
    allowed = get_args(annotation) or (annotation,)
    if isinstance(given, str) and str not in allowed and (float in allowed or int in allowed):
        with contextlib.suppress(InputError):  # It may be a word that the option takes, such as auto.
            return parse_real(given) if float in allowed else parse_whole(given)
    return given


def as_text(given: object) -> str:
    """A value or a list of values, as it would be typed. The spaces keep ``[2, 500]`` from being one number."""
    return ", ".join(map(str, _items(given)))


def of_text(axis: Axis, text: str) -> np.ndarray | range:
    """The values that a default stands for, on an axis of numbers or of built-in names."""
    return np.array(list(names(axis, text, None)), object) if axis.dtype is str else numbers(axis, text)


def numbers(axis: Axis, given: object) -> np.ndarray | range:
    """The checked values of an axis of numbers, ascending and without repeats."""
    try:
        if axis.role == "replicate":
            count = parse_whole(as_text(given))
            if not 1 <= count <= MAX_REPLICATES:
                raise InputError(f"it must lie between 1 and {MAX_REPLICATES:.0e}, not {count:g}.")
            return range(count)
        text = axis.spell_out(as_text(given))
        values = sorted(set(parse_list(text, whole=axis.dtype is int, sizes=axis.name in _SIZES)))
        if axis.dtype is int and max(map(abs, values)) >= 2**63:
            raise InputError(f"{max(values, key=abs):g} is too large.")
    except InputError as error:
        raise InputError(f"{axis.key}: {error}") from None
    return np.array(_checked(axis, values), axis.dtype)


def names(axis: Axis, given: object, folder: Path | None) -> dict[str, Code | None]:
    """The checked values of an axis of names, in order, with the code of those that are the user's own."""
    found: dict[str, Code | None] = {}
    for item in _items(given):
        for name, code in _named(axis, item, folder):
            if code is not None and name in axis.choices:
                raise InputError(f'{axis.name}: "{name}" is built in. Give yours another name.')
            first = found.setdefault(name, code)
            if first is not None and code is not None and first.digest != code.digest:
                raise InputError(f'{axis.name}: two different functions are named "{name}". Rename one.')
    if not found:
        raise InputError(f"{axis.name}: the list is empty.")
    _checked(axis, list(found))
    return found


def inputs(axis: Axis, given: object, reading: Reading, folder: Path | None) -> tuple[Input, ...]:
    """The objects along an axis. Files are looked for beside the study file first."""
    assert axis.inputs is not None
    by_label: dict[str, Input] = {}
    for label, source in _labelled_sources(given):
        located = beside(folder, source) if isinstance(source, str) else source
        loaded = [_with_origin(value, located, label, reading) for value in axis.inputs.load(located, reading)]
        if label is not None and len(loaded) > 1:
            raise InputError(f'{source} names {len(loaded)} values, so "{label}" cannot label it.')
        for value in loaded:
            value = value if label is None else dataclasses.replace(value, label=label)
            if by_label.setdefault(value.label, value).identity != value.identity:
                raise InputError(
                    f'two different values of {axis.name} are labelled "{value.label}". '
                    'Label one: "SOURCE as LABEL", or in Python {"LABEL": source}.'
                )
    if not by_label:
        raise InputError(f"{axis.name}: the list is empty.")
    return tuple(by_label.values())


def _with_origin(value: Input, source: object, label: str | None, reading: Reading) -> Input:
    """Record how a file was named and read, which its hash does not say, for the command that reproduces a study."""
    if not (value.identity.startswith("sha256:") and isinstance(source, str | os.PathLike)):
        return value
    path = recorded_path(os.fspath(source))
    options = {name: given for name, given in vars(reading).items() if given != getattr(Reading(), name)}
    origin = {"source": path if label is None else f"{path} as {label}", "reading": options}
    return dataclasses.replace(value, details={**value.details, "origin": origin})


def beside(folder: Path | None, source: str) -> str:
    """A path, or a reference to code, taken from ``folder`` if its file is there."""
    reference = plugins.split_reference(source)
    found = folder is not None and os.path.exists(folder / (reference[0] if reference else source))
    return os.path.join(str(folder), source) if found else source


def _items(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]


def _checked[T](axis: Axis, values: list[T]) -> list[T]:
    if axis.check is not None:
        for value in values:
            axis.check(value)
    return values


def _named(axis: Axis, item: object, folder: Path | None) -> list[tuple[str, Code | None]]:
    if axis.plugins and (callable(item) or isinstance(item, dict)):
        labelled = item.items() if isinstance(item, dict) else [(None, item)]
        codes = [plugins.from_object(function, label) for label, function in labelled]
        return [(code.name, code) for code in codes]
    found: list[tuple[str, Code | None]] = []
    for text in split_names(str(item)):
        if not axis.choices or text.lower() in axis.choices:
            found.append((text.lower() if axis.choices else text, None))
            continue
        if (name := text.partition(":")[0].lower()) in axis.choices:
            raise InputError(f'{axis.name}: "{name}" takes no parameters, so "{text}" will not do.')
        codes = user_functions(beside(folder, text), axis.plugins) if axis.plugins else []
        if not codes:
            offered = [*plugins.entry_points(axis.plugins), "FILE.py:FUNCTION"] if axis.plugins else []
            raise unknown_name(axis.name, text, [*axis.choices, *offered])
        found += [(code.name, code) for code in codes]
    return found


def _labelled_sources(given: object) -> list[tuple[str | None, object]]:
    if isinstance(given, dict):
        return [(str(label), source) for label, source in given.items()]
    if isinstance(given, str) and " as " in given and not os.path.exists(given):
        source, _, label = given.rpartition(" as ")
        return [(label.strip(), source.strip())]
    if isinstance(given, list | tuple) and not _is_matrix(given):
        return [pair for item in given for pair in _labelled_sources(item)]
    return [(None, given)]


def _is_matrix(rows: Sequence[object]) -> bool:
    first = rows[0] if rows else None
    return isinstance(first, list | tuple) and bool(first) and isinstance(first[0], int | float)
