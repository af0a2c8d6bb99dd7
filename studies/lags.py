"""The longest skip K in the estimation studies: as given, or else as long as the chain at hand needs."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from estimators import estimation
from studies.protocol import Option, Variable

if TYPE_CHECKING:
    from estimators.chains import Chain
    from estimators.countable import CountableChain
    from estimators.estimation import Estimator, Sample, Tuning
    from estimators.intervals import Intervals, Request
    from studies.block import Block
    from studies.study import Study

MAX_TABLE_ENTRIES = 2**25
LEAST_LAG = 10

MAX_LAG = Option(
    "max_lag",
    "The longest skip, for estimators that skip. By default, twice what the chain needs, and at least 10.",
    int | None,
    None,
    lambda lag: estimation.check_max_lag(lag),
    formerly={1: 10},
)
LAST_LAG = Variable("last_lag", "The longest skip that the estimator tries", ("chain", "alpha", "estimator"))


class IntervalMethod(NamedTuple):
    """A confidence interval for one quantity."""

    find: Callable[[Sample, Request], Intervals]
    max_states: int
    tables: Callable[[Tuning], int] | None = None
    """How many tables of skipped counts it needs at most. ``None`` if one-step counts are enough."""


@dataclass(frozen=True)
class Lags:
    """Each estimator and interval method has a K of its own, so that adding one changes no other's values."""

    quantity: str
    estimators: Mapping[str, Estimator]
    intervals: Mapping[str, IntervalMethod]
    options: Mapping[str, Any]
    chain: Chain | CountableChain | None = None
    """The lazy chain. Without one, a K that was not given is the least that it can be."""

    @classmethod
    def of(cls, source: Block | Study, quantity: str, chain: Chain | CountableChain | None = None) -> Lags:
        return cls(quantity, source.methods("estimator"), source.methods("interval"), source.options, chain)

    @property
    def least(self) -> Tuning:
        """The settings as given, with the least K if none was."""
        given = {name: self.options[name] for name in ("max_lag", "threshold") if self.options.get(name) is not None}
        return estimation.Tuning(**{"max_lag": LEAST_LAG} | given)

    def needed(self, estimator: str) -> float | None:
        """The K short of which the estimator cannot converge, if it has one."""
        if self.chain is None or self.estimators[estimator].tables is None:
            return None
        return estimation.estimator_lag(self.quantity, estimator, self.chain, self.least.threshold)

    def of_estimator(self, name: str) -> Tuning:
        tables = self.estimators[name].tables
        if tables is None or self._given:
            return self.least
        return self._reaching(self.needed(name), tables)

    def of_interval(self, name: str) -> Tuning:
        tables = self.intervals[name].tables
        if tables is None or self.chain is None or self._given:
            return self.least
        return self._reaching(estimation.interval_lag(self.quantity, name, self.chain), tables)

    def last_lags(self) -> list[float]:
        """K for each estimator, or NaN where it has no use for one."""
        return [math.nan if self.needed(name) is None else self.of_estimator(name).max_lag for name in self.estimators]

    def tables(self) -> int:
        """The most tables of skipped counts that any estimator or interval needs."""
        sizes = [method.tables(self.of_estimator(name)) for name, method in self.estimators.items() if method.tables]
        sizes += [method.tables(self.of_interval(name)) for name, method in self.intervals.items() if method.tables]
        return max(sizes, default=0)

    @property
    def _given(self) -> bool:
        return self.options.get("max_lag") is not None

    def _reaching(self, needed: float | None, tables: Callable[[Tuning], int]) -> Tuning:
        """Twice the lag needed, which leaves room for noise, or as near to that as the tables fit in memory."""
        if needed is None or not math.isfinite(needed):
            return self.least
        states = getattr(self.chain, "size", math.inf)
        if self.quantity == "average_mixing_time":  # Its tables are sparse beyond.
            states = min(states, estimation.DENSE_STATES)
        tuning = self.least
        for lag in range(LEAST_LAG + 1, min(math.ceil(2 * needed), estimation.MAX_LAG) + 1):
            if tables(longer := replace(tuning, max_lag=lag)) * states**2 > MAX_TABLE_ENTRIES:
                break
            tuning = longer
        return tuning
