"""The step sampler: many trajectories walked side by side, so that their memory loads overlap."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.samplers.alias import alias_tables, outcome, split_cursor
from estimators.samplers.variates import Word, sfc64

LANES = 16
_BLOCK = 64
_MAX_STEPS_A_CALL = 2**24  # The 32-bit tallies cannot overflow, and Ctrl-C is heard between calls.
_CACHED_EDGES = 2**14  # Up to here, the tallies of all lanes stay in a core's own cache.

Tallies = NDArray[np.uint32]


class Walkers:
    """Trajectories in progress. Each depends on its own generator and start alone, however it is advanced."""

    def __init__(self, chain: Chain, generators: WordArray, starts: IntArray) -> None:
        self.chain = chain
        self.states = np.array(starts, np.int64)
        """Where each trajectory stands."""
        self._generators = np.array(generators)

    def count(self, steps: int, counts: IntArray) -> None:
        """Take more steps, and add them to ``counts``, shaped ``(replicates, edges)``."""
        edges = self.chain.edges
        if edges <= _CACHED_EDGES:
            tallies = np.zeros(edges * LANES, np.uint32)
            for taken in range(0, steps, _MAX_STEPS_A_CALL):
                self._advance(min(_MAX_STEPS_A_CALL, steps - taken), tallies, counts, None)
            return
        # Record long runs, then count one trajectory at a time, so that its counters stay in cache.
        run = min(edges, 2**19)
        outcomes = np.empty((len(self.states), min(run, steps) + 16), np.uint32)
        for taken in range(0, steps, run):
            size = min(run, steps - taken)
            self._advance(size, None, None, outcomes)
            _count_outcomes(alias_tables(self.chain).edges, outcomes, size, counts)

    def path(self, steps: int) -> NDArray[np.int32]:
        """Take more steps, and return the states reached, shaped ``(replicates, steps)``."""
        outcomes = np.empty((len(self.states), steps), np.uint32)
        self._advance(steps, None, None, outcomes)
        _replace_outcomes(_successors(self.chain)[0], outcomes.ravel())
        return outcomes.view(np.int32)

    def _advance(self, steps: int, *outputs: np.ndarray | None) -> None:
        tables = alias_tables(self.chain)
        states, successors, shift = _successors(self.chain)
        cursors = tables.cursors[self.states]
        walk = tables.thresholds, tables.edges, successors, shift, states
        scratch = (np.zeros(rows * LANES, np.uint64) for rows in (4, _BLOCK, 1))
        _walk(*walk, self._generators, cursors, self.states, steps, *scratch, *outputs)


@lru_cache(maxsize=4)
def _successors(chain: Chain) -> tuple[NDArray[np.uint32], np.ndarray, Word | None]:
    """Each outcome's next state and cursor. Where all rows share a shift, that stands apart from the cursors."""
    tables = alias_tables(chain)
    states = chain.targets.astype(np.uint32)[tables.edges]
    shifts = tables.cursors & Word(63)
    if (shifts == shifts[0]).all():
        return states, (tables.cursors >> Word(6)).astype(np.uint32)[states], shifts[0]
    return states, tables.cursors[states], None


@inlined
def _fill_rows(generators: WordArray, words: WordArray, rows: int, lanes: int) -> None:
    for lane in range(lanes):
        a, b = generators[lane], generators[LANES + lane]
        c, counter = generators[2 * LANES + lane], generators[3 * LANES + lane]
        for row in range(rows):
            words[row * LANES + lane], a, b, c, counter = sfc64(a, b, c, counter)
        generators[lane], generators[LANES + lane] = a, b
        generators[2 * LANES + lane], generators[3 * LANES + lane] = c, counter


@kernel
def _fill(generators: WordArray, words: WordArray, rows: int, lanes: int) -> None:
    """Draw a random word for each lane and row. Eight rows at a time vectorise with the states in registers."""
    if lanes < 3:
        _fill_rows(generators, words, rows, lanes)
        return
    for eighth in range(rows >> 3):
        _fill_rows(generators, words[8 * eighth * LANES :], 8, LANES)
    for row in range(rows & ~7, rows):
        _fill_rows(generators, words[row * LANES :], 1, LANES)


