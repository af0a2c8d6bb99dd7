"""The work that is left, drawn lazily from the store and cut into tasks of about the right length."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from orchestrator.execution.pieces import Piece

MAX_TASK_CELLS = 2**19
_MAX_TASK_PIECES = 512
_SHORTEST_SECONDS = 0.1


class Backlog:
    def __init__(self, pieces: Iterable[Piece], cells: int, grain: int) -> None:
        self._fresh: Iterator[Piece] = iter(pieces)
        self._next: deque[Piece] = deque()
        self._grain = grain
        self.cells = cells
        """Cells not yet finished, those in flight among them."""
        self._recent_cells = self._recent_seconds = 0.0

    def __bool__(self) -> bool:
        if not self._next and (piece := next(self._fresh, None)):
            self._next.append(piece)
        return bool(self._next)

    @property
    def cpu_seconds(self) -> float | None:
        """The work left at the recent rate, or ``None`` before any is measured."""
        return self.cells * self._recent_seconds / self._recent_cells if self._recent_cells else None

    def give_back(self, pieces: list[Piece]) -> None:
        self._next.extendleft(reversed(pieces))

    def record(self, cells: int, seconds: float) -> None:
        if seconds > 0:
            self._recent_cells = 0.9 * self._recent_cells + cells
            self._recent_seconds = 0.9 * self._recent_seconds + seconds

    def take(self, slots: int) -> tuple[list[Piece], float, int]:
        """A task's pieces, its time in seconds, and the multiple in which it should take replicates.

        A task costs the scheduler some milliseconds, so more workers need longer tasks. Near the end
        tasks shorten, so that all workers finish together.
        """
        each = self._recent_seconds / self._recent_cells if self._recent_cells else None
        seconds = task_seconds(slots)
        share = self.cells / (3 * slots)
        if each is not None:
            seconds = min(seconds, max(_SHORTEST_SECONDS, share * each))
            share = max(share, _SHORTEST_SECONDS / each)
        pieces: list[Piece] = []
        time_left, cells_left, grain = seconds, min(MAX_TASK_CELLS, max(share, 1)), self._grain
        while time_left > 0 and cells_left > 0 and len(pieces) < _MAX_TASK_PIECES and self:
            piece = self._next.popleft()
            width = piece.cells // piece.count
            cost = piece.seconds_each or (each or 0) * width
            count = min(cells_left / width, time_left / cost if cost else math.inf)
            grain = max(1, min(grain, math.ceil(self.cells / width / slots)))
            piece, rest = piece.split(math.ceil(count / grain) * grain)
            self.give_back([rest] if rest else [])
            pieces.append(piece)
            time_left, cells_left = time_left - cost * piece.count, cells_left - piece.cells
        return pieces, 1.5 * seconds, grain


def task_seconds(slots: int) -> float:
    return min(30.0, max(1.0, 0.015 * slots))
