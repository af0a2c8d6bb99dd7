"""The testing problem: n samples of ``μP^t`` or of ``μ′P^t``. Which?

The difference of the two laws decays like ``λ^t``, so subtracting them soon leaves only rounding error. It is
carried separately, with its size as a logarithm.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from estimators import exact
from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError, unknown_name
from estimators.exact.powers import Ladder
from estimators.numbers import check_alpha, parse_whole
from estimators.windows.likelihood import APART, Hypotheses
from estimators.windows.load import PairLike, as_rule
from estimators.windows.modes import Modes, check_chain, log_decay, modes_of, require_reversible
from estimators.windows.pairs import ModeRule, Pair, Scale
from estimators.windows.scaled import Scaled, set_bits, shrunk

MAX_TIME = 10**12
_WORST_CONDITION = 1e4


@dataclass(frozen=True, eq=False)
class Problem:
    """A pair of initial laws, seen through the α-lazy version of a chain. Make one with :func:`pose`."""

    chain: Chain
    alpha: float
    pair: Pair

    @cached_property
    def stationary(self) -> FloatArray:
        return exact.stationary_law(self.chain)

    @cached_property
    def reversible(self) -> bool:
        return exact.is_reversible(self.chain)

    @cached_property
    def modes(self) -> Modes:
        return modes_of(self.chain, self.alpha)

    @property
    def ratio_bound(self) -> float:
        """ε of Theorems 6 and 7: the bound on the likelihood ratios of μ, μ′ and π."""
        return self.pair.ratio_bound(self.stationary)

    def at(self, time: int) -> Hypotheses:
        """The two laws of a sample after ``time`` steps."""
        time, pair = check_time(time), self.pair
        if time == 0:
            return Hypotheses(pair.first, pair.second, Scaled.of(pair.difference))
        if pair.mode is not None:
            eigenvalue = self.modes.eigenvalues[pair.mode]
            difference = Scaled.of(pair.difference * _signs(eigenvalue, time), float(log_decay(eigenvalue, time)))
            middle = self._advanced(time).mean(axis=0) if pair.raised else self.stationary
            first, second = (np.maximum(middle + half * difference.values, 0) for half in (0.5, -0.5))
            return Hypotheses(first, second, difference)
        laws, (lazy, _) = self._advanced(time), _lazy_powers(self.chain, self.alpha)
        plain, middle = laws[0] - laws[1], laws.mean(axis=0)
        if np.abs(plain).sum() > APART:
            return Hypotheses(laws[0], laws[1], Scaled.of(plain))
        unit, log_size = self._by_modes(time) if self._has_sound_modes else shrunk(lazy, pair.difference, time)
        unit = unit * (middle > 0)
        difference = Scaled.of(unit - middle * unit.sum(), log_size)
        if (apart := np.abs(plain) > APART * middle).any() and log_size > -math.inf:
            difference = Scaled.of(np.where(apart, plain, difference.values))
        return Hypotheses(laws[0], laws[1], difference)

    def log_distance(self, time: int) -> float:
        """ln of the decaying distance, ``D_t = Σ_x (μ_t - μ′_t)_x² / π_x = Σ_i λ_i^2t (α_i - α′_i)²``."""
        require_reversible(self.chain)
        return self.at(time).log_distance(self.stationary)

    def log_parts(self, time: int) -> FloatArray:
        """ln of each eigenvector's part of ``D_t``, in the order of ``modes.eigenvalues``."""
        products, mode = self.modes.eigenvectors() @ (self.pair.difference / self.stationary), self.pair.mode
        if mode is None:
            present = self._coefficients != 0
        else:
            present = (self.modes.spaces == self.modes.spaces[mode]) & (np.abs(products) > 1e-9 * self._norm)
        coefficients = np.where(present, products, 0.0)
        return 2 * (_log(coefficients) + log_decay(self.modes.eigenvalues, check_time(time)))

    @property
    def lasting_eigenvalue(self) -> float:
        """The eigenvalue that rules ``D_t`` in the end: the largest in size with a part in it. NaN if not known."""
        if not (self._has_sound_modes and self._coefficients.any()):
            return math.nan
        present = self.modes.eigenvalues[self._coefficients != 0]
        return float(present[np.argmax(np.abs(present).round(14))])

    def statistical_time(self, samples: ArrayLike) -> FloatArray:
        """The real t at which ``n·D_t`` falls to 1. NaN where it starts below 1, or is not known.

        Along one eigenvector this is Theorem 11's ``ln(n/n₀) / (2 ln(1/|λ|))``, with ``n₀ = 1/D_0``.
        """
        require_reversible(self.chain)
        if not self._has_sound_modes:
            return np.full(np.shape(samples), np.nan)
        present = self._coefficients != 0
        log_weights, sizes = 2 * _log(self._coefficients[present]), np.abs(self.modes.eigenvalues[present])
        times = [_time_to_fade(log_weights + math.log(n), sizes) for n in np.ravel(samples)]
        return np.reshape(times, np.shape(samples))

    def _advanced(self, time: int) -> FloatArray:
        """Both laws after ``time`` steps."""
        laws, (_, ladder) = np.stack([self.pair.first, self.pair.second]), _lazy_powers(self.chain, self.alpha)
        for level in set_bits(time):
            laws = laws @ ladder[level]
        return laws

    @cached_property
    def _coefficients(self) -> FloatArray:
        if self.pair.mode is None:
            return self.modes.coefficients(self.pair.difference)
        return self._norm * (np.arange(self.chain.size) == self.pair.mode)

    @property
    def _norm(self) -> float:
        return float(np.linalg.norm(self.pair.difference / np.sqrt(self.stationary)))

    @cached_property
    def _has_sound_modes(self) -> bool:
        """Coefficients err in proportion to ``‖μ - μ′‖_π``, which is huge if the laws weigh a very rare state."""
        moderate = self._norm <= _WORST_CONDITION * np.abs(self.pair.difference).sum()
        return self.reversible and bool(moderate or self.pair.mode is not None)

    def _by_modes(self, time: int) -> Scaled:
        logs = _log(self._coefficients) + log_decay(self.modes.eigenvalues, time)
        if logs.max() == -math.inf:
            return Scaled.of(np.zeros(self.chain.size))
        weights = np.exp(logs - logs.max()) * np.sign(self._coefficients) * _signs(self.modes.eigenvalues, time)
        return Scaled.of(weights @ self.modes.basis * np.sqrt(self.stationary), logs.max())


