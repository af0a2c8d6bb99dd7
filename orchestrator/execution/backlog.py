"""The work that is left, drawn lazily from the store and cut into tasks of about the right length."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator

from orchestrator.execution.pieces import Finished, Piece

MAX_TASK_CELLS = 2**19
_MAX_TASK_PIECES = 512
_LOOK_AHEAD = 2048
_SHORTEST_SECONDS = 0.1

type Group = tuple[int, ...]
"""The positions along the single axes, such as one chain at one α."""


class _Rate:
    """Seconds a cell, weighted toward recent work."""

    def __init__(self) -> None:
        self._cells = self._seconds = 0.0

    def add(self, cells: int, seconds: float, *, memory: float) -> None:
        self._cells, self._seconds = memory * self._cells + cells, memory * self._seconds + seconds

    @property
    def each(self) -> float | None:
        return self._seconds / self._cells if self._seconds else None


class Backlog:
    """Chains can differ in cost a millionfold. So each group within sight gets one task early, which
    measures it, and after that the groups are finished in turn."""

    def __init__(self, pieces: Iterable[Piece], cells: int, grain: int) -> None:
        self._unseen: Iterator[Piece] = iter(pieces)
        self._untried: deque[Piece] = deque()
        self._next: deque[Piece] = deque()
        self._rates: dict[Group, _Rate] = {}
        self._overall, self._grain = _Rate(), grain
        self.cells = cells
        """Cells not yet finished, those in flight among them."""
        self.cpu_seconds: float | None = None
        """The work left, as of the last :meth:`estimate`; ``None`` before any is measured."""

    def __bool__(self) -> bool:
        for piece in itertools.islice(self._unseen, max(0, _LOOK_AHEAD - len(self._untried) - len(self._next))):
            (self._next if piece.singles in self._rates else self._untried).append(piece)
            self._rates.setdefault(piece.singles, _Rate())
        return bool(self._untried or self._next)

    def give_back(self, pieces: list[Piece]) -> None:
        self._next.extendleft(reversed(pieces))

    def record(self, finished: list[Finished], *, timed: list[Finished]) -> None:
        """Count these pieces as done, and learn the cost from those among them whose time is typical."""
        self.cells = max(0, self.cells - sum(part.piece.cells for part in finished))
        for part in timed:
            self._rates.setdefault(part.piece.singles, _Rate()).add(part.piece.cells, part.seconds, memory=0.7)
        self._overall.add(sum(part.piece.cells for part in timed), sum(part.seconds for part in timed), memory=0.9)

    def estimate(self, in_flight: Iterable[Piece]) -> None:
        """Cost the pieces within sight by their groups' rates, and the others like them."""
        pieces = [*in_flight, *self._untried, *self._next]
        self._rates = {piece.singles: self._rates.get(piece.singles) or _Rate() for piece in pieces}
        if pieces and self._overall.each is not None:
            seconds, cells = sum(self._cost(piece) * piece.count for piece in pieces), sum(p.cells for p in pieces)
            self.cpu_seconds = seconds * self.cells / cells

    def take(self, slots: int) -> tuple[list[Piece], float, int]:
        """A task's pieces, its time in seconds, and the multiple in which it should take replicates.

        A task costs the scheduler some milliseconds, so more workers need longer tasks. Near the end
        tasks shorten, so that all workers finish together.
        """
        seconds, cells_left = task_seconds(slots), min(MAX_TASK_CELLS, self.cells / (3 * slots) + 1)
        if self.cpu_seconds is not None:
            seconds, cells_left = min(seconds, max(_SHORTEST_SECONDS, self.cpu_seconds / (3 * slots))), MAX_TASK_CELLS
        pieces: list[Piece] = []
        time_left, grain = seconds, self._grain
        while time_left > 0 and cells_left > 0 and len(pieces) < _MAX_TASK_PIECES and self:
            first = bool(self._untried)
            piece = (self._untried if first else self._next).popleft()
            width, cost = piece.cells // piece.count, self._cost(piece)
            count = min(cells_left / width, time_left / cost if cost else math.inf)
            grain = max(1, min(grain, math.ceil(self.cells / width / slots)))
            piece, rest = piece.split(math.ceil(count / grain) * grain)
            if rest is not None:
                (self._next.append if first else self._next.appendleft)(rest)
            pieces.append(piece)
            time_left, cells_left = time_left - cost * piece.count, cells_left - piece.cells
        return pieces, 1.5 * seconds, grain

    def _cost(self, piece: Piece) -> float:
        """Of one replicate; 0 if nothing is known."""
        measured = self._rates[piece.singles].each if piece.singles in self._rates else None
        return piece.seconds_each or (measured or self._overall.each or 0) * piece.cells / piece.count


def task_seconds(slots: int) -> float:
    return min(30.0, max(1.0, 0.015 * slots))
