"""Grand couplings: random maps of the states, under which each state moves by its own row.

A map is a pure function of a key and a time, so it is regenerated and never stored. There are two:

- ``independent``: each state has its own random word. Two walks then move independently until they
  meet, and so they meet on every ergodic chain.
- ``shared``: all states invert their rows' distribution functions at one uniform. This is quick on
  monotone chains, but on others the walks may never meet.
"""

from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.errors import unknown_name
from estimators.perfect.names import Coupling
from estimators.samplers.alias import AliasTables, alias_tables, draw_edge
from estimators.samplers.variates import Word

_GOLDEN = 0x9E3779B97F4A7C15


class Maps(NamedTuple):
    shared: bool
    row_starts: IntArray
    targets: IntArray
    cumulative: FloatArray
    tables: AliasTables


@lru_cache(maxsize=4)
def maps_of(chain: Chain, coupling: Coupling) -> Maps:
    if coupling not in get_args(Coupling):
        raise unknown_name("coupling", coupling, get_args(Coupling))
    shared = coupling == "shared"
    cumulative = np.empty(chain.edges if shared else 0)
    if shared:
        accumulate_rows(chain.row_starts, chain.probabilities, cumulative)
    return Maps(shared, chain.row_starts, chain.targets, cumulative, alias_tables(chain))


@inlined
def counted_word(key: Word, counter: int) -> Word:
    """Output number ``counter`` of Steele, Lea and Flood's SplitMix64, started at ``key``."""
    bits = key + Word(counter) * Word(_GOLDEN)
    bits = (bits ^ (bits >> Word(30))) * Word(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> Word(27))) * Word(0x94D049BB133111EB)
    return bits ^ (bits >> Word(31))


@kernel
def accumulate_rows(row_starts: IntArray, weights: FloatArray, cumulative: FloatArray) -> None:
    for row in range(len(row_starts) - 1):
        total = 0.0
        for edge in range(row_starts[row], row_starts[row + 1]):
            total += weights[edge]
            cumulative[edge] = total


@inlined
def inverse_edge(row_starts: IntArray, cumulative: FloatArray, row: int, random_word: Word) -> int:
    """The edge at which a row's distribution function passes the uniform that a word stands for."""
    low, high = row_starts[row], row_starts[row + 1] - 1
    point = float(np.int64(random_word >> Word(11))) * 2.0**-53 * cumulative[high]
    while low < high:
        middle = (low + high) >> 1
        if cumulative[middle] > point:
            high = middle
        else:
            low = middle + 1
    return low


@inlined
def start_everywhere(walks: IntArray) -> int:
    for state in range(len(walks)):
        walks[state] = state
    return len(walks)


@inlined
def move_walks(maps: Maps, key: WordArray, time: int, walks: IntArray, count: int, seen: IntArray, tick: int) -> int:
    """Apply the map of ``time`` to ``walks[:count]``, keep one walk for each state reached, and return their number.

    ``tick`` must be a value that ``seen`` does not hold.
    """
    time_word, kept = counted_word(key[0], time) ^ key[1], 0
    for walk in range(count):
        state = walks[Word(walk)]
        if maps.shared:
            edge = inverse_edge(maps.row_starts, maps.cumulative, state, time_word)
        else:
            edge = np.int64(draw_edge(maps.tables, state, counted_word(time_word, state)))
        target = maps.targets[Word(edge)]
        walks[Word(kept)] = target
        kept += seen[Word(target)] != tick
        seen[Word(target)] = tick
    return kept
