"""The settings that define a study, and the command that runs it again."""

import itertools
import shlex
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from estimators.numbers import join_list, parse_list
from studies.definition import READING
from studies.protocol import Input
from studies.study import Study


def settings_of(study: Study) -> dict[str, list[str]]:
    """The value of each option as it would be typed. An axis of objects has one for each object."""
    settings = {}
    for axis in study.kind.axes:
        values = study.axes[axis.name]
        if axis.inputs is not None:
            settings[axis.key] = [_source(value) for value in _given(study.inputs[axis.name])]
        elif axis.dtype is str:
            settings[axis.key] = [",".join(_reference(study, f"{axis.name}:{name}", str(name)) for name in values)]
        elif isinstance(values, range):
            settings[axis.key] = [str(len(values))]
        else:
            settings[axis.key] = [_typed_list(values, {number: word for word, number in axis.words.items()})]
    chosen = {**(study.adaptive.settings() if study.adaptive else {}), **study.options, "seed": study.seed}
    settings |= {name: [_typed(value)] for name, value in chosen.items() if value is not None}
    return settings


def reproducing_command(study: Study) -> str:
    """For a POSIX shell, one option to a line. It writes a new store.

    Files that were read with different options take a command each, and each grows that store.
    """
    readings: list[Mapping[str, object]] = []
    for value in itertools.chain.from_iterable(study.inputs.values()):
        if (reading := _reading(value)) is not None and reading not in readings:
            readings.append(reading)
    return "\n".join(_command(study, reading) for reading in readings or [{}])


def _command(study: Study, reading: Mapping[str, object]) -> str:
    settings = settings_of(study) | {name: [_typed(value)] for name, value in reading.items()}
    for axis, values in study.inputs.items():
        alike = [value for value in _given(values) if _reading(value) in (None, reading)]
        settings[axis] = list(dict.fromkeys(map(_source, alike or _given(values))))
    flags = {option.name for option in (*study.kind.options, *READING) if option.type is bool and not option.default}
    lines = [f"lazychain sweep {shlex.quote(_reference(study, 'kind', study.kind.name))}"]
    for name, texts in settings.items():
        option = f"--{name.replace('_', '-')}"
        if name not in flags:
            lines += [f"{option} {shlex.quote(text)}" for text in texts]
        elif texts == [_typed(True)]:
            lines.append(option)
    return " \\\n  ".join([*lines, "--store reproduced.zarr"])


def inputs_without_path(study: Study) -> list[str]:
    """The labels of objects that came from Python, or from files whose paths the store does not hold."""
    values = itertools.chain.from_iterable(map(_given, study.inputs.values()))
    return [value.label for value in values if _is_hashed(value) and "origin" not in value.details]


def hashed_inputs(study: Study) -> Iterator[tuple[str, str, str]]:
    """The axis, label and hash of each object that no spec describes."""
    for axis, values in study.inputs.items():
        yield from ((axis, value.label, value.identity) for value in values if _is_hashed(value))


def _given(values: Sequence[Input]) -> list[Input]:
    """Without those that the kind proposed, as it will again."""
    return [value for value in values if "proposed" not in value.details]


def _reference(study: Study, key: str, name: str) -> str:
    """``file.py:function`` where a name stands for code from a file."""
    code = study.code.get(key)
    return f"{code.origin}:{code.name}" if code is not None and code.origin.endswith(".py") else name


def _is_hashed(value: Input) -> bool:
    return value.identity.startswith("sha256:")


def _reading(value: Input) -> Mapping[str, object] | None:
    """The options that a file was read with."""
    return value.details["origin"]["reading"] if "origin" in value.details else None


def _source(value: Input) -> str:
    if "origin" in value.details:
        return value.details["origin"]["source"]
    if _is_hashed(value) or value.label == value.identity:
        return value.label
    return f"{value.identity} as {value.label}"


def _typed(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _typed_list(values: np.ndarray, words: dict[float, str]) -> str:
    """As a span or a geometric range, where that gives exactly these values."""
    items = values.tolist()
    if len(items) > 4 and not words:
        first, last, whole = _typed(items[0]), _typed(items[-1]), values.dtype.kind == "i"
        if whole and items[0] >= 0 and items[-1] - items[0] == len(items) - 1:
            return f"{first}..{last}"
        if items[0] > 0 and parse_list(text := f"{first}:{last}:{len(items)}", whole=whole) == items:
            return text
    return join_list(words.get(item) or _typed(item) for item in items)
