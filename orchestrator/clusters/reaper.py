"""A small process that outlives the driver, even a killed one, to cancel its jobs and remove its key."""

import contextlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path


@contextlib.contextmanager
def reaper(folder: Path) -> Iterator[Callable[[list[list[str]]], None]]:
    """Yield a function that sets the commands to run if the driver dies. ``folder`` is then removed too."""
    command = [sys.executable, "-I", __file__, str(folder)]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, start_new_session=True, **streams) as process:  # type: ignore[call-overload]
        yield lambda commands: print(json.dumps(commands), file=process.stdin, flush=True)


def _wait_and_reap(folder: str) -> None:
    commands: list[list[str]] = []
    for line in sys.stdin:  # This ends when the driver's end of the pipe closes.
        with contextlib.suppress(ValueError):
            commands = json.loads(line)
    for command in commands:
        subprocess.run(command, check=False)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _wait_and_reap(sys.argv[1])
