"""The constants of paths and cuts that bound the eigenvalues of a reversible chain (Brémaud, chapter 6)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from estimators.arrays import BoolArray, FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.exact.classes import require_irreducible
from estimators.exact.paths import path_constants
from estimators.exact.quantities import limited, stationary_law
from estimators.exact.rates import top_pair
from estimators.exact.reversal import dirichlet_form, variance

MAX_EXACT_CUT_STATES = 18
MAX_PATH_STATES = 2048


@dataclass(frozen=True)
class Geometry:
    """Of a reversible chain, or else of ``(P + P*) / 2``. NaN where the edge measure underflows."""

    poincare: float
    """κ, with paths weighed by their length: ``1 - λ₂ ≥ 1 / κ``."""
    poincare_by_edges: float
    """The same with paths weighed by their number of edges."""
    odd_paths: float
    """α: ``1 + λ_d ≥ 2 / α``. It is infinite for a periodic chain."""
    conductance: float
    """Φ: ``Φ² / 2 ≤ 1 - λ₂ ≤ 2Φ``. Unless ``exact_conductance``, it is too large, and only the second holds."""
    exact_conductance: bool
    rayleigh: float
    """Dirichlet form over variance for the distance from a remote state: at least ``1 - λ₂``."""


def geometric_constants(chain: ChainLike) -> Geometry:
    """Paths are found for up to 2,048 states, and the least cut for up to 18."""
    chain = as_chain(chain)
    require_irreducible(chain)
    return _constants(chain)


@lru_cache(maxsize=4)
def _constants(original: Chain) -> Geometry:
    law = stationary_law(original)
    flows = law[:, None] * limited(original, "bounds from paths and cuts").matrices[0]
    flows = (flows + flows.T) / 2
    if original.size == 1 or law.min() < 1e-280:
        return Geometry(math.nan, math.nan, math.nan, math.nan, False, math.nan)
    linked = flows > 1e-300
    steps = _steps_from(linked, _steps_from(linked, law.argmax()).argmax())
    exact = original.size <= MAX_EXACT_CUT_STATES
    conductance = _least_cut(flows, law) if exact else _sweep_cut(flows, law)
    if not np.isfinite(steps).all():
        return Geometry(math.nan, math.nan, math.nan, conductance, exact, math.nan)
    rayleigh = dirichlet_form(original, steps) / variance(original, steps)
    if original.size > MAX_PATH_STATES:
        return Geometry(math.nan, math.nan, math.nan, conductance, exact, rayleigh)
    return Geometry(*path_constants(np.where(linked, flows, 0), law), conductance, exact, rayleigh)


def _steps_from(linked: BoolArray, state: np.integer) -> FloatArray:
    steps, front, level = np.full(len(linked), np.inf), np.array([state]), 0
    while len(front):
        steps[front] = level
        front, level = np.flatnonzero(linked[front].any(axis=0) & (steps > level)), level + 1
    return steps


def _least_cut(flows: FloatArray, law: FloatArray) -> float:
    inside = (np.arange(1, 2 ** (len(law) - 1))[:, None] >> np.arange(len(law)) & 1).astype(float)
    cuts = ((inside @ flows) * (1 - inside)).sum(axis=1)
    return float(np.min(cuts / np.minimum(inside @ law, (1 - inside) @ law)))


def _sweep_cut(flows: FloatArray, law: FloatArray) -> float:
    """The least ratio among the level sets of the second eigenfunction."""
    root = np.sqrt(law)
    vector = top_pair(flows / root[:, None] / root - 3 * np.outer(root, root))[1]
    order = np.argsort(vector / root)
    from_above = np.cumsum(flows[np.ix_(order, order)], axis=0)
    cuts = np.triu(from_above, 1).sum(axis=1)[:-1]
    return float(np.min(cuts / np.minimum(np.cumsum(law[order])[:-1], np.cumsum(law[order[::-1]])[-2::-1])))
