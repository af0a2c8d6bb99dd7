"""A posterior interval for the absolute gap, with deeptime."""

import numpy as np
from deeptime.markov.msm import BayesianMSM


def gap_interval(counts: np.ndarray, draws: int) -> np.ndarray:
    posterior = BayesianMSM(draws, reversible=False).fit_fetch(counts.astype(float), ignore_counting_mode=True)
    return np.quantile([1 - abs(model.eigenvalues(2)[1]) for model in posterior.samples], [0.025, 0.975])
