"""Statistics over replicates, with their Monte Carlo errors. Replicates lie along the last axis."""

import bisect
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from estimators.arrays import BoolArray, FloatArray
from studies.risk_estimate import Binomial
from studies.summaries.verdicts import TAIL

QUANTILES = (0.05, 0.5, 0.9, 0.95, 0.99)


def mean_with_error(values: FloatArray, counted: BoolArray) -> tuple[FloatArray, FloatArray]:
    """The mean of the counted values, and its standard error."""
    count = counted.sum(axis=-1)
    with np.errstate(all="ignore"):
        mean = np.asarray(np.where(counted, values, 0).sum(axis=-1) / count)
        deviations = np.where(counted, values - mean[..., None], 0)
        return mean, np.sqrt((deviations**2).sum(axis=-1) / (count - 1) / count)


def quantiles_with_interval(values: FloatArray, counted: BoolArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Order statistics at ``QUANTILES``, and distribution-free bounds: NaN where the values are too few."""
    ordered = np.where(counted, values, np.nan)
    ordered.sort(axis=-1)
    count = np.where((counted & np.isnan(values)).any(axis=-1), 0, counted.sum(axis=-1))
    distinct, inverse = np.unique(count, return_inverse=True)
    ranks = np.array([_ranks(int(n)) for n in distinct])[inverse.reshape(count.shape)]
    picked = np.take_along_axis(ordered, np.maximum(ranks - 1, 0), axis=-1)
    picked[ranks == 0] = np.nan
    estimate, low, high = np.split(picked, 3, axis=-1)
    return estimate, low, high


@lru_cache(maxsize=1024)
def _ranks(count: int) -> list[int]:
    """Ranks from 1 of the quantiles, then of their lower and their upper bounds; 0 where there is none."""

    def binomial_quantile(level: float, chance: float) -> int:
        return bisect.bisect_left(range(count), level, key=lambda k: special.betaincc(k + 1, count - k, chance))

    estimates = [int(np.ceil(round(chance * count, 6))) for chance in QUANTILES]
    lows = [binomial_quantile(TAIL, chance) for chance in QUANTILES]
    highs = [binomial_quantile(1 - TAIL, chance) + 1 for chance in QUANTILES]
    return [rank if rank <= count else 0 for rank in (*estimates, *lows, *highs)]


def rate_with_interval(
    hits: ArrayLike, trials: ArrayLike, failed: ArrayLike = 0, *, tail: float = TAIL
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A proportion with its exact interval, as ``Binomial`` gives them; NaN without trials."""
    rate = Binomial(*np.broadcast_arrays(hits, trials, failed))
    return rate.value(), rate.low(tail), rate.high(tail)
