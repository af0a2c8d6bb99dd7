"""Counting which symbol follows each context. Only words that occur are kept, by their :mod:`codes`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estimators.arrays import FloatArray, IntArray, spans
from estimators.compiled import inlined, kernel
from estimators.errors import InputError
from estimators.memory.codes import check_depth
from estimators.memory.recording import Runs, as_recording

_LARGEST_TABLE = 2**27


@dataclass(frozen=True, eq=False)
class ContextCounts:
    """``N_wa`` for every word that occurs."""

    symbols: int
    depth: int
    words: np.ndarray
    """Codes, ascending."""
    counts: np.ndarray

    @cached_property
    def total(self) -> int:
        """n, the number of symbols that have a whole context before them."""
        return int(self.counts.sum(dtype=np.int64))

    @cached_property
    def row_starts(self) -> IntArray:
        """Where the words of each context begin."""
        return _first_of_each(self.words // self.symbols)

    @cached_property
    def contexts(self) -> IntArray:
        """The codes of the contexts that occur, ascending."""
        return self.words[self.row_starts].astype(np.int64) // self.symbols

    @cached_property
    def visits(self) -> IntArray:
        """``N_w``, by context."""
        return np.add.reduceat(self.counts, self.row_starts, dtype=np.int64)

    def rows(self, positions: IntArray | None = None) -> IntArray:
        """``N_wa`` shaped ``(contexts, symbols)``, for the contexts at these positions or for all."""
        chosen = np.arange(len(self.row_starts)) if positions is None else positions
        starts = self.row_starts[chosen]
        sizes = np.append(self.row_starts, len(self.words))[chosen + 1] - starts
        entries = spans(starts, sizes)
        rows = np.zeros((len(chosen), self.symbols), np.int64)
        rows[np.repeat(np.arange(len(chosen)), sizes), self.words[entries] % self.symbols] = self.counts[entries]
        return rows

    def transitions(self, positions: IntArray | None = None) -> FloatArray:
        """The naive estimates ``N_wa / N_w``, laid out as :meth:`rows`."""
        rows = self.rows(positions)
        return rows / rows.sum(axis=-1, keepdims=True)

    def shortened(self, depth: int) -> ContextCounts:
        """The counts of the same symbols after shorter contexts."""
        words = self.words.astype(np.int64) % self.symbols ** (depth + 1)
        order = np.argsort(words, kind="stable")  # A few ascending stretches, which merge in linear time.
        starts = _first_of_each(words[order])
        counts = np.add.reduceat(self.counts[order], starts, dtype=np.int64)
        return ContextCounts(self.symbols, depth, words[order[starts]], counts)


def count_contexts(runs: Runs, symbols: int, depth: int) -> ContextCounts:
    """Count the words of ``depth + 1`` symbols. The first ``depth`` symbols of a run serve only as its past."""
    check_depth(symbols, depth)
    recording = as_recording(runs)
    length, possible = recording.length, symbols ** (depth + 1)
    counter = np.int32 if length < 2**31 else np.int64
    if possible <= min(_LARGEST_TABLE, max(2**12, length // 2)):
        table = np.zeros(possible, counter)
        for piece, starts, ends in recording.pieces(symbols, depth):
            _scan(piece, starts, ends, symbols, depth, table, None)
        words = np.flatnonzero(table)
        return ContextCounts(symbols, depth, words, table[words])
    words = word_codes(recording, symbols, depth)
    words.sort()
    counts = np.empty(len(words), counter)
    distinct = _merge_repeats(words, counts)
    return ContextCounts(symbols, depth, words[:distinct], counts[:distinct])


def word_codes(runs: Runs, symbols: int, depth: int) -> np.ndarray:
    """The code of every word, in the order of the data."""
    recording = as_recording(runs)
    codes = np.empty(recording.length, np.int32 if symbols ** (depth + 1) < 2**31 else np.int64)
    filled = 0
    for piece, starts, ends in recording.pieces(symbols, depth):
        if filled + (ends - starts - depth).sum() > len(codes):
            raise InputError(f"there are more than the {len(codes):,} symbols announced. Did a file change?")
        filled += _scan(piece, starts, ends, symbols, depth, None, codes[filled:])
    return codes[:filled]


def count_words(runs: Runs, symbols: int, depth: int) -> int:
    """How many symbols have ``depth`` others before them."""
    parts = as_recording(runs).pieces(symbols, depth)
    return sum(int((ends - starts - depth).sum()) for _, starts, ends in parts)


def _first_of_each(ascending: np.ndarray) -> IntArray:
    first = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=first[1:])
    return np.flatnonzero(first)


@inlined
def _context_at(piece: np.ndarray, start: int, symbols: int, depth: int) -> np.int64:
    context = np.int64(0)
    for at in range(start, start + depth):
        context = context * symbols + np.int64(piece[at])
    return context


@inlined
def _take(
    part: np.ndarray,
    at: int,
    context: np.int64,
    shape: tuple[int, int, int],
    table: np.ndarray | None,
    codes: np.ndarray | None,
    filled: int,
) -> np.int64:
    """Record the word that begins at ``at``, and return the next context."""
    symbols, depth, contexts = shape
    word = context * symbols + np.int64(part[np.uint64(at + depth)])
    if table is not None:
        table[np.uint64(word)] += 1
    if codes is not None:
        codes[np.uint64(filled + at)] = word
    return word - np.int64(part[np.uint64(at)]) * contexts


@kernel
def _scan(
    piece: np.ndarray,
    starts: IntArray,
    ends: IntArray,
    symbols: int,
    depth: int,
    table: np.ndarray | None,
    codes: np.ndarray | None,
) -> int:
    """Count each word in ``table``, or list it in ``codes``. Three lanes hide the latency of the rolling code."""
    contexts = 1
    for _ in range(depth):
        contexts *= symbols
    shape, filled = (symbols, depth, contexts), 0
    for index in range(len(starts)):
        part = piece[starts[index] : ends[index]]
        words = len(part) - depth
        lane = words // 3
        a = _context_at(part, 0, symbols, depth)
        b = _context_at(part, lane, symbols, depth)
        c = _context_at(part, 2 * lane, symbols, depth)
        for at in range(lane):
            a = _take(part, at, a, shape, table, codes, filled)
            b = _take(part, at + lane, b, shape, table, codes, filled)
            c = _take(part, at + 2 * lane, c, shape, table, codes, filled)
        for at in range(3 * lane, words):
            c = _take(part, at, c, shape, table, codes, filled)
        filled += words
    return filled


@kernel
def _merge_repeats(words: np.ndarray, counts: np.ndarray) -> int:
    """Move the distinct values of sorted ``words`` to the front, count each, and say how many there are."""
    last, previous, repeats = np.int64(-1), np.int64(-1), np.int64(0)
    for at in range(len(words)):
        word = np.int64(words[at])
        new = np.int64(word != previous)
        last, previous, repeats = last + new, word, (repeats & (new - 1)) + 1
        words[np.uint64(last)], counts[np.uint64(last)] = word, repeats
    return int(last) + 1
