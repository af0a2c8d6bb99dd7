"""Fried and Wolfer's framework (§3.1): estimation problems, and extending their solutions.

A problem is a parameter θ of chains with a distance ρ. An extension (φ, g, ℓ) solves it for M by
solving it for φ(M) within ℓ(ε) and pulling the estimate back through g. By Theorem 1.1 that works if

    ρ(x, θ(φ(M))) < ℓ(ε)  implies  ρ(g(x), θ(M)) < ε.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain


@dataclass(frozen=True)
class Problem:
    parameter: Callable[[Chain], Any]
    """θ."""
    distance: Callable[[FloatArray, Any], FloatArray]
    """ρ, from a batch of estimates to the parameter."""


def _unchanged(estimates: FloatArray) -> FloatArray:
    return estimates


@dataclass(frozen=True)
class Extension:
    transform: Callable[[Chain], Any]
    """φ: a chain or a matrix."""
    pull_back: Callable[[FloatArray, float], FloatArray]
    """g, of a batch of estimates and ε."""
    accuracy: Callable[[float], float]
    """ℓ: how closely the parameter of φ(M) must be estimated. The theory's length is that for this accuracy."""
    prepare: Callable[[FloatArray], FloatArray] = _unchanged
    """A first part of g that does not depend on ε, and so is done once for all of them."""


def lazy_extension(alpha: float) -> Extension:
    """The α-lazy extension of a parameter that laziness preserves: g and ℓ are the identity (Example 3.2(a))."""
    return Extension(
        transform=lambda chain: chain.lazy(alpha),
        pull_back=lambda estimates, epsilon: estimates,
        accuracy=lambda epsilon: epsilon,
    )
