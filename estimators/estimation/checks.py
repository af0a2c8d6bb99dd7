"""Checks of the arguments that estimators, intervals and tests share."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH

MAX_LAG = 1024


def check_counts(counts: ArrayLike) -> IntArray:
    """Return one square matrix of transition counts as integers, or refuse it."""
    try:
        matrix = np.asarray(counts.toarray() if hasattr(counts, "toarray") else counts, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"counts must be a matrix of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size == 0:
        raise InputError(f"counts must be a square matrix, but have shape {matrix.shape}.")
    if not ((matrix >= 0) & (matrix == np.floor(matrix))).all():
        raise InputError("counts must be whole numbers, none negative: how often each transition was seen.")
    if matrix.sum() > MAX_LENGTH:
        raise InputError(f"counts sum to {matrix.sum():.3g}; the limit is {MAX_LENGTH:.0e}.")
    return matrix.astype(np.int64)


def check_max_lag(max_lag: int) -> int:
    if not 1 <= max_lag <= MAX_LAG:
        raise InputError(f"max_lag must lie between 1 and {MAX_LAG:,}, not {max_lag}.")
    return max_lag
