"""The matrix that plug-in estimators plug in."""

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.exact import batched


def fits_irreducibly(counts: IntArray) -> np.ndarray:
    """For counts shaped ``(replicates, d, d)``, whether the transitions seen lead from every state to every other."""
    linked = np.asarray(counts.all(axis=(-1, -2)))
    unsure = np.flatnonzero(~linked & counts.any(axis=-1).all(axis=-1))
    if len(unsure):
        linked[unsure] = batched.is_irreducible(empirical_matrix(counts[unsure]))
    return linked


def fitted_matrix(counts: IntArray) -> FloatArray:
    """The maximum-likelihood matrix where that is irreducible, and otherwise the smoothed one."""
    return empirical_matrix(counts + ~fits_irreducibly(counts)[:, None, None] / counts.shape[-1])


def balanced(deviations: FloatArray, law: FloatArray) -> FloatArray:
    """``D^½ A D^-½`` with ``D = diag π``. Of ``P^k - 1π``, its norm is the second singular value of ``L^k``."""
    root = np.sqrt(law)
    return deviations * (root[..., :, None] / root[..., None, :])


def spectral_norm(matrices: FloatArray) -> FloatArray:
    return np.sqrt(np.maximum(np.linalg.eigvalsh(matrices.mT @ matrices)[..., -1], 0))


def symmetric_norm(matrices: FloatArray) -> FloatArray:
    """The spectral norm of ``(A + Aᵀ)/2``."""
    values = np.linalg.eigvalsh(matrices + matrices.mT)
    return np.maximum(values[..., -1], -values[..., 0]) / 2
