"""Observed symbols as a stream that can be read again, so that counting needs little memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import IntArray
from estimators.errors import InputError

_PIECE = 2**18
_SHORT_RUN = 2**12
_GAP = np.full(1, -1, np.int8)


@dataclass(frozen=True)
class Recording:
    """Symbols 0, 1, ... in chunks that follow on from each other. A negative symbol is a gap between runs."""

    chunks: Callable[[], Iterable[np.ndarray]]
    length: int
    """The number of symbols; gaps need not be counted."""

    def head(self, size: int) -> np.ndarray:
        """The first ``size`` entries, as one array."""
        taken = [_GAP[:0]]
        for chunk in self.chunks():
            taken.append(chunk[:size])
            if (size := size - len(chunk)) <= 0:
                break
        return _concatenated(taken)

    def pieces(self, symbols: int, depth: int) -> Iterator[tuple[np.ndarray, IntArray, IntArray]]:
        """Stretches that fit the cache, each with the starts and ends of its gapless parts.

        They overlap, so that each word of ``depth + 1`` symbols lies in exactly one part.
        """
        past: np.ndarray = _GAP[:0]
        for chunk in self.chunks():
            seam = _concatenated([past, chunk[:depth]])
            past = chunk[len(chunk) - depth :].copy() if len(chunk) >= depth else seam[-depth:]
            stretches = (chunk[offset : offset + _PIECE + depth] for offset in range(0, len(chunk) - depth, _PIECE))
            for piece in (seam, *stretches) if len(seam) > depth else stretches:
                if piece.max() >= symbols:
                    raise InputError(f"symbol {piece.max()} is outside an alphabet of {symbols}, coded from 0.")
                yield piece.astype(np.uint8 if symbols <= 256 else np.uint32), *_parts(piece, depth)


type Runs = Recording | np.ndarray | Iterable[ArrayLike]
"""One sequence of symbols, or several. A negative symbol is a gap, which no word spans."""


def as_recording(runs: Runs) -> Recording:
    if isinstance(runs, Recording):
        return runs
    items = [runs] if isinstance(runs, np.ndarray) and runs.ndim == 1 else list(runs)
    arrays = [np.asarray(run) for run in ([items] if items and np.ndim(items[0]) == 0 else items)]
    for run in arrays:
        if run.ndim != 1 or (run.size and run.dtype.kind not in "biu"):
            raise InputError(f"a run is one sequence of whole numbers, not {run.dtype} shaped {run.shape}.")
    return Recording(lambda: _joined(arrays), sum(map(len, arrays)))


def _parts(piece: np.ndarray, depth: int) -> tuple[IntArray, IntArray]:
    """The starts and ends of the gapless parts that hold a word."""
    if piece.dtype.kind != "i" or piece.min() >= 0:
        return np.array([0]), np.array([len(piece)])
    edges = np.concatenate([[-1], np.flatnonzero(piece < 0), [len(piece)]])
    long = np.flatnonzero(np.diff(edges) > depth + 1)
    return edges[long] + 1, edges[long + 1]


def _joined(runs: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The runs with a gap after each. Short ones travel together."""
    waiting: list[np.ndarray] = []
    length = 0
    for run in runs:
        if waiting and (len(run) > _SHORT_RUN or length > _PIECE):
            yield _concatenated(waiting)
            waiting, length = [], 0
        if len(run) > _SHORT_RUN or len(runs) == 1:
            yield run
            waiting = [_GAP] if len(runs) > 1 else []
        else:
            waiting += [run, _GAP]
            length += len(run) + 1
    if waiting:
        yield _concatenated(waiting)


def _concatenated(arrays: list[np.ndarray]) -> IntArray:
    return np.concatenate(arrays, dtype=np.int64, casting="unsafe")
