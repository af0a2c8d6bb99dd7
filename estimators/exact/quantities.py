"""The stationary law, gaps and mixing times of one chain, dense or sparse.

Each function takes whatever ``as_chain`` takes. A result is ``inf`` where it is infinite, and NaN where it is
undefined or cannot be resolved. Results are cached by matrix.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.chains.chain import MAX_DENSE_STATES, Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.classes import restricted, structure
from estimators.exact.distances import Curves, check_threshold, check_times, curves, first_times
from estimators.exact.gaps import Gaps
from estimators.exact.limits import ALWAYS_DENSE, MAX_POWER_STATES
from estimators.exact.pseudo import PseudoGap

if TYPE_CHECKING:
    from estimators.exact.reducible import Reducible
    from estimators.exact.sparse import Sparse


@lru_cache(maxsize=4)
def dense(chain: Chain) -> Gaps:
    """The chain as a stack of one."""
    return Gaps(chain.matrix[None], structure(chain).components)


def dense_array(source: ChainLike) -> Gaps | None:
    """A large, full and plainly valid array as a stack of one, which saves listing its edges as a ``Chain`` does."""
    if type(source) is not np.ndarray or source.dtype != float or source.ndim != 2 or len(source) != len(source.T):
        return None
    if not 128 < len(source) <= MAX_POWER_STATES or not np.abs(source.sum(axis=1) - 1).max() < 1e-13:
        return None
    least = source.min()
    return _from_bytes(source.tobytes()) if least > 0 or (least == 0 and np.mean(source > 0) > 1 / 16) else None


@lru_cache(maxsize=1)
def _from_bytes(content: bytes) -> Gaps:
    return Gaps(np.frombuffer(content).reshape(1, size := math.isqrt(len(content) // 8), size))


def limited(chain: Chain, what: str) -> Gaps:
    """:func:`dense`, for a computation that has no sparse form."""
    if chain.size > MAX_POWER_STATES:
        raise InputError(f"{chain.name} has {chain.size:,} states; the limit for {what} is {MAX_POWER_STATES:,}.")
    return dense(chain)


@lru_cache(maxsize=4)
def _sparse(chain: Chain) -> Sparse | Reducible:
    from estimators.exact.reducible import Reducible
    from estimators.exact.sparse import Solvers, Sparse

    solvers = Solvers(stationary_law, spectral_gap, absolute_gap)
    return Sparse(chain, solvers) if structure(chain).irreducible else Reducible(chain, solvers)


def quantity(chain: ChainLike, name: str) -> Any:
    """An attribute that both the dense and the sparse solver have, from the one that suits the chain."""
    if (stack := dense_array(chain)) is None:
        chain = as_chain(chain)
        if chain.size > ALWAYS_DENSE and (chain.edges < chain.size**2 / 16 or chain.size > MAX_DENSE_STATES):
            value = getattr(_sparse(chain), name)
            if chain.size > MAX_POWER_STATES or not np.isnan(getattr(value, "value", value)).any():
                return value
        stack = dense(chain)
    value = getattr(stack, name)
    return PseudoGap(value.value[0], value.k[0], value.high[0]) if isinstance(value, PseudoGap) else value[0]


def is_reversible(chain: ChainLike) -> bool:
    """Whether detailed balance holds, within a relative 1e-10, for a law that is positive everywhere."""
    return bool(quantity(chain, "reversible"))


def stationary_law(chain: ChainLike) -> FloatArray:
    """The stationary law π, which solves ``πP = π``.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.

    Returns
    -------
    numpy.ndarray
        A probability for each state, each with a small relative error however tiny it is. It is 0 on transient
        states, and NaN throughout if the chain has several closed classes.

    Examples
    --------
    >>> lazychain.stationary_law([[0.9, 0.1], [0.3, 0.7]])
    array([0.75, 0.25])
    """
    return quantity(chain, "law").copy()


def log_stationary_law(chain: ChainLike) -> FloatArray:
    """ln π, which is finite on recurrent states even where π is too small for a double."""
    return quantity(chain, "log_law").copy()


def stationary_laws(chain: ChainLike) -> list[FloatArray]:
    """The law of each closed class, over the states of that class."""
    chain = as_chain(chain)
    classes = structure(chain).closed_classes
    return [stationary_law(restricted(chain, states)) if len(states) > 1 else np.ones(1) for states in classes]


def spectral_gap(chain: ChainLike) -> float:
    """The spectral gap: 1 minus the largest real part of an eigenvalue other than the leading 1.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.

    Returns
    -------
    float
        For a reversible chain this is ``1 - λ₂``. It is 0 with several closed classes, and NaN if it cannot be
        resolved.

    Examples
    --------
    >>> round(lazychain.spectral_gap([[0.9, 0.1], [0.3, 0.7]]), 9)
    0.4
    """
    return float(quantity(chain, "spectral_gap"))


def absolute_gap(chain: ChainLike) -> float:
    """1 minus the second eigenvalue modulus."""
    return float(quantity(chain, "absolute_gap"))


def multiplicative_gap(chain: ChainLike) -> float:
    """The gap of the multiplicative reversibilisation ``P*P``, which is ``1 - σ₂²``; NaN if reducible."""
    return float(quantity(chain, "multiplicative_gap"))


def pseudo_spectral_gap(chain: ChainLike) -> PseudoGap:
    """The pseudo-spectral gap, which governs how fast a chain mixes even if it is not reversible.

    It is ``max_k γ((P^k)* P^k) / k``, where γ is the spectral gap and ``P*`` the time reversal.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.

    Returns
    -------
    PseudoGap
        ``value`` is the gap, ``k`` is where the maximum is attained, and no k gives more than ``high``. The gap is 0
        if the chain is periodic or has several closed classes. Otherwise it is NaN if there are transient states, or
        if it cannot be resolved.

    Examples
    --------
    >>> gap = lazychain.pseudo_spectral_gap([[0.9, 0.1], [0.3, 0.7]])
    >>> round(gap.value, 9), gap.k
    (0.64, 1)
    """
    gap = quantity(chain, "pseudo_gap")
    return PseudoGap(float(gap.value), 0 if math.isnan(gap.value) else int(gap.k), float(gap.high))


def mixing_time(chain: ChainLike, threshold: float = 0.25) -> float:
    """The first time t ≥ 1 at which the chain is within ``threshold`` of its stationary law, from every start.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.
    threshold : float
        A distance in total variation, between 0 and 1.

    Returns
    -------
    float
        A whole number of steps; ``inf`` if the chain never comes that close, and NaN if the time cannot be resolved
        or the chain has over 4,096 states.

    Examples
    --------
    >>> lazychain.mixing_time([[0.9, 0.1], [0.3, 0.7]])
    3.0
    >>> lazychain.mixing_time("cycle:d=8")  # It has period 2.
    inf
    """
    return mixing_times(chain, [(threshold, False)])[0]


def average_mixing_time(chain: ChainLike, threshold: float = 0.25) -> float:
    """The first t ≥ 1 with β(t) ≤ ``threshold``."""
    return mixing_times(chain, [(threshold, True)])[0]


def mixing_times(chain: ChainLike, goals: Sequence[tuple[float, bool]]) -> list[float]:
    """For each ``(threshold, average)``, the average mixing time or else the mixing time. They share their work."""
    chain = as_chain(chain)
    known, found = _known_times(chain), structure(chain)
    missing = [goal for goal in goals if goal not in known]
    if missing and chain.size <= MAX_POWER_STATES:
        known.update(zip(missing, first_times(dense(chain), missing)[:, 0].tolist(), strict=True))
    elif missing:
        floor = 1 - 1 / found.period if len(found.periods) == 1 else 1
        known.update({goal: math.inf if check_threshold(goal[0]) < floor else math.nan for goal in missing})
    return [known[goal] for goal in goals]


@lru_cache(maxsize=4)
def _known_times(chain: Chain) -> dict[tuple[float, bool], float]:
    return {}


def distance_curves(chain: ChainLike, times: ArrayLike) -> Curves:
    """d(t), β(t) and χ² at these times, which may be 0 or as large as 1e40; NaN with several closed classes."""
    result = _curves(as_chain(chain), tuple(check_times(times)))
    return Curves(*(values[0].copy() for values in vars(result).values()))


@lru_cache(maxsize=4)
def _curves(chain: Chain, times: tuple[int, ...]) -> Curves:
    return curves(limited(chain, "distances to stationarity"), times, chi_square=True)
