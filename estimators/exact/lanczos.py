"""The least eigenvalue of a large symmetric operator, with a bound on the work spent."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import csr_array, diags_array, eye_array, sparray, triu

from estimators.arrays import FloatArray, IntArray
from estimators.exact.limits import RESOLUTION
from estimators.exact.ordering import Factors, elimination_order

type Operator = Callable[[FloatArray], FloatArray]

MAX_WORK = 1e10
"""Products with an entry of a matrix that one quantity may take."""


@dataclass(frozen=True)
class Ritz:
    """``value`` is at least the least eigenvalue, and some eigenvalue lies within ``residual`` of it."""

    value: float
    residual: float
    steps: int
    vector: Callable[[], FloatArray]


def compact(matrix: sparray) -> csr_array:
    """With 32-bit indices, which make products faster."""
    rows = csr_array(matrix)
    return csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), shape=rows.shape)


def random_vector(size: int, seed: int = 0) -> FloatArray:
    return np.random.default_rng(seed).standard_normal(size)


def lanczos(
    operator: Operator, start: FloatArray, null: FloatArray, steps: int, enough: Callable[[float, float], bool]
) -> Ritz:
    """Work orthogonally to the unit vector ``null`` until ``enough(value, residual)``, in constant memory."""

    def basis() -> Iterator[tuple[FloatArray, float, float]]:
        current = start - null * (null @ start)
        current, previous, beta = current / np.linalg.norm(current), current, 0.0
        while True:
            following = operator(current) - beta * previous
            alpha = float(following @ current)
            following -= alpha * current
            following -= null * (null @ following)
            beta = float(np.linalg.norm(following))
            yield current, alpha, beta
            previous, current = current, following / beta

    alphas, betas, due = [], [], 1
    for step, (_, alpha, beta) in enumerate(basis(), 1):
        alphas.append(alpha)
        betas.append(beta)
        exhausted = beta <= 1e-14 * abs(alpha) or step >= steps
        if step >= due or exhausted:
            values, weights = eigh_tridiagonal(alphas, betas[:-1], select="i", select_range=(0, 0))
            value, residual, due = float(values[0]), abs(beta * float(weights[-1, 0])), step + 1 + step // 50
            if exhausted or enough(value, residual):
                break

    def vector() -> FloatArray:
        total = np.zeros(len(start))
        for weight, (current, _, _) in zip(weights[:, 0], basis(), strict=False):
            total += weight * current
        return total / np.linalg.norm(total)

    return Ritz(value, residual, step, vector)


class Energy:
    """``I - P``, or with ``sign = 1`` ``I + P``, for a sparse reversible chain in symmetric form.

    ``holding`` is what the diagonal has beyond the rate of ``moves``.

    Its quadratic form is a sum of squares over edges, which gives a tiny eigenvalue its relative accuracy.
    """

    def __init__(self, moves: csr_array, root: FloatArray, holding: ArrayLike = 0.0, sign: int = -1) -> None:
        self.size, self.root, self.sign = len(root), root, sign
        self.holding = np.broadcast_to(holding, self.size)
        roots = moves.sqrt()
        self.matrix = compact(diags_array(moves.sum(axis=1) + self.holding) + sign * roots * roots.T)
        self.norm = 2 * self.matrix.diagonal().max()
        self.roots = roots

    def of(self, vector: FloatArray) -> float:
        scaled = diags_array(vector) @ self.roots
        return float(np.sum(triu(scaled + self.sign * scaled.T).data ** 2) + self.holding @ vector**2)

    def least(self) -> float:
        """The least eigenvalue away from ``√π``, or NaN."""
        value = self._attempt(self.matrix, 0)
        if not value < 1e-9 * self.norm:
            return value
        # Rounding the matrix may have turned the vector too far. Then other rounding gives another value.
        noise = diags_array(self.matrix.diagonal() * 1e-15 * random_vector(self.size, 2))
        return value if abs(self._attempt(self.matrix + noise, 1) - value) <= RESOLUTION * value else math.nan

    def _attempt(self, matrix: csr_array, seed: int) -> float:
        start = random_vector(self.size, seed)
        ritz = lanczos(matrix.dot, start, self.root, 100, self._converged)
        if not self._converged(ritz.value, ritz.residual):
            if (order := elimination_order(matrix)) is not None:
                return self._by_shifts(matrix, start, order)
            steps = max(int(MAX_WORK / (matrix.nnz + 10 * self.size)), 300)
            ritz = lanczos(matrix.dot, start, self.root, min(steps, 20_000), self._converged)
        if not self._converged(ritz.value, ritz.residual):
            return math.nan
        return ritz.value if ritz.value > 1e-4 * self.norm else self.of(ritz.vector())

    def _converged(self, value: float, residual: float) -> bool:
        return residual <= max(RESOLUTION * value, 2e-15 * self.norm)

    def _by_shifts(self, matrix: csr_array, vector: FloatArray, order: IntArray) -> float:
        """Invert, at a shift that closes in on the eigenvalue from below, which parts it from its neighbours."""
        shift = -1e-14 * self.norm
        for _ in range(12):
            negated_inverse = Factors(shift * eye_array(self.size) - matrix, order)
            ritz = lanczos(negated_inverse, vector, self.root, 30, lambda value, residual: residual < -1e-12 * value)
            vector = ritz.vector()
            high, low = shift - 1 / ritz.value, shift - 1 / (ritz.value - 2 * ritz.residual)
            if high - low <= max(1e-9 * high, 1e-24 * self.norm):
                return self.of(vector)
            shift = low if low > 1e-13 * self.norm else shift
        return math.nan
