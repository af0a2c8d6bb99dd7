"""What decides the bits of a result: our code, and the libraries that do its arithmetic."""

import hashlib
import os
from functools import cache
from importlib.metadata import version

import estimators
import orchestrator
import studies


@cache
def release() -> dict[str, str]:
    """Dask's own check only warns, and ignores SciPy, Numba and this package."""
    digest = hashlib.sha256()
    for package in (estimators, studies, orchestrator):
        walk = os.walk(package.__path__[0])
        for path in sorted(f"{folder}/{name}" for folder, _, names in walk for name in names if name.endswith(".py")):
            with open(path, "rb", buffering=0) as file:
                digest.update(file.read().replace(b"\r\n", b"\n"))
    libraries = {name: version(name) for name in ("lazychain", "numpy", "scipy", "numba")}
    return libraries | {"lazychain source": digest.hexdigest()[:12]}
