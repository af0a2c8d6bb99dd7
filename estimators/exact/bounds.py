"""Classical bounds on gaps, distances and mixing times, each beside the truth that it bounds."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import unknown_name
from estimators.exact.classes import period, require_irreducible
from estimators.exact.distances import check_threshold, check_times
from estimators.exact.geometry import geometric_constants
from estimators.exact.names import DISTANCE_BOUNDS
from estimators.exact.quantities import (
    absolute_gap,
    distance_curves,
    is_reversible,
    log_stationary_law,
    mixing_time,
    multiplicative_gap,
    pseudo_spectral_gap,
    spectral_gap,
)
from estimators.exact.reversal import additive_reversibilization
from estimators.exact.spectrum import eigenvalues


@dataclass(frozen=True)
class Bound:
    """``low ≤ truth ≤ high``. An end is ``None`` where the bound has none, and NaN where it is unresolved."""

    name: str
    quantity: str
    low: float | None
    truth: float
    high: float | None


def gap_bounds(chain: ChainLike) -> list[Bound]:
    """Bounds from paths and cuts on ``1 - λ₂`` and ``1 + λ_d`` of ``(P + P*) / 2``, which is P if reversible."""
    chain = as_chain(chain)
    found, symmetric = geometric_constants(chain), additive_reversibilization(chain)
    prefix = "" if symmetric is chain else "additive_"
    gap, name = spectral_gap(symmetric), f"{prefix}spectral_gap"
    cheeger = found.conductance**2 / 2 if found.exact_conductance else None
    return [
        Bound("dirichlet", name, None, gap, found.rayleigh),
        Bound("poincare", name, 1 / found.poincare, gap, None),
        Bound("poincare-by-edges", name, 1 / found.poincare_by_edges, gap, None),
        Bound("cheeger", name, cheeger, gap, 2 * found.conductance),
        Bound("odd-paths", f"{prefix}bottom_gap", 2 / found.odd_paths, _bottom_gap(symmetric), None),
    ]


def _bottom_gap(chain: Chain) -> float:
    """``1 + λ_d`` of a reversible chain."""
    if period(chain) > 1:
        return 0.0
    gap = 1 + float(eigenvalues(chain).real.min())
    if gap > 1e-7:
        return gap
    return absolute_gap(chain) if absolute_gap(chain) < 0.999999 * spectral_gap(chain) else math.nan


def mixing_bounds(chain: ChainLike, threshold: float = 0.25) -> list[Bound]:
    """The sandwiches of the mixing time by the absolute gap and by the pseudo-spectral gap.

    The upper bound by the absolute gap needs a reversible chain.
    """
    chain, threshold = as_chain(chain), float(check_threshold(threshold))
    require_irreducible(chain)
    truth, rarity = mixing_time(chain, threshold), -log_stationary_law(chain).min()
    absolute, pseudo = np.float64(absolute_gap(chain)), np.float64(pseudo_spectral_gap(chain).value)
    folds = max(-math.log(2 * threshold), 0)
    with np.errstate(divide="ignore"):
        lows = ((1 / absolute - 1) * folds, (1 - 2 * threshold) / pseudo) if folds else (0.0, 0.0)
        relaxation = max((rarity - math.log(threshold)) / absolute, 1.0) if is_reversible(chain) else None
        return [
            Bound("relaxation", "mixing_time", float(lows[0]), truth, relaxation and float(relaxation)),
            Bound("pseudo-spectral", "mixing_time", float(lows[1]), truth, float((1 + 2 * folds + rarity) / pseudo)),
        ]


def _decay(gap: float, steps: FloatArray) -> FloatArray:
    """``ln (1 - gap)^steps``, without forming ``1 - gap``."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((steps == 0) & (gap == gap), 0, steps * np.log1p(-np.minimum(gap, 1)))


def _log_start(chain: Chain) -> float:
    """ln of the largest χ² at time 0, ``(1 - π_min) / π_min``."""
    least = log_stationary_law(chain).min()
    return math.log1p(-math.exp(least)) - least if least < 0 else -math.inf


def chi_square_bound(chain: ChainLike, times: ArrayLike) -> FloatArray:
    """``σ₂^2t (1 - π_min) / π_min``, where σ₂ is the second eigenvalue modulus if the chain is reversible."""
    chain, steps = as_chain(chain), np.array(check_times(times), float)
    require_irreducible(chain)
    with np.errstate(over="ignore"):
        return np.exp(_decay(multiplicative_gap(chain), steps) + _log_start(chain))


def distance_bound(chain: ChainLike, times: ArrayLike, name: str) -> FloatArray:
    """One of ``DISTANCE_BOUNDS`` on d(t). It is not capped at 1, and is NaN where it does not apply."""
    chain, steps = as_chain(chain), np.array(check_times(times), float)
    require_irreducible(chain)
    if name == "chi-square":
        return np.sqrt(np.asarray(distance_curves(chain, times).chi_square)) / 2
    if name == "eigenvalue":
        return np.exp(_decay(absolute_gap(chain), steps)) / 2 if chain.size > 1 else np.zeros(len(steps))
    # The others bound χ², of which d is at most half the root.
    if name == "spectral":
        log_bound = _decay(multiplicative_gap(chain), steps) + _log_start(chain)
    elif name == "first-step":
        with np.errstate(divide="ignore"):
            first = np.log(np.asarray(distance_curves(chain, [1]).chi_square))
        log_bound = np.where(steps > 0, _decay(multiplicative_gap(chain), steps - 1) + first, np.nan)
    elif name == "pseudo-spectral":
        gap = pseudo_spectral_gap(chain)
        log_bound = _decay(gap.value * gap.k, steps // max(gap.k, 1)) + _log_start(chain)
    elif name in ("poincare", "cheeger"):
        log_bound = _decay(_geometric_gap(chain, name), 2 * steps) + _log_start(chain)
    else:
        raise unknown_name("bound", name, DISTANCE_BOUNDS)
    with np.errstate(over="ignore"):
        return np.exp(log_bound / 2) / 2


def _geometric_gap(chain: Chain, name: str) -> float:
    """A lower bound on the absolute gap of a reversible chain, from paths or cuts alone."""
    if not is_reversible(chain):
        return math.nan
    found = geometric_constants(chain)
    cut = found.conductance**2 / 2 if found.exact_conductance else math.nan
    top = 1 / min(found.poincare, found.poincare_by_edges) if name == "poincare" else cut
    return float(np.minimum(top, 2 / found.odd_paths))
