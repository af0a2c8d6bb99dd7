"""The step sampler: many trajectories walked side by side, so that their memory loads overlap."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.samplers.alias import edge_of, next_outcome
from estimators.samplers.strides import Strides, longest_strides, single_steps, stride_size
from estimators.samplers.variates import Word, sfc64

LANES = 16
_BLOCK = 64
_SINGLE_STEPS = 2**12  # A trajectory begins with these, so that a short one needs no table of strides.
_MAX_STRIDES_A_CALL = 2**24  # The 32-bit tallies cannot overflow, and Ctrl-C is heard between calls.
_CACHED_EDGES = 2**14  # Up to here, the tallies of all lanes stay in a core's own cache.

type Tallies = NDArray[np.uint32]


class Walkers:
    """Trajectories in progress. Each depends on its own generator and start alone, however it is advanced."""

    def __init__(self, chain: Chain, generators: WordArray, starts: IntArray) -> None:
        self.chain = chain
        self.states = np.array(starts, np.int64)
        """Where each trajectory stands."""
        self._generators = np.array(generators)
        self._drawn = 0
        self._listed, self._ahead = np.empty((0, 0), np.uint32), range(0)
        """Edges by replicate and step, and the steps among them that are drawn but not yet taken."""

    def count(self, steps: int, counts: IntArray) -> None:
        """Take more steps, and add them to ``counts``, shaped ``(replicates, edges)``."""
        # A large chain's edges are counted in long runs, one trajectory at a time, so that its counters stay in cache.
        tallied = counts if self.chain.edges <= _CACHED_EDGES else None
        for taken in self._advance(steps, min(max(self.chain.edges, 2**9), 2**19), tallied):
            _count_edges(self._listed, taken.start, taken.stop, counts)

    def path(self, steps: int) -> NDArray[np.int32]:
        """Take more steps, and return the states reached, shaped ``(replicates, steps)``."""
        reached, done = np.empty((len(self.states), steps), np.int32), 0
        for taken in self._advance(steps, 2**8 + 2**17 // max(1, len(self.states)), None):
            _follow_edges(self.chain.targets, self._listed, taken.start, taken.stop, reached, done)
            done += len(taken)
        return reached

    def _advance(self, steps: int, run: int, counts: IntArray | None) -> Iterator[range]:
        """Yield the listed steps that are taken, about ``run`` at a time. Long runs go straight to ``counts``."""
        while steps > 0:
            if not self._ahead:
                early = self._drawn < _SINGLE_STEPS
                strides = (single_steps if early else longest_strides)(self.chain)
                room = min(steps, _SINGLE_STEPS - self._drawn) if early else steps
                whole = min(room // strides.steps, _MAX_STRIDES_A_CALL)
                if counts is not None and 2 * whole >= len(strides.ends):  # Fewer do not pay for adding up the tallies.
                    self._draw(strides, whole, np.zeros(len(strides.ends) * LANES, np.uint32), counts, None)
                    steps -= whole * strides.steps
                    continue
                number = -(-min(room, run) // strides.steps)
                self._ahead = range(number * strides.steps)
                if self._listed.shape[1] < len(self._ahead):  # Padded, so that rows fall in different sets of a cache.
                    self._listed = np.empty((len(self.states), len(self._ahead) + 16), np.uint32)
                self._draw(strides, number, None, None, self._listed)
            taken, self._ahead = self._ahead[:steps], self._ahead[steps:]
            self.states[:] = self.chain.targets[self._listed[:, taken[-1]]]
            steps -= len(taken)
            yield taken

    def _draw(self, strides: Strides, number: int, *outputs: np.ndarray | None) -> None:
        scratch = (np.zeros(rows * LANES, np.uint64) for rows in (4, _BLOCK, 1))
        tables = *strides.tables, strides.edges, strides.ends
        _walk(*tables, self._generators, self.states, number, *scratch, *outputs)
        self._drawn += number * strides.steps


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
def _take_strides(
    slots: WordArray, words: WordArray, outcomes: WordArray, rows: int, lanes: int, tallies: Tallies | None
) -> None:
    """Replace each random word by its outcome, and count that in ``tallies``."""
    for row in range(rows):
        for lane in range(lanes):
            at = Word(row * LANES + lane)
            outcomes[lane] = words[at] = next_outcome(slots, outcomes[lane], words[at])
    if tallies is not None:  # Apart from the walk, whose loads would otherwise wait for these stores.
        for row in range(rows):
            for lane in range(lanes):
                tallies[edge_of(words[Word(row * LANES + lane)]) * Word(LANES) + Word(lane)] += np.uint32(1)


@kernel
def _walk(
    entries: WordArray,
    slots: WordArray,
    edges: Tallies,
    ends: IntArray,
    generators: WordArray,
    states: IntArray,
    number: int,
    lane_generators: WordArray,
    words: WordArray,
    outcomes: WordArray,
    tallies: Tallies | None,
    counts: IntArray | None,
    taken: Tallies | None,
) -> None:
    """Take a number of strides. Their edges are added to ``counts`` by way of ``tallies``, or listed in ``taken``."""
    steps = edges.shape[1]
    for first in range(0, len(states), LANES):
        lanes = min(LANES, len(states) - first)
        for lane in range(lanes):
            for part in range(4):
                lane_generators[part * LANES + lane] = generators[first + lane, part]
            outcomes[lane] = entries[states[first + lane]]
        for done in range(0, number, _BLOCK):
            rows = min(_BLOCK, number - done)
            _fill(lane_generators, words, rows, lanes)
            if lanes == LANES:  # A constant number of lanes unrolls.
                _take_strides(slots, words, outcomes, rows, LANES, tallies)
            else:
                _take_strides(slots, words, outcomes, rows, lanes, tallies)
            if taken is not None:
                for lane in range(lanes):
                    path = taken[first + lane, done * steps :]
                    for step in range(steps):
                        for row in range(rows):
                            stride = edge_of(words[Word(row * LANES + lane)])
                            path[Word(row * steps + step)] = edges[stride, step] if steps > 1 else stride
        for lane in range(lanes):
            for part in range(4):
                generators[first + lane, part] = lane_generators[part * LANES + lane]
            states[first + lane] = ends[edge_of(outcomes[lane])]
        if tallies is not None and counts is not None:
            for lane in range(lanes):
                own_counts = counts[first + lane]
                for step in range(steps):
                    for stride in range(len(ends)):
                        own_counts[edges[stride, step] if steps > 1 else stride] += tallies[Word(stride * LANES + lane)]
            for at in range(len(tallies)):
                tallies[at] = 0


@kernel
def _count_edges(edges: Tallies, start: int, stop: int, counts: IntArray) -> None:
    for replicate in range(len(edges)):
        for step in range(start, stop):
            counts[replicate, edges[replicate, Word(step)]] += 1


@kernel
def _follow_edges(targets: IntArray, edges: Tallies, start: int, stop: int, reached: np.ndarray, first: int) -> None:
    for replicate in range(len(edges)):
        for step in range(stop - start):
            reached[replicate, Word(first + step)] = targets[edges[replicate, Word(start + step)]]


def draw_cost(outcomes: int) -> float:
    """Nominal nanoseconds. Draws slow down as the tables outgrow the caches."""
    return float(np.interp(np.log10(outcomes), [3, 4, 5, 6], [1.2, 1.8, 3.2, 8.0]))


def step_cost(chain: Chain, steps: int) -> float:
    """Nominal nanoseconds a replicate."""
    singly = draw_cost(chain.edges)
    if steps <= _SINGLE_STEPS:
        return steps * singly
    (stride, paths), rest = stride_size(chain), steps - _SINGLE_STEPS
    return _SINGLE_STEPS * singly + min(rest * singly, rest / stride * draw_cost(paths) + stride * paths / 2)
