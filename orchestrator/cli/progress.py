"""Showing a run's progress: a bar on a terminal, and plain lines elsewhere."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator

from estimators.display import counted, duration
from orchestrator.cli.output import note
from orchestrator.execution.progress import Progress


class _Meter:
    """Throughput over the latter half of the run, which leaves out start-up and compilation."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()
        self._started = time.monotonic()

    def describe(self, progress: Progress) -> str:
        now, samples = time.monotonic(), self._samples
        if progress.cells_finished and (not samples or now - samples[-1][0] > 0.5):
            samples.append((now, progress.cells_finished))
            if len(samples) > (20 if samples[0][0] < (self._started + now) / 2 else 2000):
                samples.popleft()
        done = progress.cells_reused + progress.cells_finished
        parts = [f"{min(done, progress.cells_total):,}/{progress.cells_total:,} cells"]
        if progress.cells_failed:
            parts.append(f"{progress.cells_failed:,} failed")
        if samples and progress.cells_finished > samples[0][1]:
            rate = (progress.cells_finished - samples[0][1]) / (now - samples[0][0])
            parts += [f"{rate:,.0f} cells/s" if rate >= 10 else f"{rate:.2g} cells/s"]
        if progress.cpu_seconds_left is not None and progress.workers:
            parts += [f"{duration(progress.cpu_seconds_left / progress.workers)} left{progress.stage}"]
        return ", ".join([*parts, counted(progress.workers, "worker")])


@contextlib.contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    meter = _Meter()
    if not sys.stderr.isatty():
        yield _plain_lines(meter)
        return
    from rich import console, progress

    columns = progress.BarColumn(24), progress.TaskProgressColumn(), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def watch(state: Progress) -> None:
            done = state.cells_reused + state.cells_finished
            bar.update(task, total=state.cells_total, completed=done, description=meter.describe(state))

        yield watch


def _plain_lines(meter: _Meter) -> Callable[[Progress], None]:
    """Every 2 s at first, slowing to every 5 min, so that a week's log stays short."""
    started = time.monotonic()
    due = started + 2

    def watch(progress: Progress) -> None:
        nonlocal due
        line, now = meter.describe(progress), time.monotonic()
        if now >= due:
            note(f"[{duration(now - started)}] {line}")
            due = now + min(300, max(2, (now - started) / 5))

    return watch
