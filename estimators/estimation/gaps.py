"""Estimators of the pseudo-spectral gap γ_ps, and of the absolute gap γ* of a reversible chain.

From a lazy trajectory they estimate the gap of the lazy chain. That cannot be converted back: two chains
whose gaps are 0 and 1 have lazy versions with the same gap (Fried and Wolfer, Theorem 1.2 and Example 3.4).
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.estimation.plug_in import balanced, fitted_matrix, spectral_norm
from estimators.estimation.problems import Estimator, Tuning
from estimators.estimation.sample import Sample, Skip
from estimators.exact import batched

_AMPLIFIED_ENOUGH = 3 / 8
_AMPLIFIED_POINTS = 32
_SEARCH_FLOPS = 2e10


def count_operator(counts: IntArray) -> FloatArray:
    """``L̂_ij = T_ij / √(n_i n_j)``, where ``T = N + 1/d`` and n holds its row sums."""
    smoothed = counts + 1 / counts.shape[-1]
    root = np.sqrt(smoothed.sum(axis=-1))
    return smoothed / (root[..., :, None] * root[..., None, :])


def second_singular_value(counts: IntArray) -> FloatArray:
    """σ₂(L̂), or 1 where a state was never left: a path that misses part of the chain would fake mixing."""
    operator = count_operator(counts)
    values = np.sqrt(np.clip(np.linalg.eigvalsh(operator.mT @ operator)[..., -2], 0, 1))
    return np.where(counts.any(axis=-1).all(axis=-1), values, 1.0)


def symmetrised_gap(operator: FloatArray) -> FloatArray:
    """``1 - max(λ₂, |λ_d|)`` of ``(L + Lᵀ)/2``."""
    values = np.linalg.eigvalsh(operator + operator.mT) / 2
    return np.clip(1 - np.maximum(values[..., -2], np.abs(values[..., 0])), 0, 1)


def offset_skips(max_lag: int) -> list[Skip]:
    """The paths ``X_{r+k}, X_{r+2k}, ...`` for each lag k and offset r below k."""
    pairs = [(lag, offset) for lag in range(1, max_lag + 1) for offset in range(lag)]
    return [Skip(lag, offset + lag - 1, table) for table, (lag, offset) in enumerate(pairs)]


def skipped_gap_of(tables: IntArray, max_lag: int) -> FloatArray:
    """``max_k mean_r(1 - σ₂(L̂^(k,r))²) / k`` from the tables of :func:`offset_skips`."""
    best = np.zeros(len(tables))
    for lag in range(1, max_lag + 1):
        open_ = np.flatnonzero(lag * best < 1)  # A term is at most 1/k.
        first = lag * (lag - 1) // 2
        terms = 1 - second_singular_value(tables[open_, first : first + lag]) ** 2
        best[open_] = np.maximum(best[open_], terms.sum(axis=-1) / lag**2)
    return best


def best_over_lags(
    sample: Sample,
    max_lag: int,
    rate_of: Callable[[IntArray, int], FloatArray],
    tables: Callable[[int], IntArray] | None = None,
) -> FloatArray:
    """``rate_of`` the tables of the lags up to ``max_lag``, by default one for each.

    The term at lag k is at most 1/k. So the one-step counts rule out the later lags, and for a quick chain all.
    """
    if sample.pieces is not None:
        first = rate_of(sample.counts[:, None], 1)
        max_lag = max(1, int(np.sum(np.arange(1, max_lag + 1) * first.min() < 1)))
        if max_lag == 1:
            return first
    return rate_of(tables(max_lag) if tables else sample.skipped(range(1, max_lag + 1)), max_lag)


def skipped(sample: Sample, tuning: Tuning) -> FloatArray:
    """Wolfer and Kontorovich's (2019) estimator. Stopping at lag K costs at most 1/K."""
    return best_over_lags(sample, tuning.max_lag, skipped_gap_of, lambda lags: sample.tally(offset_skips(lags)))


def _best_term(tables: IntArray, power: int) -> FloatArray:
    """``max_k (1 - σ₂^power) / k``, where table k - 1 is that of the path skipped by k."""
    best = np.zeros(len(tables))
    for lag in range(1, tables.shape[1] + 1):
        open_ = np.flatnonzero(lag * best < 1)
        best[open_] = np.maximum(best[open_], (1 - second_singular_value(tables[open_, lag - 1]) ** power) / lag)
    return best


