"""How fast dependencies die down: the class ``M_d``.

A source is in ``M_d`` if two pasts that share their last i symbols give each next symbol probabilities whose
ratio is within ``d(i)`` of 1. Data cannot confirm this, so d is an assumption. Its tails are
``δ_j = Σ_{i≥j} d(i)`` and ``Δ_j = Σ_{i≥j} δ_i``.
"""

import bisect
import math
from dataclasses import dataclass

from estimators.errors import InputError
from estimators.numbers import parse_real


@dataclass(frozen=True)
class Decay:
    """``d(i)`` is ``head[i]`` while that lasts, and ``scale · rate^i`` afterwards."""

    head: tuple[float, ...] = ()
    scale: float = 0.0
    rate: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.scale < math.inf and 0 <= self.rate < 1 and all(value >= 0 for value in self.head)):
            raise InputError(f"decay needs c ≥ 0 and 0 ≤ rho < 1, not c = {self.scale:g} and rho = {self.rate:g}.")

    @classmethod
    def parse(cls, text: str) -> Decay:
        """Read ``c,rho``, which stands for ``d(i) = c·rho^i``."""
        parts = text.split(",")
        if len(parts) != 2:
            raise InputError(f'decay must be two numbers c,rho, for d(i) = c·rho^i, such as 0.2,0.5; not "{text}".')
        return cls(scale=parse_real(parts[0]), rate=parse_real(parts[1]))

    def tail(self, depth: int) -> float:
        """δ at this depth."""
        return sum(self.head[depth:]) + self.scale * self.rate ** max(depth, len(self.head)) / (1 - self.rate)

    def double_tail(self, depth: int) -> float:
        """Δ at this depth."""
        beyond = max(depth, len(self.head))
        return sum(map(self.tail, range(depth, beyond))) + self.tail(beyond) / (1 - self.rate)

    def horizon(self, length: int) -> int:
        """ℓ_n, the least j with ``Δ_j ≤ 1/n``."""
        return bisect.bisect_left(range(2**62), True, key=lambda depth: self.double_tail(depth) <= 1 / length)
