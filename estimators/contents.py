"""A hash of all that travels to the workers with a user's function: its source, and whatever it refers to.

A pickle's bytes will not do, since they change with the process, the folder and the version of Python.
"""

import contextlib
import copyreg
import dataclasses
import functools
import hashlib
import inspect
import os
import re
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

OUR_PACKAGES = ("estimators", "studies", "orchestrator")
_OUR_OWN_FIELDS = ("help", "formerly")
_MACHINERY = re.compile(r"_.*_|_abc_impl")
"""Names that Python itself keeps in a class or a module."""


class Contents:
    """``is_users`` tells the modules to look into. Paths within ``folder`` are hashed as relative ones."""

    def __init__(self, is_users: Callable[[types.ModuleType], bool], folder: str | None = None) -> None:
        self._is_users, self._folder = is_users, folder
        self.modules: list[types.ModuleType] = []
        """The user's modules that have been looked into."""

    def digest(self, root: object) -> str:
        digest, seen = hashlib.sha256(), dict[tuple[int, frozenset[str] | None], object]()
        waiting: list[tuple[object, frozenset[str]]] = [(root, frozenset())]
        while waiting:
            value, names = waiting.pop()
            if (plain := self._plain(value)) is not None:
                digest.update(b"%d:%b" % (len(plain), plain))
            elif (key := (id(value), names if inspect.ismodule(value) else None)) not in seen:
                seen[key] = value  # Kept, so that its id is not given to another.
                if inspect.isfunction(value):
                    names = _names_in(value.__code__)
                waiting += [(part, names) for part in self._parts(value, names)]
        return digest.hexdigest()[:16]

    def _plain(self, value: object) -> bytes | None:
        """The bytes of a value that has no parts."""
        if isinstance(value, str | os.PathLike):
            text = os.fsdecode(value)
            return repr(text.removeprefix(self._folder or "")).encode()
        if isinstance(value, bytes | int | None):
            return repr(value).encode()
        if isinstance(value, float | complex | np.generic | np.ndarray) and np.asarray(value).dtype.kind not in "OT":
            return _array_bytes(np.asarray(value))
        return None

    def _parts(self, value: Any, names: frozenset[str]) -> list[object]:
        if isinstance(value, list | tuple):
            return [len(value), *value]
        if isinstance(value, Mapping):
            return [len(value), *value.keys(), *value.values()]
        if isinstance(value, set | frozenset):
            return [*sorted(map(self.digest, value))]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, property | functools.cached_property | staticmethod | classmethod):
            return [getattr(value, name, None) for name in ("fget", "func", "__func__")]
        if inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value):
            return self._definition_parts(value, names)
        if callable(value) and hasattr(value, "__wrapped__"):  # As Numba and caches make.
            return [value.__wrapped__]
        return _state(value)

    def _definition_parts(self, value: Any, names: frozenset[str]) -> list[object]:
        module = value if inspect.ismodule(value) else sys.modules.get(str(value.__module__))
        if module is not None and module.__name__ != "__main__":
            if module.__name__.partition(".")[0] in OUR_PACKAGES:
                return []
            if not self._is_users(module):
                return [value.__name__]
            self.modules.append(module)
        if inspect.ismodule(value):  # Only what the function that refers to it can name.
            return [{name: member for name, member in sorted(vars(value).items()) if _is_used(name, names)}]
        if inspect.isclass(value):
            members = {name: member for name, member in vars(value).items() if _is_written(name, member)}
            return [value.__name__, value.__bases__, members]
        used = {name: value.__globals__[name] for name in sorted(value.__globals__) if _is_used(name, names)}
        closure = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
        source = _source(value) or _bytecode(value.__code__)
        return [source, value.__defaults__, value.__kwdefaults__, vars(value), closure, used]


def _array_bytes(array: np.ndarray) -> bytes:
    """Reals count to seven digits, since a constant that a file computes may differ in its last bits between CPUs."""
    if array.dtype.kind == "f":
        fraction, exponent = np.frexp(array.astype(np.float64))
        fraction, carry = np.frexp(np.nan_to_num(fraction, nan=2, posinf=3, neginf=-3).astype(np.float32))
        return f"{array.dtype}{array.shape}".encode() + fraction.tobytes() + (exponent + carry).tobytes()
    return f"{array.dtype}{array.shape}".encode() + array.tobytes()


def _state(value: Any) -> list[object]:
    """What an object holds."""
    kind = type(value)
    if dataclasses.is_dataclass(kind) and kind.__module__.partition(".")[0] in OUR_PACKAGES:
        # What the user has set, so that a release which adds a field or rewords a help keeps the hash.
        fields = [field for field in dataclasses.fields(kind) if field.compare and field.name not in _OUR_OWN_FIELDS]
        given = {field.name: getattr(value, field.name) for field in fields}
        return [
            {f.name: given[f.name] for f in fields if given[f.name] is not f.default and not _is_empty(given[f.name])}
        ]
    if isinstance(value, np.ndarray):
        return [value.tolist()]
    if kind.__module__.partition(".")[0] == "pandas" and hasattr(value, "to_numpy"):  # Its pickles vary by release.
        return [value.to_numpy(), *(list(labels) for labels in getattr(value, "axes", ()))]
    try:
        reduced = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(2)
    except TypeError:  # Such as a lock, which cannot travel either.
        return [kind]
    if isinstance(reduced, str):
        return [reduced]
    return [kind, *reduced[1:3], *(list(items or ()) for items in reduced[3:5])]


def _is_empty(value: object) -> bool:
    return isinstance(value, tuple | dict) and not value


def _names_in(code: types.CodeType) -> frozenset[str]:
    """The globals and attributes that some code can look up, by name or by ``getattr``."""
    texts = (constant for constant in code.co_consts if isinstance(constant, str))
    nested = (_names_in(constant) for constant in code.co_consts if inspect.iscode(constant))
    return frozenset(code.co_names).union(texts, *nested)


def _is_used(name: str, names: frozenset[str]) -> bool:
    return name in names and not name.startswith("__")


def _is_written(name: str, member: object) -> bool:
    """Whether the author of a class wrote this member."""
    return not _MACHINERY.fullmatch(name) or (inspect.isfunction(member) and _source(member) is not None)


def _source(function: types.FunctionType) -> str | None:
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(function.__code__)
    return None


def _bytecode(code: types.CodeType) -> list[object]:
    """For a function typed at a prompt, which has no source."""
    return [code.co_code, code.co_names, [_bytecode(c) if inspect.iscode(c) else c for c in code.co_consts]]
