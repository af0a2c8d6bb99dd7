"""The transition matrix, estimated through the α-lazy chain (Fried and Wolfer, Example 3.2(b)).

Count, invert the laziness, and project each row. The paper then mixes in ε/4 of uniform, which here is a choice.
The loss is ‖·‖∞, the largest ℓ1 norm of a row. Matrices are shaped ``(..., d, d)``, or as a :class:`RowLayout` says.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.broadcasting import Numbers
from estimators.errors import InputError
from estimators.estimation.framework import Extension, Problem, lazy_extension
from estimators.estimation.row_layout import RowLayout
from estimators.numbers import check_alpha

PAPERS_MIX = 0.25


def estimate_matrix(
    counts: ArrayLike, *, alpha: float = 0.0, epsilon: float = 0.0, mix: float | None = None
) -> FloatArray:
    """Estimate M from the transition counts of a trajectory of ``αI + (1 - α)M``.

    By default nothing is mixed in. A positive ``epsilon`` asks for ``mix * epsilon`` of the uniform matrix, which makes
    the estimate irreducible and moves each row by at most twice that. ``mix`` is then the paper's 1/4 unless given.
    """
    counts = np.asarray(counts)
    if counts.ndim < 2 or counts.shape[-1] != counts.shape[-2] or not (counts >= 0).all():
        raise InputError(f"counts must be non-negative and shaped (..., d, d); these have shape {counts.shape}.")
    if not 0 <= epsilon < 1:
        raise InputError(f"epsilon must lie in [0, 1), not {epsilon:g}.")
    if mix and not epsilon:
        raise InputError("mix is a share of epsilon, so give epsilon too.")
    layout = RowLayout.dense(counts.shape[-1])
    extension = lazy_matrix_extension(check_alpha(alpha), layout)
    if epsilon:
        extension = mixing_in_uniform(extension, PAPERS_MIX if mix is None else check_mix(mix), layout)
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


def transition_matrix_problem(layout: RowLayout) -> Problem[FloatArray]:
    return Problem(parameter=layout.matrix, distance=row_distance)


def lazy_matrix_extension(alpha: float, layout: RowLayout) -> Extension:
    return replace(
        lazy_extension(alpha),
        prepare=partial(invert_laziness, alpha=alpha, layout=layout),
        accuracy=lambda epsilon: (1 - alpha) * epsilon,
    )


def mixing_in_uniform(extension: Extension, mix: float, layout: RowLayout) -> Extension:
    """The extension that goes on to mix ``mix * ε`` of uniform into its estimate, which uses up twice that of ε."""
    if mix == 0:
        return extension

    def pull_back(prepared: FloatArray, epsilon: float) -> FloatArray:
        mixed = (1 - mix * epsilon) * extension.pull_back(prepared, epsilon)
        mixed += mix * epsilon * layout.uniform
        return mixed

    return replace(
        extension, pull_back=pull_back, accuracy=lambda epsilon: extension.accuracy(max(0, 1 - 2 * mix) * epsilon)
    )


def check_mix(mix: float) -> float:
    if not 0 <= mix <= 1:
        raise InputError(f"mix is the share of ε that is given to the uniform matrix, from 0 to 1, not {mix:g}.")
    return mix


def matrix_sample_complexity(
    *, states: Numbers, pi_min: Numbers, gap: Numbers, start_norm: Numbers, accuracy: Numbers, delta: Numbers
) -> Numbers:
    """Lemma 4.3's sufficient length with its unknown constant set to 1: a scaling law, not a guarantee.

    All is of the observed chain: ``gap`` is its pseudo-spectral gap, ``start_norm`` is ``‖μ/π‖₂,π``, and
    ``accuracy`` is the extension's ℓ(ε), which for laziness is ``(1 - α)ε``.
    """
    with np.errstate(divide="ignore"):
        learning = np.maximum(states, np.log(1 / (accuracy * delta))) / (accuracy**2 * pi_min)
        mixing = np.log(states * start_norm / delta) / (gap * pi_min)
    return np.maximum(learning, mixing)


def _row_sums(matrices: FloatArray) -> FloatArray:
    return np.einsum("...j->...", matrices)  # Several times faster than sum on short rows.
