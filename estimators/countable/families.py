"""Two chains on 0, 1, 2, ... whose mixing time is infinite, and whose average mixing time is finite."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import zeta

from estimators import exact
from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.chains.families import birth_death
from estimators.countable.kernels import (
    countdown_distances,
    countdown_start,
    countdown_steps,
    geometric,
    reflected_steps,
)
from estimators.errors import InputError
from estimators.numbers import check_alpha
from estimators.specs import by_name, expand_spec, only_member

_PIECE_STEPS = 2**20
_WINDOW = 1024
_HORIZON = 256


@dataclass(frozen=True)
class CountableChain(ABC):
    parameter: float
    alpha: float = 0.0

    def lazy(self, alpha: float) -> Self:
        return replace(self, alpha=1 - (1 - self.alpha) * (1 - check_alpha(alpha)))

    def pieces(self, length: int, generator: WordArray, start: int | None = None) -> Iterator[IntArray]:
        """A trajectory from ``start``, by default from the stationary law. ``generator`` is left as it is."""
        generator = generator.copy()
        state = self._stationary_state(generator) if start is None else start
        for first in range(0, length, _PIECE_STEPS):
            path = np.empty(min(_PIECE_STEPS, length - first) + 1, np.int64)
            path[0] = state
            self._walk(generator, path)
            state = path[-1]
            yield path[:-1]

    @abstractmethod
    def beta(self, lag: int) -> float:
        """β(s), or NaN where it is not resolved."""

    @abstractmethod
    def average_mixing_time(self, threshold: float = 0.25) -> float: ...

    @abstractmethod
    def _stationary_state(self, generator: WordArray) -> int: ...

    @abstractmethod
    def _walk(self, generator: WordArray, path: IntArray) -> None: ...


class ReflectedWalk(CountableChain):
    """``π_k = (1 - ρ)ρ^k``, where ``ρ = up / (1 - up)``."""

    def beta(self, lag: int) -> float:
        return float(exact.distance_curves(_finite_walk(self), [lag]).average[0])

    def average_mixing_time(self, threshold: float = 0.25) -> float:
        return exact.average_mixing_time(_finite_walk(self), threshold)

    def _stationary_state(self, generator: WordArray) -> int:
        return geometric(generator, self.parameter / (1 - self.parameter))

    def _walk(self, generator: WordArray, path: IntArray) -> None:
        reflected_steps(generator, self.parameter, self.alpha, path)


@lru_cache(maxsize=4)
def _finite_walk(walk: ReflectedWalk) -> Chain:
    """The walk held below a state beyond which π has mass 1e-17. Only the exact values use it."""
    up = walk.parameter
    states = 2 + math.ceil(math.log(1e-17) / math.log(up / (1 - up)))
    return Chain.from_matrix(birth_death(states, up, 1 - up)).lazy(walk.alpha)


class Countdown(CountableChain):
    """``k → k - 1``, and ``0 → k`` with chance ``f_k ∝ (k + 1)^-(b + 2)``; so ``π_k ∝ Σ_{j≥k} f_j``."""

    def beta(self, lag: int) -> float:
        return float(_countdown_curve(self)[lag]) if lag <= _HORIZON else math.nan

    def average_mixing_time(self, threshold: float = 0.25) -> float:
        within = np.flatnonzero(_countdown_curve(self)[1:] <= threshold)
        return float(within[0] + 1) if len(within) else math.nan

    def _stationary_state(self, generator: WordArray) -> int:
        return countdown_start(generator, self.parameter)

    def _walk(self, generator: WordArray, path: IntArray) -> None:
        countdown_steps(generator, self.parameter, 1 / zeta(self.parameter + 2), self.alpha, path)


@lru_cache(maxsize=4)
def _countdown_curve(chain: Countdown) -> FloatArray:
    """``β(s) = Σ_x π_x Σ_y (P^s_xy - π_y)₊`` for s up to the horizon, over a window of states.

    From beyond the window, the chain is still counting down, at distance 1 but for the mass of a few far
    states. And a jump beyond it lands with less than π's own mass there, so it adds nothing to the sum.
    """
    b, states = chain.parameter, np.arange(1.0, _WINDOW + 1)
    jumps, law = states ** -(b + 2) / zeta(b + 2), zeta(b + 2, states) / zeta(b + 1)
    beyond = (zeta(b + 1, _WINDOW + 1) - _WINDOW * zeta(b + 2, _WINDOW + 1)) / zeta(b + 1)
    curve = np.full(_HORIZON + 1, beyond)
    countdown_distances(jumps, law, chain.alpha, np.empty(_WINDOW + 1), curve)
    return curve


def reflected_walk(up: float = 0.3) -> CountableChain:
    """A walk on 0, 1, 2, ... that steps up, or else down, and is held at 0."""
    if not 0 < up <= 0.49:
        raise InputError(f"up must be above 0 and at most 0.49, not {up:g}.")
    return ReflectedWalk(up)


def countdown(b: float = 2.0) -> CountableChain:
    """Counts down to 0, then jumps with a heavy tail, so that β(s) decays like s^-b."""
    if not 0.5 <= b <= 20:
        raise InputError(f"b must lie between 0.5 and 20, not {b:g}.")
    return Countdown(b)


FAMILIES = by_name(reflected_walk, countdown)


def as_countable(spec: str) -> CountableChain:
    """The one chain that a spec such as ``countdown:b=2`` names."""
    return only_member(expand_spec(spec, FAMILIES, what="countable chain"), spec, "chains").build()
