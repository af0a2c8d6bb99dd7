"""Deviation bounds for averages along a β-mixing trajectory. They need a stationary start.

The trajectory is cut into B blocks of s steps, B even, and f has mean 0 under π and ``|f| ≤ 1``.
"""

import math
from collections.abc import Callable

from estimators.errors import InputError
from estimators.numbers import check_fraction


def yu_bound(*, blocks: int, beta: float, epsilon: float) -> float:
    """Yu (1994): the average of f passes ε with chance at most ``2 exp(-Bε²/4) + 2(B - 1)β(s)``."""
    if blocks < 2 or blocks % 2:
        raise InputError(f"the number of blocks must be even and positive, not {blocks}.")
    if not (0 <= beta <= 1 and epsilon > 0):
        raise InputError(f"beta must lie in [0, 1] and epsilon above 0, not {beta:g} and {epsilon:g}.")
    return min(1.0, 2 * math.exp(-blocks * epsilon**2 / 4) + 2 * (blocks - 1) * beta)


def uniform_bound(*, blocks: int, beta: float, deviation: float, rademacher: float) -> float:
    """Mohri and Rostamizadeh (2008): the chance that the largest average over a class passes ``deviation``.

    ``rademacher`` is the class's Rademacher complexity on B points. Twice that is spent before Yu's bound applies.
    """
    if not rademacher >= 0:
        raise InputError(f"a Rademacher complexity is at least 0, not {rademacher:g}.")
    epsilon = deviation - 2 * rademacher
    return yu_bound(blocks=blocks, beta=beta, epsilon=epsilon) if epsilon > 0 else 1.0


def deviation_length(average_mixing_time: Callable[[float], float], *, epsilon: float, delta: float) -> float:
    """A length at which both bounds are at most δ: ``B · t#(δ/(4B))``, for the least even ``B ≥ 4 ln(4/δ)/ε²``."""
    least = 4 * math.log(4 / check_fraction("delta", delta)) / check_fraction("epsilon", epsilon) ** 2
    blocks = 2 * math.ceil(least / 2)
    return blocks * average_mixing_time(delta / (4 * blocks))


def polynomial_mixing_time(scale: float, power: float) -> Callable[[float], float]:
    """The bound ``t#(ξ) ≤ ⌈(β₁/ξ)^(1/b)⌉`` where ``β(s) ≤ β₁/s^b``, for :func:`deviation_length`."""
    if not (scale > 0 and power > 0):
        raise InputError(f"scale and power must be positive, not {scale:g} and {power:g}.")
    return lambda threshold: math.ceil((scale / threshold) ** (1 / power))