def dilation(sample: Sample, tuning: Tuning) -> FloatArray:
    """Estimates ``γ_dps = max_k (1 - σ₂(L^k)) / k``, which lies between γ_ps/2 and γ_ps."""
    return best_over_lags(sample, tuning.max_lag, lambda tables, _: _best_term(tables, power=1))


def amplified(sample: Sample, tuning: Tuning) -> FloatArray:
    """Skip by 1, 2, 4, ... until the gap seen passes 3/8, then scale back. NaN if the data run out first.

    It is right only within a constant factor, however long the trajectory.
    """
    estimates = np.full(len(sample.visits), np.nan)
    strides = [2**p for p in range(64) if (sample.length - 1) // 2**p + 1 > _AMPLIFIED_POINTS]
    if not strides:
        return estimates
    # The base estimator tries lags up to 16 strides, but only the first two have terms that can pass 3/8.
    tables = sample.skipped([*strides, 2 * strides[-1]])
    for level, stride in enumerate(strides):
        open_ = np.flatnonzero(np.isnan(estimates))
        gaps = _best_term(tables[open_, level : level + 2], power=2)
        estimates[open_] = np.where(gaps > _AMPLIFIED_ENOUGH, gaps / stride, np.nan)
    return estimates


def plug_in_pseudo_gap(sample: Sample, tuning: Tuning) -> FloatArray:
    return batched.pseudo_spectral_gap(fitted_matrix(sample.counts)).value


def symmetrised(sample: Sample, tuning: Tuning) -> FloatArray:
    """Hsu, Kontorovich and Szepesvári's estimator, from ``L̂_ij = N_ij / ((m - 1) √(π̂_i π̂_j))``."""
    root = np.sqrt(np.maximum(sample.visits, 1) * (max(sample.length - 1, 1) / sample.length))
    return symmetrised_gap(sample.counts / (root[:, :, None] * root[:, None, :]))


def plug_in_absolute_gap(sample: Sample, tuning: Tuning) -> FloatArray:
    return batched.absolute_gap(fitted_matrix(sample.counts))


class BestRate(NamedTuple):
    rate: float
    lag: float
    """The first k that attains it."""


def best_rate(chain: Chain, coefficient: Callable[[FloatArray], float]) -> BestRate:
    """``max_k (1 - coefficient(P^k)) / k``: 0 for a periodic chain, and NaN for one too slow to search."""
    best, power = BestRate(0.0, 1), chain.matrix
    if exact.period(chain) > 1:
        return best
    for k in range(1, 2 + int(_SEARCH_FLOPS / (chain.size**3 + 1e5))):
        rate, power = (1 - coefficient(power)) / k, power @ chain.matrix
        if rate > best.rate:
            best = BestRate(rate, k)
        if (k + 1) * best.rate >= 1:
            return best
    return BestRate(np.nan, np.nan)


@lru_cache(maxsize=16)
def best_dilation(chain: Chain) -> BestRate:
    if exact.is_reversible(chain):
        return BestRate(exact.absolute_gap(chain), 1)
    law = exact.stationary_law(chain)
    return best_rate(chain, lambda power: float(spectral_norm(balanced(power - law, law))))


def dilated_gap(chain: Chain) -> float:
    """γ_dps. For a reversible chain it is γ*."""
    return best_dilation(chain).rate


def offset_tables(tuning: Tuning) -> int:
    """How many tables :func:`offset_skips` fills."""
    return tuning.max_lag * (tuning.max_lag + 1) // 2


PSEUDO_GAP_ESTIMATORS = {
    "plug-in": Estimator(plug_in_pseudo_gap),
    "skipped": Estimator(skipped, tables=offset_tables),
    "amplified": Estimator(amplified, tables=lambda tuning: 40),
    "dilation": Estimator(dilation, tables=lambda tuning: tuning.max_lag, target=dilated_gap),
}
ABSOLUTE_GAP_ESTIMATORS = {"symmetrised": Estimator(symmetrised), "plug-in": Estimator(plug_in_absolute_gap)}
