"""The user's own code: named as ``file.py:name``, by an entry point, or given as an object.

It is loaded only where the user names it, hashed so that a store can refuse another version, and
pickled by value so that workers need not have it.
"""

import contextlib
import functools
import hashlib
import importlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from estimators.contents import OUR_PACKAGES, Contents
from estimators.errors import InputError, unknown_name

_REFERENCE = re.compile(r"(?P<file>.+?\.py):(?P<name>\w+)(?::(?P<rest>.*))?", re.DOTALL)
_imported_by_plugins: set[str] = set()


@dataclass(frozen=True)
class Code:
    name: str
    digest: str
    """The hash of its files' text; for an object, of its source."""
    origin: str
    """A file's name, ``entry point`` or ``Python``."""
    values: str | None = None
    """The hash of all that it refers to, wherever that came from. Stores of format 1 lack it."""
    value: Any = field(default=None, compare=False)
    """``None`` in a study recalled from a store, which holds no code."""


def split_reference(text: str) -> tuple[Path, str, str] | None:
    """The file, the name and whatever follows in ``file.py:name[:rest]``; ``None`` for other text."""
    match = _REFERENCE.fullmatch(text.strip())
    return match and (Path(match["file"]).expanduser(), match["name"], match["rest"] or "")


def from_file(path: Path, name: str) -> Code:
    module, digest = load_file(path)
    if not hasattr(module, name):
        offered = [
            key for key, value in vars(module).items() if not key.startswith("_") and not inspect.ismodule(value)
        ]
        raise unknown_name(f"name in {path.name}", name, offered)
    value, folder = getattr(module, name), path.resolve().parent
    contents = Contents(_is_users, str(folder))
    values = contents.digest(value)
    for other in contents.modules:
        if _is_beside(other, folder):
            _ship_by_value(other)
    return Code(name, digest, path.name, values, value)


def from_entry_point(group: str, name: str) -> Code | None:
    """What an installed package offers under ``lazychain.GROUP``."""
    if name not in (points := entry_points(group)):
        return None
    with explained(points[name].value):
        value = points[name].load()
    package = sys.modules[points[name].module.partition(".")[0]]
    _ship_by_value(package)
    files = [file for folder in getattr(package, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    contents = Contents(lambda module: module.__name__.partition(".")[0] == package.__name__, _folder_of(package))
    digest = _digest(map(_text, files or [Path(str(package.__file__))]))
    return Code(name, digest, "entry point", contents.digest(value), value)


def from_object(value: Any, name: str | None = None) -> Code:
    """A function or a declaration, hashed by its source and by the values that it refers to."""
    name = name or getattr(value, "__name__", "")
    if not name or name == "<lambda>":
        raise InputError('this function has no name to label its results. Give it one: {"name": function}.')
    contents = Contents(_is_users)
    digest = contents.digest(value)
    for module in contents.modules:
        _ship_by_value(module)
    return Code(name, digest, "Python", digest, value)


@functools.cache
def entry_points(group: str) -> dict[str, Any]:
    import importlib.metadata

    return {point.name: point for point in importlib.metadata.entry_points(group=f"lazychain.{group}")}


def load_file(path: Path) -> tuple[types.ModuleType, str]:
    """Run a file as a module. Its hash covers the modules that it imports from its own folder."""
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    folder, source = path.resolve().parent, path.read_bytes()
    module = types.ModuleType(f"lazychain_plugin_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path.resolve()), module
    while _imported_by_plugins:  # They may have been edited since, or be another folder's of the same name.
        sys.modules.pop(_imported_by_plugins.pop(), None)
    importlib.invalidate_caches()
    before = set(sys.modules)
    sys.path.append(str(folder))
    try:
        with explained(str(path)):
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(folder))
        new = {name: sys.modules[name] for name in sys.modules.keys() - before}
        _imported_by_plugins.update(name for name, other in new.items() if _is_beside(other, folder))
    modules = list(_neighbours(module, folder, {module.__name__}))
    for neighbour in modules:
        _ship_by_value(neighbour)
    return module, _digest(_text(Path(str(neighbour.__file__))) for neighbour in modules)


def _neighbours(module: types.ModuleType, folder: Path, seen: set[str]) -> Iterator[types.ModuleType]:
    yield module
    for value in list(vars(module).values()):
        other = value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
        if other and other.__name__ not in seen and _is_beside(other, folder):
            seen.add(other.__name__)
            yield from _neighbours(other, folder, seen)


def _is_beside(module: types.ModuleType, folder: Path) -> bool:
    return _is_users(module) and folder in Path(str(module.__file__)).parents


def _folder_of(module: types.ModuleType) -> str:
    return str(Path(str(module.__file__)).parent)


def _is_users(module: types.ModuleType) -> bool:
    """Neither ours, nor Python's, nor an installed library's."""
    file = getattr(module, "__file__", None)
    if file is None or module.__name__.partition(".")[0] in OUR_PACKAGES:
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not file.startswith(sysconfig.get_path("stdlib") + os.sep)


def _ship_by_value(module: types.ModuleType) -> None:
    import cloudpickle

    if module.__name__ in sys.modules:  # Any other travels by value anyway.
        cloudpickle.register_pickle_by_value(module)


def _text(path: Path) -> str:
    return path.read_bytes().replace(b"\r\n", b"\n").hex()


def _digest(parts: Any) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def explained(where: str) -> Iterator[None]:
    """Report an error in the user's code as bad input, with its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).name == Path(where).name]
        line = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{where}{line}: {type(error).__name__}: {error}") from error
