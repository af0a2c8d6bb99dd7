"""One path of the product at three sizes, by command and in Python, each beside its peer."""

import contextlib
import io
import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from unittest import mock

from threadpoolctl import threadpool_limits

from benchmarks.harness import PEERS, Result, best_seconds, command, forget, peer_script


@dataclass(frozen=True)
class Ladder:
    """Each function takes a size. The sizes are small, large and ten times that."""

    name: str
    sizes: Sequence[int]
    words: Callable[[int], Sequence[object]]
    """The arguments of ``lazychain``."""
    python: Callable[[int], object] | None
    script: Callable[[int], Sequence[object]]
    """The name of the peer's script, and its arguments. In Python it runs with its libraries already imported."""
    peer_name: str
    libraries: str
    """Those that the command is built on. Importing them is the least time that it could take."""
    folder: Path
    peer_most: int | None = None
    """Where the peer's cost is linear, it is timed on no more than this size, and its start-up is counted once."""
    target: float = 2
    """At the largest size. At the others it is 2."""
    core: Callable[[int], object] | None = None
    """Library calls that any way of doing the work makes. They add to the least time."""
    python_core: Callable[[int], object] | None = None
    """In place of ``core``, where the function promises more than the command."""
    fixed_core: Callable[[], object] | None = None
    """More such calls, which take as long at any size."""

    def measure(self) -> Iterator[Result]:
        in_process, whole = cache(self._peer_in_process), cache(self._peer_whole)
        fixed = self._seconds(self.fixed_core)
        for size in self.sizes:
            timed, target = min(size, self.peer_most or size), self.target if size == self.sizes[-1] else 2
            self.words(size)  # It may make the input.
            best = partial(best_seconds, warm=size != self.sizes[0])
            ours = best(lambda size=size: command(*self.words(size), folder=self.folder))
            peer = whole(timed) + (size > timed and in_process(timed) * (size / timed - 1))
            least = fixed + self._seconds(self.core, timed) * size / timed
            yield self._result("by command", size, ours, peer, target, least + _import_seconds(self.libraries))
            if self.python is not None:
                with contextlib.chdir(self.folder), threadpool_limits(1):
                    ours = best(partial(self.python, size), before=forget)
                least = least if self.python_core is None else self._seconds(self.python_core, size)
                yield self._result("in Python", size, ours, in_process(timed) * size / timed, target, least)

    def rehearse(self) -> None:
        command(*self.words(self.sizes[0]), folder=self.folder)
        peer_script(*self.script(self.sizes[0]), folder=self.folder)

    def _result(self, how: str, size: int, ours: float, peer: float, target: float, least: float) -> Result:
        detail = f"{ours:.3g} s against {peer:.3g} s ({self.peer_name})"
        return Result(
            f"{self.name}: {size:,}, {how}", peer / ours, target, detail, limit=peer / least if least else None
        )

    def _seconds(self, calls: Callable[..., object] | None, *size: int) -> float:
        with contextlib.chdir(self.folder), threadpool_limits(1):
            return 0 if calls is None else best_seconds(partial(calls, *size))

    def _peer_whole(self, size: int) -> float:
        return best_seconds(partial(peer_script, *self.script(size), folder=self.folder), warm=size != self.sizes[0])

    def _peer_in_process(self, size: int) -> float:
        name, *arguments = map(str, self.script(size))
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(io.StringIO()),
            mock.patch.object(sys, "argv", [name, *arguments]),
            mock.patch.object(sys, "path", [str(PEERS), *sys.path]),
            threadpool_limits(1),
        ):
            run = partial(runpy.run_module, name, run_name="__main__")
            return best_seconds(run, warm=size != self.sizes[0])


@cache
def _import_seconds(libraries: str) -> float:
    """A Typer command with one option and no work, with the garbage collector off and no clean-up at exit."""
    code = f"import gc, os; gc.disable(); import typer, {libraries}\ndef main(n: int = 0): os._exit(0)\ntyper.run(main)"
    return best_seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True))
