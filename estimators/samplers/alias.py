"""Walker's alias tables for every row of a chain, so that a step costs one random word and no search.

A row has a power-of-two number of slots. The word's top bits choose a slot, and comparing the whole
word with the slot's threshold chooses one of its two outcomes, so probabilities resolve to 2^-64.
A *cursor* stands for a state: its first slot in the high bits, and in the low six the shift that
leaves a word's slot number.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.samplers.variates import Word


class AliasTables(NamedTuple):
    cursors: WordArray
    """By state."""
    thresholds: WordArray
    """By slot."""
    edges: NDArray[np.uint32]
    """By outcome: the edge taken."""


@inlined
def outcome(thresholds: WordArray, first_slot: Word, shift: Word, random_word: Word) -> Word:
    slot = first_slot + (random_word >> shift)
    return slot + slot + Word(random_word >= thresholds[slot])


@inlined
def split_cursor(cursor: Word) -> tuple[Word, Word]:
    """A state's first slot and its shift."""
    return cursor >> Word(6), cursor & Word(63)


@inlined
def draw_edge(tables: AliasTables, state: int, random_word: Word) -> int:
    """The edge by which a random word leaves ``state``."""
    first_slot, shift = split_cursor(tables.cursors[Word(state)])
    return tables.edges[outcome(tables.thresholds, first_slot, shift, random_word)]


@lru_cache(maxsize=4)
def alias_tables(chain: Chain) -> AliasTables:
    bits = np.maximum(1, np.frexp(np.diff(chain.row_starts) - 1)[1]).astype(np.int64)
    if chain.size << bits.max() <= 2 * (1 << bits).sum():
        bits[:] = bits.max()  # Rows of one width make a faster walk.
    first_slots = np.concatenate([[0], np.cumsum(1 << bits)])
    tables = AliasTables(
        cursors=(first_slots[:-1] << 6 | 64 - bits).astype(np.uint64),
        thresholds=np.empty(first_slots[-1], np.uint64),
        edges=np.empty(2 * first_slots[-1], np.uint32),
    )
    width = 1 << bits.max()
    scratch = np.empty(width), np.empty(width, np.int64)
    _fill_tables(chain.row_starts, chain.probabilities, tables, *scratch)
    return tables


@kernel
def _fill_tables(
    row_starts: IntArray, probabilities: FloatArray, tables: AliasTables, mass: FloatArray, queue: IntArray
) -> None:
    """Vose's method. ``queue`` holds underfull slots from the left and full ones from the right."""
    for state in range(len(row_starts) - 1):
        first_slot, shift = split_cursor(tables.cursors[state])
        first_edge, width = row_starts[state], 1 << (64 - np.int64(shift))
        degree = row_starts[state + 1] - first_edge
        under, full = 0, width
        for slot in range(width):
            mass[slot] = probabilities[first_edge + slot] * width if slot < degree else 0.0
            at = np.int64(first_slot) + slot
            tables.thresholds[at] = Word(slot) << shift
            tables.edges[2 * at] = tables.edges[2 * at + 1] = first_edge + min(slot, degree - 1)
            if mass[slot] < 1:
                queue[under] = slot
                under += 1
            else:
                full -= 1
                queue[full] = slot
        while under > 0 and full < width:
            under -= 1
            slot, donor = queue[under], queue[full]
            at = np.int64(first_slot) + slot
            tables.thresholds[at] += Word(mass[slot] * (2.0**64 / width))
            tables.edges[2 * at + 1] = first_edge + donor
            mass[donor] = (mass[donor] - 1) + mass[slot]
            if mass[donor] < 1:
                full += 1
                queue[under] = donor
                under += 1
