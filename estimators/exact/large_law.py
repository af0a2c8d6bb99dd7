"""The stationary law of an irreducible chain that is too large, or spans too many magnitudes, for dense elimination.

A reversible chain's law follows from a spanning tree. Otherwise a chain that mixes quickly is iterated, and
one with small separators is eliminated. Each way reads only the entries off the diagonal.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.sparse import csgraph, csr_array, diags_array, sparray

from estimators.arrays import FloatArray, IntArray
from estimators.exact.elimination import stationary_weights
from estimators.exact.limits import BALANCE_TOLERANCE
from estimators.exact.ordering import elimination_order

type Law = tuple[FloatArray, FloatArray]
"""π and ln π."""

_MAX_WORK = 1e10
_AGREEMENT = 1e-12
_GROUPS = 256
_STEPS = 40


def moves_of(matrix: FloatArray | sparray) -> csr_array:
    """The matrix without its diagonal."""
    moves = csr_array(matrix)
    moves = moves - diags_array(moves.diagonal(), format="csr")
    moves.sum_duplicates()
    return moves


def balanced_law(moves: csr_array) -> Law | None:
    """The law in detailed balance with a connected chain, if there is one."""
    back = moves.T.tocsr()
    if not (np.array_equal(back.indptr, moves.indptr) and np.array_equal(back.indices, moves.indices)):
        return None
    size = moves.shape[0]
    sources, targets = np.repeat(np.arange(size), np.diff(moves.indptr)), moves.indices
    (forth_values, forth_powers), (back_values, back_powers) = np.frexp(moves.data), np.frexp(back.data)
    ratios, ratio_powers = back_values / forth_values, back_powers - forth_powers  # π(source) / π(target)
    ancestors = np.maximum(csgraph.breadth_first_order(moves, 0)[1], 0)
    values, powers = np.ones(size), np.zeros(size, np.int64)
    upward = (targets == ancestors[sources]) & (sources > 0)
    values[sources[upward]], powers[sources[upward]] = ratios[upward], ratio_powers[upward]
    while ancestors.any():  # Each pass doubles how far up the tree the ratios reach.
        values, carried = np.frexp(values * values[ancestors])
        powers, ancestors = powers + powers[ancestors] + carried, ancestors[ancestors]
    excess = np.clip(ratio_powers + powers[targets] - powers[sources], -64, 64)
    mismatch = np.ldexp(ratios * values[targets] / values[sources], excess) - 1
    return _normalised(values, powers) if np.abs(mismatch).max(initial=0) <= BALANCE_TOLERANCE else None


def wide_law(matrix: FloatArray) -> Law:
    """Of a dense matrix."""
    moves = moves_of(matrix)
    law = balanced_law(moves) or _eliminated_law(moves, np.inf)
    assert law is not None
    return law


def unbalanced_law(moves: csr_array) -> Law:
    """Of a sparse chain that is not reversible; NaN if no way succeeds in bounded time."""
    rounds = _iterated_laws(moves)
    unknown = np.full(moves.shape[0], np.nan)
    return (
        next(filter(None, islice(rounds, 5)), None)
        or _eliminated_law(moves, _MAX_WORK)
        or next(filter(None, islice(rounds, max(int(_MAX_WORK / _STEPS / (moves.nnz + 50_000)), 5))), None)
        or (unknown, unknown)
    )


def _normalised(values: FloatArray, powers: IntArray) -> Law:
    values, carried = np.frexp(values)
    powers = powers + carried - (powers + carried).max()
    weights = np.ldexp(values, np.maximum(powers, -2000))
    return weights / weights.sum(), np.log(values / weights.sum()) + powers * np.log(2)


def _eliminated_law(moves: csr_array, max_work: float) -> Law | None:
    from estimators.exact.wide import eliminated_weights  # Few chains need it, and it loads Numba.

    size = moves.shape[0]
    order = elimination_order(moves) if size > 64 and moves.nnz < size**2 / 8 else np.arange(size)
    if order is None and max_work < np.inf:
        return None
    weights = eliminated_weights(moves, np.arange(size) if order is None else order, max_work)
    return None if weights is None else _normalised(*weights)


def _iterated_laws(moves: csr_array) -> Iterator[Law | None]:
    """Iterate two random laws, and yield π once they agree in every entry, and ``None`` until then.

    A small residual would prove nothing, since a nearly closed set keeps whatever mass it started with. Such
    sets show as levels in the ratio of the two laws, and their masses are then found by elimination.
    """
    size, rates = moves.shape[0], moves.sum(axis=1)
    jumps = (diags_array(1 / rates) @ moves).tocoo()
    step = (0.75 * jumps.T + diags_array(np.full(size, 0.25))).tocsr()
    flows = np.random.default_rng(0).uniform(0.1, 1, (2, size))
    while True:
        for _ in range(_STEPS):
            flows = np.stack([step @ flow for flow in flows])
        flows /= flows.sum(axis=1, keepdims=True)
        if not flows.min() > 1e-280:
            return
        ratios = flows[0] / flows[1]
        if np.ptp(ratios) <= _AGREEMENT:
            values, powers = np.frexp(rates)
            yield _normalised(flows.mean(axis=0) / values, -powers.astype(np.int64))
        yield None
        order, groups, count = np.argsort(ratios, kind="stable"), np.zeros(size, np.int64), min(_GROUPS, size)
        groups[1 + np.argsort(-np.diff(ratios[order]), kind="stable")[: count - 1]] = 1
        groups[order] = np.cumsum(groups)
        pairs = groups[jumps.row] * count + groups[jumps.col]
        for flow in flows:
            flow /= np.bincount(groups, flow)[groups]
            between = np.bincount(pairs, flow[jumps.row] * jumps.data, count**2)
            with np.errstate(all="ignore"):
                flow *= stationary_weights(between.astype(float).reshape(1, count, count))[0, groups]
