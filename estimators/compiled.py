"""The one way in which kernels are compiled: without the GIL, and cached on disk where that is safe."""

import contextlib
import logging
import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.extending import is_jitted

from estimators.processor import processor

_PAUSE_SECONDS = 2.0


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
        compiled.enable_caching()
    compiled.compile = _explaining_a_pause(compiled.compile)
    return compiled


def _explaining_a_pause[Signature, Code](compile: Callable[[Signature], Code]) -> Callable[[Signature], Code]:
    """Loading a cached kernel takes less than a second. A longer wait is the compiler's."""

    def timed(signature: Signature) -> Code:
        timer = threading.Timer(_PAUSE_SECONDS, _announce)
        timer.start()
        try:
            return compile(signature)
        finally:
            timer.cancel()

    return timed


@cache
def _announce() -> None:
    logging.getLogger("lazychain").info("Compiling kernels. They are cached, so later runs start at once.")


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
