"""Many replicates of a Monte Carlo test, with independent outcomes, for little more than one null sample in 32.

Replicates that are ranked in one null sample share its luck, so their error rate varies more than a binomial one. But
that luck only decides the *close calls*, whose statistic is near the critical value. So a group of replicates shares
a sample, except that each of its close calls after the first is ranked in a sample of its own.

A separate, larger sample says which calls are close. So the choice of a replicate's sample is independent of all the
samples that it could get, and its outcome has exactly the law of the test with a sample to itself.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from estimators.arrays import BoolArray, FloatArray
from estimators.identity.testers import Tester
from estimators.identity.trials import Calibrations, Observed, Trials
from estimators.identity.verdict import MAX_SIMULATIONS

_SURE = 0.006
"""A call is close if either outcome has at least this chance. What the others share adds under 1% to a variance."""


class Decisions(NamedTuple):
    p_values: FloatArray
    """In the sample of each replicate's group, shaped ``(lengths, replicates)``."""
    rejected: BoolArray
    """Shaped ``(levels, lengths, replicates)``."""


def group_size(simulations: int) -> int:
    """The replicates that share a null sample: a power of 2, and fewer where a small sample has more luck in it."""
    return min(128, 1 << max(0, (simulations // 7).bit_length() - 1))


def decide(
    seen: Sequence[Observed],
    trials: Trials,
    *,
    lengths: Sequence[int],
    replicates: range,
    levels: Sequence[float],
    simulations: int,
    group: int,
    close_calls_apart: bool = True,
) -> list[Decisions]:
    """Test what was seen of ``replicates``, which begin with the first of a group of ``group``."""
    shape = len(lengths), len(replicates)
    found = [Decisions(np.empty(shape), np.empty((len(levels), *shape), bool)) for _ in seen]
    for first in range(0, len(replicates), group):
        rows, number = slice(first, first + group), replicates[first] // group
        for index, shared in enumerate(trials.calibrations(lengths, simulations, "null", number)):
            length, apart = lengths[index], list[Calibrations]()
            for observed, (p_values, rejected) in zip(seen, found, strict=True):
                p_values[index, rows] = observed.p_values(shared[observed.test], index, rows)
                for level, outcomes in zip(levels, rejected[:, index, rows], strict=True):
                    outcomes[:] = p_values[index, rows] <= level
                    if not (close_calls_apart and observed.test.simulated and len(outcomes) > 1):
                        continue
                    screen = _screen(trials, length, _screen_size(simulations, level))[observed.test]
                    close = _close_calls(observed.statistics[:, index, rows], observed.test, screen, simulations, level)
                    for turn, row in enumerate(np.flatnonzero(close & ~observed.forbidden[index, rows])[1:].tolist()):
                        if turn == len(apart):
                            apart += trials.calibrations([length], simulations, "close call", number, turn)
                        at = slice(first + row, first + row + 1)
                        outcomes[row] = observed.p_values(apart[turn][observed.test], index, at)[0] <= level
    return found


def _screen_size(simulations: int, level: float) -> int:
    return min(MAX_SIMULATIONS, max(4 * (simulations + 1), math.ceil(100 / level)))


@lru_cache(maxsize=128)
def _screen(trials: Trials, length: int, size: int) -> Calibrations:
    return trials.calibrations([length], size, "screen")[0]


def _close_calls(statistics: FloatArray, test: Tester, screen: FloatArray, simulations: int, level: float) -> BoolArray:
    """A test rejects if few enough of its null draws reach the statistic, and their number is binomial."""
    tail = test.exceedances(list(statistics), screen) / screen.shape[1]
    most = math.floor(level * (simulations + 1) / len(statistics)) - 1
    rejecting = bdtr(max(most, 0), simulations, tail)
    return np.minimum(rejecting, 1 - rejecting) >= _SURE
