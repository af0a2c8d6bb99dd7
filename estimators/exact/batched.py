"""Exact quantities over stacks of small dense matrices, shaped ``(..., d, d)``.

Each result is independent, bit for bit, of the rest of the stack. Reducible and periodic matrices are
allowed, and get the values that the functions for one chain give them. To ask several things of the same
matrices, wrap them once with :func:`stack`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.exact.distances import Curves, check_times, curves, first_times
from estimators.exact.gaps import Gaps
from estimators.exact.pseudo import PseudoGap


def stack(matrices: Any) -> Gaps:
    """The matrices, checked, in a form that remembers what has been computed for them."""
    return matrices if isinstance(matrices, Gaps) else Gaps(matrices)


def _get(matrices: Any, name: str) -> Any:
    own = stack(matrices)
    return own.shaped(getattr(own, name).copy())


def is_irreducible(matrices: Any) -> BoolArray:
    return _get(matrices, "irreducible")


def period(matrices: Any) -> IntArray:
    """The least common multiple of the periods of the closed classes."""
    return _get(matrices, "period")


def is_reversible(matrices: Any) -> BoolArray:
    return _get(matrices, "reversible")


def stationary_law(matrices: Any) -> FloatArray:
    """π, shaped ``(..., d)``: 0 on transient states, and NaN with several closed classes."""
    return _get(matrices, "law")


def spectral_gap(matrices: Any) -> FloatArray:
    """1 minus the largest real part of an eigenvalue other than the leading 1."""
    return _get(matrices, "spectral_gap")


def absolute_gap(matrices: Any) -> FloatArray:
    """1 minus the second eigenvalue modulus."""
    return _get(matrices, "absolute_gap")


def multiplicative_gap(matrices: Any) -> FloatArray:
    """The gap of ``P*P``, which is ``1 - σ₂²``; NaN for a reducible chain."""
    return _get(matrices, "multiplicative_gap")


def pseudo_spectral_gap(matrices: Any) -> PseudoGap:
    """0 if periodic or with several closed classes; otherwise NaN with transient states."""
    own = stack(matrices)
    gap = own.pseudo_gap
    k = np.minimum(gap.k, 2.0**62).astype(np.int64)
    return PseudoGap(own.shaped(gap.value.copy()), own.shaped(k), own.shaped(gap.high.copy()))


def mixing_time(matrices: Any, threshold: ArrayLike = 0.25) -> FloatArray:
    """The first t ≥ 1 with d(t) ≤ ``threshold``, which may differ from matrix to matrix."""
    own = stack(matrices)
    return own.shaped(first_times(own, [(threshold, False)])[0])


def average_mixing_time(matrices: Any, threshold: ArrayLike = 0.25) -> FloatArray:
    """The first t ≥ 1 with β(t) ≤ ``threshold``."""
    own = stack(matrices)
    return own.shaped(first_times(own, [(threshold, True)])[0])


def distance_curves(matrices: Any, times: Any) -> Curves:
    """d(t) and β(t), shaped ``(..., len(times))``."""
    own = stack(matrices)
    result = curves(own, check_times(times))
    return Curves(own.shaped(result.worst), own.shaped(result.average))
