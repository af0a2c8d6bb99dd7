"""The user's own code: named as ``file.py:name``, by an entry point, or given as an object.

It is loaded only where the user names it, hashed so that a store can refuse another version, and
pickled by value so that workers need not have it.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
import types
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from estimators.errors import InputError, unknown_name

_REFERENCE = re.compile(r"(?P<file>.+?\.py):(?P<name>\w+)(?::(?P<rest>.*))?", re.DOTALL)
_OURS = ("estimators", "studies", "orchestrator")


@dataclass(frozen=True)
class Code:
    name: str
    digest: str
    origin: str
    """A file's name, ``entry point`` or ``Python``."""
    value: Any = field(default=None, compare=False)
    """``None`` in a study recalled from a store, which holds no code."""


def split_reference(text: str) -> tuple[Path, str, str] | None:
    """The file, the name and whatever follows in ``file.py:name[:rest]``; ``None`` for other text."""
    match = _REFERENCE.fullmatch(text.strip())
    return match and (Path(match["file"]).expanduser(), match["name"], match["rest"] or "")


def from_file(path: Path, name: str) -> Code:
    module, digest = load_file(path)
    if not hasattr(module, name):
        own = [key for key, value in vars(module).items() if not key.startswith("_") and not inspect.ismodule(value)]
        raise unknown_name(f"name in {path.name}", name, own)
    return Code(name, digest, path.name, getattr(module, name))


def from_entry_point(group: str, name: str) -> Code | None:
    """What an installed package offers under ``lazychain.GROUP``."""
    if name not in (points := entry_points(group)):
        return None
    with explained(points[name].value):
        value = points[name].load()
    package = sys.modules[points[name].module.partition(".")[0]]
    _ship_by_value(package)
    files = [file for folder in getattr(package, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    return Code(name, _digest(map(_text, files or [Path(str(package.__file__))])), "entry point", value)


def from_object(value: Any, name: str | None = None) -> Code:
    """A function or a declaration, hashed by its source and by the values that it refers to."""
    name = name or getattr(value, "__name__", "")
    if not name or name == "<lambda>":
        raise InputError('this function has no name to label its results. Give it one: {"name": function}.')
    return Code(name, _digest(_parts(value, set())), "Python", value)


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
    sys.path.append(str(folder))
    try:
        with explained(str(path)):
            exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(folder))
    modules = list(_neighbours(module, folder, {module.__name__}))
    for own in modules:
        _ship_by_value(own)
    return module, _digest(_text(Path(str(own.__file__))) for own in modules)


def _neighbours(module: types.ModuleType, folder: Path, seen: set[str]) -> Iterator[types.ModuleType]:
    yield module
    for value in list(vars(module).values()):
        other = value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
        if other and other.__name__ not in seen and _is_users(other) and folder in Path(str(other.__file__)).parents:
            seen.add(other.__name__)
            yield from _neighbours(other, folder, seen)


def _parts(value: Any, seen: set[int]) -> Iterator[str]:
    """Text that changes when the behaviour of ``value`` may."""
    value = getattr(value, "py_func", value)  # A Numba function.
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tolist() if value.dtype == object else value.tobytes().hex()}"
    elif isinstance(value, str | bytes | int | float | complex | np.generic | None):
        yield repr(value)
    elif id(value) in seen:
        return
    elif inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value):
        seen.add(id(value))
        yield from _definition_parts(value, seen)
    else:
        seen.add(id(value))
        for item in _members(value):
            yield from _parts(item, seen)


def _members(value: Any) -> list[Any]:
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords, *value.keywords.values()]
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
    if is_dataclass(value):
        return [getattr(value, member.name) for member in fields(value)]
    return [type(value), *getattr(value, "__dict__", {}).values()]


def _definition_parts(value: Any, seen: set[int]) -> Iterator[str]:
    module = value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
    if module is not None and not _is_users(module) and module.__name__ != "__main__":
        yield value.__name__
        return
    if module is not None and module.__name__ != "__main__":
        _ship_by_value(module)
    function = inspect.unwrap(getattr(value, "__func__", value))
    try:
        yield inspect.getsource(function)
    except OSError, TypeError:  # Typed at a prompt, so there is no source.
        code = getattr(function, "__code__", None)
        yield value.__name__ if code is None else re.sub(r" at 0x\w+.*?>", "", f"{code.co_code!r}{code.co_consts}")
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        referred = function.__defaults__, function.__kwdefaults__, used.nonlocals, used.globals
        for item in (*referred, getattr(value, "__self__", None)):
            yield from _parts(item, seen)


def _is_users(module: types.ModuleType) -> bool:
    """Neither ours, nor Python's, nor an installed library's."""
    file = getattr(module, "__file__", None)
    if file is None or module.__name__.partition(".")[0] in _OURS:
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not file.startswith(sysconfig.get_path("stdlib") + os.sep)


def _ship_by_value(module: types.ModuleType) -> None:
    import cloudpickle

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
