"""Counting over a stream of codes that arrives in chunks.

Code 0, a break, is counted like any other, so the loops have no branches. Row 0 of a table of pairs then holds the
runs' first states, and column 0 their last ones.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from estimators.arrays import IntArray
from estimators.compiled import kernel

Index = np.uint64
_LANES = 4  # Successive steps go to separate tallies, so that a chain that stays put does not wait on one counter.
_LANED_CELLS = 2**14


def count_pairs(chunks: Iterable[tuple[np.ndarray, int]], lag: int = 1) -> IntArray:
    """How often code j stands ``lag`` after code i within a run. Each chunk comes with a bound above its codes."""
    table, tallies = np.zeros((1, 1), np.int64), np.zeros((1, 1, 1), np.int64)
    recent, place = np.zeros(lag, np.uint16), np.zeros(2, np.int64)
    for codes, bound in chunks:
        if bound > len(table):
            size = bound + bound // 4 if len(table) > 1 else bound
            table = np.pad(table + tallies.sum(axis=0), (0, size - len(table)))
            tallies = np.zeros((_LANES if size**2 <= _LANED_CELLS else 1, size, size), np.int64)
        if lag > 1:
            _add_distant_pairs(codes, recent, place, tallies[0])
        elif len(codes):
            _add_pairs(codes, recent[0], len(table), (len(tallies) > 1) * table.size, tallies.ravel())
            recent[0] = codes[-1]
    for lane in tallies:
        table += lane
    return table


def count_triples(chunks: Iterable[np.ndarray], first_cells: np.ndarray, ranks: np.ndarray, cells: int) -> IntArray:
    """Count each triple of codes (a, b, c) in cell ``first_cells[a, b] + ranks[b, c]``."""
    lookup = np.stack([first_cells, ranks], axis=-1).astype(np.uint32)
    tallies, last = np.zeros((_LANES if cells <= _LANED_CELLS else 1, cells), np.int64), np.zeros(2, np.uint16)
    for codes in chunks:
        _add_triples(codes, last, len(ranks), lookup.ravel(), (len(tallies) > 1) * cells, tallies.ravel())
    return tallies.sum(axis=0)


def count_in_pieces(
    chunks: Iterable[np.ndarray], edges: tuple[IntArray, IntArray], bound: int, ends: IntArray, pieces: IntArray
) -> IntArray:
    """How often each of the ``edges``, pairs of codes below ``bound``, occurs in each piece of the stream.

    ``ends`` cut the stream into stretches, and a pair whose second code is in stretch k belongs to ``pieces[k]``.
    """
    size = len(edges[0])
    lookup = np.full((bound, bound), size, np.uint32)  # Pairs with a break go to a spare column.
    lookup[edges] = np.arange(size)
    tallies, place = np.zeros((pieces.max() + 1, size + 1), np.int64), np.zeros(3, np.int64)
    for codes in chunks:
        _add_to_pieces(codes, lookup, ends, pieces, place, tallies)
    return tallies[:, :size]


def skip(chunks: Iterable[np.ndarray], lag: int) -> Iterator[np.ndarray]:
    """Keep the first state of each run, and every ``lag``-th after it."""
    wait = 0
    for codes in chunks:
        kept = np.empty_like(codes)
        size, wait = _skip(codes, lag, wait, kept)
        yield kept[:size]


@kernel
def shift_codes(values: np.ndarray, codes: np.ndarray, bound: int) -> tuple[int, int, int, int]:
    """Set ``codes`` to ``values + 1``, and to 0 for NaN.

    Returns the highest code, and how many values are -1, NaN, and otherwise not a whole number below ``bound``.
    """
    highest, negatives, unknown, others = np.uint16(0), np.int32(0), np.int32(0), np.int32(0)
    for at in range(len(values)):
        value = values[at]
        whole = np.int32(value) if (value >= -1) & (value < bound) else np.int32(-1)
        codes[at] = code = np.uint16(whole + 1)
        highest = max(highest, code)
        negatives = np.int32(negatives + (value == -1))
        unknown = np.int32(unknown + (value != value))
        others = np.int32(others + (value != whole))
    return int(highest), int(negatives), int(unknown), int(others - unknown)


@kernel
def recode(positions: np.ndarray, lookup: np.ndarray, codes: np.ndarray) -> None:
    """``codes = lookup[positions]``, without NumPy's copy of the positions as 64-bit integers."""
    for at in range(len(positions)):
        codes[at] = lookup[positions[at]]


@kernel
def _add_pairs(codes: np.ndarray, previous: int, size: int, lane: int, tallies: IntArray) -> None:
    width, stride, code = Index(size), Index(lane), Index(previous)
    whole = len(codes) - len(codes) % _LANES
    for first in range(0, whole, _LANES):
        for k in range(_LANES):
            following = Index(codes[Index(first + k)])
            tallies[Index(k) * stride + code * width + following] += 1
            code = following
    for at in range(whole, len(codes)):
        tallies[code * width + Index(codes[at])] += 1
        code = Index(codes[at])


@kernel
def _add_triples(
    codes: np.ndarray, last: np.ndarray, size: int, lookup: np.ndarray, lane: int, tallies: IntArray
) -> None:
    width, older, code = Index(size), Index(last[0]), Index(last[1])
    first_cell = lookup[Index(2) * (older * width + code)]
    for at in range(len(codes)):
        older, code = code, Index(codes[at])
        pair = Index(2) * (older * width + code)
        tallies[Index((at & (_LANES - 1)) * lane) + first_cell + lookup[pair + Index(1)]] += 1
        first_cell = lookup[pair]
    last[0], last[1] = older, code


@kernel
def _add_distant_pairs(codes: np.ndarray, recent: np.ndarray, place: IntArray, table: IntArray) -> None:
    """``recent`` is a ring of the latest codes, and ``place`` holds the position in it and the age of the run."""
    slot, age = place[0], place[1]
    for code in codes:
        age = age + 1 if code else 0
        if age > len(recent):
            table[recent[slot], code] += 1
        recent[slot] = code
        slot = slot + 1 if slot + 1 < len(recent) else 0
    place[0], place[1] = slot, age


@kernel
def _add_to_pieces(
    codes: np.ndarray, lookup: np.ndarray, ends: IntArray, pieces: IntArray, place: IntArray, tallies: IntArray
) -> None:
    """``place`` holds the codes read so far, the stretch that they have reached, and the last of them."""
    offset, stretch, code, begin = place[0], place[1], Index(place[2]), 0
    while begin < len(codes) and stretch < len(ends):
        end, tally = min(len(codes), ends[stretch] - offset), tallies[pieces[stretch]]
        for at in range(begin, end):
            following = Index(codes[Index(at)])
            tally[lookup[code, following]] += 1
            code = following
        begin = end
        stretch += offset + end == ends[stretch]
    place[0], place[1], place[2] = offset + len(codes), stretch, code


@kernel
def _skip(codes: np.ndarray, lag: int, wait: int, kept: np.ndarray) -> tuple[int, int]:
    size = 0
    for code in codes:
        if code == 0 or wait == 0:
            kept[size] = code
            size += 1
            wait = lag if code else 1
        wait -= 1
    return size, wait