@inlined
def _take_steps(
    thresholds: WordArray,
    edges: Tallies,
    successors: np.ndarray,
    shift: Word | None,
    words: WordArray,
    cursors: WordArray,
    rows: int,
    lanes: int,
    tallies: Tallies | None,
) -> None:
    """Replace each random word by its outcome, and count its edge in ``tallies``."""
    for row in range(rows):
        for lane in range(lanes):
            at = Word(row * LANES + lane)
            if shift is None:
                first_slot, own_shift = split_cursor(cursors[lane])
                taken = outcome(thresholds, first_slot, own_shift, words[at])
            else:
                taken = outcome(thresholds, cursors[lane], shift, words[at])
            cursors[lane], words[at] = successors[taken], taken
    if tallies is not None:  # Apart from the walk, whose loads would otherwise wait for these stores.
        for row in range(rows):
            for lane in range(lanes):
                edge = edges[words[Word(row * LANES + lane)]]
                tallies[Word(edge) * Word(LANES) + Word(lane)] += np.uint32(1)


@kernel
def _walk(
    thresholds: WordArray,
    edges: Tallies,
    successors: np.ndarray,
    shift: Word | None,
    next_states: Tallies,
    generators: WordArray,
    cursors: WordArray,
    states: IntArray,
    steps: int,
    lane_generators: WordArray,
    words: WordArray,
    lane_cursors: WordArray,
    tallies: Tallies | None,
    counts: IntArray | None,
    outcomes: Tallies | None,
) -> None:
    for first in range(0, len(states) if steps > 0 else 0, LANES):
        lanes, rows = min(LANES, len(states) - first), 0
        for lane in range(lanes):
            for part in range(4):
                lane_generators[part * LANES + lane] = generators[first + lane, part]
            lane_cursors[lane] = cursors[first + lane] if shift is None else cursors[first + lane] >> Word(6)
        for taken in range(0, steps, _BLOCK):
            rows = min(_BLOCK, steps - taken)
            _fill(lane_generators, words, rows, lanes)
            if lanes == LANES:  # A constant number of lanes unrolls.
                _take_steps(thresholds, edges, successors, shift, words, lane_cursors, rows, LANES, tallies)
            else:
                _take_steps(thresholds, edges, successors, shift, words, lane_cursors, rows, lanes, tallies)
            if outcomes is not None:
                for lane in range(lanes):
                    for row in range(rows):
                        outcomes[first + lane, Word(taken + row)] = words[Word(row * LANES + lane)]
        for lane in range(lanes):
            for part in range(4):
                generators[first + lane, part] = lane_generators[part * LANES + lane]
            states[first + lane] = next_states[words[(rows - 1) * LANES + lane]]
        if tallies is not None and counts is not None:
            for lane in range(lanes):
                for edge in range(counts.shape[1]):
                    counts[first + lane, edge] += tallies[Word(edge * LANES + lane)]
            for at in range(len(tallies)):
                tallies[at] = 0


@kernel
def _count_outcomes(edges: Tallies, outcomes: Tallies, steps: int, counts: IntArray) -> None:
    for replicate in range(len(outcomes)):
        for step in range(steps):
            counts[replicate, edges[outcomes[replicate, step]]] += 1


@kernel
def _replace_outcomes(next_states: Tallies, outcomes: Tallies) -> None:
    for step in range(len(outcomes)):
        outcomes[step] = next_states[outcomes[step]]


def step_cost(chain: Chain, steps: int) -> float:
    """Nominal nanoseconds a replicate. Steps slow down as the tables outgrow the caches."""
    return steps * float(np.interp(np.log10(chain.edges), [3, 4, 5, 6], [1.2, 2.1, 5.0, 12.0]))
