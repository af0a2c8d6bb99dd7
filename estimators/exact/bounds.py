"""Classical bounds on gaps, distances and mixing times, each beside the truth that it bounds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.errors import unknown_name
from estimators.exact.classes import chain_of, require_irreducible
from estimators.exact.distances import check_threshold, check_times
from estimators.exact.names import DISTANCE_BOUNDS


@dataclass(frozen=True)
class Bound:
    """``low ≤ truth ≤ high``. An end is ``None`` where the bound has none, and NaN where it is unresolved."""

    name: str
    quantity: str
    low: float | None
    truth: float
    high: float | None


def gap_bounds(chain: Any) -> list[Bound]:
    """Bounds from paths and cuts on ``1 - λ₂`` and ``1 + λ_d`` of ``(P + P*) / 2``, which is P if reversible."""
    chain = chain_of(chain)
    found, symmetric = exact.geometric_constants(chain), exact.additive_reversibilization(chain)
    prefix = "" if symmetric is chain else "additive_"
    gap, name = exact.spectral_gap(symmetric), f"{prefix}spectral_gap"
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
    if exact.period(chain) > 1:
        return 0.0
    gap = 1 + float(exact.eigenvalues(chain).real.min())
    if gap > 1e-7:
        return gap
    return exact.absolute_gap(chain) if exact.absolute_gap(chain) < 0.999999 * exact.spectral_gap(chain) else math.nan


def mixing_bounds(chain: Any, threshold: float = 0.25) -> list[Bound]:
    """The sandwiches of the mixing time by the absolute gap and by the pseudo-spectral gap.

    The upper bound by the absolute gap needs a reversible chain.
    """
    chain, threshold = chain_of(chain), float(check_threshold(threshold))
    require_irreducible(chain)
    truth, rarity = exact.mixing_time(chain, threshold), -exact.log_stationary_law(chain).min()
    absolute, pseudo = np.float64(exact.absolute_gap(chain)), np.float64(exact.pseudo_spectral_gap(chain).value)
    folds = max(-math.log(2 * threshold), 0)
    with np.errstate(divide="ignore"):
        lows = ((1 / absolute - 1) * folds, (1 - 2 * threshold) / pseudo) if folds else (0.0, 0.0)
        relaxation = max((rarity - math.log(threshold)) / absolute, 1.0) if exact.is_reversible(chain) else None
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
    least = exact.log_stationary_law(chain).min()
    return math.log1p(-math.exp(least)) - least if least < 0 else -math.inf


def chi_square_bound(chain: Any, times: Any) -> FloatArray:
    """``σ₂^2t (1 - π_min) / π_min``, where σ₂ is the second eigenvalue modulus if the chain is reversible."""
    chain, steps = chain_of(chain), np.array(check_times(times), float)
    require_irreducible(chain)
    with np.errstate(over="ignore"):
        return np.exp(_decay(exact.multiplicative_gap(chain), steps) + _log_start(chain))


def distance_bound(chain: Any, times: Any, name: str) -> FloatArray:
    """One of ``DISTANCE_BOUNDS`` on d(t). It is not capped at 1, and is NaN where it does not apply."""
    chain, steps = chain_of(chain), np.array(check_times(times), float)
    require_irreducible(chain)
    if name == "chi-square":
        return np.sqrt(np.asarray(exact.distance_curves(chain, times).chi_square)) / 2
    if name == "eigenvalue":
        return np.exp(_decay(exact.absolute_gap(chain), steps)) / 2 * (chain.size > 1)
    # The others bound χ², of which d is at most half the root.
    if name == "spectral":
        log_bound = _decay(exact.multiplicative_gap(chain), steps) + _log_start(chain)
    elif name == "first-step":
        with np.errstate(divide="ignore"):
            first = np.log(np.asarray(exact.distance_curves(chain, [1]).chi_square))
        log_bound = np.where(steps > 0, _decay(exact.multiplicative_gap(chain), steps - 1) + first, np.nan)
    elif name == "pseudo-spectral":
        gap = exact.pseudo_spectral_gap(chain)
        log_bound = _decay(gap.value * gap.k, steps // max(gap.k, 1)) + _log_start(chain)
    elif name in ("poincare", "cheeger"):
        log_bound = _decay(_geometric_gap(chain, name), 2 * steps) + _log_start(chain)
    else:
        raise unknown_name("bound", name, DISTANCE_BOUNDS)
    with np.errstate(over="ignore"):
        return np.exp(log_bound / 2) / 2


def _geometric_gap(chain: Chain, name: str) -> float:
    """A lower bound on the absolute gap of a reversible chain, from paths or cuts alone."""
    if not exact.is_reversible(chain):
        return math.nan
    found = exact.geometric_constants(chain)
    cut = found.conductance**2 / 2 if found.exact_conductance else math.nan
    top = 1 / min(found.poincare, found.poincare_by_edges) if name == "poincare" else cut
    return float(np.minimum(top, 2 / found.odd_paths))
