"""Walker's alias tables for every row of a chain, so that a step costs one random word and no search.

A row has a power-of-two number of slots. The word's top bits choose a slot, and comparing the whole
word with the slot's threshold chooses one of its two outcomes, so probabilities resolve to 2^-64.
An outcome is one word: the first slot of the row that it leads to, its edge, and in the low six bits the
shift that leaves a random word's slot number in that row. So a step reads one slot and nothing else.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.samplers.variates import Word

_EDGE_AT, _SLOT_AT = Word(6), Word(34)


class AliasTables(NamedTuple):
    entries: WordArray
    """For each state, an outcome that leads to it."""
    slots: WordArray
    """Three words each: the threshold, the outcome below it, and the outcome from it on."""


@inlined
def next_outcome(slots: WordArray, outcome: Word, random_word: Word) -> Word:
    at = Word(3) * ((outcome >> _SLOT_AT) + (random_word >> (outcome & Word(63))))
    return slots[at + Word(1) + Word(random_word >= slots[at])]


@inlined
def edge_of(outcome: Word) -> Word:
    return (outcome & ((Word(1) << _SLOT_AT) - Word(1))) >> _EDGE_AT


@inlined
def draw_edge(tables: AliasTables, state: int, random_word: Word) -> np.uint32:
    """The edge by which a random word leaves ``state``."""
    return np.uint32(edge_of(next_outcome(tables.slots, tables.entries[Word(state)], random_word)))


@lru_cache(maxsize=4)
def alias_tables(chain: Chain) -> AliasTables:
    return tables_of_rows(chain.row_starts, chain.targets, chain.probabilities)


def tables_of_rows(row_starts: IntArray, targets: IntArray, probabilities: FloatArray) -> AliasTables:
    bits = np.maximum(1, np.frexp(np.diff(row_starts) - 1)[1]).astype(np.int64)
    first_slots = np.concatenate([[0], np.cumsum(1 << bits)]).astype(Word)
    tables = AliasTables(first_slots[:-1] << _SLOT_AT | (64 - bits).astype(Word), np.empty(3 * first_slots[-1], Word))
    width = 1 << bits.max()
    _fill_tables(row_starts, targets, probabilities, tables, np.empty(width), np.empty(width, np.int64))
    return tables


@kernel
def _fill_tables(
    row_starts: IntArray,
    targets: IntArray,
    probabilities: FloatArray,
    tables: AliasTables,
    mass: FloatArray,
    queue: IntArray,
) -> None:
    """Vose's method. ``queue`` holds underfull slots from the left and full ones from the right."""
    for state in range(len(row_starts) - 1):
        slots, shift = tables.slots[Word(3) * (tables.entries[state] >> _SLOT_AT) :], tables.entries[state] & Word(63)
        first_edge, width = row_starts[state], 1 << (64 - np.int64(shift))
        degree = row_starts[state + 1] - first_edge
        under, full = 0, width
        for slot in range(width):
            mass[slot] = probabilities[first_edge + slot] * width if slot < degree else 0.0
            edge = first_edge + min(slot, degree - 1)
            slots[3 * slot] = Word(slot) << shift
            slots[3 * slot + 1] = slots[3 * slot + 2] = tables.entries[targets[edge]] | Word(edge) << _EDGE_AT
            if mass[slot] < 1:
                queue[under] = slot
                under += 1
            else:
                full -= 1
                queue[full] = slot
        while under > 0 and full < width:
            under -= 1
            slot, donor = queue[under], queue[full]
            slots[3 * slot] += Word(mass[slot] * (2.0**64 / width))
            slots[3 * slot + 2] = slots[3 * donor + 1]
            mass[donor] = (mass[donor] - 1) + mass[slot]
            if mass[donor] < 1:
                full += 1
                queue[under] = donor
                under += 1
