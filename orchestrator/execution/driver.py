"""The driver's loop: keep a bounded window of tasks in flight, and store what they return."""

import logging
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from orchestrator.clusters.pool import Pool
from orchestrator.errors import UnfinishedError
from orchestrator.execution.backlog import Backlog
from orchestrator.execution.courier import Courier, Reply
from orchestrator.execution.pieces import Finished, Piece
from orchestrator.execution.progress import Progress
from orchestrator.execution.stop import Stop, StoppedError
from orchestrator.execution.suspects import Suspects
from studies.study import Study

FLUSH_SECONDS = 3.0
_FLUSH_CELLS = 2**22
_FAILED_TASKS_TO_GIVE_UP = 8
_ESTIMATE_SECONDS = 0.25
_PATIENCE_SECONDS = 3.0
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
        self._courier, self._grain = Courier(study, pool), study.kind.grain
        self._estimated = self._first_result = self._flushed = self._had_workers = self._ticked = time.monotonic()
        self._patience = _PATIENCE_SECONDS

    def compute(self, pieces: Iterable[Piece], cells: int) -> bool:
        """Return true when these pieces are all stored, or false when told to stop before that."""
        self._progress.cells_total = self._progress.cells_reused + self._progress.cells_finished + cells
        backlog, suspects, alone = Backlog(pieces, cells, self._grain), Suspects(), False
        courier = self._courier
        try:
            while (backlog or suspects or courier.in_flight) and self._stop.reason is None:
                self._pool.tend(backlog.cpu_seconds)
                slots = max(1, self._pool.slots)
                alone = alone and courier.in_flight > 0
                while self._pool.connected and not alone and courier.in_flight < 2 * slots and backlog:
                    taken, seconds, grain = backlog.take(slots)
                    courier.send(taken, min(seconds, max(self._stop.seconds_left, 0.0)), grain)
                if self._pool.connected and suspects and not courier.in_flight:
                    courier.send([suspects.take()], 30.0, self._grain)
                    alone = True
                for reply in courier.receive(timeout=0.1):
                    self._accept(reply, backlog, suspects, alone=alone)
                self._tick(backlog)
            for reply in courier.receive(timeout=0):
                self._accept(reply, backlog, suspects, alone=alone)
        finally:
            courier.recall()
            self._sink.flush()
        return not (backlog or suspects or courier.in_flight)

    def _accept(self, reply: Reply, backlog: Backlog, suspects: Suspects, *, alone: bool) -> None:
        finished: list[Finished] = []
        if reply.outcome is not None:
            finished = reply.outcome.finished
            (suspects.add if alone else backlog.give_back)(reply.outcome.left)
            if self._progress.tasks:
                self._progress.busy_seconds += min(reply.outcome.cpu_seconds, time.monotonic() - self._first_result)
            else:
                self._first_result = time.monotonic()
            self._progress.tasks += 1
        elif not reply.killed:
            (suspects.add if alone else backlog.give_back)(reply.pieces)
        elif alone:
            finished = suspects.blame(reply.pieces[0])
        else:
            suspects.add(reply.pieces)
        for part in finished:
            self._sink.add(part)
        progress, failed = self._progress, [part for part in finished if part.values is None]
        backlog.record(finished)
        progress.cells_finished += sum(part.piece.cells for part in finished)
        progress.cells_failed += sum(part.piece.cells for part in failed)
        if failed and progress.cells_failed == progress.cells_finished and progress.tasks >= _FAILED_TASKS_TO_GIVE_UP:
            raise UnfinishedError(f"the first {progress.tasks} tasks all failed, so the run stopped: {failed[0].error}")

    def _tick(self, backlog: Backlog) -> None:
        now, progress = time.monotonic(), self._progress
        if now - self._estimated > _ESTIMATE_SECONDS or backlog.cpu_seconds is None:
            backlog.estimate(self._courier.pieces_in_flight())
            self._estimated, progress.cpu_seconds_left = now, backlog.cpu_seconds
        progress.workers = self._pool.slots
        progress.worker_seconds += progress.workers * (now - self._ticked) if progress.tasks else 0
        self._ticked = now
        if progress.workers or not self._pool.connected:
            self._had_workers, self._patience = now, _PATIENCE_SECONDS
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