def pose(
    chain: ChainLike, pair: PairLike = "slowest", *, alpha: float = 0.0, centre: float = 0.0, scale: Scale = "own"
) -> Problem:
    """The problem for a chain and a pair: a spec, a file, or two laws. ``centre`` is η of Definition 9.

    With ``scale="shared"``, the pairs ``slowest`` and ``fastest`` start equally far apart, however faint that is.
    """
    if scale not in ("own", "shared"):
        raise unknown_name("scale", scale, ("own", "shared"))
    chain, alpha = as_chain(chain), check_alpha(alpha)
    check_chain(chain)
    rule = as_rule(pair)
    laws = (replace(rule, scale=scale) if isinstance(rule, ModeRule) else rule)(chain, alpha)
    return Problem(chain, alpha, laws.centred(exact.stationary_law(chain), centre) if centre else laws)


def check_time(time: object) -> int:
    steps = parse_whole(time)
    if not 0 <= steps <= MAX_TIME:
        raise InputError(f"time must lie between 0 and {MAX_TIME:.0e}, not {steps:g}.")
    return steps


@lru_cache(maxsize=1)
def _lazy_powers(chain: Chain, alpha: float) -> tuple[Chain, Ladder]:
    lazy = chain.lazy(alpha)
    return lazy, Ladder(lazy.matrix)


def _signs(eigenvalues: FloatArray, time: int) -> FloatArray:
    return np.sign(eigenvalues) ** (2 - time % 2)


def _log(values: FloatArray) -> FloatArray:
    return log_decay(values, 1)


def _time_to_fade(log_weights: FloatArray, sizes: FloatArray) -> float:
    """Solve ``Σ weight·size^2t = 1``. Its logarithm is convex and falls, so Newton's steps rise to the root."""
    if not np.logaddexp.reduce(log_weights) >= -1e-12:
        return math.nan
    if np.logaddexp.reduce(log_weights[sizes == 1]) >= -1e-12:
        return math.inf
    log_weights, rates, time = log_weights[sizes > 0], -2 * np.log(sizes[sizes > 0]), 0.0
    for _ in range(1000):
        logs = log_weights - rates * time
        excess = np.logaddexp.reduce(logs)
        if excess < 1e-13:
            break
        time += excess / np.sum(rates * np.exp(logs - excess))
    return float(time)
