"""The transition matrix, estimated through the α-lazy chain (Fried and Wolfer, Example 3.2(b)).

Count, invert the laziness, project each row, and mix in ε/4 of uniform. The loss is ‖·‖∞, the largest
ℓ1 norm of a row. Matrices are shaped ``(..., d, d)``, or as a :class:`RowLayout` says.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.errors import InputError
from estimators.estimation.framework import Extension, Problem, lazy_extension
from estimators.estimation.row_layout import RowLayout
from estimators.numbers import check_alpha


def estimate_matrix(counts: ArrayLike, *, alpha: float = 0.0, epsilon: float = 0.0) -> FloatArray:
    """Estimate M from the transition counts of a trajectory of ``αI + (1 - α)M``.

    A positive ``epsilon`` makes the estimate irreducible, and moves each row by at most ε/2.
    """
    counts = np.asarray(counts)
    if counts.ndim < 2 or counts.shape[-1] != counts.shape[-2] or not (counts >= 0).all():
        raise InputError(f"counts must be non-negative and shaped (..., d, d); these have shape {counts.shape}.")
    if not 0 <= epsilon < 1:
        raise InputError(f"epsilon must lie in [0, 1), not {epsilon:g}.")
    layout = RowLayout.dense(counts.shape[-1])
    extension = lazy_matrix_extension(check_alpha(alpha), layout)
    return extension.pull_back(extension.prepare(empirical_matrix(counts, layout)), epsilon)


def empirical_matrix(counts: np.ndarray, layout: RowLayout | None = None) -> FloatArray:
    """``N_ij / N_i``; a row without data is uniform."""
    rows = counts.astype(float)
    totals = _row_sums(rows)
    unseen = np.nonzero(totals == 0)
    totals[unseen] = 1
    rows /= totals[..., None]
    rows[unseen] = 1 / rows.shape[-1] if layout is None else layout.uniform[unseen[-1]]
    return rows


def smoothed_matrix(counts: np.ndarray, layout: RowLayout | None = None) -> FloatArray:
    """``(N_ij + 1/d) / (N_i + 1)``: positive, and so ergodic."""
    return empirical_matrix(counts + (1 / counts.shape[-1] if layout is None else layout.uniform), layout)


MATRIX_ESTIMATORS = {"empirical": empirical_matrix, "smoothed": smoothed_matrix}


def invert_laziness(lazy_estimate: FloatArray, *, alpha: float, layout: RowLayout) -> FloatArray:
    """Turn estimates of ``αI + (1 - α)M`` into estimates of M.

    Inverting can leave a negative diagonal. Clipping it and renormalising is an ℓ1 projection that
    moves no row further from the truth (Lemma 5.2, for rows that sum to 1).
    """
    if alpha == 0:
        return lazy_estimate
    rows = lazy_estimate - alpha * layout.identity
    np.maximum(rows, 0.0, out=rows)
    rows /= _row_sums(rows)[..., None]
    return rows


def row_distance(estimate: FloatArray, truth: FloatArray) -> FloatArray:
    """``‖estimate - truth‖∞``."""
    errors = estimate - truth
    return _row_sums(np.abs(errors, out=errors)).max(axis=-1)


def transition_matrix_problem(layout: RowLayout) -> Problem:
    return Problem(parameter=layout.matrix, distance=row_distance)


def lazy_matrix_extension(alpha: float, layout: RowLayout) -> Extension:
    def mix_in_uniform(projected: FloatArray, epsilon: float) -> FloatArray:
        mixed = (1 - epsilon / 4) * projected
        mixed += epsilon / 4 * layout.uniform
        return mixed

    return replace(
        lazy_extension(alpha),
        prepare=partial(invert_laziness, alpha=alpha, layout=layout),
        pull_back=mix_in_uniform,
        accuracy=lambda epsilon: (1 - alpha) * epsilon / 2,
    )


def matrix_sample_complexity(
    *, states: Any, pi_min: Any, lazy_gap: Any, start_norm: Any, alpha: Any, epsilon: Any, delta: Any
) -> Any:
    """Lemma 4.3's sufficient length with its unknown constant set to 1: a scaling law, not a guarantee.

    ``lazy_gap`` is the pseudo-spectral gap of the lazy chain, and ``start_norm`` is ``‖μ/π‖₂,π``.
    """
    with np.errstate(divide="ignore"):
        accuracy = (1 - alpha) * epsilon
        learning = np.maximum(states, np.log(1 / (accuracy * delta))) / (accuracy**2 * pi_min)
        mixing = np.log(states * start_norm / delta) / (lazy_gap * pi_min)
    return np.maximum(learning, mixing)


def _row_sums(matrices: FloatArray) -> FloatArray:
    return np.einsum("...j->...", matrices)  # Several times faster than sum on short rows.
