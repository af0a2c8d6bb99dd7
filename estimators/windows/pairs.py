"""Pairs of initial laws, and the named rules that make one for a chain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from estimators import exact
from estimators.arrays import FloatArray
from estimators.chains.chain import ROW_SUM_TOLERANCE, Chain
from estimators.errors import InputError
from estimators.specs import by_name
from estimators.windows.modes import Modes, modes_of

type Scale = Literal["own", "shared"]

_LEAST_VARIATION = 0.1
"""The least total variation between the laws of an extreme pair on its own scale, as a share of its strength."""


@dataclass(frozen=True, eq=False)
class Pair:
    """μ and μ′, with their difference, which subtracting them could lose."""

    first: FloatArray
    second: FloatArray
    difference: FloatArray
    mode: int | None = None
    """The position of an eigenvalue, if the laws are ``ν ± a·u`` for an eigenvector u of it."""
    raised: bool = False
    """Whether ν is not π, but was raised at rare states to make room for u."""

    @classmethod
    def of(cls, first: ArrayLike, second: ArrayLike) -> Pair:
        """Validate two laws on the same states."""
        laws = [np.array(law, float) for law in (first, second)]
        if laws[0].ndim != 1 or laws[0].shape != laws[1].shape:
            raise InputError(f"the two laws must have one length, not shapes {laws[0].shape} and {laws[1].shape}.")
        for name, law in zip(("first", "second"), laws, strict=True):
            if not (law >= 0).all():
                raise InputError(f"the {name} law has a probability that is negative or not a number.")
            if abs(law.sum() - 1) > ROW_SUM_TOLERANCE:
                raise InputError(f"the {name} law sums to {law.sum():.12g}, not 1.")
            law /= law.sum() if abs(law.sum() - 1) > len(law) * np.finfo(float).eps else 1
        return cls(laws[0], laws[1], laws[0] - laws[1])

    def centred(self, stationary: FloatArray, eta: float) -> Pair:
        """Definition 9: each law is replaced, with probability η, by the average of μ, μ′ and π."""
        check_centring(eta)
        average = eta * (self.first + self.second + stationary) / 3
        laws = (1 - eta) * self.first + average, (1 - eta) * self.second + average
        return Pair(*laws, (1 - eta) * self.difference, self.mode, self.raised)

    def ratio_bound(self, stationary: FloatArray) -> float:
        """The largest ε for which μ, μ′ and π have pairwise ε-bounded likelihood ratios (Definition 1)."""
        laws = np.stack([self.first, self.second, stationary])
        return float(np.min(laws.min(axis=0) / laws.max(axis=0)))


type PairRule = Callable[[Chain, float], Pair]
"""Makes a pair for the α-lazy version of a chain."""


@dataclass(frozen=True)
class ModeRule:
    """A rule that needs a reversible chain: the eigenvector at ``position``, or else an extreme one."""

    strength: float
    position: int | None = None
    fastest: bool = False
    scale: Scale = "own"

    def __post_init__(self) -> None:
        if not 0 < self.strength <= 1:
            raise InputError(f"strength must lie in (0, 1], not {self.strength:g}.")

    def __call__(self, chain: Chain, alpha: float) -> Pair:
        self.check(chain)
        modes = modes_of(chain, alpha)
        if self.position is not None:
            return _mode_pairs(modes, [self.position], self.strength)[0]
        if self.scale == "shared":
            return extremal_pairs(modes, self.strength)[self.fastest]
        return _plain_pair(modes, modes.fastest if self.fastest else modes.slowest, self.strength)

    def check(self, chain: Chain) -> None:
        if self.position is not None and self.position >= chain.size:
            raise InputError(f"{chain.name} has {chain.size} eigenvectors, so index cannot be {self.position + 1}.")


def extremal_pairs(modes: Modes, strength: float = 0.5) -> list[Pair]:
    """``π ± a·u_[2]`` and ``π ± a·u_[d]``, the ends of the window. They share a, so they start equally far apart.

    No probability is further from π than ``strength`` times π.
    """
    return _mode_pairs(modes, [modes.slowest, modes.fastest], strength)


def check_centring(eta: float) -> None:
    if not 0 <= eta < 1:
        raise InputError(f"centre must lie in [0, 1), not {eta:g}.")


def given_laws(first: ArrayLike, second: ArrayLike, states: Sequence[str] | None = None) -> PairRule:
    """Two laws in the order of a chain's states, or over ``states``, with 0 for any state that is left out."""
    pair = Pair.of(first, second)

    def rule(chain: Chain, alpha: float) -> Pair:
        if states is None:
            if len(pair.first) != chain.size:
                raise InputError(f"the laws have {len(pair.first)} entries, but {chain.name} has {chain.size} states.")
            return pair
        both = np.zeros((2, chain.size))
        both[:, _positions(chain, states)] = pair.first, pair.second
        return Pair.of(*both)

    return rule


