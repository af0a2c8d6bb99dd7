"""What a row of the benchmarks is, and how its two sides are timed."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from threadpoolctl import threadpool_limits

type Work = Callable[[], object]
type Side = Callable[[int], Work]
"""Makes the input of a given size, which is not timed, and returns the work on it, which is."""

_MOST_RUNS = 5
_ENOUGH_SECONDS = 2
_CACHED_FUNCTION = type(cache(len))


@dataclass(frozen=True, kw_only=True)
class Row:
    """The same work, done by lazychain and by a peer."""

    name: str
    work: str
    """What is done, with ``{size}`` for its size."""
    ours: Side
    peer: Side
    peer_name: str
    target: float
    size: int
    smallest: int = 1
    """A size at which little but the fixed costs remains."""
    peer_size: int | None = None
    """The part that the peer is timed on, where its cost is linear in the size and the whole would take too long."""
    runs: int = 2
    """The fewest runs of a side."""
    headline: bool = False
    """Whether the README shows it."""

    @property
    def description(self) -> str:
        return self.work.format(size=f"{self.size:,}")

    def our_seconds(self) -> float:
        if self.runs == 1:
            self.ours(self.smallest)()  # It may compile kernels.
        return best_seconds(self.ours, self.size, self.runs)

    def peer_seconds(self) -> float:
        """An extrapolation follows the line through two sizes, so that start-up is counted once."""
        if self.peer_size is None:
            return best_seconds(self.peer, self.size, self.runs)
        fixed = best_seconds(self.peer, self.smallest, runs=2)
        part = best_seconds(self.peer, self.peer_size, self.runs)
        if part <= fixed:
            raise RuntimeError(f"the peer of {self.name} took no longer on more work. Is the machine busy?")
        return fixed + (part - fixed) * (self.size - self.smallest) / (self.peer_size - self.smallest)


@dataclass(frozen=True)
class Timing:
    row: Row
    our_seconds: float
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.our_seconds

    @property
    def missed(self) -> bool:
        return self.ratio < self.row.target


def seconds(work: Work) -> float:
    """One run, with one BLAS thread and with nothing left from earlier runs but code."""
    _clear_caches()
    with threadpool_limits(1):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def best_seconds(side: Side, size: int, runs: int = 2) -> float:
    """The best of ``runs`` runs, each on a fresh input. Short work that is repeated at all gets a few more."""
    times = [seconds(side(size)) for _ in range(runs)]
    while 1 < len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
        times.append(seconds(side(size)))
    return min(times)


def _clear_caches() -> None:
    """Results and tables are kept by matrix in bounded caches. The unbounded ones hold code and constants."""
    for function in gc.get_objects():
        if type(function) is not _CACHED_FUNCTION or function.cache_info().maxsize is None:
            continue
        if function.__module__.startswith(("estimators.", "studies.", "orchestrator.")):
            function.cache_clear()
