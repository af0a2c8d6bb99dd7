"""What decides the bits of a result: our code, and the libraries that do its arithmetic."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import estimators
import orchestrator
import studies


@cache
def release() -> dict[str, str]:
    """Dask's own check only warns, and ignores SciPy, Numba and this package."""
    digest = hashlib.sha256()
    for package in (estimators, studies, orchestrator):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    libraries = {name: version(name) for name in ("lazychain", "numpy", "scipy", "numba")}
    return libraries | {"lazychain source": digest.hexdigest()[:12]}
