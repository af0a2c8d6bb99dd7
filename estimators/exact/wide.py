"""Sparse elimination without subtraction, in numbers that neither underflow nor overflow.

A number is a pair ``(m, e)`` for ``m * 2**(256 e)``. A chain with drift on 100,000 states has stationary
probabilities near 1e-20000, and the ratio of two likely states can depend on them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from estimators.arrays import FloatArray, IntArray
from estimators.compiled import inlined, kernel
from estimators.exact.ordering import undirected

type Numbers = tuple[FloatArray, NDArray[np.integer]]
"""Mantissas and exponents."""

_BITS = 256
_UP, _DOWN = 2.0**_BITS, 2.0**-_BITS
_LARGE, _SMALL = 2.0 ** (_BITS // 2), 2.0 ** -(_BITS // 2)
_ZERO = -(2**30)
"""The exponent of 0."""
_WORK_BETWEEN_RETURNS = 3e8


def eliminated_weights(matrix: csr_array, order: IntArray, max_work: float) -> tuple[FloatArray, IntArray] | None:
    """Weights proportional to π as mantissas and powers of 2, or ``None`` if that takes too many operations."""
    matrix = csr_array(matrix)[order][:, order]
    graph, size = undirected(matrix), len(order)
    starts, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    counts = np.zeros(size, np.int64)
    if not _fill(starts, neighbours, counts, np.empty(0, np.int32), float(max_work)):
        return None
    bounds = np.concatenate([[0], np.cumsum(counts)])
    later = np.empty(bounds[-1], np.int32)
    _fill(starts, neighbours, bounds[:-1].copy(), later, np.inf)
    earlier = csr_array((np.arange(len(later)), later, bounds), shape=matrix.shape).tocsc()
    fractions, powers = np.frexp(matrix.data)
    scales = (powers.astype(np.int64) + _BITS // 2 - 1) // _BITS
    rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    entries = np.ldexp(fractions, powers - scales * _BITS), scales
    links = earlier.indptr.astype(np.int64), earlier.indices.astype(np.int64), earlier.data
    onward, inward, row = ((np.zeros(n), np.full(n, _ZERO, np.int32)) for n in (len(later), len(later), size))
    pivots = np.ones(size), np.zeros(size, np.int32)
    done = 0
    while done < size:
        done = _eliminate(done, rows, entries, links, bounds, later, onward, inward, pivots, row)
    _substitute(bounds, later, inward, row)
    places = np.argsort(order)
    return row[0][places], row[1][places].astype(np.int64) * _BITS


@inlined
def _tidy(mantissa: float, exponent: int) -> tuple[float, int]:
    if mantissa >= _LARGE:
        return mantissa * _DOWN, exponent + 1
    if mantissa < _SMALL:
        return (mantissa * _UP, exponent - 1) if mantissa > 0 else (0.0, _ZERO)
    return mantissa, exponent


@inlined
def _sum(first: float, first_exponent: int, second: float, second_exponent: int) -> tuple[float, int]:
    lead = first_exponent - second_exponent
    if lead == 0:
        return _tidy(first + second, first_exponent)
    if lead > 0:
        return _tidy(first + (second * _DOWN if lead == 1 else 0.0), first_exponent)
    return _tidy(second + (first * _DOWN if lead == -1 else 0.0), second_exponent)


@kernel
def _fill(starts: IntArray, neighbours: IntArray, cursors: IntArray, later: NDArray[np.int32], max_work: float) -> bool:
    """Count, or list in ``later``, the later states that each state is linked to when it is eliminated."""
    size, work = len(cursors), 0.0
    parents, seen = np.full(size, -1), np.full(size, -1)
    for state in range(size):
        seen[state] = state
        for edge in range(starts[state], starts[state + 1]):
            other = neighbours[edge]
            while other < state and seen[other] != state:
                seen[other] = state
                if len(later):
                    later[cursors[other]] = state
                work += 2 * cursors[other] + 200  # The constant stands for the memory that a link takes.
                cursors[other] += 1
                if parents[other] < 0:
                    parents[other] = state
                other = parents[other]
        if work > max_work:
            return False
    return True


@kernel
def _eliminate(
    first: int,
    rows: tuple[IntArray, IntArray],
    entries: Numbers,
    links: tuple[IntArray, IntArray, IntArray],
    bounds: IntArray,
    later: NDArray[np.int32],
    onward: Numbers,
    inward: Numbers,
    pivots: Numbers,
    row: Numbers,
) -> int:
    """For each state in turn, replace its moves to earlier states by where they lead. Returns the next state."""
    (values, scales), (onward_values, onward_scales), work = row, onward, 0
    for state in range(first, len(values)):
        for edge in range(rows[0][state], rows[0][state + 1]):
            values[rows[1][edge]], scales[rows[1][edge]] = entries[0][edge], entries[1][edge]
        for link in range(links[0][state], links[0][state + 1]):
            other, slot = links[1][link], links[2][link]
            if values[other] == 0:
                continue
            visits, scale = _tidy(values[other] / pivots[0][other], scales[other] - pivots[1][other])
            inward[0][slot], inward[1][slot] = visits, scale
            values[other], scales[other] = 0.0, _ZERO
            for move in range(bounds[other], bounds[other + 1]):
                target = later[move]
                flow, flow_scale = _tidy(visits * onward_values[move], scale + onward_scales[move])
                values[target], scales[target] = _sum(values[target], np.int64(scales[target]), flow, flow_scale)
            work += bounds[other + 1] - bounds[other]
        values[state], scales[state] = 0.0, _ZERO
        total, scale = 0.0, _ZERO
        for move in range(bounds[state], bounds[state + 1]):
            target = later[move]
            onward_values[move], onward_scales[move] = values[target], scales[target]
            total, scale = _sum(total, scale, values[target], np.int64(scales[target]))
            values[target], scales[target] = 0.0, _ZERO
        pivots[0][state], pivots[1][state] = total, scale
        if work > _WORK_BETWEEN_RETURNS:
            return state + 1
    return len(values)


@kernel
def _substitute(bounds: IntArray, later: NDArray[np.int32], inward: Numbers, weights: Numbers) -> None:
    values, scales = weights
    values[-1], scales[-1] = 1.0, 0
    for state in range(len(values) - 2, -1, -1):
        total, scale = 0.0, _ZERO
        for slot in range(bounds[state], bounds[state + 1]):
            flow, flow_scale = _tidy(values[later[slot]] * inward[0][slot], scales[later[slot]] + inward[1][slot])
            total, scale = _sum(total, scale, flow, flow_scale)
        values[state], scales[state] = total, scale
