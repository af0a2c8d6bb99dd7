"""The leading eigenvalue of a large operator that is not symmetric, with a bound on the work spent."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from estimators.arrays import FloatArray
from estimators.exact.lanczos import MAX_WORK, Operator, random_vector
from estimators.exact.ordering import Factors, elimination_order
from estimators.exact.rates import RESOLUTION

_POWER = 24
_BASIS = 40
_NEAREST = 16


def leading_gap(moves: csr_array, rates: FloatArray, root: FloatArray, *, absolute: bool) -> float:
    """A gap of ``I - diag(rates) + moves``, away from ``root``, its unit left and right eigenvector (or 0).

    The matrix and its transpose are solved apart, and the result is NaN unless they agree.
    """
    generator = (diags_array(rates) - moves).tocsr()

    def gap(decays: np.ndarray) -> np.ndarray:
        """From eigenvalues of ``I - P``."""
        return (2 * decays.real - np.abs(decays) ** 2) / (1 + np.abs(1 - decays)) if absolute else decays.real

    def agreed(solve: Callable[[bool], float]) -> float:
        value = solve(False)
        resolved = value > 1e-10 * rates.max() and abs(solve(True) - value) <= RESOLUTION * value
        return value if resolved else math.nan

    def by_powers(transposed: bool) -> float:
        matrix = generator.T.tocsr() if transposed else generator
        # Powers part the largest moduli from the rest. Those of a lazier chain favour the largest real parts.
        step = (diags_array(np.ones(len(rates))) - matrix * (1 if absolute else 0.5 / rates.max())).tocsr()

        def power(vector: FloatArray) -> FloatArray:
            for _ in range(_POWER):
                vector = step @ vector
                vector -= root * (root @ vector)
            return vector

        vectors = _largest(power, len(rates), 2 if absolute else 6, restarts)[1]
        images = matrix @ vectors
        decays = np.sum(vectors.conj() * images, axis=0)
        sound = np.linalg.norm(images - vectors * decays, axis=0) <= RESOLUTION * rates.max()
        return float(gap(decays).min()) if len(decays) and sound[gap(decays).argmin()] else math.nan

    def by_inversion(transposed: bool) -> float:
        def solve(vector: FloatArray) -> FloatArray:
            vector = inverse(vector - root * (root @ vector), "T" if transposed else "N")
            return vector - root * (root @ vector)

        decays = 1 / _largest(solve, len(rates), _NEAREST, 10)[0] - shift
        gaps = gap(decays[np.argsort(np.abs(decays))])
        return float(gaps.min()) if len(gaps) and gaps.argmin() < _NEAREST // 2 else math.nan

    restarts = max(int(MAX_WORK / (_POWER * _BASIS * (generator.nnz + 20_000))), 3)
    # Only a chain that often stays put is sure to have its largest moduli near 1.
    if (not absolute or rates.max() <= 0.99) and (order := elimination_order(generator)) is not None:
        shift = 1e-13 * rates.max()
        inverse = Factors(generator + diags_array(np.full(len(rates), shift)), order)
        if (value := agreed(by_inversion)) < 1e-2:
            return value
    return agreed(by_powers)


def _largest(operator: Operator, size: int, count: int, restarts: int) -> tuple[Any, Any]:
    """The eigenvalues of largest modulus, and their vectors; none if they do not all converge."""
    wrapped = LinearOperator((size, size), operator, dtype=float)
    try:
        return eigs(wrapped, count, v0=random_vector(size), ncv=_BASIS, maxiter=restarts, tol=1e-8)
    except ArpackError:
        return np.empty(0), np.empty((size, 0))
