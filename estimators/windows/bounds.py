"""Bounds on the number of samples that tell two laws apart, over any arrays that broadcast.

They take logarithms, since ``λ^2t`` underflows. A bound is ``inf`` for an impossible test, and past 1.8e308.
"""

import numpy as np

from estimators.broadcasting import Numbers


def inverse_distance(log_distance: Numbers) -> Numbers:
    """``1 / D_t``: the scale of the sample complexity where likelihood ratios are bounded."""
    with np.errstate(over="ignore"):
        return np.exp(-log_distance)


def theorem_6_samples(log_distance: Numbers, ratio_bound: Numbers, delta: Numbers) -> Numbers:
    """``16 ε^(-5/2) ln(1/δ) / D_t`` samples bring the error of the likelihood-ratio test below δ."""
    with np.errstate(divide="ignore"):
        return inverse_distance(log_distance + 2.5 * np.log(ratio_bound) - np.log(16 * np.log(1 / delta)))


def theorem_7_samples(log_distance: Numbers, ratio_bound: Numbers, delta: Numbers) -> Numbers:
    """With at most ``8 ε δ² / D_t`` samples, every test errs with probability at least ``1/2 - δ``."""
    constant = 8 * ratio_bound * delta**2
    with np.errstate(divide="ignore"):  # Equal laws defeat any number of samples, even if ε = 0.
        return inverse_distance(log_distance - np.log(constant + (log_distance == -np.inf)))


def sufficient_samples(log_exponent: Numbers, delta: Numbers) -> Numbers:
    """``⌈ln(1/δ) / B⌉`` samples keep both errors within δ, for any two laws. ``B = -ln Σ_x √(μ_x μ′_x)``."""
    return np.maximum(1, np.ceil(inverse_distance(log_exponent - np.log(np.log(1 / delta)))))


def necessary_samples(log_exponent: Numbers, delta: Numbers) -> Numbers:
    """No test keeps both errors within δ < 1/2 on fewer than ``ln(1 / (4δ(1 - δ))) / 2B`` samples.

    The total variation between n samples must reach ``1 - 2δ``, and is at most ``√(1 - exp(-2nB))``.
    """
    evidence = -np.log(4 * delta * (1 - delta)) / 2 + (delta >= 0.5)
    return np.maximum(1, np.ceil(inverse_distance(log_exponent - np.log(evidence)) * (1 - 1e-12))) ** (delta < 0.5)
