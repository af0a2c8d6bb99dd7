"""Finding kinds of study and shipped examples by name."""

import importlib
import pkgutil
from pathlib import Path

from estimators.errors import unknown_name
from studies import kinds
from studies.protocol import Kind

_EXAMPLES = Path(__file__).parent / "examples"


def kind_names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(kinds.__path__))


def find_kind(name: str) -> Kind:
    canonical = name.strip().lower().replace("_", "-")
    if canonical not in kind_names():
        raise unknown_name("kind of study", name, kind_names())
    return importlib.import_module(f"{kinds.__name__}.{canonical.replace('-', '_')}").KIND


def examples() -> dict[str, Path]:
    """The shipped study files. The first line of each is a comment that says what it shows."""
    return {path.stem: path for path in sorted(_EXAMPLES.glob("*.toml"))}
