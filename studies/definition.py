"""From settings as typed (options, a TOML file, keyword arguments) to a checked :class:`Study`."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from estimators.chains.reading import Reading
from estimators.errors import InputError, unknown_name
from estimators.numbers import canonical, parse_list, parse_whole
from studies.protocol import Axis, Input, Kind, Option
from studies.registry import examples, find_kind
from studies.study import Study, StudySource

MAX_REPLICATES = 10**8
SEED = Option("seed", "Keys every random stream.", int, 0)
READING = tuple(
    Option(field.name, field.metadata["help"], field.type, field.default) for field in dataclasses.fields(Reading)
)


def define(kind: str | Kind, **settings: Any) -> Study:
    """Check a study given by keyword, such as ``define("transition-matrix", chain="cycle:d=8", alpha=[0, 0.5])``.

    An axis takes a value, a list of values, or text as on the command line. A chain may also be a matrix,
    or a ``Chain``; a dict of them gives each a label.
    """
    return _define(kind, settings, folder=None)


def load_study(source: StudySource) -> Study:
    """The study in a TOML file, in a shipped example of that name, or in a dict with the same keys."""
    if isinstance(source, Study):
        return source
    if isinstance(source, Mapping):
        return _from_settings(source, folder=None)
    path = Path(source)
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"{path}: there is no such study file.")
        if str(source) not in examples():
            raise unknown_name("example", str(source), examples())
        path = examples()[str(source)]
    settings = read_toml(path)
    try:
        return _from_settings(settings, folder=path.parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}") from None


def normal_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with keys in lower case and with underscores for hyphens."""
    normal: dict[str, Any] = {}
    for key, value in settings.items():
        name = key.strip().lower().replace("-", "_")
        if name in normal:
            raise InputError(f'"{name}" is given twice.')
        normal[name] = value
    return normal


def _from_settings(settings: Mapping[str, Any], folder: Path | None) -> Study:
    settings = normal_keys(settings)
    if not isinstance(settings.get("kind"), str | Kind):
        raise InputError('the kind of study is missing. Start with kind = "transition-matrix", say.')
    return _define(settings.pop("kind"), settings, folder)


def _define(kind: str | Kind, settings: Mapping[str, Any], folder: Path | None) -> Study:
    kind = find_kind(kind) if isinstance(kind, str) else kind
    known = [axis.key for axis in kind.axes] + [option.name for option in (*kind.options, SEED, *READING)]
    for key in settings:
        if key not in known:
            raise unknown_name(f"setting of {kind.name}", key, known)
    reading = Reading(**{option.name: _option_value(option, settings) for option in READING})
    options = {option.name: _option_value(option, settings) for option in kind.options}
    axes: dict[str, Any] = {}
    inputs = {}
    for axis in sorted(kind.axes, key=lambda axis: axis.inputs is not None):  # What is quick to refuse goes first.
        given = axis.default if settings.get(axis.key) is None else settings[axis.key]
        if given is None:
            raise InputError(f'{kind.name} needs "{axis.key}". {axis.help}')
        if axis.inputs is None:
            axes[axis.name] = axis_values(axis, given)
        else:
            inputs[axis.name] = _inputs(axis, given, reading, folder)
            axes[axis.name] = np.array([value.label for value in inputs[axis.name]], object)
    study = Study(kind, _option_value(SEED, settings), options, {a.name: axes[a.name] for a in kind.axes}, inputs)
    if kind.check is not None:
        kind.check(study)
    return study


def _option_value(option: Option, settings: Mapping[str, Any]) -> Any:
    given = settings.get(option.name)
    if given is None or given is option.default:
        return option.default
    try:
        if option.type in (int, int | None):
            given = parse_whole(given)
        adapter = pydantic.TypeAdapter(option.type, config={"coerce_numbers_to_str": True, "allow_inf_nan": False})
        value = adapter.validate_python(given.item() if isinstance(given, np.generic) else given)
    except pydantic.ValidationError as error:
        raise InputError(f'{option.name}: "{given}" will not do. {error.errors()[0]["msg"]}.') from None
    except InputError as error:
        raise InputError(f"{option.name}: {error}") from None
    if option.check is not None:
        option.check(value)
    return canonical(value) if isinstance(value, float) else value


def axis_values(axis: Axis, given: Any) -> np.ndarray | range:
    """The checked values of an axis of numbers or names, without repeats."""
    items = list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]
    text = ",".join(map(str, items))
    try:
        if axis.role == "replicate":
            count = parse_whole(text)
            if not 1 <= count <= MAX_REPLICATES:
                raise InputError(f"it must lie between 1 and {MAX_REPLICATES:.0e}, not {count:g}.")
            return range(count)
        if axis.dtype is str:
            values: list[Any] = _names(axis, text)
        else:
            values = sorted(set(parse_list(axis.spell_out(text), whole=axis.dtype is int)))
        if axis.dtype is int and max(map(abs, values)) >= 2**63:
            raise InputError(f"{max(values, key=abs):g} is too large.")
    except InputError as error:
        raise InputError(f"{axis.key}: {error}") from None
    for value in values if axis.check is not None else ():
        axis.check(value)  # type: ignore[misc]
    return np.array(values, object if axis.dtype is str else axis.dtype)


def _names(axis: Axis, text: str) -> list[str]:
    names = [name.strip().lower() if axis.choices else name.strip() for name in text.split(",") if name.strip()]
    if not names:
        raise InputError("the list is empty.")
    for name in names:
        if axis.choices and name not in axis.choices:
            raise unknown_name("value", name, axis.choices)
    return list(dict.fromkeys(names))


def _inputs(axis: Axis, given: Any, reading: Reading, folder: Path | None) -> tuple[Input, ...]:
    assert axis.inputs is not None
    by_label: dict[str, Input] = {}
    for label, source in _labelled_sources(given):
        if folder is not None and isinstance(source, str) and os.path.exists(folder / source):
            source = str(folder / source)
        loaded = axis.inputs.load(source, reading)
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


def _labelled_sources(given: Any) -> list[tuple[str | None, Any]]:
    if isinstance(given, dict):
        return [(str(label), source) for label, source in given.items()]
    if isinstance(given, str) and " as " in given and not os.path.exists(given):
        source, _, label = given.rpartition(" as ")
        return [(label.strip(), source.strip())]
    if isinstance(given, list | tuple) and not _is_matrix(given):
        return [pair for item in given for pair in _labelled_sources(item)]
    return [(None, given)]


def _is_matrix(rows: list[Any] | tuple[Any, ...]) -> bool:
    first = rows[0] if rows else None
    return isinstance(first, list | tuple) and bool(first) and isinstance(first[0], int | float)
