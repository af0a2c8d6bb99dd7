"""How far the rows of an estimated transition matrix can be from the truth."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from estimators.arrays import FloatArray, IntArray


def row_radius(visits: IntArray, states: int, delta: float) -> FloatArray:
    """``R = min{2, √(2(n + 1) ln[√(n + 1)(2^(d-1) - 1)/δ]) / n}``, an ℓ1 radius that holds at all n at once.

    It comes from a normal-mixture martingale for each set of successors, up to complement.
    """
    subsets = math.log(max(2 ** (states - 1) - 1, 1))
    with np.errstate(divide="ignore"):
        return np.minimum(2, np.sqrt(2 * (visits + 1) * (np.log1p(visits) / 2 + subsets - math.log(delta))) / visits)


def row_radii(departures: IntArray, delta: float) -> FloatArray:
    """Radii around the smoothed rows, or the raw ones, that hold for all rows at once with probability 1 - δ."""
    states = departures.shape[-1]
    return np.minimum(2, row_radius(departures, states, delta / states) + 2 / (departures + 1))


@lru_cache(maxsize=4096)
def peeling_level(factor: float, length: float, base: float, delta: float) -> float:
    """``τ = inf{t > 0: factor · (1 + ⌈log_base(2n/t)⌉₊) e^-t ≤ δ}``, by bisection."""
    low, high = 0.0, 2000.0
    for _ in range(60):
        middle = (low + high) / 2
        slices = 1 + max(0, math.ceil(math.log(2 * max(length, 1) / middle, base)))
        low, high = (low, middle) if math.log(factor * slices / delta) <= middle else (middle, high)
    return high


def matrix_radius(least_visits: FloatArray | IntArray, states: int, length: float, delta: float) -> FloatArray:
    """``4τ(δ, n) √(d / N_min)``. With δ/d for δ it bounds ``‖P̂ - P‖∞`` (Wolfer and Kontorovich, 2019, Lemma 21)."""
    with np.errstate(divide="ignore"):
        return 4 * max(1, peeling_level(states + 1, length, math.e, delta)) * np.sqrt(states / least_visits)


def wilson_entries(counts: IntArray, delta: float) -> tuple[FloatArray, FloatArray]:
    """Wilson's two-sided interval for each entry on its own. For a chain it is only asymptotic."""
    z = -NormalDist().inv_cdf(delta / 2)
    totals = counts.sum(axis=-1, keepdims=True)
    centre = counts + z * z / 2
    spread = z * np.sqrt(counts * (1 - counts / np.maximum(totals, 1)) + z * z / 4)
    low, high = (centre - spread) / (totals + z * z), (centre + spread) / (totals + z * z)
    return np.where(counts == 0, 0.0, low), np.where(counts == totals, 1.0, high)
