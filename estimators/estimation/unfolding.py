"""From counts back to a trajectory, so that counts that were leapt can serve estimators that need the path.

Given its first state and its counts, a Markov trajectory is uniform over the paths that fit them, whatever
the chain. By the BEST theorem, such a path is a random tree of last exits that points to the last state,
and a random order of every state's other exits. Wilson's algorithm draws the tree.

The order is dealt a hand at a time. Every exit that is left joins the hand with the same chance, so given its size
the hand is a uniform sample of them, and it is then shuffled. A step only takes the next card.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import BoolArray, IntArray, WordArray
from estimators.compiled import inlined, kernel
from estimators.samplers.counts import CountBatch
from estimators.samplers.streams import Stream
from estimators.samplers.variates import Word, binomial, sfc64, uniform

_CARDS_PER_EDGE = 128
_HAND_BITS = 12


class Unfolding:
    """Trajectories in progress that end with exactly the counts of a batch. It walks like ``Walkers``."""

    def __init__(self, batch: CountBatch, stream: Stream) -> None:
        chain = batch.chain
        self.states = batch.first.copy()
        self._rows = chain.row_starts, chain.targets
        self._generators = stream.child("unfold", batch.length).states(batch.replicates)
        self._exits = batch.by_edge.copy()
        self._last_exits = np.zeros((len(self.states), chain.size), np.int64)
        in_tree = np.empty(chain.size, np.bool_)
        _reserve_last_exits(*self._rows, batch.last, self._generators, self._exits, self._last_exits, in_tree)

    def path(self, steps: int) -> NDArray[np.int32]:
        """Take more steps, and return the states reached, shaped ``(replicates, steps)``."""
        reached = np.empty((len(self.states), steps), np.int32)
        _play(*self._rows, self._generators, self._exits, self._last_exits, *self._hands, self.states, reached)
        return reached

    @cached_property
    def _hands(self) -> tuple[IntArray, NDArray[np.int32], IntArray, IntArray]:
        """Where each state's hand starts; for each replicate its cards and the end of each hand; room for one deal."""
        degrees = np.diff(self._rows[0])
        starts = np.append(0, np.cumsum(np.minimum(_CARDS_PER_EDGE * degrees, 2**_HAND_BITS)))
        cards = np.empty((len(self.states), starts[-1]), np.int32)
        return starts, cards, np.tile(starts[:-1], (len(self.states), 1)), np.empty(degrees.max(), np.int64)


class StepwiseUnfolding(Unfolding):
    """The same law, from one draw a step. It is slower, and serves the stores that release 0.1.0 started."""

    def path(self, steps: int) -> NDArray[np.int32]:
        reached = np.empty((len(self.states), steps), np.int32)
        _draw_steps(*self._rows, self._generators, self._exits, self._last_exits, self.states, reached)
        return reached


@inlined
def _rank(generator: WordArray, total: int) -> int:
    return min(int(uniform(generator) * total), total - 1)


@kernel
def _reserve_last_exits(
    row_starts: IntArray,
    targets: IntArray,
    last: IntArray,
    generators: WordArray,
    exits: IntArray,
    last_exits: IntArray,
    in_tree: BoolArray,
) -> None:
    """Take each state's last exit out of ``exits``."""
    for replicate in range(len(last)):
        counts, tree = exits[replicate], last_exits[replicate]
        in_tree[:] = False
        in_tree[last[replicate]] = True
        for leaf in range(len(in_tree)):
            state = leaf
            while not in_tree[state]:
                moves = 0
                for edge in range(row_starts[state], row_starts[state + 1]):
                    moves += counts[edge] * (targets[edge] != state)
                if moves == 0:  # Never visited.
                    in_tree[state] = True
                    break
                rank, edge = _rank(generators[replicate], moves), row_starts[state] - 1
                while rank >= 0:
                    edge += 1
                    rank -= counts[edge] * (targets[edge] != state)
                tree[state], state = edge, targets[edge]
            state = leaf
            while not in_tree[state]:
                in_tree[state] = True
                counts[tree[state]] -= 1
                state = targets[tree[state]]


@kernel
def _deal(generator: WordArray, exits: IntArray, targets: IntArray, dealt: IntArray, hand: NDArray[np.int32]) -> int:
    """Move some of one state's exits into its hand, in random order, and return how many: 0 only if none is left."""
    left, wanted, size = exits.sum(), 0.8 * len(hand), 0
    while left > 0 and not 0 < size <= len(hand):
        size = 0
        for edge in range(len(exits)):
            dealt[edge] = exits[edge] if left <= len(hand) else binomial(generator, exits[edge], wanted, left - wanted)
            size += dealt[edge]
    if size == 0:
        return 0
    a, b, c, counter, held = generator[0], generator[1], generator[2], generator[3], Word(0)
    for edge in range(len(exits)):
        exits[edge] -= dealt[edge]
        target = targets[edge]
        for _ in range(dealt[edge]):
            bits, a, b, c, counter = sfc64(a, b, c, counter)
            place = (bits >> Word(_HAND_BITS)) * (held + Word(1)) >> Word(64 - _HAND_BITS)
            hand[held] = hand[place]
            hand[place] = target
            held += Word(1)
    generator[0], generator[1], generator[2], generator[3] = a, b, c, counter
    return size


@kernel
def _play(
    row_starts: IntArray,
    targets: IntArray,
    generators: WordArray,
    exits: IntArray,
    last_exits: IntArray,
    starts: IntArray,
    cards: NDArray[np.int32],
    ends: IntArray,
    dealt: IntArray,
    states: IntArray,
    reached: NDArray[np.int32],
) -> None:
    for first in range(0, len(states), 4):  # Side by side, so that their memory loads overlap.
        for step in range(reached.shape[1]):
            for replicate in range(first, min(first + 4, len(states))):
                at, state = Word(replicate), Word(states[Word(replicate)])
                top = ends[at, state]
                if top == starts[state]:
                    begin, end = row_starts[state], row_starts[state + Word(1)]
                    hand = cards[at, top : starts[state + Word(1)]]
                    size = _deal(generators[at], exits[at, begin:end], targets[begin:end], dealt, hand)
                    if size == 0:
                        hand[0], size = targets[last_exits[at, state]], 1
                    top += size
                ends[at, state] = top - 1
                states[at] = reached[at, Word(step)] = cards[at, Word(top - 1)]


@kernel
def _draw_steps(
    row_starts: IntArray,
    targets: IntArray,
    generators: WordArray,
    exits: IntArray,
    last_exits: IntArray,
    states: IntArray,
    reached: NDArray[np.int32],
) -> None:
    for step in range(reached.shape[1]):
        for replicate in range(len(states)):
            state, left = states[replicate], 0
            for edge in range(row_starts[state], row_starts[state + 1]):
                left += exits[replicate, edge]
            taken = last_exits[replicate, state]
            if left > 0:
                rank, taken = _rank(generators[replicate], left), row_starts[state] - 1
                while rank >= 0:
                    taken += 1
                    rank -= exits[replicate, taken]
                exits[replicate, taken] -= 1
            states[replicate] = reached[replicate, step] = targets[taken]
