"""The longest skip K in the estimation studies: as given, or else as long as the chain at hand needs."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from estimators import estimation, intervals
from studies.protocol import Option, Variable

if TYPE_CHECKING:
    from estimators.chains import Chain
    from estimators.countable import CountableChain
    from estimators.estimation import Estimator, Tuning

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


@dataclass(frozen=True)
class Lags:
    """Each estimator and interval method has a K of its own, so that adding one changes no other's values."""

    quantity: str
    table: Mapping[str, Estimator]
    options: Mapping[str, Any]
    chain: Chain | CountableChain | None = None
    """The lazy chain. Without one, a K that was not given is the least that it can be."""

    @property
    def least(self) -> Tuning:
        """The settings as given, with the least K if none was."""
        given = {name: self.options[name] for name in ("max_lag", "threshold") if self.options.get(name) is not None}
        return estimation.Tuning(**{"max_lag": LEAST_LAG} | given)

    def needed(self, estimator: str) -> float | None:
        """The K short of which the estimator cannot converge, if it has one."""
        if self.chain is None or self.table[estimator].tables is None:
            return None
        return estimation.estimator_lag(self.quantity, estimator, self.chain, self.least.threshold)

    def of_estimator(self, name: str) -> Tuning:
        tables = self.table[name].tables
        if tables is None or self._given:
            return self.least
        return self._reaching(self.needed(name), tables)

    def of_interval(self, method: str) -> Tuning:
        if self.chain is None or self._given:
            return self.least
        needed = estimation.interval_lag(self.quantity, method, self.chain)
        return self._reaching(needed, intervals.METHODS[method].tables)

    def last_lags(self, estimators: Iterable[str]) -> list[float]:
        """K for each estimator, or NaN where it has no use for one."""
        return [math.nan if self.needed(name) is None else self.of_estimator(name).max_lag for name in estimators]

    def tables(self, estimators: Iterable[str], methods: Iterable[str]) -> int:
        """The most tables of skipped counts that any of these needs."""
        sizes = [count(self.of_estimator(name)) for name in estimators if (count := self.table[name].tables)]
        for method in methods:
            if self.quantity in intervals.METHODS[method].from_path:
                sizes.append(intervals.METHODS[method].tables(self.of_interval(method)))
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
