"""Estimators of the mixing time: by plug-in, and by contraction (Wolfer, 2020)."""

from functools import lru_cache

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.estimation.gaps import BestRate, best_over_lags, best_rate
from estimators.estimation.plug_in import fitted_matrix
from estimators.estimation.problems import Estimator, Tuning
from estimators.estimation.sample import Sample
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.exact import batched


def contraction_coefficient(matrices: FloatArray) -> FloatArray:
    """Dobrushin's ``κ = max_{i,j} TV(P_i, P_j)``, of matrices shaped ``(..., d, d)``."""
    columns = np.ascontiguousarray(matrices.reshape(-1, *matrices.shape[-2:]).mT)
    largest = np.empty(len(columns))
    _largest_row_distance(columns, np.empty(matrices.shape[-1]), largest)
    return np.minimum(largest / 2, 1).reshape(matrices.shape[:-2])


@kernel
def _largest_row_distance(columns: FloatArray, distances: FloatArray, out: FloatArray) -> None:
    size = len(distances)
    for matrix in range(len(out)):
        largest = 0.0
        for i in range(size):
            for j in range(i):
                distances[j] = 0.0
            for column in range(size):
                entry = columns[matrix, column, i]
                for j in range(i):
                    distances[j] += abs(columns[matrix, column, j] - entry)
            for j in range(i):
                largest = max(largest, distances[j])
        out[matrix] = largest


def contraction_rate_of(tables: IntArray) -> FloatArray:
    """``max_s (1 - κ(P̂^(s))) / s``. A lag with an unvisited row counts as κ = 1, or it could fake contraction."""
    rates = 1 - contraction_coefficient(empirical_matrix(tables))
    rates[~tables.any(axis=-1).all(axis=-1) | (rates < 1e-14)] = 0
    return (rates / np.arange(1, tables.shape[1] + 1)).max(axis=-1)


def contraction(sample: Sample, tuning: Tuning) -> FloatArray:
    """Estimates ``1 / (1 - κ_gen)``, which is within a factor 3 of t_mix(1/4)."""
    with np.errstate(divide="ignore"):
        return 1 / best_over_lags(sample, tuning.max_lag, lambda tables, _: contraction_rate_of(tables))


def plug_in(sample: Sample, tuning: Tuning) -> FloatArray:
    return batched.mixing_time(fitted_matrix(sample.counts), tuning.threshold)


@lru_cache(maxsize=16)
def best_contraction(chain: Chain) -> BestRate:
    """``1 - κ_gen = max_s (1 - κ(P^s)) / s``."""
    return best_rate(chain, lambda power: float(contraction_coefficient(power)))


def contraction_time(chain: Chain) -> float:
    """``1 / (1 - κ_gen)``."""
    rate = best_contraction(chain).rate
    return np.inf if rate == 0 else 1 / rate


MIXING_TIME_ESTIMATORS = {
    "plug-in": Estimator(plug_in),
    "contraction": Estimator(contraction, tables=lambda tuning: tuning.max_lag, target=contraction_time),
}
