"""From counts back to a trajectory, so that counts that were leapt can serve estimators that need the path.

Given its first state and its counts, a Markov trajectory is uniform over the paths that fit them, whatever
the chain. By the BEST theorem, such a path is a random tree of last exits that points to the last state,
and a random order of every state's other exits. Wilson's algorithm draws the tree.
"""

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import BoolArray, IntArray, WordArray
from estimators.compiled import inlined, kernel
from estimators.samplers.counts import CountBatch
from estimators.samplers.streams import Stream
from estimators.samplers.variates import Word, uniform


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
        _unfold(*self._rows, self._generators, self._exits, self._last_exits, self.states, reached)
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
    """Take each state's last exit out of ``exits``, and leave the rest as running sums along each row."""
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
        for state in range(len(in_tree)):
            for edge in range(row_starts[state] + 1, row_starts[state + 1]):
                counts[edge] += counts[edge - 1]


@kernel
def _unfold(
    row_starts: IntArray,
    targets: IntArray,
    generators: WordArray,
    exits: IntArray,
    last_exits: IntArray,
    states: IntArray,
    reached: NDArray[np.int32],
) -> None:
    for first in range(0, len(states), 8):  # Side by side, so that their memory loads overlap.
        for step in range(reached.shape[1]):
            for replicate in range(first, min(first + 8, len(states))):
                at, state = Word(replicate), Word(states[Word(replicate)])
                begin, end = Word(row_starts[state]), Word(row_starts[state + Word(1)])
                left, taken = exits[at, end - Word(1)], Word(last_exits[at, state])
                if left > 0:
                    rank, taken = _rank(generators[at], left), end
                    for edge in range(begin, end):
                        later = exits[at, edge] > rank
                        exits[at, edge] -= later
                        taken -= Word(later)
                states[at] = reached[at, Word(step)] = targets[taken]
