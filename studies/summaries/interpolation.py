"""Where a risk crosses δ between two lengths of a grid. Lengths lie along the last axis of each array."""

import numpy as np
from scipy import special

from estimators.arrays import BoolArray, FloatArray, IntArray

_SQUARE_ROOT = (0.42, 0.59)
"""A loss that falls as a power in this range is past any plateau or cliff, and does not move in steps."""


def critical_values(values: FloatArray, done: BoolArray, deltas: FloatArray) -> FloatArray:
    """For each δ, the quantile of the replicates that is under a limit just if a share under δ of them is not.

    Replicates lie along the last axis, and δ takes its place. NaN counts as infinite, since it is a miss.
    """
    descending = np.where(done, np.where(np.isnan(values), -np.inf, -values), np.nan)
    descending.sort(axis=-1)
    ranks = np.ceil(np.round(done.sum(axis=-1)[..., None] * deltas, 9)).astype(int) - 1
    return -np.take_along_axis(descending, np.maximum(ranks, 0), axis=-1)


def crossing(
    sizes: FloatArray, misses: IntArray, trials: IntArray, delta: FloatArray, excess: FloatArray
) -> FloatArray:
    """The last size at which one rate of misses falls under δ: 0 if it is never over, and NaN if it ends over.

    ``excess`` is the critical loss over ε, or NaN without a loss. Where it falls as the square root of the size,
    that gives the crossing. Elsewhere the rate's normal quantile is taken to be linear in the root of the size.
    """
    with np.errstate(all="ignore"):
        over = ~(misses / trials < delta)
        short = len(sizes) - 1 - np.argmax(over[..., ::-1], axis=-1, keepdims=True)

        def around(values: np.ndarray) -> FloatArray:
            """At the size before the last that is too short, at that one, and at the next."""
            positions = np.clip(short + np.arange(-1, 2), 0, len(sizes) - 1)
            return np.moveaxis(np.take_along_axis(np.broadcast_to(values, over.shape), positions, axis=-1), -1, 0)

        (_, low, high), (_, above, below) = around(sizes), around(excess)
        power = np.log(above / below) / np.log(high / low)
        by_loss = low * above ** (1 / power)
        by_rate = _by_rate(np.sqrt(around(sizes)), around(misses), around(trials), delta[..., 0]) ** 2
        found = np.select(
            [(_SQUARE_ROOT[0] <= power) & (power <= _SQUARE_ROOT[1]), np.isfinite(by_rate), np.isfinite(power)],
            [by_loss, by_rate, by_loss],
            np.sqrt(low * high),
        )
    found = np.clip(np.ceil(np.round(found, 6)), low + 1, high)
    return np.select([over[..., -1], ~over.any(axis=-1)], [np.nan, 0], found)


def _by_rate(roots: FloatArray, misses: FloatArray, trials: FloatArray, delta: FloatArray) -> FloatArray:
    """NaN where all the replicates miss at one size and none at the next."""
    scores, goal = -special.ndtri(np.clip(misses, 0.5, trials - 0.5) / trials), -special.ndtri(delta)

    def through(other: int) -> FloatArray:
        slope = (scores[other] - scores[1]) / (roots[other] - roots[1])
        return np.where(slope > 0, roots[1] + (goal - scores[1]) / slope, np.nan)

    # With no miss at the longer size, the risk fell at least that fast. The shorter sizes may show that it fell faster.
    found = np.where(misses[2] > 0, through(2), np.fmin(through(2), through(0)))
    return np.where((misses[1] < trials[1]) | (misses[2] > 0), found, np.nan)
