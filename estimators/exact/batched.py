"""Exact quantities over stacks of small dense matrices, shaped ``(..., d, d)``.

Each result is independent, bit for bit, of the rest of the stack. Reducible and periodic matrices are
allowed, and get the values that the functions for one chain give them. To ask several things of the same
matrices, wrap them once with :func:`stack`.
"""

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.exact.distances import Curves, check_times, curves, first_times
from estimators.exact.gaps import Gaps
from estimators.exact.pseudo import PseudoGap

type Matrices = ArrayLike | Gaps


def stack(matrices: Matrices) -> Gaps:
    """The matrices, checked, in a form that remembers what has been computed for them."""
    return matrices if isinstance(matrices, Gaps) else Gaps(matrices)


def _get(matrices: Matrices, name: str) -> np.ndarray:
    stacked = stack(matrices)
    return stacked.shaped(getattr(stacked, name).copy())


def is_irreducible(matrices: Matrices) -> BoolArray:
    return _get(matrices, "irreducible")


def period(matrices: Matrices) -> IntArray:
    """The least common multiple of the periods of the closed classes."""
    return _get(matrices, "period")


def is_reversible(matrices: Matrices) -> BoolArray:
    return _get(matrices, "reversible")


def stationary_law(matrices: Matrices) -> FloatArray:
    """π, shaped ``(..., d)``: 0 on transient states, and NaN with several closed classes."""
    return _get(matrices, "law")


def spectral_gap(matrices: Matrices) -> FloatArray:
    """1 minus the largest real part of an eigenvalue other than the leading 1."""
    return _get(matrices, "spectral_gap")


def absolute_gap(matrices: Matrices) -> FloatArray:
    """1 minus the second eigenvalue modulus."""
    return _get(matrices, "absolute_gap")


def multiplicative_gap(matrices: Matrices) -> FloatArray:
    """The gap of ``P*P``, which is ``1 - σ₂²``; NaN for a reducible chain."""
    return _get(matrices, "multiplicative_gap")


def pseudo_spectral_gap(matrices: Matrices) -> PseudoGap[FloatArray, IntArray]:
    """0 if periodic or with several closed classes; otherwise NaN with transient states."""
    stacked = stack(matrices)
    gap = stacked.pseudo_gap
    k = np.minimum(gap.k, 2.0**62).astype(np.int64)
    return PseudoGap(stacked.shaped(gap.value.copy()), stacked.shaped(k), stacked.shaped(gap.high.copy()))


def mixing_time(matrices: Matrices, threshold: ArrayLike = 0.25) -> FloatArray:
    """The first t ≥ 1 with d(t) ≤ ``threshold``, which may differ from matrix to matrix."""
    stacked = stack(matrices)
    return stacked.shaped(first_times(stacked, [(threshold, False)])[0])


def average_mixing_time(matrices: Matrices, threshold: ArrayLike = 0.25) -> FloatArray:
    """The first t ≥ 1 with β(t) ≤ ``threshold``."""
    stacked = stack(matrices)
    return stacked.shaped(first_times(stacked, [(threshold, True)])[0])


def distance_curves(matrices: Matrices, times: ArrayLike) -> Curves:
    """d(t) and β(t), shaped ``(..., len(times))``."""
    stacked = stack(matrices)
    result = curves(stacked, check_times(times))
    return Curves(stacked.shaped(result.worst), stacked.shaped(result.average))
