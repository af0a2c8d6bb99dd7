"""The user's own estimator: a plain function from one count matrix to an estimate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.arrays import FloatArray, IntArray


def apply_own(function: Callable[[IntArray], Any], counts: IntArray, shape: tuple[int, ...] = ()) -> FloatArray:
    """Estimates of this shape, from counts shaped ``(replicates, d, d)``.

    A function whose attribute ``batched`` is true is given them all at once. It gets a copy, since other
    estimators see the same counts.
    """
    own = counts.copy()
    estimates = np.asarray(function(own) if getattr(function, "batched", False) else [*map(function, own)], float)
    if estimates.shape != (len(counts), *shape):
        wanted = f"an array of shape {shape}" if shape else "one number"
        raise ValueError(f"an estimator must return {wanted} for each count matrix, not shape {estimates.shape[1:]}.")
    return estimates
