"""The leading eigenvalue of a large operator that is not symmetric, with a bound on the work spent."""

import math

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from estimators.arrays import FloatArray
from estimators.exact.lanczos import MAX_WORK, Operator, compact, random_vector
from estimators.exact.limits import RESOLUTION
from estimators.exact.ordering import Factors, elimination_order

_POWER = 48
_PROBES = 16
_BASIS = 60
_NEAREST = 12
_MAX_GROWTH = 1e3


class LeadingGap:
    """A gap of ``I - diag(rates) + moves``, away from ``root``, its unit left and right eigenvector (or 0)."""

    def __init__(self, moves: csr_array, rates: FloatArray, root: FloatArray, *, absolute: bool) -> None:
        self.generator, self.size, self.fastest = (diags_array(rates) - moves).tocsr(), len(rates), rates.max()
        self.root, self.absolute = root, absolute

    def solve(self) -> float:
        """The gap, or NaN if it is ill-conditioned or out of reach."""
        # Only a chain that often stays put is sure to have its largest moduli near 1.
        if (not self.absolute or self.fastest <= 0.99) and (order := elimination_order(self.generator)) is not None:
            shift = 1e-13 * self.fastest
            inverse = Factors(self.generator + shift * eye_array(self.size), order)
            gap = self._by_inversion(inverse, shift)
            if 1e-10 * self.fastest < gap < 1e-2 * self.fastest:
                again = self._by_inversion(lambda vector: inverse(vector, "T"), shift)
                return gap if abs(again - gap) <= RESOLUTION * gap else math.nan
        return self._by_powers()

    def _gaps(self, decays: np.ndarray) -> FloatArray:
        """From eigenvalues of ``I - P``."""
        return (2 * decays.real - np.abs(decays) ** 2) / (1 + np.abs(1 - decays)) if self.absolute else decays.real

    def _deflated(self, vector: FloatArray) -> FloatArray:
        return vector - self.root * (self.root @ vector)

    def _by_inversion(self, inverse: Operator, shift: float) -> float:
        """From the eigenvalues nearest to 1, if the best of them is well inside their circle."""

        def solve(vector: FloatArray) -> FloatArray:
            return self._deflated(inverse(self._deflated(vector)))

        decays = 1 / _largest(solve, random_vector(self.size), _NEAREST, 3 * _NEAREST, 4)[0] - shift
        gaps = self._gaps(decays[np.argsort(np.abs(decays))])
        return float(gaps.min()) if len(gaps) and gaps.argmin() < _NEAREST // 2 else math.nan

    def _by_powers(self) -> float:
        """Powers part the largest moduli from the rest. Those of a lazier chain favour the largest real parts."""
        pace = 1 if self.absolute else 0.7 / self.fastest
        step = compact(eye_array(self.size) - pace * self.generator)

        def power(vector: FloatArray) -> FloatArray:
            for _ in range(_POWER // 4):
                vector = self._deflated(step @ (step @ (step @ (step @ vector))))
            return vector

        start, shrinkage = random_vector(self.size), []
        for _ in range(_PROBES):
            start = power(start / np.linalg.norm(start))
            shrinkage.append(float(np.linalg.norm(start)))
            if shrinkage[-1] < 1e-150:
                return math.nan
        restarts = max(int(MAX_WORK / (_POWER * _BASIS * (step.nnz + 20_000))), 6)
        for count in (2,) if self.absolute else (4, 20):
            values, vectors = _largest(lambda vector: power(vector) / shrinkage[-1], start, count, _BASIS, restarts)
            if not len(values):
                break
            images = self.generator @ vectors
            decays = np.sum(vectors.conj() * images, axis=0)
            gaps, moduli = self._gaps(decays), np.abs(1 - pace * decays)
            error = np.linalg.norm(images - vectors * decays, axis=0)[gaps.argmin()]
            # If powers decay far more slowly at first than the eigenvalues say, these are ill-conditioned.
            growth = np.cumsum(np.log(shrinkage) - _POWER * np.log(moduli.max())).max()
            if growth > math.log(_MAX_GROWTH) or not error + 1e-16 * self.fastest <= RESOLUTION * gaps.min():
                break
            # An eigenvalue further to the right would have had a larger modulus than one that was found.
            if self.absolute or moduli.min() <= (1 - pace * gaps.min()) * (1 + 1e-12):
                return float(gaps.min())
        return math.nan


def _largest(
    operator: Operator, start: FloatArray, count: int, basis: int, restarts: int
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of largest modulus, and their vectors; none if they do not all converge."""
    wrapped = LinearOperator((len(start),) * 2, operator, dtype=float)
    try:
        return eigs(wrapped, count, v0=start, ncv=basis, maxiter=restarts, tol=1e-8)
    except ArpackError:
        return np.empty(0), np.empty((len(start), 0))
