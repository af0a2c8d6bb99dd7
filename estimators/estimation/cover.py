"""The k-cover time: the length of the trajectory when every state has been visited k times.

A trajectory that still owes D visits in all cannot finish in under D steps. So it leaps while D is large,
and takes single steps only at the end. The law is exact, and the cost grows with log k.
"""

from functools import lru_cache

import numpy as np

from estimators.arrays import IntArray, WordArray
from estimators.broadcasting import Numbers
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.samplers.alias import AliasTables, alias_tables, draw_edge
from estimators.samplers.counts import cheapest_route, choose_route, leap
from estimators.samplers.starts import Start, first_states
from estimators.samplers.step import draw_cost
from estimators.samplers.streams import Stream
from estimators.samplers.variates import Word, word

_BATCH_ENTRIES = 2**18
_LANES = 8
_STEPS_A_CALL = 2**24


def cover_times(chain: Chain, visits: int, *, stream: Stream, replicates: range, start: Start = 0) -> IntArray:
    """For each replicate, the least m such that every state occurs ``visits`` times among ``X_1, ..., X_m``."""
    lengths, size = np.ones(len(replicates), np.int64), max(1, _BATCH_ENTRIES // chain.edges)
    for first in range(0, len(replicates), size):
        batch, taken = replicates[first : first + size], lengths[first : first + size]
        states, generators = first_states(start, stream.child("start"), batch), stream.child("cover").states(batch)
        owed = np.full((len(batch), chain.size), visits, np.int64)
        owed[np.arange(len(batch)), states] -= 1
        _leap(chain, generators, states, owed, taken)
        debts = owed.sum(axis=1)
        while debts.any():
            _step(
                alias_tables(chain), chain.targets, generators, states, owed, debts, taken, np.empty(_LANES, np.int64)
            )
    return lengths


@lru_cache(maxsize=8)
def _least_leap(chain: Chain) -> int:
    """The power of 2 from which a leap beats single steps, which cost twice as much here as in the step sampler."""
    each = 2 * draw_cost(chain.edges)
    return next((2**k for k in range(4, 51) if cheapest_route(chain, 2**k, each * 2**k) != "step"), 2**62)


def stepped_visits(chain: Chain, visits: int) -> int:
    """How many of the visits owed to the last state to be covered are waited for step by step."""
    return min(visits, _least_leap(chain))


def _leap(chain: Chain, generators: WordArray, states: IntArray, owed: IntArray, lengths: IntArray) -> None:
    """Each trajectory leaps by the largest power of 2 within its debt, those with the largest debts first."""
    while (steps := 1 << int(owed.sum(axis=1).max()).bit_length() >> 1) >= _least_leap(chain):
        rows = np.flatnonzero(owed.sum(axis=1) >= steps)
        leaping, last = generators[rows], states[rows]
        counts = leap(chain, steps, leaping, last, route=choose_route(chain, steps + 1, "leap"))
        arrivals = np.add.reduceat(counts, chain.row_starts[:-1], axis=1)
        arrivals[np.arange(len(rows)), states[rows]] -= 1
        arrivals[np.arange(len(rows)), last] += 1
        owed[rows] = np.maximum(owed[rows] - arrivals, 0)
        generators[rows], states[rows] = leaping, last
        lengths[rows] += steps


@kernel
def _step(
    tables: AliasTables,
    targets: IntArray,
    generators: WordArray,
    states: IntArray,
    owed: IntArray,
    debts: IntArray,
    lengths: IntArray,
    lanes: IntArray,
) -> None:
    """Walk a few trajectories side by side. One that has paid its debt gives its lane to the next."""
    waiting = busy = 0
    for _ in range(_STEPS_A_CALL):
        while busy < len(lanes) and waiting < len(states):
            lanes[busy] = waiting
            busy += debts[waiting] > 0
            waiting += 1
        if busy == 0:
            return
        for lane in range(busy - 1, -1, -1):
            at = Word(lanes[lane])
            state = targets[draw_edge(tables, states[at], word(generators[at]))]
            paid = owed[at, Word(state)] > 0
            owed[at, Word(state)] -= paid
            debts[at] -= paid
            states[at] = state
            lengths[at] += 1
            if debts[at] == 0:
                busy -= 1
                lanes[lane] = lanes[busy]


def cover_time_scale(*, pi_min: Numbers, gap: Numbers, visits: Numbers) -> Numbers:
    """Chan et al.'s ``1/(π* γ_ps) + k/π*``, which bounds the mean k-cover time up to logarithms."""
    with np.errstate(divide="ignore"):
        return (1 / gap + visits) / pi_min
