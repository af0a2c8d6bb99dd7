"""How far the rows of an estimated transition matrix can be from the truth."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import betainccinv, betaincinv, gammainccinv, gammaincinv

from estimators.arrays import FloatArray, IntArray

_LOPSIDED = 2000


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


def binomial_entries(counts: IntArray, delta: float) -> tuple[FloatArray, FloatArray]:
    """Clopper and Pearson's two-sided interval for each entry on its own. It needs no count to be large."""
    return binomial_ends(counts, counts.sum(axis=-1, keepdims=True) - counts, delta)


def binomial_ends(
    hits: FloatArray | IntArray, misses: FloatArray | IntArray, delta: float
) -> tuple[FloatArray, FloatArray]:
    """Clopper and Pearson's interval for the chance of a hit. The numbers need not be whole."""
    seen = hits > 0
    with np.errstate(divide="ignore"):
        low, high = np.zeros(hits.shape), np.where(seen, 1.0, -np.expm1(math.log(delta / 2) / misses))
    low[seen] = _beta_quantile(hits[seen], misses[seen] + 1, delta / 2)[0]
    both = seen & (misses > 0)
    high[both] = _beta_quantile(misses[both], hits[both] + 1, delta / 2)[1]
    return low, high


def _beta_quantile(a: FloatArray | IntArray, b: FloatArray | IntArray, tail: float) -> tuple[FloatArray, FloatArray]:
    """The x under which Beta(a, b) has this mass, and 1 - x.

    SciPy's inverse can be wrong by orders of magnitude where one shape dwarfs the other. There the law is a gamma
    law, whose quantile g gives ``g / (large + (small - 1 + g)/2)`` to six digits.
    """
    small, large, flipped = np.minimum(a, b), np.maximum(a, b), a > b
    lopsided, near = large > _LOPSIDED * small.astype(float), np.empty(len(a))
    for side, of_beta, of_gamma in ((~flipped, betaincinv, gammaincinv), (flipped, betainccinv, gammainccinv)):
        even, uneven = side & ~lopsided, side & lopsided
        near[even] = of_beta(small[even], large[even], tail)
        g = of_gamma(small[uneven], tail)
        near[uneven] = g / (large[uneven] + (small[uneven] - 1 + g) / 2)
    return np.where(flipped, 1 - near, near), np.where(flipped, near, 1 - near)
