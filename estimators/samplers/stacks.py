"""Leap by stacks: the exact law of the counts in O(edges · log log m), plus a few cover times.

Give each state an endless stack of independent successors. The trajectory pops the stack of the state
where it stands, so its counts are those of a prefix of every stack, and the stacks may be revealed in
any order. The question is only how long the prefixes are.

1. *Rounds.* Pop nearly as many from each stack as the trajectory is expected to, with one multinomial
   draw. Arrivals at a state now exceed its departures (it holds chips) or fall short (holes). The next
   round corrects that in expectation, so what remains shrinks like its square root.
2. *Settle.* Walk chips, pop by pop, into holes until one chip is left.
3. *Finish.* Walk that chip to the full length.

After step 2 the pops are those of the true trajectory up to some time, plus perhaps closed loops that
avoid the chip's state. When the chip reaches a state, the true trajectory absorbs the loops through
it. So once the chip has visited every state, the pops are exactly the trajectory's (this is the cycle
popping of Wilson, 1996). If the length runs out first, the same stacks are walked from the start, one
pop at a time. The law is therefore exact whatever the plan; a good plan makes that walk rarer than 1/m.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel
from estimators.samplers.alias import AliasTables, alias_tables, draw_edge
from estimators.samplers.variates import Word, fill_tails, multinomial, uniform, word

_MAX_HITTING_TIME = 1e9
_EDGE_NANOSECONDS = 55.0


class Potential(NamedTuple):
    """What plans the rounds. Errors in it cost time, never exactness."""

    inverse: FloatArray
    """``(I - P + 11ᵀ/d)⁻¹``: a surplus times this is the pops that undo it."""
    stationary: FloatArray
    hitting_time: float
    """The largest mean time from one state to another."""
    variance: float
    """The largest asymptotic variance, a step, of a state's visits divided by its probability."""


class _Stacks(NamedTuple):
    """One replicate's stacks: a block of known counts for each round, then a generator for each state."""

    blocks: IntArray
    generators: WordArray
    tops: IntArray
    surplus: IntArray
    wanted: FloatArray
    visited: BoolArray


def plan_rounds(chain: Chain, steps: int) -> list[int]:
    """The steps to leave for later after each round. Empty where no round would pay."""
    potential = _potential(chain)
    if potential is None or steps == 0:
        return []
    surprise = max(4.0, math.log(steps * chain.size) - 2)
    plan: list[int] = []
    left, pop = steps, _pop_cost(chain)
    while True:
        margin = math.sqrt(2 * surprise * potential.variance * left) + (surprise + 4) * potential.hitting_time
        if (0.9 * left - margin) * pop <= _round_cost(chain):
            return plan
        left = math.ceil(margin)
        plan.append(left)


def stacks_cost(chain: Chain, steps: int, *, to_beat: float) -> float:
    """Nominal nanoseconds a replicate, with a share of the set-up; ``inf`` if plainly not below ``to_beat``."""
    set_up = chain.size**3 / 100
    plan = plan_rounds(chain, steps) if set_up + _round_cost(chain) < to_beat else []
    return set_up + len(plan) * _round_cost(chain) + plan[-1] * _pop_cost(chain) if plan else math.inf


def pop_stacks(chain: Chain, steps: int, plan: list[int], generators: WordArray, states: IntArray) -> IntArray:
    """Counts shaped ``(replicates, edges)``. ``states`` go from the first states to the last, in place."""
    potential, size = _potential(chain), chain.size
    assert potential is not None
    stacks = _Stacks(
        blocks=np.empty((len(plan), chain.edges), np.int64),
        generators=np.empty((size, 4), np.uint64),
        tops=np.empty(size, np.int64),
        surplus=np.empty(size, np.int64),
        wanted=np.empty(size),
        visited=np.empty(size, np.bool_),
    )
    tails = np.empty(chain.edges)
    counts = np.zeros((len(states), chain.edges), np.int64)
    rows = chain.row_starts, chain.targets, chain.probabilities, tails, alias_tables(chain)
    _sample(*rows, potential, np.array(plan, np.int64), steps, stacks, generators, states, counts)
    return counts


def _pop_cost(chain: Chain) -> float:
    return float(np.interp(math.log10(chain.edges), [3, 4, 5, 6], [3.7, 6, 15, 120]))


def _round_cost(chain: Chain) -> float:
    return chain.edges * _EDGE_NANOSECONDS + chain.size**2 / 4


@lru_cache(maxsize=4)
def _potential(chain: Chain) -> Potential | None:
    """``None`` for a chain that is reducible, or too slow for this sampler to be of use."""
    size = chain.size
    inverse = np.eye(size) - chain.matrix + 1 / size
    _invert(inverse, np.empty(size, np.int64))
    with np.errstate(all="ignore"):
        stationary = inverse.mean(axis=0)
        hitting = (inverse.diagonal() - inverse) / stationary
        longest = max(np.abs(hitting).max(), np.abs(inverse).max(), (1 / stationary).max())
    if not (stationary.min() > 0 and longest < _MAX_HITTING_TIME):
        return None
    variances = 2 * (stationary[:, None] * hitting).sum(axis=0) + 1 - 1 / stationary
    return Potential(inverse, stationary, float(longest), max(float(variances.max()), 0.0))


