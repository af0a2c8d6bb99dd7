"""How a risk is estimated from the cells of its variable. Summaries and searches know a risk through this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class RiskEstimate(ABC):
    """What some replicates say of a risk. Subclass it as a frozen dataclass, and name the class in a kind's ``Risk``.

    Its fields are arrays of one shape, with an entry for each point of a grid. At a point without finished replicates
    they may hold NaN or 0, and the estimate and its bounds must be NaN.
    """

    plain_draws: ClassVar[bool] = False
    """Whether each replicate is a plain draw of the loss, so that its quantiles help to place a crossing."""

    @classmethod
    @abstractmethod
    def of(cls, values: np.ndarray, limit: FloatArray | None, done: BoolArray, failed: IntArray) -> Self:
        """From a variable whose last axis is the replicates, which of them are done, and how many have failed.

        ``limit`` is the value of the risk's threshold, shaped to broadcast against ``values``, if it has one.
        """

    @abstractmethod
    def value(self) -> FloatArray:
        """The estimate of the risk."""

    @abstractmethod
    def error(self) -> FloatArray:
        """The standard error by which ``--replicates auto`` stops."""

    @abstractmethod
    def low(self, tail: float) -> FloatArray:
        """A bound that lies above the risk with probability at most ``tail``."""

    @abstractmethod
    def high(self, tail: float) -> FloatArray:
        """A bound that lies below the risk with probability at most ``tail``."""

    @abstractmethod
    def as_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Misses and trials that would say about as much. They guide interpolation and searches, and set no bound."""

    @staticmethod
    def counting_delta(delta: float) -> float:
        """The δ at which counting needs as many replicates as this does at ``delta``. Budgets are set by it."""
        return delta

    def shows_over(self, delta: float, level: float) -> bool:
        """At one point, whether a test at this level shows a risk of at least δ."""
        return bool(self.low(level) >= delta)

    def shows_under(self, delta: float, level: float) -> bool:
        """At one point, whether a test at this level shows a risk under δ."""
        return bool(self.high(level) < delta)

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The same change to each field, such as taking one point."""
        return type(self)(*map(change, vars(self).values()))


@dataclass(frozen=True)
class Binomial(RiskEstimate):
    """The share of replicates that miss, with the exact interval of Clopper and Pearson.

    Replicates that failed may have gone either way, so each bound counts them against itself.
    """

    misses: IntArray
    trials: IntArray
    failed: IntArray
    plain_draws: ClassVar[bool] = True

    @classmethod
    def of(cls, values: np.ndarray, limit: FloatArray | None, done: BoolArray, failed: IntArray) -> Self:
        missed = values == 1 if limit is None else ~(values < limit)
        return cls((done & missed).sum(axis=-1), done.sum(axis=-1), failed)

    def value(self) -> FloatArray:
        return np.where(self.trials > 0, self.misses / np.maximum(self.trials, 1), np.nan)

    def error(self) -> FloatArray:
        """Two more misses and two more hits keep it from 0."""
        count = self.trials + self.failed
        share = (self.misses + 2) / (count + 4)
        return np.sqrt(share * (1 - share) / np.maximum(count, 1))

    def low(self, tail: float) -> FloatArray:
        return self._least_chance(self.misses, tail)

    def high(self, tail: float) -> FloatArray:
        return 1 - self._least_chance(self.trials - self.misses, tail)

    def as_counts(self) -> tuple[IntArray, IntArray]:
        return self.misses, self.trials

    # These are the tests that the bounds give, without the cost of inverting them. A search has no failed cells.
    def shows_over(self, delta: float, level: float) -> bool:
        from scipy import special

        return bool(special.bdtrc(self.misses - 1, self.trials, delta) <= level)

    def shows_under(self, delta: float, level: float) -> bool:
        from scipy import special

        return bool(special.bdtr(self.misses, self.trials, delta) <= level)

    def _least_chance(self, hits: IntArray, tail: float) -> FloatArray:
        from scipy import special  # A kind is declared without SciPy.

        least, tried = np.full(np.shape(hits), np.nan), self.trials > 0
        # The inverse beta function is slow, so each distinct pair is solved once.
        pairs, inverse = np.unique(hits[tried] + 1j * (self.trials + self.failed)[tried], return_inverse=True)
        bounds = special.betaincinv(np.maximum(pairs.real, 1), pairs.imag - pairs.real + 1, tail)
        least[tried] = np.where(pairs.real > 0, bounds, 0.0)[inverse]
        return least
