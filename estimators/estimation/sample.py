"""What an estimator sees: a batch of trajectories, as counts and, on demand, as counts of skipped paths."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from estimators.arrays import IntArray
from estimators.chains.chain import MAX_STATES
from estimators.compiled import kernel
from estimators.errors import InputError
from estimators.estimation.checks import check_counts
from estimators.estimation.unfolding import Unfolding
from estimators.samplers.counts import CountBatch, Method, choose_route, walkers
from estimators.samplers.starts import Start
from estimators.samplers.step import Walkers
from estimators.samplers.streams import Stream
from estimators.samplers.variates import Word

type Piece = NDArray[np.int32]
MAX_TABLE_ENTRIES = 2**28
PIECE_STEPS = 2**12


class Skip(NamedTuple):
    """The path ``X[offset], X[offset + lag], ...``, whose transitions are added to a numbered table."""

    lag: int
    offset: int
    table: int


@dataclass(frozen=True, eq=False)
class Sample:
    """Trajectories of one length. An estimator maps it to one estimate for each."""

    length: int
    visits: IntArray
    """How often each state occurs, shaped ``(replicates, d)``."""
    count: Callable[[], IntArray]
    pieces: Callable[[], Iterator[Piece]] | None = None
    """Yields the trajectories from their first states on, in pieces shaped ``(replicates, steps)``."""

    @classmethod
    def of_path(cls, path: ArrayLike, states: int | None = None) -> Sample:
        """One trajectory of states numbered from 0, or several of one length as rows."""
        rows = np.atleast_2d(path)
        if rows.ndim != 2 or rows.size == 0 or rows.dtype.kind not in "iu" or rows.min() < 0:
            raise InputError("a path is a sequence of states numbered from 0, without gaps or missing values.")
        size = int(rows.max()) + 1 if states is None else states
        if not rows.max() < size <= MAX_STATES:
            raise InputError(f"the path reaches state {rows.max()}, but the last is {min(size, MAX_STATES) - 1}.")

        def pieces() -> Iterator[Piece]:
            for first in range(0, rows.shape[1], 16 * PIECE_STEPS):
                yield np.array(rows[:, first : first + 16 * PIECE_STEPS], np.int32, order="C")

        return cls.of_pieces(pieces, replicates=len(rows), length=rows.shape[1], states=size)

    @classmethod
    def of_pieces(cls, pieces: Callable[[], Iterator[Piece]], *, replicates: int, length: int, states: int) -> Sample:
        """Trajectories that ``pieces`` yields anew at each call. Their states must be below ``states``."""
        visits = np.zeros((replicates, states), np.int64)
        for piece in pieces():
            visits += [np.bincount(row, minlength=states) for row in piece]
        return cls(length, visits, lambda: _tally(pieces(), [Skip(1, 0, 0)], replicates, states)[:, 0], pieces)

    @classmethod
    def of_counts(cls, counts: ArrayLike) -> Sample:
        """One count matrix. The last state is unknown, so the visits are the departures."""
        matrix = check_counts(counts)[None]
        return cls(int(matrix.sum()) + 1, matrix.sum(axis=-1), lambda: matrix)

    @classmethod
    def of_batch(
        cls,
        batch: CountBatch,
        *,
        stream: Stream,
        start: Start = 0,
        method: Method = "auto",
        unfolding: type[Unfolding] = Unfolding,
    ) -> Sample:
        """Counts that ``iter_counts`` drew with these arguments, and trajectories that have exactly those counts."""

        def pieces() -> Iterator[Piece]:
            walk: Walkers | Unfolding
            if choose_route(batch.chain, batch.length, method) == "step":
                walk = walkers(batch.chain, stream=stream, replicates=batch.replicates, start=start)
            else:
                walk = unfolding(batch, stream)
            yield batch.first.astype(np.int32)[:, None]
            for reached in range(1, batch.length, PIECE_STEPS):
                yield walk.path(min(PIECE_STEPS, batch.length - reached))

        return cls(batch.length, batch.visits, lambda: batch.matrices, pieces)

    @property
    def size(self) -> int:
        """The number of states, d."""
        return self.visits.shape[-1]

    @cached_property
    def counts(self) -> IntArray:
        """The one-step counts, shaped ``(replicates, d, d)``."""
        return self.count()

    def skipped(self, lags: Sequence[int]) -> IntArray:
        """For each lag s, the counts of ``X_1, X_{1+s}, ...``, shaped ``(replicates, lags, d, d)``."""
        return self.tally([Skip(lag, 0, table) for table, lag in enumerate(lags)])

    def overlapping(self, lags: Sequence[int]) -> IntArray:
        """For each lag s, the counts of all pairs ``(X_t, X_{t+s})``."""
        return self.tally([Skip(lag, offset, table) for table, lag in enumerate(lags) for offset in range(lag)])

    def tally(self, skips: Sequence[Skip]) -> IntArray:
        """The tables that these skipped paths fill, shaped ``(replicates, tables, d, d)``."""
        if self.pieces is None:
            raise InputError("this needs the trajectory itself, not only its one-step counts.")
        return _tally(self.pieces(), skips, len(self.visits), self.size)


def _tally(pieces: Iterator[Piece], skips: Sequence[Skip], replicates: int, size: int) -> IntArray:
    if not skips or min(skip.lag for skip in skips) < 1:
        raise InputError("lags must be at least 1.")
    plan = np.array(skips, np.int64)
    shape = (replicates, int(plan[:, 2].max()) + 1, size, size)
    if np.prod(shape, dtype=float) > MAX_TABLE_ENTRIES:
        raise InputError(
            f"{replicates * shape[1]:,} tables of {size:,} by {size:,} counts pass the limit of "
            f"{MAX_TABLE_ENTRIES:,} entries. Use fewer lags."
        )
    tables, previous, position = np.zeros(shape, np.int64), np.full((replicates, len(plan)), -1, np.int64), 0
    for piece in pieces:
        _add_piece(piece, position, plan, previous, size, tables.reshape(*shape[:2], size**2))
        position += piece.shape[1]
    return tables


@kernel
def _add_piece(piece: Piece, position: int, plan: IntArray, previous: IntArray, states: int, cells: IntArray) -> None:
    size = Word(states)
    for replicate in range(len(piece)):
        path = piece[replicate]
        for skip in range(len(plan)):
            lag, ahead, table = plan[skip, 0], plan[skip, 1] - position, cells[replicate, plan[skip, 2]]
            at, state = ahead if ahead >= 0 else ahead % lag, previous[replicate, skip]
            if state < 0 and at < len(path):
                at, state = at + lag, path[at]
            while at + 3 * lag < len(path):  # Loading four states first keeps the loads from waiting on the counts.
                a, b = Word(path[Word(at)]), Word(path[Word(at + lag)])
                c, d = Word(path[Word(at + 2 * lag)]), Word(path[Word(at + 3 * lag)])
                for cell in (Word(state) * size + a, a * size + b, b * size + c, c * size + d):
                    table[cell] += 1
                at, state = at + 4 * lag, np.int64(d)
            while at < len(path):
                table[Word(state) * size + Word(path[at])] += 1
                at, state = at + lag, path[at]
            previous[replicate, skip] = state
