"""Arrays that keep their digits far below the smallest float, and the powers that shrink differences of laws."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.exact.powers import Ladder

_LOG_RESOLVED = math.log(1e-11)
_VANISHED = 1e-13
_MOST_STEPS_TO_VANISH = 256


class Scaled(NamedTuple):
    """``unit · exp(log_size)``, where the largest row of ``unit`` has ℓ1 norm 1. Zero has a ``log_size`` of -inf."""

    unit: FloatArray
    log_size: float

    @classmethod
    def of(cls, values: FloatArray, log_size: float = 0.0) -> Scaled:
        norm = float(np.abs(values).sum(axis=-1).max())
        return cls(values / norm, log_size + math.log(norm)) if norm > 0 else cls(values, -math.inf)

    @property
    def values(self) -> FloatArray:
        """The plain array, which may underflow."""
        return self.unit * math.exp(self.log_size)

    @property
    def nbytes(self) -> int:
        return self.unit.nbytes

    def __matmul__(self, other: Scaled) -> Scaled:
        return Scaled.of(self.unit @ other.unit, self.log_size + other.log_size)


def set_bits(time: int) -> list[int]:
    return [level for level in range(time.bit_length()) if time >> level & 1]


def shrunk(chain: Chain, difference: FloatArray, time: int) -> Scaled:
    """``difference · P^time`` for any irreducible chain. Its size is NaN where rounding error has swamped it.

    Rounding error decays as a generic difference does, so one of those is carried along to measure it.
    """
    generic = np.random.default_rng(0).standard_normal(chain.size)
    result, noise = Scaled.of(difference), Scaled.of((generic - generic.mean()) * np.abs(difference).mean())
    ladder: Any = _deflated_ladder(chain)
    cancelled = ladder[0].log_size
    for level in range(1, time.bit_length()):
        cancelled = min(cancelled, ladder[level].log_size - 2 * ladder[level - 1].log_size)
    for level in set_bits(time):
        step = noise @ ladder[level]
        cancelled = min(cancelled, step.log_size - noise.log_size - ladder[level].log_size)
        result, noise = result @ ladder[level], step
    if cancelled + min(0.0, result.log_size - noise.log_size) > _LOG_RESOLVED and result.log_size > -math.inf:
        return result
    if _vanishes(chain, difference, time):
        return Scaled.of(np.zeros(chain.size))
    return Scaled(Scaled.of(generic - generic.mean()).unit, math.nan)


class _ScaledLadder(Ladder):
    def square(self, matrices: Any) -> Any:
        return matrices @ matrices


@lru_cache(maxsize=1)
def _deflated_ladder(chain: Chain) -> Ladder:
    """The powers of ``P - 1π``, which act on a difference of laws as those of P do, but tend to 0."""
    deflated: Any = Scaled.of(chain.matrix - exact.stationary_law(chain))
    return _ScaledLadder(deflated)


def _vanishes(chain: Chain, difference: FloatArray, time: int) -> bool:
    """Whether one of the first steps wipes the difference out. If none of the first d does, no later one can."""
    for _ in range(min(time, chain.size, _MOST_STEPS_TO_VANISH)):
        difference = Scaled.of(difference).unit @ chain.matrix
        if np.abs(difference).sum() < _VANISHED:
            return True
    return False
