"""The one way in which kernels are compiled: without the GIL, and cached on disk where that is safe."""

import contextlib
import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from estimators import pauses
from estimators.processor import processor


def kernel(function: Callable[..., Any]) -> Any:
    """Compile ``function`` on first use. Division by zero gives ``inf`` or ``nan``, as in NumPy."""
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Like :func:`kernel`, for a few lines that must be merged into the loop that calls them."""
    return _compile(function, forceinline=True)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    # Numba names a cache file after the function and notices edits to that function's file alone.
    # With the imported kernels' sources in the name, an edit to one of those is noticed too.
    sources = sorted(_imported_sources(function))
    function.__qualname__ += f"_{sum(map(_checksum, sources)):x}_{_target():x}"
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    """Numba readies its whole compiler before it loads a kernel, which takes longer than most commands do.
    Machine code needs only the run-time library. A kernel that is not found readies the compiler itself."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _target() -> int:
    """Numba's index of cache files is not locked, so two kinds of CPU that shared a name could swap machine code."""
    settings = (getattr(numba.config, name) for name in ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX"))
    return zlib.crc32(repr([processor(), *settings]).encode())


def _imported_sources(function: Callable[..., Any]) -> set[str]:
    callees = {
        value.py_func.__code__.co_filename: value.py_func
        for value in function.__globals__.values()
        if is_jitted(value) and value.py_func.__module__ != function.__module__
    }
    return set(callees).union(*map(_imported_sources, callees.values()))


@cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


class _Announcer(event.Listener):
    """Explains the pause, the first time that one of our kernels is not found in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith("estimators."):
            self.announced = True
            logging.getLogger("lazychain").info("Compiling kernels. They are cached, so later runs start at once.")

    def on_end(self, compilation: Any) -> None:
        pass


class _Pauses(event.Listener):
    def on_start(self, _: Any) -> None:
        pauses.count += 1

    on_end = on_start


event.register("numba:compile", _Announcer())
event.register("numba:compiler_lock", _Pauses())
