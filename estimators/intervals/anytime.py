"""Rigorous intervals from one count matrix. They hold from any start, at all lengths at once, and together.

One event of probability 1 - δ puts each true row within ``r_i`` of the smoothed row. Everything else is
perturbation theory around the smoothed matrix P̂, with stationary law π̂ and ``L̂ = D̂^½ P̂ D̂^-½``.
"""

import numpy as np

from estimators.arrays import FloatArray
from estimators.estimation.mixing import contraction_coefficient
from estimators.estimation.plug_in import balanced, spectral_norm, symmetric_norm
from estimators.estimation.sample import Sample
from estimators.estimation.transition_matrix import smoothed_matrix
from estimators.exact import batched
from estimators.exact.distances import Deviations
from estimators.exact.powers import lazy_matrix
from estimators.intervals.inversion import time_bounds
from estimators.intervals.request import TIMES, Bounds, Request
from estimators.intervals.rows import row_radii

_POWERS = 8


def anytime(sample: Sample, request: Request) -> Bounds:
    radii, threshold = row_radii(sample.counts.sum(axis=-1), request.delta), request.tuning.threshold
    # From these radii on, every bound below would be trivial, so nothing need be computed.
    trivial = [
        max(threshold, 1 - threshold) / (1 - request.alpha) if name in TIMES else 2 / (sample.size - 1)
        for name in request.quantities
    ]
    useful = np.flatnonzero(radii.max(axis=-1) < max(trivial))
    found = _around(smoothed_matrix(sample.counts[useful]), radii[useful], request) if len(useful) else {}
    ends = np.full((len(found), 2, len(radii)), np.nan)
    for by_end, bounds in zip(ends, found.values(), strict=True):
        by_end[:, useful] = bounds
    return {name: (low, high) for name, (low, high) in zip(found, ends, strict=True)}


def _around(matrices: FloatArray, radii: FloatArray, request: Request) -> Bounds:
    law = batched.stationary_law(matrices)
    matrices, radii = lazy_matrix(matrices, request.alpha), (1 - request.alpha) * radii
    bounds: Bounds = {}
    if times := [name for name in TIMES if name in request.quantities]:
        bounds |= _times(Deviations(matrices, law), radii.max(axis=-1), request.tuning.limit, times)
    if len(times) == len(request.quantities):
        return bounds
    # π - π̂ = π(P - P̂)G, and the rows of P - P̂ sum to 0.
    shifts = radii.max(axis=-1, keepdims=True) / 2 * np.ptp(group_inverse(matrices, law), axis=-2)
    bounds["pi_min"] = (law - shifts).min(axis=-1), (law + shifts).min(axis=-1)
    with np.errstate(divide="ignore"):
        rho = np.sqrt(law / np.maximum(law - shifts, 0)).max(axis=-1) - 1
    width = np.sqrt((law * radii**2).sum(axis=-1) / (2 * law.min(axis=-1))) + 2 * rho + rho**2
    useful = np.flatnonzero(width < 1)
    operators = balanced(matrices[useful] - law[useful, None], law[useful])
    if "absolute_gap" in request.quantities:
        gaps = np.full(len(law), np.nan)
        gaps[useful] = 1 - symmetric_norm(operators)
        bounds["absolute_gap"] = gaps - width, gaps + width
    if "pseudo_spectral_gap" in request.quantities:
        low, high = np.full((2, len(law)), np.nan)
        low[useful], high[useful] = _pseudo_gap(matrices[useful], operators, width[useful])
        bounds["pseudo_spectral_gap"] = low, high
    return bounds


def group_inverse(matrices: FloatArray, law: FloatArray) -> FloatArray:
    """``G = (I - P + 1π)⁻¹ - 1π``."""
    return np.linalg.inv(np.eye(law.shape[-1]) - matrices + law[:, None]) - law[:, None]


def _pseudo_gap(matrices: FloatArray, operators: FloatArray, width: FloatArray) -> tuple[FloatArray, FloatArray]:
    """``σ₂(L^k)`` is within ``k·w`` of its estimate, so each term, and γ_ps itself, is within 2w of its own."""
    low, high = np.zeros((2, len(width)))
    open_, power = np.arange(len(width)), operators
    for k in range(1, _POWERS + 1):
        sigma, error = spectral_norm(power), k * width[open_]
        low[open_] = np.maximum(low[open_], (1 - np.minimum(1, sigma + error) ** 2) / k)
        high[open_] = np.maximum(high[open_], (1 - np.maximum(0, sigma - error) ** 2) / k)
        going = (k + 1) * high[open_] < 1  # Otherwise no later term can raise the upper end.
        open_ = open_[going]
        power = power[going] @ operators[open_]
    high[open_] = 1 / (_POWERS + 1)
    slow = open_[2 * width[open_] < high[open_]]
    if len(slow):
        gaps = batched.pseudo_spectral_gap(matrices[slow])
        low[slow] = np.fmax(low[slow], gaps.value - 2 * width[slow])
        high[slow] = np.fmin(high[slow], gaps.high + 2 * width[slow])
    return low, high


def _times(ladder: Deviations, radius: FloatArray, threshold: float, names: list[str]) -> Bounds:
    """Rows of ``P^s`` are within ``e_s = (r/2) Σ_{j<s} κ(P̂^j)`` of the fitted ones, and π within ``e_∞``.

    κ is submultiplicative, so doubling s multiplies the sum by at most ``1 + κ(P̂^s)``.
    """
    errors, coefficients = [], []
    error, limit = radius / 2, np.full(len(radius), np.inf)
    open_ = np.flatnonzero(error < 1)
    while len(open_):
        errors.append(np.full(len(radius), np.nan))
        coefficients.append(np.ones(len(radius)))
        kappa = contraction_coefficient(ladder.at(len(errors) - 1)[open_])
        errors[-1][open_], coefficients[-1][open_] = error[open_], kappa
        mixed = kappa <= threshold / 20
        limit[open_[mixed]] = error[open_[mixed]] / (1 - kappa[mixed])
        error[open_] *= 1 + kappa
        open_ = open_[~mixed & (error[open_] < 1)]
    if not errors:
        return {}
    worst = np.stack(errors, axis=1) + limit[:, None]
    worst[np.isinf(limit)] = np.nan
    earlier = np.stack([coefficients[0], *coefficients[:-1]], axis=1)  # At least d̂(s), within each octave.
    radii = {"mixing_time": worst, "average_mixing_time": worst + np.minimum(limit, 1)[:, None] * earlier}
    return {name: time_bounds(ladder, radii[name], threshold, average=name != "mixing_time") for name in names}