@kernel
def _invert(matrix: FloatArray, pivots: IntArray) -> None:
    """Gauss-Jordan in place. Not LAPACK, whose last bits change with its number of threads."""
    size = len(matrix)
    for k in range(size):
        pivot = k
        for i in range(k, size):
            if abs(matrix[i, k]) > abs(matrix[pivot, k]):
                pivot = i
        pivots[k] = pivot
        for j in range(size):
            matrix[k, j], matrix[pivot, j] = matrix[pivot, j], matrix[k, j]
        scale, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(size):
            matrix[k, j] *= scale
        for i in range(size):
            factor = matrix[i, k]
            if i != k and factor != 0:
                matrix[i, k] = 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    for k in range(size - 1, -1, -1):
        for i in range(size):
            matrix[i, k], matrix[i, pivots[k]] = matrix[i, pivots[k]], matrix[i, k]


@kernel
def _sample(
    row_starts: IntArray,
    targets: IntArray,
    probabilities: FloatArray,
    tails: FloatArray,
    tables: AliasTables,
    potential: Potential,
    plan: IntArray,
    steps: int,
    stacks: _Stacks,
    generators: WordArray,
    states: IntArray,
    counts: IntArray,
) -> None:
    size = len(row_starts) - 1
    for state in range(size):
        row = slice(row_starts[state], row_starts[state + 1])
        fill_tails(probabilities[row], tails[row])
    for replicate in range(len(states)):
        generator, tally, start = generators[replicate], counts[replicate], states[replicate]
        stacks.surplus[:] = 0
        stacks.surplus[start] = 1
        left = steps
        for index in range(len(plan)):
            _allot(potential, stacks.surplus, left - plan[index], stacks.wanted)
            block = stacks.blocks[index]
            for state in range(size):
                pops = max(0, int(stacks.wanted[state]))
                row = slice(row_starts[state], row_starts[state + 1])
                multinomial(generator, pops, probabilities[row], tails[row], block[row])
                stacks.surplus[state] -= pops
                left -= pops
            for edge in range(len(targets)):
                tally[edge] += block[edge]
                stacks.surplus[Word(targets[edge])] += block[edge]
        saved = generator[0], generator[1], generator[2], generator[3]
        _reveal_tops(tables, stacks, generator)
        states[replicate] = _settle_and_finish(targets, tables, stacks, left, tally)
        if states[replicate] < 0:
            generator[0], generator[1], generator[2], generator[3] = saved
            _reveal_tops(tables, stacks, generator)
            tally[:] = 0
            states[replicate] = _walk_in_order(row_starts, targets, tables, stacks, generator, start, steps, tally)


@inlined
def _allot(potential: Potential, surplus: IntArray, pops: int, wanted: FloatArray) -> None:
    """Share ``pops`` among the states so that, in expectation, no surplus is left but one chip."""
    for j in range(len(wanted)):
        wanted[j] = (pops - 1) * potential.stationary[j]
    for i in range(len(wanted)):
        for j in range(len(wanted)):
            wanted[j] += surplus[i] * potential.inverse[i, j]


@kernel
def _reveal_tops(tables: AliasTables, stacks: _Stacks, generator: WordArray) -> None:
    """Give each stack a generator for what lies under its blocks, and draw the first of that."""
    for state in range(len(stacks.tops)):
        for part in range(4):
            stacks.generators[state, part] = word(generator)
        stacks.tops[state] = draw_edge(tables, state, word(stacks.generators[state]))


@inlined
def _pop(tables: AliasTables, stacks: _Stacks, state: int) -> Word:
    """Drawing one ahead keeps the generator and the tables off the path from one state to the next."""
    at = Word(state)
    edge = stacks.tops[at]
    stacks.tops[at] = draw_edge(tables, state, word(stacks.generators[at]))
    return Word(edge)


@kernel
def _settle_and_finish(targets: IntArray, tables: AliasTables, stacks: _Stacks, left: int, tally: IntArray) -> int:
    """Make the last ``left`` pops. Return the last state, or -1 if the pops may not be the trajectory's."""
    surplus, visited = stacks.surplus, stacks.visited
    holes = 0
    for state in range(len(surplus)):
        holes += max(0, -surplus[state])
    source = 0
    while True:
        while surplus[source] <= 0:
            source += 1
        state = source
        if holes == 0:
            break
        surplus[source] -= 1
        while surplus[Word(state)] >= 0:
            if left <= 0:
                return -1
            edge = _pop(tables, stacks, state)
            tally[edge] += 1
            state = targets[edge]
            left -= 1
        surplus[state] += 1
        holes -= 1
    visited[:] = False
    visited[state] = True
    for _ in range(left):
        edge = _pop(tables, stacks, state)
        tally[edge] += 1
        state = targets[edge]
        visited[Word(state)] = True
    return state if left >= 0 and visited.all() else -1


@kernel
def _walk_in_order(
    row_starts: IntArray,
    targets: IntArray,
    tables: AliasTables,
    stacks: _Stacks,
    generator: WordArray,
    state: int,
    steps: int,
    tally: IntArray,
) -> int:
    """Walk the revealed stacks from the start. Within a block, the order is uniformly random."""
    for _ in range(steps):
        edge = -1
        for index in range(len(stacks.blocks)):
            block = stacks.blocks[index]
            remaining = block[row_starts[state] : row_starts[state + 1]].sum()
            if remaining > 0:
                rank, edge = min(int(uniform(generator) * remaining), remaining - 1), row_starts[state]
                while rank >= block[edge]:
                    rank -= block[edge]
                    edge += 1
                block[edge] -= 1
                break
        if edge < 0:
            edge = int(np.int64(_pop(tables, stacks, state)))
        tally[edge] += 1
        state = targets[edge]
    return state
