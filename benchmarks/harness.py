"""What a benchmark is, and how it is measured.

Most other modules here are *areas*. Each has ``benchmarks(folder)``, which yields :class:`Race`,
:class:`Figure` and ``Ladder`` objects and may write under ``folder``.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

LAZYCHAIN = str(Path(sys.executable).with_name("lazychain"))
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    target: float
    detail: str
    at_most: bool = False
    limit: float | None = None
    """What the value would be if all the time went to libraries that the work cannot do without."""

    @property
    def shortfall(self) -> float:
        """Above 1, the target is missed."""
        return self.value / self.target if self.at_most else self.target / self.value

    def row(self) -> str:
        figure = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        if self.shortfall > 1:
            figure += f" (missed; limit {self.limit:.3g})" if self.limit else " (missed)"
        return f"| {self.name} | {figure} | {'≤' if self.at_most else '≥'} {self.target:,g} | {self.detail} |"


@dataclass(frozen=True)
class Race:
    """The same work done by us and by a peer. The result is the peer's time over ours."""

    name: str
    ours: Callable[[], object]
    peer: Callable[[], object]
    peer_name: str
    target: float
    peer_share: float = 1.0
    """The part of the work that ``peer`` does, where its cost is linear and the whole would take too long."""
    threads: int = 1
    """BLAS threads, for both sides."""

    def measure(self) -> Iterator[Result]:
        with threadpool_limits(self.threads):
            ours, peer = best_seconds(self.ours), best_seconds(self.peer) / self.peer_share
        share = "" if self.peer_share == 1 else f", timed on {self.peer_share:.2g} of the work"
        detail = f"{ours:.3g} s against {peer:.3g} s ({self.peer_name}{share})"
        yield Result(self.name, peer / ours, self.target, detail)

    def rehearse(self) -> None:
        self.ours()
        self.peer()


@dataclass(frozen=True)
class Figure:
    """Any other measured number. ``take`` returns it, with a few words on what lies behind it."""

    name: str
    take: Callable[[], tuple[float, str]]
    target: float
    at_most: bool = False

    def measure(self) -> Iterator[Result]:
        value, detail = self.take()
        yield Result(self.name, value, self.target, detail, self.at_most)

    def rehearse(self) -> None:
        self.take()


def seconds(work: Callable[[], object], before: Callable[[], object] = bool) -> float:
    before()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(work: Callable[[], object], *, warm: bool = False, before: Callable[[], object] = bool) -> float:
    """The best of up to five runs. There are two at least, since the first may compile, unless it is warm and long."""
    times = [seconds(work, before)]
    if warm and times[0] > 8:
        return times[0]
    while len(times) < 5 and sum(times[1:]) < 1:
        times.append(seconds(work, before))
    return min(times)


def forget() -> None:
    """Exact results and tables are cached by matrix, so a timed run starts by dropping them. Code stays loaded."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("estimators.", "studies.simulation", "studies.inference", "studies.kinds")):
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear") and value.cache_info().maxsize:
                    value.cache_clear()


def command(*arguments: object, folder: Path) -> str:
    """Run ``lazychain`` in ``folder``, and return its standard output."""
    return _output([LAZYCHAIN, *map(str, arguments)], folder)


def sweep(*arguments: object, folder: Path) -> Path:
    """Run ``lazychain sweep`` into a new store, and return its path."""
    store = folder / f"{time.time_ns()}.zarr"
    command("sweep", *arguments, "--store", store, folder=folder)
    return store


def peak_megabytes(*arguments: object, folder: Path, status: int = 0) -> float:
    """The peak memory of ``lazychain``. A small launcher runs it, since a child's peak starts from its parent's."""
    launcher = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:], stdout=sys.stderr); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status != int(sys.argv[1]))"
    )
    peak = _output([sys.executable, "-c", launcher, str(status), LAZYCHAIN, *map(str, arguments)], folder)
    return int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def peer_script(name: str, *arguments: object, folder: Path) -> str:
    """Run ``benchmarks/peers/NAME.py`` as a user would, start-up included."""
    return _output([sys.executable, str(PEERS / f"{name}.py"), *map(str, arguments)], folder)


def _output(arguments: list[str], folder: Path) -> str:
    result = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{result.stderr}")
    return result.stdout
