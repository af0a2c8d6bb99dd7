"""Estimators of the least stationary probability π*."""

from estimators.arrays import FloatArray
from estimators.estimation.plug_in import fitted_matrix
from estimators.estimation.problems import Estimator, Tuning
from estimators.estimation.sample import Sample
from estimators.exact import batched


def least_frequency(sample: Sample, tuning: Tuning) -> FloatArray:
    """``min_i #{t: X_t = i} / m``. It is 0 while a state is unseen, and biased low under ties."""
    return sample.visits.min(axis=-1) / sample.length


def plug_in(sample: Sample, tuning: Tuning) -> FloatArray:
    return batched.stationary_law(fitted_matrix(sample.counts)).min(axis=-1)


PI_MIN_ESTIMATORS = {"frequency": Estimator(least_frequency), "plug-in": Estimator(plug_in)}
