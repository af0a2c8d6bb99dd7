"""Fried and Wolfer's framework (§3.1): estimation problems, and extending their solutions.

A problem is a parameter θ of chains with a distance ρ. An extension (φ, g, ℓ) solves it for M by
solving it for φ(M) within ℓ(ε) and pulling the estimate back through g. By Theorem 1.1 that works if

    ρ(x, θ(φ(M))) < ℓ(ε)  implies  ρ(g(x), θ(M)) < ε.
"""

from collections.abc import Callable
from dataclasses import dataclass

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain


@dataclass(frozen=True)
class Problem[Parameter]:
    parameter: Callable[[Chain], Parameter]
    """θ."""
    distance: Callable[[FloatArray, Parameter], FloatArray]
    """ρ, from a batch of estimates to the parameter."""


def _unchanged(estimates: FloatArray) -> FloatArray:
    return estimates


@dataclass(frozen=True)
class Extension:
    """A way to estimate a chain's parameter by observing another chain: Fried and Wolfer's triple (φ, g, ℓ).

    To estimate the parameter of a chain M within ε, observe φ(M), estimate its parameter within ℓ(ε), and pull that
    estimate back through g. Laziness is the built-in example, with ``φ(M) = αI + (1 - α)M``. The ``transition-matrix``
    study takes any other as a function from α to an ``Extension``.

    Parameters
    ----------
    transform : callable
        φ. From a :class:`Chain` to the chain that is observed, as a chain or a matrix.
    pull_back : callable
        g. From estimates for φ(M), one for each replicate along the first axis, and ε, to estimates for M.
    accuracy : callable
        ℓ. From ε to how closely the parameter of φ(M) must be estimated. The theory's length is that for this accuracy.
    prepare : callable, optional
        A first part of g that does not depend on ε, and so is done once for all values of ε.

    Examples
    --------
    A chain that jumps to a uniformly random state with chance α:

    >>> def teleport(alpha):
    ...     return lazychain.Extension(
    ...         transform=lambda chain: (1 - alpha) * chain.matrix + alpha / chain.size,
    ...         pull_back=lambda estimates, epsilon: (estimates - alpha / estimates.shape[-1]) / (1 - alpha),
    ...         accuracy=lambda epsilon: (1 - alpha) * epsilon,
    ...     )
    >>> teleport(0.5).transform(lazychain.as_chain([[0, 1], [1, 0]])).tolist()
    [[0.25, 0.75], [0.75, 0.25]]
    """

    transform: Callable[[Chain], Chain | FloatArray]
    pull_back: Callable[[FloatArray, float], FloatArray]
    accuracy: Callable[[float], float]
    prepare: Callable[[FloatArray], FloatArray] = _unchanged


def lazy_extension(alpha: float) -> Extension:
    """The α-lazy extension of a parameter that laziness preserves: g and ℓ are the identity (Example 3.2(a))."""
    return Extension(
        transform=lambda chain: chain.lazy(alpha),
        pull_back=lambda estimates, epsilon: estimates,
        accuracy=lambda epsilon: epsilon,
    )
