"""The stationary law, gaps and mixing times of one chain, dense or sparse.

Each function takes whatever ``as_chain`` takes. A result is ``inf`` where it is infinite, and NaN where it is
undefined or cannot be resolved. Results are cached by matrix.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.chain import MAX_DENSE_STATES, Chain
from estimators.errors import InputError
from estimators.exact.classes import chain_of, restricted, structure
from estimators.exact.distances import Curves, check_threshold, check_times, curves, first_times
from estimators.exact.gaps import Gaps
from estimators.exact.pseudo import PseudoGap

ALWAYS_DENSE = 1200
"""Up to this size, dense methods are used however few the edges are."""
MAX_POWER_STATES = 4096
"""The limit for whatever needs every row of a power of the matrix, or every eigenvalue."""


@lru_cache(maxsize=4)
def dense(chain: Chain) -> Gaps:
    """The chain as a stack of one."""
    return Gaps(chain.matrix[None], structure(chain).components)


def dense_array(source: Any) -> Gaps | None:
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
def _sparse(chain: Chain) -> Any:
    from estimators.exact.reducible import Reducible
    from estimators.exact.sparse import Sparse

    return Sparse(chain) if structure(chain).irreducible else Reducible(chain)


def quantity(chain: Any, name: str) -> Any:
    """An attribute that both the dense and the sparse solver have, from the one that suits the chain."""
    if (stack := dense_array(chain)) is None:
        chain = chain_of(chain)
        if chain.size > ALWAYS_DENSE and (chain.edges < chain.size**2 / 16 or chain.size > MAX_DENSE_STATES):
            value = getattr(_sparse(chain), name)
            if chain.size > MAX_POWER_STATES or not np.isnan(getattr(value, "value", value)).any():
                return value
        stack = dense(chain)
    value = getattr(stack, name)
    return PseudoGap(value.value[0], value.k[0], value.high[0]) if isinstance(value, PseudoGap) else value[0]


def is_reversible(chain: Any) -> bool:
    """Whether detailed balance holds, within a relative 1e-10, for a law that is positive everywhere."""
    return bool(quantity(chain, "reversible"))


def stationary_law(chain: Any) -> FloatArray:
    """π, each entry with a small relative error: 0 on transient states, and NaN with several closed classes."""
    return quantity(chain, "law").copy()


def log_stationary_law(chain: Any) -> FloatArray:
    """ln π, which is finite on recurrent states even where π is too small for a double."""
    return quantity(chain, "log_law").copy()


def stationary_laws(chain: Any) -> list[FloatArray]:
    """The law of each closed class, over the states of that class."""
    chain = chain_of(chain)
    classes = structure(chain).closed_classes
    return [stationary_law(restricted(chain, states)) if len(states) > 1 else np.ones(1) for states in classes]


def spectral_gap(chain: Any) -> float:
    """``1 - λ₂``; in general, 1 minus the largest real part of an eigenvalue other than the leading 1."""
    return float(quantity(chain, "spectral_gap"))


def absolute_gap(chain: Any) -> float:
    """1 minus the second eigenvalue modulus."""
    return float(quantity(chain, "absolute_gap"))


def multiplicative_gap(chain: Any) -> float:
    """The gap of the multiplicative reversibilisation ``P*P``, which is ``1 - σ₂²``; NaN if reducible."""
    return float(quantity(chain, "multiplicative_gap"))


def pseudo_spectral_gap(chain: Any) -> PseudoGap:
    """``max_k γ((P^k)* P^k) / k``: 0 if periodic or with several closed classes, else NaN with transient states."""
    gap = quantity(chain, "pseudo_gap")
    return PseudoGap(float(gap.value), 0 if math.isnan(gap.value) else int(gap.k), float(gap.high))


def mixing_time(chain: Any, threshold: float = 0.25) -> float:
    """The first t ≥ 1 with d(t) ≤ ``threshold``."""
    return mixing_times(chain, [(threshold, False)])[0]


def average_mixing_time(chain: Any, threshold: float = 0.25) -> float:
    """The first t ≥ 1 with β(t) ≤ ``threshold``."""
    return mixing_times(chain, [(threshold, True)])[0]


def mixing_times(chain: Any, goals: Sequence[tuple[float, bool]]) -> list[float]:
    """For each ``(threshold, average)``, the average mixing time or else the mixing time. They share their work."""
    chain = chain_of(chain)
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


def distance_curves(chain: Any, times: Any) -> Curves:
    """d(t), β(t) and χ² at these times, which may be 0 or as large as 1e40; NaN with several closed classes."""
    result = _curves(chain_of(chain), tuple(check_times(times)))
    return Curves(*(values[0].copy() for values in vars(result).values()))


@lru_cache(maxsize=4)
def _curves(chain: Chain, times: tuple[int, ...]) -> Curves:
    return curves(limited(chain, "distances to stationarity"), times, chi_square=True)
