"""Eigenvalues of dense matrices, and the rates ``-ln|λ|`` at which their modes decay.

An eigensolver errs by about 1e-16, which swamps a slow rate. But the rates of ``P^N`` are N times those of
``P``, and squaring keeps their relative accuracy. So a slow rate is read from a power in which it is not slow.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.exact.powers import MAX_SQUARINGS, lazy_matrix, rescaled, squared
from estimators.exact.stack import Stack, pick

type Solver = Callable[[FloatArray, IntArray], np.ndarray]
"""From powers of some matrices of a stack, and their indices, to all eigenvalues but the leading 1."""

_STRIDE = 12


def slow_rate(size: int) -> float:
    """Slower rates are read from powers. Products of large matrices are dear, so they settle for 8 digits."""
    return 1e-4 if size <= 128 else 1e-7


def symmetric_form(matrices: FloatArray) -> FloatArray:
    """``D^½ P D^-½`` of reversible chains, which needs no π."""
    root = np.sqrt(matrices)
    return root * root.mT


def reversible_values(matrices: FloatArray, _: object = None) -> FloatArray:
    return np.clip(np.linalg.eigvalsh(symmetric_form(matrices))[..., :-1], -1, 1)


def general_values(matrices: FloatArray, *, perturbed: bool = False) -> np.ndarray:
    """Of matrices that are similar to transition matrices."""
    if perturbed:
        noise = np.random.default_rng(0).uniform(-1, 1, matrices.shape[-2:])
        matrices = matrices.mT + noise * (4e-16 / np.sqrt(len(noise)))
    values = np.linalg.eigvals(matrices).astype(complex)
    return np.take_along_axis(values, np.argsort(np.abs(values - 1), axis=-1)[..., 1:], axis=-1)


def top_pair(symmetric: FloatArray) -> tuple[float, FloatArray]:
    """The largest eigenvalue of one symmetric matrix, and its vector."""
    if len(symmetric) > 128:
        from scipy.linalg import eigh

        values, vectors = eigh(symmetric, subset_by_index=[len(symmetric) - 1] * 2, check_finite=False)
        if len(values):  # LAPACK may return nothing from a tight cluster.
            return values[0], vectors[:, 0]
    values, vectors = np.linalg.eigh(symmetric)
    return values[-1], vectors[:, -1]


def rates_of(values: np.ndarray) -> FloatArray:
    """Ascending. A modulus below rounding error counts as 0."""
    moduli = np.abs(values)
    with np.errstate(divide="ignore"):
        return np.sort(
            np.abs(np.log(np.where(moduli < 1e-15 * np.sqrt(moduli.shape[-1] + 1), 0, np.minimum(moduli, 1)))), axis=-1
        )


def refined(matrices: FloatArray, rates: FloatArray, solve: Solver, zeros: int | IntArray = 0) -> FloatArray:
    """Correct the slow ones among the ascending ``rates``. In each row, the first ``zeros`` are known to be 0."""
    slow, known = slow_rate(matrices.shape[-1]), np.arange(rates.shape[1]) < np.reshape(zeros, (-1, 1))
    rates = np.where(known, 0, rates)
    doubtful = (rates < slow) & ~known
    pending, level = np.arange(len(rates)), 0
    while len(left := np.flatnonzero(doubtful[pending].any(-1))):
        pending, level = pending[left], level + _STRIDE
        if level > MAX_SQUARINGS:
            rates[doubtful] = np.nan
            break
        matrices = squared(pick(matrices, left), _STRIDE)
        faster = rates_of(solve(matrices, pending))[:, : rates.shape[1]]
        rates[pending] = np.where(doubtful[pending], faster * 2.0**-level, rates[pending])
        doubtful[pending] &= faster < slow
    return rates


class Modes:
    """The eigenvalues, but for a leading 1, of some matrices of a stack: all reversible, or none."""

    def __init__(self, stack: Stack, indices: IntArray, *, perturbed: bool = False) -> None:
        self.matrices, self.perturbed = pick(stack.matrices, indices), perturbed
        self.reversible = bool(stack.reversible[indices[0]])
        self.log_law = None if self.reversible else stack.log_balance[indices]
        self.membership = None if stack.irreducible[indices].all() else stack.membership[indices]
        self.lasting = stack.lasting_modes[indices] - 1
        self.values = self._solve(self.matrices, np.arange(len(indices)))

    def _solve(self, matrices: FloatArray, indices: IntArray) -> np.ndarray:
        if self.reversible:
            return reversible_values(matrices)
        return general_values(self._conditioned(matrices, indices), perturbed=self.perturbed)

    def _conditioned(self, matrices: FloatArray, indices: IntArray) -> FloatArray:
        """The same eigenvalues, without the drift and the moves between classes that make them ill-conditioned."""
        assert self.log_law is not None
        if self.membership is not None:
            matrices = matrices * (self.membership[indices, :, None] == self.membership[indices, None, :])
        return rescaled(matrices, self.log_law[indices])

    @cached_property
    def sound(self) -> bool:
        """Whether the eigenvalues are known to be well-conditioned, so that no perturbed copy need be solved.

        For one large matrix it is quicker to see whether even single precision finds them.
        """
        if self.reversible or len(self.matrices) > 1 or self.matrices.shape[-1] <= 256:
            return self.reversible
        from scipy.linalg import eigvals

        matrix = self._conditioned(self.matrices, np.zeros(1, np.int64))[0]
        rough = eigvals(np.where(matrix > 1e-12, matrix, 0).astype(np.float32).T, overwrite_a=True, check_finite=False)
        return bool(nearest_distances(self.values[0], rough).max() < 1e-5)

    @cached_property
    def rates(self) -> FloatArray:
        return refined(self.matrices, rates_of(self.values), self._solve, self.lasting)

    def absolute_gap(self) -> FloatArray:
        return -np.expm1(-self.rates[:, 0])

    def spectral_gap(self) -> FloatArray:
        limit, gaps = slow_rate(self.matrices.shape[-1]), 1 - self.values.real.max(-1)
        slow = np.flatnonzero(gaps < limit)
        if not len(slow):
            return gaps
        values = self.values[slow]
        turning = (np.abs(values) > 1 - 2 * limit) & (np.abs(values - np.abs(values)) > 1e-12)
        gaps[slow], slow = self.absolute_gap()[slow], slow[turning.any(-1)]
        if len(slow):
            # The absolute gap of (1 - h)I + hP is h times the spectral gap: exactly for real
            # eigenvalues, and otherwise within a relative h.
            halvings = 1 if self.reversible else 36
            step = 2.0**-halvings
            lazy = squared(lazy_matrix(pick(self.matrices, slow), 1 - step), halvings)
            rates = refined(lazy, np.zeros((len(slow), 1)), lambda powers, left: self._solve(powers, slow[left]))
            gaps[slow] = -np.expm1(-rates[:, 0] * step) / step
        return gaps


def nearest_distances(values: np.ndarray, others: np.ndarray) -> FloatArray:
    """From each complex value to the nearest of the others."""
    parts = np.array_split(values, 1 + len(values) // 64)
    return np.concatenate([np.abs(part[:, None] - others).min(axis=1) for part in parts])