def slowest(strength: float = 0.5) -> PairRule:
    """π plus and minus the mode that decays slowest; no probability moves by more than `strength` of itself."""
    return ModeRule(strength)


def fastest(strength: float = 0.5) -> PairRule:
    """π plus and minus the mode that decays fastest; no probability moves by more than `strength` of itself."""
    return ModeRule(strength, fastest=True)


def eigenvector(index: int, strength: float = 0.5) -> PairRule:
    """π plus and minus the eigenvector of the index-th largest eigenvalue, from 2 up."""
    if index < 2:
        raise InputError(f"index must be at least 2, not {index}: the first eigenvector is π itself.")
    return ModeRule(strength, position=index - 1)


def points(a: str, b: str) -> PairRule:
    """Starts at state a or at state b; either may be "stationary"."""

    def law(chain: Chain, state: str) -> FloatArray:
        if state.lower() == "stationary" and state not in chain.states:
            return exact.stationary_law(chain)
        return 1.0 * (np.arange(chain.size) == _positions(chain, [state])[0])

    return lambda chain, alpha: Pair.of(law(chain, a), law(chain, b))


def laws(a: tuple[float, ...], b: tuple[float, ...]) -> PairRule:
    """Two laws written out, such as laws:a=0.6,0.4,b=0.4,0.6."""
    return given_laws(a, b)


FAMILIES = by_name(slowest, fastest, eigenvector, points, laws)


def _mode_pairs(modes: Modes, positions: list[int], strength: float) -> list[Pair]:
    stationary = modes.stationary
    vectors = np.array([modes.eigenvector(position) for position in positions])
    shifts = strength * vectors / np.abs(vectors / stationary).max()
    return [_around(stationary, shift, position) for shift, position in zip(shifts, positions, strict=True)]


def _plain_pair(modes: Modes, position: int, strength: float) -> Pair:
    """``π ± a·u`` with the largest a that ``strength`` allows, unless rare states would then keep the laws faint.

    In that case the laws are set a fixed total variation apart, and π is raised where it is too small to hold them.
    """
    stationary, vector = modes.stationary, modes.widest_eigenvector(position)
    largest, least = strength / np.abs(vector / stationary).max(), _LEAST_VARIATION * strength / np.abs(vector).sum()
    if largest >= least:
        return _around(stationary, largest * vector, position)
    middle = np.maximum(stationary, least * np.abs(vector) / strength)
    return replace(_around(middle / middle.sum(), least * vector / middle.sum(), position), raised=True)


def _around(middle: FloatArray, shift: FloatArray, position: int) -> Pair:
    return Pair(np.maximum(middle + shift, 0), np.maximum(middle - shift, 0), 2 * shift, position)


def _positions(chain: Chain, states: Sequence[str]) -> list[int]:
    """Where these states are: by label, in any letter case where that is not ambiguous."""
    known = {state.casefold(): at for at, state in enumerate(chain.states)}
    known = (known if len(known) == chain.size else {}) | {state: at for at, state in enumerate(chain.states)}
    found = [known.get(state, known.get(state.casefold())) for state in states]
    positions = [chain.index(state) if at is None else at for state, at in zip(states, found, strict=True)]
    if len(set(positions)) < len(positions):
        twice = chain.states[np.argmax(np.bincount(positions))]
        raise InputError(f'state "{twice}" is listed twice.')
    return positions
