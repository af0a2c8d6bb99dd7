"""The longest of a chain's own time scales. On shorter trajectories an estimator can be right by luck."""

import math
from functools import lru_cache

import numpy as np

from estimators import exact
from estimators.chains import Chain

_DENSE_STATES = 256


def time_scale(chain: Chain, alpha: float) -> float:
    """In steps of the α-lazy chain: the longer of its relaxation time and the longest mean wait for a state.

    That wait is at least ``1/π_min - 1``, and includes the wait for any rare transition that the way there needs.
    The relaxation time adds those that break a near period. NaN where a solver cannot resolve one of them.
    """
    return float(np.max([1, _longest_wait(chain) / (1 - alpha), _relaxation_time(chain, alpha)]))


@lru_cache(maxsize=4)
def _longest_wait(chain: Chain) -> float:
    """A reducible chain may wait for ever, so only its relaxation time counts."""
    if not exact.is_irreducible(chain):
        return 0.0
    if chain.size <= _DENSE_STATES:
        return float(exact.hitting_times(chain).max())
    # All hitting times cost d³. In their place: the time between arrivals at a state, and a bound on the mixing time.
    moves = chain.sources != chain.targets
    log_law = exact.log_stationary_law(chain)
    log_arrivals = log_law + np.log(np.bincount(chain.sources[moves], chain.probabilities[moves], chain.size))
    with np.errstate(over="ignore", divide="ignore"):
        return float(np.maximum(np.exp(-log_arrivals.min()), -log_law.min() / exact.spectral_gap(chain)))


def _relaxation_time(chain: Chain, alpha: float) -> float:
    """Of the slowest mode that fades. Those of a period never do, and a trajectory shows them at once."""
    periods = exact.structure(chain).periods
    lasting = len(periods) if alpha else sum(periods)
    if chain.size > _DENSE_STATES:
        gap = exact.absolute_gap(chain.lazy(alpha)) if lasting == 1 else 1.0
    else:
        moduli = np.sort(np.abs(alpha + (1 - alpha) * _eigenvalues(chain)))
        gap = 1 - moduli[:-lasting].max(initial=0)
    return math.inf if gap <= 0 else 1 / gap


@lru_cache(maxsize=4)
def _eigenvalues(chain: Chain) -> np.ndarray:
    return np.linalg.eigvals(chain.matrix)
