"""Finding the cells that kill workers. Dask blames every task that a dead worker held, innocent or not."""

from collections import Counter, deque

from orchestrator.execution.pieces import Finished, Piece

_VERDICTS_A_GROUP = 3


class BlamedPieces:
    """Blamed pieces. Each is tried while nothing else runs, and halved until one replicate is to blame."""

    def __init__(self) -> None:
        self._waiting: deque[Piece] = deque()
        self._verdicts = Counter[tuple[int, ...]]()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, pieces: list[Piece]) -> None:
        self._waiting.extend(pieces)

    def take(self) -> Piece:
        return self._waiting.popleft()

    def blame(self, piece: Piece) -> list[Finished]:
        """Note that a piece killed workers when alone. Return what is now known to fail."""
        if piece.count > 1:
            self._waiting.extendleft(reversed(piece.halves()))
            return []
        failed = [Finished(piece, None, error="Workers died computing this replicate alone. It may need more memory.")]
        self._verdicts[piece.singles] += 1
        if self._verdicts[piece.singles] >= _VERDICTS_A_GROUP:
            alike = [other for other in self._waiting if other.singles == piece.singles]
            self._waiting = deque(other for other in self._waiting if other.singles != piece.singles)
            error = "Workers died holding this replicate. It was not tried alone, as others like it had killed theirs."
            failed += [Finished(other, None, error=error) for other in alike]
        return failed
