"""The empirical intervals of the literature. They are rigorous, and vacuous until the trajectory is very long."""

import math

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.estimation.gaps import count_operator, offset_skips, skipped_gap_of, symmetrised_gap
from estimators.estimation.mixing import contraction_rate_of
from estimators.estimation.plug_in import balanced
from estimators.estimation.sample import Sample
from estimators.estimation.transition_matrix import smoothed_matrix
from estimators.exact import batched
from estimators.intervals.anytime import group_inverse
from estimators.intervals.request import Bounds, Request
from estimators.intervals.rows import matrix_radius, peeling_level

_SLICE_RATIO = 1.1
_PERTURBATION_CONSTANT = 192


def hsu_entry_radii(counts: IntArray, length: int, delta: float) -> FloatArray:
    """``B_ij``, the empirical Bernstein radii around the smoothed entries; infinite in a row without data."""
    size, matrices, visits = counts.shape[-1], smoothed_matrix(counts), counts.sum(axis=-1, keepdims=True)
    tau = peeling_level(2 * size**2, length, _SLICE_RATIO, delta)
    with np.errstate(divide="ignore", invalid="ignore"):
        x = _SLICE_RATIO * tau / (2 * visits)
        rest = np.sqrt(4 * x * matrices * (1 - matrices)) + (4 * tau / 3 + np.abs(matrices - 1 / size)) / visits
        return np.where(visits > 0, (np.sqrt(x) + np.sqrt(x + rest)) ** 2, np.inf)


def hsu(sample: Sample, request: Request) -> Bounds:
    """Hsu, Kontorovich and Szepesvári (2015). All but π* assume reversibility.

    Their text multiplies the condition number by the largest ``B_ij``. The perturbation bound that it cites
    needs the largest row sum, which is used here.
    """
    matrices, entries = smoothed_matrix(sample.counts), hsu_entry_radii(sample.counts, sample.length, request.delta)
    law = batched.stationary_law(matrices)
    inverse, least = group_inverse(matrices, law), law.min(axis=-1)
    condition = (np.diagonal(inverse, axis1=-2, axis2=-1) - inverse.min(axis=-2)).max(axis=-1) / 2
    shift = condition * entries.sum(axis=-1).max(axis=-1)
    rho = _relative_shift(shift, least)
    width = 2 * rho + rho**2 + (1 + rho) ** 2 * np.sqrt((balanced(entries, law) ** 2).sum(axis=-1).sum(axis=-1))
    gap, threshold = symmetrised_gap(balanced(matrices, law)), request.tuning.threshold
    with np.errstate(divide="ignore"):
        earliest = (1 / np.minimum(gap + width, 1) - 1) * math.log(1 / (2 * threshold))
        latest = np.log(1 / (threshold * np.maximum(least - shift, 0))) / np.maximum(gap - width, 0)
    return {
        "pi_min": (least - shift, least + shift),
        "absolute_gap": (gap - width, gap + width),
        "mixing_time": (np.ceil(earliest), np.ceil(latest)),
    }


def wolfer_kontorovich(sample: Sample, request: Request) -> Bounds:
    """Wolfer and Kontorovich (2019), Theorem 8. δ is shared among the skipped paths, a step that they leave out."""
    bounds: Bounds = {}
    counts, lags = sample.counts, request.tuning.max_lag
    if "pi_min" in request.quantities:
        least, shift, _ = _radii(counts, sample.length, request.delta)
        bounds["pi_min"] = least - shift, least + shift
    if "absolute_gap" in request.quantities:
        gap = symmetrised_gap(count_operator(counts))
        width = _radii(counts, sample.length, request.delta, gap)[2]
        bounds["absolute_gap"] = gap - width, gap + width
    if "pseudo_spectral_gap" in request.quantities and sample.pieces is not None:
        skips = offset_skips(lags)
        tables, sums = sample.tally(skips), np.zeros((lags, len(counts)))
        for lag, offset, table in skips:
            points = max(1, -((offset - sample.length) // lag))
            sums[lag - 1] += _radii(tables[:, table], points, request.delta / len(skips))[2] / lag**2
        gap, width = skipped_gap_of(tables, lags), 1 / lags + 2 * sums.max(axis=0)
        bounds["pseudo_spectral_gap"] = gap - width, gap + width
    return bounds


def _radii(counts: IntArray, points: int, delta: float, gap: FloatArray | None = None) -> tuple[FloatArray, ...]:
    """For one skipped path: π̂*, its radius b, and the radius ``u + 2c + c²`` of L̂."""
    size, totals = counts.shape[-1], counts.sum(axis=-1) + 1
    fewest, most = totals.min(axis=-1), totals.max(axis=-1)
    error = matrix_radius(fewest, size, points, delta / size) + 2 / fewest
    shift = _PERTURBATION_CONSTANT * np.log(2 * np.sqrt(2 * (points + size) / fewest)) * error
    if gap is None:
        gap, useful = np.ones(len(counts)), shift < 1  # The others are vacuous whatever the gap.
        if useful.any():
            gap[useful] = batched.pseudo_spectral_gap(smoothed_matrix(counts[useful])).value
    with np.errstate(divide="ignore"):
        shift /= gap
    least = fewest / (points + size)
    rho = _relative_shift(shift, least)
    return least, shift, math.sqrt(size) * most / fewest * error + 2 * rho + rho**2


def contraction_radius(tables: IntArray, length: int, delta: float) -> FloatArray:
    """How far ``1 - κ̂`` can be from ``1 - κ_gen``, the truncation at lag S apart."""
    lags, size = tables.shape[1], tables.shape[-1]
    fewest = tables.sum(axis=-1).min(axis=-1)
    radii = [matrix_radius(fewest[:, s - 1], size, length / s, delta / (size * lags)) / s for s in range(1, lags + 1)]
    return np.max(radii, axis=0)


def contraction(sample: Sample, request: Request) -> Bounds:
    """Wolfer (2020): an interval for ``1 - κ_gen``, and ``1 - 2ξ ≤ t_mix(ξ)(1 - κ_gen) ≤ 1 + ln(1/ξ)``."""
    if sample.pieces is None:
        return {}
    lags, threshold = request.tuning.max_lag, request.tuning.threshold
    tables = sample.skipped(range(1, lags + 1))
    rate, radius = contraction_rate_of(tables), 1 / lags + contraction_radius(tables, sample.length, request.delta)
    with np.errstate(divide="ignore"):
        latest = (1 + math.log(1 / threshold)) / np.maximum(rate - radius, 0)
    return {"mixing_time": (np.ceil((1 - 2 * threshold) / (rate + radius)), np.ceil(latest))}


def _relative_shift(shift: FloatArray, least: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        return shift / (2 * np.maximum(least - shift, 0))
