"""From bands around the powers of a fitted chain to intervals for its gaps and mixing times."""

import numpy as np

from estimators.arrays import FloatArray
from estimators.exact.distances import Deviations, row_distances


def time_bounds(ladder: Deviations, radii: FloatArray, limit: float, *, average: bool) -> tuple[FloatArray, FloatArray]:
    """Bounds on the first time at which d, or β if ``average``, is within the limit.

    ``radii[:, k]`` bounds the error of the fitted curve at times above ``2^(k-1)`` up to ``2^k``, and is NaN
    from some k on. The true curve does not increase, so a time at which the whole band is above the limit
    is too early, and one at which it is all below is late enough. Bisection finds one of each.
    """
    levels = (~np.isnan(radii)).sum(axis=1)
    ends = []
    for sign in (-1, 1):
        before, late = np.zeros(len(radii)), np.full(len(radii), np.inf)
        current = np.broadcast_to(np.eye(ladder.law.shape[-1]), ladder[0].shape).copy()
        for level in reversed(range(levels.max(initial=0))):
            open_ = np.flatnonzero(before + 2.0**level <= 2.0 ** (levels - 1))
            trial, time = current[open_] @ ladder.at(level)[open_], before[open_] + 2.0**level
            rows = row_distances(trial)
            distance = (rows * ladder.law[open_]).sum(axis=-1) if average else rows.max(axis=-1)
            early = distance + sign * radii[open_, np.frexp(time - 1)[1]] > limit
            current[open_[early]], before[open_[early]], late[open_[~early]] = trial[early], time[early], time[~early]
        ends.append(before + 1 if sign < 0 else late)
    return ends[0], ends[1]


def pseudo_gap_bounds(powers: FloatArray, low: FloatArray, high: FloatArray) -> tuple[float, float]:
    """Bounds on ``max_j (1 - σ_j²)/j`` from bounds on ``σ_k = σ₂(L^k)`` at a few k.

    Each k gives a lower bound. For the upper one, ``σ_k ≤ σ_j^⌊k/j⌋`` bounds term j for every j up to k,
    and no term exceeds 1/j. The j are taken in runs whose ends differ by 2% or less.
    """
    lower = ((1 - np.minimum(high, 1) ** 2) / powers).max()
    firsts = np.unique(np.ceil(1.02 ** np.arange(np.log(powers.max() + 1) / np.log(1.02) + 1)))
    lasts = np.append(firsts[1:] - 1, np.inf)
    repeats = np.floor(powers / lasts[:, None])
    least = np.where(repeats > 0, np.clip(low, 0, 1) ** (2 / np.maximum(repeats, 1)), 0).max(axis=1)
    return float(lower), float(((1 - least) / firsts).max())
