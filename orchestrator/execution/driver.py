"""The driver's loop: keep a bounded window of tasks in flight, and store what they return."""

import logging
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from orchestrator.clusters.pool import Pool
from orchestrator.errors import UnfinishedError
from orchestrator.execution.backlog import Backlog
from orchestrator.execution.blame import BlamedPieces
from orchestrator.execution.dispatch import Dispatcher, Reply
from orchestrator.execution.pieces import Finished, Piece
from orchestrator.execution.progress import Progress
from orchestrator.execution.stop import Stop, StoppedError
from studies.study import Study

FLUSH_SECONDS = 3.0
_FLUSH_CELLS = 2**22
_FAILED_TASKS_TO_GIVE_UP = 8
_ESTIMATE_SECONDS = 0.25
_log = logging.getLogger("lazychain")


class Sink(Protocol):
    """Where finished cells go."""

    cells_held: int

    def add(self, finished: Finished) -> None: ...

    def flush(self) -> None: ...


class Driver:
    def __init__(
        self,
        study: Study,
        pool: Pool,
        sink: Sink,
        stop: Stop,
        progress: Progress,
        watch: Callable[[Progress], None],
    ) -> None:
        self._pool, self._sink, self._stop, self._progress, self._watch = pool, sink, stop, progress, watch
        self._dispatcher, self._grain = Dispatcher(study, pool), study.kind.grain
        self._estimated = self._first_result = self._flushed = self._had_workers = self._ticked = time.monotonic()
        self._patience = pool.usual_wait_seconds

    def compute(self, pieces: Iterable[Piece], cells: int) -> bool:
        """Return true when these pieces are all stored, or false when told to stop before that."""
        self._progress.cells_total = self._progress.cells_reused + self._progress.cells_finished + cells
        backlog, blamed, alone = Backlog(pieces, cells, self._grain), BlamedPieces(), False
        dispatcher = self._dispatcher
        try:
            while (backlog or blamed or dispatcher.in_flight) and self._stop.reason is None:
                self._pool.tend(backlog.cpu_seconds)
                slots = max(1, self._pool.slots)
                alone = alone and dispatcher.in_flight > 0
                while self._pool.connected and not alone and dispatcher.in_flight < 2 * slots and backlog:
                    taken, seconds, grain = backlog.take(slots)
                    dispatcher.send(taken, min(seconds, max(self._stop.seconds_left, 0.0)), grain)
                if self._pool.connected and blamed and not dispatcher.in_flight:
                    dispatcher.send([blamed.take()], 30.0, self._grain)
                    alone = True
                for reply in dispatcher.receive(timeout=0.1):
                    self._accept(reply, backlog, blamed, alone=alone)
                self._tick(backlog)
            for reply in dispatcher.receive(timeout=0):
                self._accept(reply, backlog, blamed, alone=alone)
        finally:
            dispatcher.recall()
            self._sink.flush()
        return not (backlog or blamed or dispatcher.in_flight)

    def _accept(self, reply: Reply, backlog: Backlog, blamed: BlamedPieces, *, alone: bool) -> None:
        finished: list[Finished] = []
        if reply.outcome is not None:
            finished = reply.outcome.finished
            (blamed.add if alone else backlog.give_back)(reply.outcome.left)
            if self._progress.tasks:
                self._progress.busy_seconds += min(reply.outcome.cpu_seconds, time.monotonic() - self._first_result)
            else:
                self._first_result = time.monotonic()
            self._progress.tasks += 1
        elif not reply.killed:
            (blamed.add if alone else backlog.give_back)(reply.pieces)
        elif alone:
            finished = blamed.blame(reply.pieces[0])
        else:
            blamed.add(reply.pieces)
        for part in finished:
            self._sink.add(part)
        progress, failed = self._progress, [part for part in finished if part.values is None]
        # A worker's first batch includes loading or compiling its kernels.
        backlog.record(finished, timed=finished[1:] if progress.tasks <= self._pool.slots else finished)
        progress.cells_finished += sum(part.piece.cells for part in finished)
        progress.cells_failed += sum(part.piece.cells for part in failed)
        if failed and progress.cells_failed == progress.cells_finished and progress.tasks >= _FAILED_TASKS_TO_GIVE_UP:
            raise UnfinishedError(f"the first {progress.tasks} tasks all failed, so the run stopped: {failed[0].error}")

    def _tick(self, backlog: Backlog) -> None:
        now, progress = time.monotonic(), self._progress
        if now - self._estimated > _ESTIMATE_SECONDS or backlog.cpu_seconds is None:
            backlog.estimate(self._dispatcher.pieces_in_flight())
            self._estimated, progress.cpu_seconds_left = now, backlog.cpu_seconds
        progress.workers = self._pool.slots
        progress.worker_seconds += progress.workers * (now - self._ticked) if progress.tasks else 0
        self._ticked = now
        if progress.workers or not self._pool.connected:
            self._had_workers, self._patience = now, self._pool.usual_wait_seconds
        elif now - self._had_workers > self._patience:
            _log.warning("No workers for %.0f s. Waiting for %s.", now - self._had_workers, self._pool.waiting_for())
            self._patience *= 3
        if now - self._flushed > FLUSH_SECONDS or self._sink.cells_held > _FLUSH_CELLS:
            self._sink.flush()
            self._flushed = time.monotonic()
        self._watch(progress)


def compute_in_memory(study: Study, pieces: list[Piece], pool: Pool, stop: Stop) -> list[Finished]:
    """Compute a few pieces on the workers, and store nothing."""
    sink = _Memory()
    driver = Driver(study, pool, sink, stop, Progress(0, 0), lambda progress: None)
    if not driver.compute(pieces, sum(piece.cells for piece in pieces)):
        raise StoppedError
    return sink.finished


class _Memory:
    def __init__(self) -> None:
        self.finished: list[Finished] = []
        self.cells_held = 0

    def add(self, finished: Finished) -> None:
        self.finished.append(finished)

    def flush(self) -> None:
        pass
