"""Finding kinds of study and shipped examples by name."""

import importlib
import pkgutil
from dataclasses import replace
from pathlib import Path

from estimators import plugins
from estimators.errors import InputError, unknown_name
from estimators.plugins import Code
from studies import kinds
from studies.protocol import Kind
from studies.user_functions import recorded_path

_EXAMPLES = Path(__file__).parent / "examples"


def kind_names() -> list[str]:
    """The kinds that are built in."""
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(kinds.__path__))


def find_kind(name: str) -> Kind:
    """A kind that is built in."""
    return importlib.import_module(f"{kinds.__name__}.{name.replace('-', '_')}").KIND


def resolve_kind(source: str | Kind) -> tuple[Kind, Code | None]:
    """A kind by name, from ``file.py:NAME`` or an entry point, or as given; with its code unless built in."""
    if isinstance(source, Kind):
        built_in = source.name in kind_names() and source is find_kind(source.name)
        code = None if built_in else plugins.from_object(source, source.name)
    elif (name := source.strip().lower().replace("_", "-")) in kind_names():
        return find_kind(name), None
    else:
        reference = plugins.split_reference(f"{source}:KIND" if source.endswith(".py") else source)
        code = plugins.from_file(*reference[:2]) if reference else plugins.from_entry_point("kinds", source)
        if reference and code:
            code = replace(code, origin=recorded_path(str(reference[0])))
        if code is None:
            raise unknown_name("kind of study", source, [*kind_names(), *plugins.entry_points("kinds")])
    kind = source if code is None else code.value
    if not isinstance(kind, Kind):
        raise InputError(f"{source} is not a Kind.")
    return kind, code


def examples() -> dict[str, Path]:
    """The shipped study files. The first line of each is a comment that says what it shows."""
    return {path.stem: path for path in sorted(_EXAMPLES.glob("*.toml"))}
