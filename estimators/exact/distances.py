"""The distances d(t) and β(t) to stationarity, and the first times at which they reach a threshold.

Everything is a product of *deviations* ``E_t = P^t - 1π``, for which ``E_(s+t) = E_s E_t``. Those at powers
of 2 come from squaring, so time t costs about log t products.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError
from estimators.exact.powers import MAX_SQUARINGS, Ladder
from estimators.exact.stack import Stack, pick
from estimators.numbers import check_fraction, parse_whole

_MIXED = 0.125
_SLOW_MODES = 24


@dataclass(frozen=True)
class Curves:
    """Distances in total variation, with time on the last axis."""

    worst: FloatArray
    """d(t), from the worst starting state."""
    average: FloatArray
    """β(t), from a starting state drawn from π."""
    chi_square: FloatArray | None = None
    """The χ² divergence from the worst starting state. Only the functions for one chain give it."""


class Deviations(Ladder):
    """A rung holds ``P^t`` until the chain has mixed, which keeps slow rates exact, and ``E_t`` from then
    on, which keeps small distances exact. Their rows sum to 1 and to 0."""

    def __init__(self, matrices: FloatArray, law: FloatArray) -> None:
        super().__init__(matrices)
        self.law = law
        self._rows: dict[int, FloatArray] = {}

    def at(self, level: int) -> FloatArray:
        """``E_t`` at ``t = 2**level``."""
        return self._centred(self[level])

    def rows(self, level: int) -> FloatArray:
        """The distance from each starting state at ``t = 2**level``."""
        if level not in self._rows:
            self._rows[level] = row_distances(self.at(level))
        return self._rows[level]

    def square(self, matrices: FloatArray) -> FloatArray:
        deviations = self._centred(matrices)
        mixed = (row_distances(deviations).max(-1) < _MIXED)[:, None, None]
        factor = np.where(mixed, deviations, matrices) if mixed.any() else matrices
        result = factor @ factor
        result /= np.where(mixed, 1, result.sum(-1, keepdims=True))
        return result

    def _centred(self, matrices: FloatArray) -> FloatArray:
        return matrices - (matrices[:, :1].sum(-1, keepdims=True) > 0.5) * self.law[:, None]


@lru_cache(maxsize=1)
def _ladder(stack: Stack) -> Deviations:
    """Curves and mixing times are often asked of the same chains, one after the other."""
    return Deviations(stack.matrices, stack.law)


def row_distances(deviations: FloatArray) -> FloatArray:
    return np.minimum(np.abs(deviations).sum(-1) / 2, 1)


def _distance(rows: FloatArray, law: FloatArray, average: bool) -> FloatArray:
    return (rows * law).sum(-1) if average else rows.max(-1)


def check_threshold(threshold: ArrayLike) -> FloatArray:
    values = np.asarray(threshold, float)
    for extreme in (values.min(initial=0.5), values.max(initial=0.5)):
        check_fraction("the threshold", extreme)
    return values


def check_times(times: object) -> list[int]:
    steps = [parse_whole(time) for time in np.ravel(np.asarray(times, object))]
    if min(steps, default=0) < 0:
        raise InputError(f"times must be at least 0, not {min(steps)}.")
    return steps


def deviations_at(stack: Stack, times: Sequence[int]) -> Iterator[tuple[int, FloatArray]]:
    """Each time's position and ``E_t``. The product follows t's binary digits, whatever the other times are."""
    ladder = _ladder(stack)
    prefixes: list[tuple[int, FloatArray]] = []  # The products for the leading digits of the last time.
    for position in sorted(range(len(times)), key=times.__getitem__):
        time = times[position]
        while prefixes and time - prefixes[-1][0] >= prefixes[-1][0] & -prefixes[-1][0]:
            prefixes.pop()
        while rest := time - (prefixes[-1][0] if prefixes else 0):
            level = rest.bit_length() - 1
            step = ladder.at(level)
            prefixes.append((time - rest + (1 << level), prefixes[-1][1] @ step if prefixes else step))
        yield position, prefixes[-1][1] if time else np.eye(stack.size) - stack.law[:, None]


def curves(stack: Stack, times: Sequence[int], *, chi_square: bool = False) -> Curves:
    worst, average, divergence = np.full((3, len(stack), len(times)), np.nan)
    for position, deviations in deviations_at(stack, times):
        rows = row_distances(deviations)
        worst[:, position], average[:, position] = rows.max(-1), (rows * stack.law).sum(-1)
        if chi_square:
            with np.errstate(all="ignore"):
                divergence[:, position] = (deviations * (deviations / stack.law[:, None])).sum(-1).max(-1)
    return Curves(worst, average, np.where(np.isfinite(divergence), divergence, np.nan) if chi_square else None)


def first_times(stack: Stack, goals: Sequence[tuple[ArrayLike, bool]]) -> FloatArray:
    """For each goal ``(threshold, average)``, the first t ≥ 1 at which β, or else d, is within the threshold."""
    times = np.full((len(goals), len(stack)), np.inf)
    ladder = _ladder(stack)
    done: dict[tuple[bytes, bool], FloatArray] = {}
    for row, (threshold, average) in zip(times, goals, strict=True):
        limit = np.broadcast_to(check_threshold(threshold), stack.shape).ravel()
        limit = limit + np.minimum(1e-12, limit * 1e-9)  # Exact ties occur, and rounding must not break them.
        # From a recurrent state of period p, the distance never falls below 1 - 1/p.
        wanted = np.flatnonzero(stack.unique & (1 - 1 / stack.period <= limit))
        if (key := (limit.tobytes(), average)) in done:
            row[:] = done[key]
        elif len(wanted):
            row[wanted], done[key] = _search(ladder, wanted, 0, limit, average)[0] + 1, row
    return times


def _search(
    ladder: Deviations, wanted: IntArray, start: int, limit: FloatArray, average: bool
) -> tuple[FloatArray, FloatArray]:
    """Double until within the limit, then add the lower powers of 2 that stay outside it.

    Returns the last times outside the limit, and the deviations then. The ladder starts at level ``start``.
    """
    law, levels = ladder.law, np.full(len(ladder.law), -1)
    pending, level = wanted, 0
    while len(pending) and start + level < MAX_SQUARINGS:
        within = _distance(ladder.rows(level)[pending], law[pending], average) <= limit[pending]
        levels[pending[within]] = level
        pending, level = pending[~within], level + 1
        if len(pending) * 4 <= len(law) and level > 3:
            break
    before = np.zeros(len(law))
    current = np.empty(ladder[0].shape)
    if len(pending) and start + level < MAX_SQUARINGS:  # The few slow chains climb on alone.
        slow = Deviations(ladder[level - 1][pending], law[pending])
        coarse, current[pending] = _search(slow, np.arange(len(pending)), start + level - 1, limit[pending], average)
        before[pending], levels[pending] = coarse * 2.0 ** (level - 1), level
    basis = None
    for lower in reversed(range(levels.max())):
        step = ladder.at(lower)
        fresh = np.flatnonzero((levels == lower + 1) & (before == 0))
        going = np.flatnonzero(before > 0)
        current[fresh], before[fresh] = step[fresh], 2.0**lower
        if len(going):
            if lower == levels.max() - 2 and lower > 4 and len(law) == 1:
                basis = _slow_modes(current[0])
            trial = pick(current, going) @ pick(step, going) if basis is None else basis @ (basis.T @ current @ step)
            outside = _distance(row_distances(trial), law[going], average) > limit[going]
            current[going[outside]] = trial[outside]
            before[going[outside]] += 2.0**lower
    return np.where(levels < 0, np.nan, before)[wanted], current[wanted]


def _slow_modes(deviations: FloatArray) -> FloatArray | None:
    """A few orthonormal columns that span those of a large ``E_t``, and so those of every later one.

    Near its mixing time only a chain's slow modes are left, and products through them cost d², not d³.
    """
    if len(deviations) < 16 * _SLOW_MODES:
        return None
    probes = np.random.default_rng(0).standard_normal((len(deviations), _SLOW_MODES))
    basis = np.linalg.qr(deviations @ probes)[0]
    return basis if row_distances(deviations - basis @ (basis.T @ deviations)).max() < 1e-14 else None
