"""Running ``lazychain`` and the peers' scripts as a user does, in the current folder."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

LAZYCHAIN = Path(sys.executable).with_name("lazychain")
_PEERS = Path(__file__).parent / "peers"


def command(*arguments: object) -> str:
    return _output(LAZYCHAIN, *arguments)


def python(*arguments: object) -> str:
    return _output(sys.executable, *arguments)


def peer_script(name: str, *arguments: object) -> str:
    return python(_PEERS / f"{name}.py", *arguments)


def new_store() -> str:
    return f"{time.time_ns()}.zarr"


def sweep(kind: str, settings: Mapping[str, object]) -> str:
    """Run ``lazychain sweep`` into a new store, and return its path."""
    store = new_store()
    command("sweep", kind, *options(settings), "--store", store)
    return store


def options(settings: Mapping[str, object]) -> list[str]:
    """The settings as words of a command. A list repeats its option."""
    words = []
    for name, given in settings.items():
        for value in given if isinstance(given, list) else [given]:
            words += [f"--{name}", str(value)]
    return words


def peak_megabytes(*arguments: object, status: int = 0) -> float:
    """The peak memory of ``lazychain``. A small launcher runs it, since a child's peak starts from its parent's."""
    launcher = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:], stdout=sys.stderr); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status != int(sys.argv[1]))"
    )
    peak = python("-c", launcher, status, LAZYCHAIN, *arguments)
    return int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def _output(*arguments: object) -> str:
    words = [str(argument) for argument in arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout
