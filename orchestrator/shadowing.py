"""Noticing that a user's own module has the name of one of our packages."""

import importlib.util
from pathlib import Path


def refuse_hidden_packages() -> None:
    """Python looks beside a script first, so an ``estimators.py`` there is imported in place of our package."""
    for name in ("estimators", "studies"):
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            continue
        found = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        if not (found / "__init__.pyi").is_file():  # Ours list their names there.
            raise ImportError(
                f'{found} hides lazychain\'s own package "{name}". Rename it, such as to my_{found.name}, '
                "or move it out of the folder that you run Python in."
            )
