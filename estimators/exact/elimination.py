"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman), in blocks that BLAS multiplies.

A pivot is the sum of the probabilities of leaving a state, never 1 minus that of staying. So diagonals
are not read, and every entry of a result has a small *relative* error. Arrays are stacks ``(n, d, d)``.
"""

import numpy as np

from estimators.arrays import FloatArray

_UNBLOCKED = 32
_BLOCK = 128


def visits(moves: FloatArray, exits: FloatArray) -> FloatArray:
    """``(I - moves)⁻¹``: the mean visits to each state of a set before leaving it.

    ``exits``, shaped ``(n, d)``, is the chance of leaving the set in one step.
    """
    size = moves.shape[-1]
    if size <= _UNBLOCKED:
        return _visits_by_pivots(moves, exits)
    head, tail = slice(size // 2), slice(size // 2, None)
    first = visits(moves[:, head, head], exits[:, head] + moves[:, head, tail].sum(-1))
    entering, leaving = moves[:, tail, head] @ first, first @ moves[:, head, tail]
    censored = moves[:, tail, tail] + entering @ moves[:, head, tail]
    result = np.empty(moves.shape)
    result[:, tail, tail] = second = visits(censored, exits[:, tail] + (entering @ exits[:, head, None])[..., 0])
    result[:, tail, head] = back = second @ entering
    result[:, head, tail] = leaving @ second
    result[:, head, head] = first + leaving @ back
    return result


def _visits_by_pivots(moves: FloatArray, exits: FloatArray) -> FloatArray:
    """Gauss-Jordan in place: the columns before the pivot hold the inverse, and the others what is left."""
    table = np.concatenate([moves, exits[..., None]], axis=-1)
    for k in range(moves.shape[-1]):
        table[:, k, k] = 1
        row = table[:, k] / table[:, k, k + 1 :].sum(-1, keepdims=True)
        column = table[:, :, k, None].copy()
        table[:, :, k] = 0
        table += column * row[:, None]
        table[:, k] = row
    return np.ascontiguousarray(table[..., :-1])


def stationary_weights(matrices: FloatArray) -> FloatArray:
    """π over its last entry, for chains in which every state leads to the last one."""
    count, size, _ = matrices.shape
    rest, steps = matrices, []
    while (left := rest.shape[-1]) > 1:
        head, tail = slice(width := min(_BLOCK, left - 1)), slice(width, None)
        entering = rest[:, tail, head] @ visits(rest[:, head, head], rest[:, head, tail].sum(-1))
        censored = entering @ rest[:, head, tail]
        censored += rest[:, tail, tail]
        rest = censored
        steps.append(entering)
    weights = np.ones((count, 1, size))
    for entering in reversed(steps):
        known, width = entering.shape[1:]
        weights[..., size - known - width : size - known] = weights[..., size - known :] @ entering
    return weights[:, 0]
