"""Leap by bisection: the exact law of the counts of any chain in O(d³ log m), with no need for mixing.

Cut the trajectory into segments of 2^k steps, one for each set bit of its length. Given their ends
(i, j), segments are independent, and a midpoint is l with probability proportional to H[i,l]·H[l,j],
where H = P^(2^(k-1)). So one multinomial draw for each pair of ends halves all those segments. After
the last halving the segments are single steps, and their table is the count matrix.
"""

from functools import lru_cache

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.samplers.variates import fill_tails, multinomial

_TINY = 1e-150  # Products of smaller entries would be subnormal, and very slow.


def bisect(chain: Chain, steps: int, generators: WordArray, states: IntArray) -> IntArray:
    """Counts shaped ``(replicates, edges)``. ``states`` go from the first states to the last, in place."""
    size = chain.size
    counts = np.zeros((len(states), chain.edges), np.int64)
    scratch = np.empty((2, size)), np.empty(size, np.int64), np.empty((2, size, size), np.int64)
    powers = _powers(chain, steps.bit_length())
    _bisect(powers, steps, chain.sources, chain.targets, generators, states, counts, *scratch)
    return counts


def bisection_cost(chain: Chain, steps: int, *, to_beat: float) -> float:
    """Nominal nanoseconds a replicate, with a share of the set-up; ``inf`` if plainly not below ``to_beat``."""
    size, levels = chain.size, steps.bit_length()
    fixed = levels * (size**2 + size**3 / 100)
    if fixed + levels * 45 * min(size, 10) >= to_beat:
        return np.inf
    if levels < 2:
        return fixed
    # How many states, pairs of ends and triples with a midpoint are expected to occur at each level.
    powers, segments = _powers(chain, levels), steps / 2.0 ** np.arange(levels)
    leaving = segments[:, None] * powers[-1].mean(axis=0)
    pairs = np.array(
        [np.minimum(1, counts[:, None] * power).sum() for counts, power in zip(leaving, powers, strict=True)]
    )
    triples = np.minimum(segments[1:], pairs[:-1] ** 2 / np.minimum(1, leaving[:-1]).sum(axis=1))
    return fixed + float(pairs[1:].sum() * (20 + 1.5 * size) + triples.sum() * 40)


def _powers(chain: Chain, levels: int) -> FloatArray:
    """``P^(2^k)`` for k below ``levels``."""
    return _squarings(chain, -(-levels // 8) * 8)[:levels]


@lru_cache(maxsize=3)
def _squarings(chain: Chain, levels: int) -> FloatArray:
    """Not BLAS, whose last bits change with its number of threads."""
    powers = np.zeros((levels, chain.size, chain.size))
    powers[:1] = chain.matrix
    for level in range(1, levels):
        _square(powers[level - 1], powers[level])
    return powers


@kernel
def _square(matrix: FloatArray, out: FloatArray) -> None:
    size = len(matrix)
    for i in range(size):
        for middle in range(size):
            if matrix[i, middle] > 0:
                for j in range(size):
                    out[i, j] += matrix[i, middle] * matrix[middle, j]
        total = out[i].sum()
        for j in range(size):
            out[i, j] = out[i, j] / total if out[i, j] > _TINY else 0.0


@kernel
def _bisect(
    powers: FloatArray,
    steps: int,
    sources: IntArray,
    targets: IntArray,
    generators: WordArray,
    states: IntArray,
    counts: IntArray,
    law: FloatArray,
    drawn: IntArray,
    tables: IntArray,
) -> None:
    size, weights, tails = len(drawn), law[0], law[1]
    for replicate in range(len(states)):
        generator, state = generators[replicate], states[replicate]
        segments, halves = tables[0], tables[1]
        segments[:] = 0
        for level in range(len(powers) - 1, -1, -1):
            power = powers[level]
            halves[:] = 0
            for i in range(size):
                for j in range(size):
                    if segments[i, j] == 0:
                        continue
                    for middle in range(size):
                        weights[middle] = power[i, middle] * power[middle, j]
                    fill_tails(weights, tails)
                    multinomial(generator, segments[i, j], weights, tails, drawn)
                    for middle in range(size):
                        halves[i, middle] += drawn[middle]
                        halves[middle, j] += drawn[middle]
            if steps >> level & 1:
                fill_tails(power[state], tails)
                multinomial(generator, np.int64(1), power[state], tails, drawn)
                end = np.argmax(drawn)
                halves[state, end] += 1
                state = end
            segments, halves = halves, segments
        for edge in range(len(sources)):
            counts[replicate, edge] = segments[sources[edge], targets[edge]]
        states[replicate] = state
