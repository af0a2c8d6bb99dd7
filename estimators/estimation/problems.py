"""Scalar estimation problems, the record of an estimator, and the lengths that the theory asks for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray
from estimators.broadcasting import Numbers
from estimators.chains.chain import Chain
from estimators.estimation.framework import Problem
from estimators.estimation.sample import Sample


@dataclass(frozen=True)
class Tuning:
    """The settings that estimators may read."""

    max_lag: int = 10
    """K or S: the longest skip."""
    threshold: float = 0.25
    """ξ of mixing times."""

    @property
    def limit(self) -> float:
        """ξ with room for rounding, since exact ties occur."""
        return self.threshold * (1 + 1e-12)


@dataclass(frozen=True)
class Estimator[Estimates]:
    estimate: Callable[[Sample, Tuning], Estimates]
    """From a ``Sample`` to one estimate for each of its trajectories."""
    tables: Callable[[Tuning], int] | None = None
    """How many tables of skipped counts it needs at most. ``None`` if one-step counts are enough."""
    target: Callable[[Chain], float] | None = None
    """What it is meant to converge to, where that is not the problem's parameter."""


def absolute_error(estimate: FloatArray, truth: float) -> FloatArray:
    return np.abs(estimate - truth)


def relative_error(estimate: FloatArray, truth: float) -> FloatArray:
    """``|x/y - 1|``. A truth of 0 or infinity is met only exactly."""
    if truth in (0, np.inf):
        return np.where(estimate == truth, 0.0, np.inf)
    return np.abs(estimate / truth - 1)


def reciprocal_error(estimate: FloatArray, truth: float) -> FloatArray:
    """The relative error of ``1/x``: of a relaxation time, from gaps."""
    with np.errstate(divide="ignore"):
        return relative_error(1 / estimate, 1 / np.float64(truth))


ERRORS = {"absolute": absolute_error, "relative": relative_error, "relaxation": reciprocal_error}

PI_MIN_PROBLEM = Problem(lambda chain: float(exact.stationary_law(chain).min()), relative_error)
"""Example 3.2(a). Laziness preserves π, so ``lazy_extension`` extends its solutions to periodic chains."""


def pi_min_sample_complexity(
    *, pi_min: Numbers, lazy_gap: Numbers, alpha: Numbers, epsilon: Numbers, delta: Numbers
) -> Numbers:
    """Fried and Wolfer's Lemma 4.2 with its unknown constant set to 1: a scaling law, not a guarantee."""
    with np.errstate(divide="ignore"):
        return np.log(1 / (pi_min * delta)) / (((1 - alpha) * epsilon) ** 2 * pi_min * lazy_gap)


def gap_sample_complexity(
    *, states: Numbers, pi_min: Numbers, gap: Numbers, accuracy: Numbers, delta: Numbers
) -> Numbers:
    """The m at which Hsu et al.'s error ``√(ln(d/δ) ln(m/(π* δ)) / (π* γ m))`` falls to ``accuracy``."""
    with np.errstate(divide="ignore"):
        length = scale = np.log(states / delta) / (pi_min * gap * accuracy**2)
        for _ in range(30):
            length = scale * np.maximum(1, np.log(length / (pi_min * delta)))
    return length
