"""The user's own estimator: a plain function from one count matrix to an estimate."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray, IntArray
from estimators.errors import InputError

_ROUNDING = 1e-5  # Room for an estimator that works in single precision.


def apply_user_estimator(
    function: Callable[[IntArray], ArrayLike], counts: IntArray, shape: tuple[int, ...] = ()
) -> FloatArray:
    """Estimates of this shape, from counts shaped ``(replicates, d, d)``.

    A function whose attribute ``batched`` is true is given them all at once. It gets a copy, since other
    estimators see the same counts.
    """
    copied = counts.copy()
    returned = function(copied) if getattr(function, "batched", False) else [*map(function, copied)]
    rule = f"an estimator must return {f'an array of shape {shape}' if shape else 'one number'} for each count matrix"
    try:
        estimates = np.asarray(returned, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{rule}: {error}") from None
    if estimates.shape[:1] != (len(counts),):
        raise InputError(f"{rule}. Given {len(counts)} at once, this one returned shape {estimates.shape}.")
    if estimates.shape[1:] != shape:
        raise InputError(f"{rule}, not shape {estimates.shape[1:]}.")
    return estimates


def check_matrices(name: str, estimates: FloatArray, counts: IntArray) -> None:
    """Refuse estimates, shaped ``(replicates, d, d)``, that are not transition matrices.

    Where the trajectory never left some state, the estimator may have no answer: NaN anywhere, or zeros in that row.
    """
    unseen = ~counts.any(axis=-1)
    with np.errstate(invalid="ignore"):
        sums, least = estimates.sum(axis=-1), estimates.min(axis=-1)
    unanswered = (np.isnan(least) & unseen.any(axis=-1, keepdims=True)) | (unseen & ~estimates.any(axis=-1))
    valid = (least >= -_ROUNDING) & (np.abs(sums - 1) <= _ROUNDING)
    if (valid | unanswered).all():
        return
    replicate, row = np.argwhere(~(valid | unanswered))[0]
    if np.isnan(least[replicate, row]):
        fault = "holds NaN, although every state has data"
    elif least[replicate, row] < -_ROUNDING:
        fault = f"has a negative entry, {least[replicate, row]:.6g}"
    else:
        fault = f"sums to {sums[replicate, row]:.6g}"
    raise InputError(
        f'row {row} of an estimate by "{name}" {fault}. '
        "An estimator must return a transition matrix: no entry below 0, and each row summing to 1."
    )
