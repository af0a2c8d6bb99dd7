"""From settings as typed (options, a TOML file, keyword arguments) to a checked :class:`Study`."""

import dataclasses
import logging
import math
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from estimators.chains.reading import Reading
from estimators.errors import InputError, unknown_name
from studies import values
from studies.adaptive.grids import adaptive_axes, adaptive_choices
from studies.auto import MC_ERROR, PRECISION
from studies.protocol import Kind, Option
from studies.registry import examples, resolve_kind
from studies.study import Study, StudySource
from studies.summaries.verdicts import replicates_to_show

SEED = Option("seed", "Keys every random stream.", int, 0)
READING = tuple(
    Option(field.name, field.metadata["help"], field.type, field.default) for field in dataclasses.fields(Reading)
)


def define(kind: str | Kind, **settings: object) -> Study:
    """Define a study by keywords, and check it. Nothing is simulated until it is given to ``run``.

    Parameters
    ----------
    kind : str or Kind
        A built-in kind such as ``"transition-matrix"``, ``"file.py:KIND"``, or a ``Kind`` of your own.
    **settings
        The kind's axes and options, named as on the command line but with underscores. An axis takes a value, a list
        of values, or text such as ``"1e2:1e6:9"``. A chain may also be a matrix or a ``Chain``, and a dict of them
        gives each a label. An estimator may be a function.

    Returns
    -------
    Study
        The checked definition. Bad input raises ``InputError`` instead.

    Examples
    --------
    >>> study = lazychain.define("transition-matrix", chain="cycle:d=8|16", alpha=[0, 0.5], replicates=100)
    >>> study.axes["chain"].tolist()
    ['cycle:d=8', 'cycle:d=16']
    >>> study.cells
    3600
    """
    return _define(kind, settings, folder=None)


def load_study(source: StudySource) -> Study:
    """Read a study from a TOML file, a shipped example or a dict, and check it.

    Parameters
    ----------
    source : str, path, dict or Study
        A TOML file, the name of an example that ``lazychain list`` shows, or a dict. A file or a dict has the key
        ``kind`` and the settings of ``define``. The files that a TOML file names are looked for beside it first.

    Returns
    -------
    Study
        The checked definition. Bad input raises ``InputError`` instead.

    Examples
    --------
    >>> lazychain.load_study("quickstart").kind.name
    'transition-matrix'
    >>> lazychain.load_study({"kind": "pi-min", "chain": "m2", "length": [10, 100]}).axes["length"].tolist()
    [10, 100]
    """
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
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        # The line as Python would quote it, so that an invisible character shows.
        line = "".join(f": {text.splitlines()[int(n) - 1][:100]!r}" for n in re.findall(r"at line (\d+)", str(error)))
        raise InputError(f'{path} is not TOML. {error}{line}. Write key = value, with texts in "quotes".') from None


def normal_keys[T](settings: Mapping[str, T]) -> dict[str, T]:
    """The settings with keys in lower case and with underscores for hyphens."""
    normal: dict[str, T] = {}
    for key, value in settings.items():
        name = key.strip().lower().replace("-", "_")
        if name in normal:
            raise InputError(f'"{name}" is given twice.')
        normal[name] = value
    return normal


def _from_settings(settings: Mapping[str, object], folder: Path | None) -> Study:
    settings = normal_keys(settings)
    kind = settings.pop("kind", None)
    if not isinstance(kind, str | Kind):
        raise InputError('the kind of study is missing. Start with kind = "transition-matrix", say.')
    return _define(values.beside(folder, kind) if isinstance(kind, str) and ".py" in kind else kind, settings, folder)


def general_options(kind: Kind) -> tuple[Option, ...]:
    """What a study takes beyond its kind's own options and the options for reading files."""
    return (SEED, PRECISION, MC_ERROR) if kind.risk else (SEED,)


def _under_present_names(kind: Kind, settings: Mapping[str, object]) -> dict[str, object]:
    """An axis may still be given under its former name."""
    renamed = dict(settings)
    for axis in kind.axes:
        if axis.former_name is not None and (given := renamed.pop(axis.former_name, None)) is not None:
            if renamed.get(axis.key) is not None:
                raise InputError(f'"{axis.former_name}" is another name for "{axis.key}". Give one of them.')
            renamed[axis.key] = given
    return renamed


def _define(source: str | Kind, settings: Mapping[str, object], folder: Path | None) -> Study:
    kind, kind_code = resolve_kind(source)
    settings = _under_present_names(kind, settings)
    known = [axis.key for axis in kind.axes] + [o.name for o in (*kind.options, *general_options(kind), *READING)]
    for key in settings:
        if key not in known:
            raise unknown_name(f"setting of {kind.name}", key, known)
    settings = {key: value for key, value in settings.items() if value is not None}
    kind = kind.having(settings)
    reading = Reading(**{option.name: values.option_value(option, settings) for option in READING})
    options = {option.name: values.option_value(option, settings) for option in kind.options}
    seed, chosen = values.option_value(SEED, settings), adaptive_axes(kind, settings)
    axes: dict[str, np.ndarray | range] = {}
    inputs, code = {}, {} if kind_code is None else {"kind": kind_code}
    for axis in sorted(kind.axes, key=lambda axis: axis.inputs is not None):  # What is quick to refuse goes first.
        given = settings.get(axis.key, axis.default)
        if given is None:
            raise InputError(f'{kind.name} needs "{axis.key}". {axis.help}')
        if axis.inputs is not None:
            inputs[axis.name] = values.inputs(axis, given, reading, folder)
            axes[axis.name] = np.array([value.label for value in inputs[axis.name]], object)
        elif axis.dtype is str:
            named = values.names(axis, given, folder)
            axes[axis.name] = np.array(list(named), object)
            code |= {f"{axis.name}:{name}": function for name, function in named.items() if function is not None}
        elif axis.name not in chosen:
            axes[axis.name] = values.numbers(axis, given)
    left_to_default = frozenset(known) - settings.keys()
    delta = math.nan if kind.risk is None else kind.risk.budget_delta(axes["delta"])
    candidates = adaptive_choices(kind, settings, delta) if chosen else [None]
    for number, adaptive in enumerate(candidates, 1):
        try:
            more = {} if adaptive is None else adaptive.axes(delta)
            ordered = {axis.name: (axes | more)[axis.name] for axis in kind.axes}
            study = Study(kind, seed, options, ordered, inputs, adaptive, code, left_to_default=left_to_default)
            if kind.check is not None:
                kind.check(study)
            break
        except InputError:
            if number == len(candidates):
                raise
    if kind.risk is not None and study.adaptive is None:
        _warn_of_few_replicates(len(study.axes["replicate"]), study.axes["delta"][0], replicates_to_show(delta))
    return study


def _warn_of_few_replicates(replicates: int, delta: float, needed: float) -> None:
    if replicates < needed:
        logging.getLogger("lazychain").warning(
            "Even without a miss, %s replicates cannot show a risk under δ = %g, so that sample complexity will be "
            "unknown. It takes at least %s.",
            f"{replicates:,}",
            delta,
            f"{needed:,.0f}",
        )
