"""Everything that observed runs say about their chain, as one record."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from estimators.arrays import FloatArray, IntArray
from estimators.display import Printable, Table, show
from estimators.intervals import Interval, interval_table
from estimators.observed.agreement import Agreement
from estimators.observed.evidence import STRICT_LEVEL
from estimators.observed.order_check import OrderCheck

_SHOWN_STATES = 12


@dataclass(frozen=True)
class Mixing:
    """The stationary law, gaps and mixing times of one chain. Gaps and times count steps of ``lag`` observations."""

    describes: str
    alpha: float
    states: tuple[str, ...]
    stationary: FloatArray
    quantities: dict[str, Interval]
    implied_timescales: FloatArray
    """``-lag / ln|λ|`` of the slowest modes, in observations."""
    method: str
    """The kind of interval."""

    def document(self) -> dict[str, object]:
        law = {"describes": self.describes, "alpha": self.alpha, "states": self.states, "stationary": self.stationary}
        quantities = {name: asdict(interval) for name, interval in self.quantities.items()}
        return law | quantities | {"implied_timescales": self.implied_timescales, "method": self.method}


@dataclass(frozen=True, eq=False, repr=False)
class Report(Printable):
    """An estimated first-order chain. ``report["mixing_time"]`` is that quantity's :class:`Interval`."""

    states: tuple[str, ...]
    observations: int
    runs: int
    lag: int
    delta: float
    method: str
    counts: IntArray
    """Of single steps."""
    skipped_counts: IntArray | None
    """Where ``counts`` are of overlapping pairs: those of the skipped runs, which are a chain's."""
    pairs_across_gaps: int
    """How many the matrix was fitted to, besides ``counts``."""
    transition_matrix: FloatArray
    """By maximum likelihood, with NaN in rows without data."""
    transition_matrix_low: FloatArray
    transition_matrix_high: FloatArray
    rows_without_data: tuple[str, ...]
    irreducible: bool
    period: int | None
    mixing: Mixing
    """Of the chain, or with ``alpha`` of its lazy version. Unknown where the data are reducible."""
    largest_class: Mixing | None
    """For reducible data: of the chain kept to the communicating class with the most transitions."""
    lazy: Mixing | None
    """For periodic data: of the ½-lazy version."""
    order_check: OrderCheck
    agreement: Agreement
    intervals_withheld: str | None
    """Why no interval is given, if the data refute the one first-order chain that every interval assumes."""
    notes: tuple[str, ...]

    def __getitem__(self, quantity: str) -> Interval:
        return self.mixing.quantities[quantity]

    @property
    def first_order_rejected(self) -> bool | None:
        return None if math.isnan(self.order_check.p_value) else self.order_check.p_value <= self.delta

    @property
    def runs_disagree(self) -> bool:
        """Whether the runs differ from each other, or their halves do."""
        return self.agreement.runs_p_value <= STRICT_LEVEL or self.agreement.halves_p_value <= STRICT_LEVEL

    @property
    def parts(self) -> list[Mixing]:
        """The mixing of the chain, then of its largest class and of its lazy version where those are reported."""
        return [part for part in (self.mixing, self.largest_class, self.lazy) if part is not None]

    def heading(self, part: Mixing) -> str:
        """What one of the report's parts is of, in what unit, and with which intervals."""
        steps = f", in steps of {self.lag:,} observations" if self.lag > 1 else ""
        level = "no intervals" if part.method == "none" else f"{100 * (1 - self.delta):g}% intervals, {part.method}"
        seen = f" on the {number_of_states(len(part.states))} seen" if self.irreducible else ""
        return f"Mixing of {part.describes}{seen}{steps} ({level})"

    def document(self) -> dict[str, object]:
        """The report as dicts, arrays and numbers."""
        plain = {name: value for name, value in vars(self).items() if name != "mixing"}
        parts = {name: plain[name] and plain[name].document() for name in ("largest_class", "lazy")}
        check = asdict(self.order_check) | {"reject": self.first_order_rejected}
        checks = {"order_check": check, "agreement": asdict(self.agreement) | {"reject": self.runs_disagree}}
        return self.mixing.document() | plain | parts | checks | {"transitions": int(self.counts.sum())}

    def tables(self) -> Iterator[Table]:
        size = len(self.states)
        yield Table(("data", "value"), [(name, show(value)) for name, value in self._facts()])
        if size <= _SHOWN_STATES:
            by_state = zip(
                self.states, self.transition_matrix, self.counts.sum(axis=1), self.mixing.stationary, strict=True
            )
            rows = [(state, *row, total, share) for state, row, total, share in by_state]
            yield Table(("from", *self.states, "transitions", "stationary"), rows, "Transition matrix")
        else:
            yield Table(("Transition matrix",), [(f"{size:,} x {size:,}: see --format csv or json",)])
        for part in self.parts:
            yield interval_table(part.quantities, self.heading(part))

    def remarks(self) -> tuple[str, ...]:
        return self.notes

    def tidy(self) -> Table:
        """Every estimate and count, one a row, as ``--format csv`` prints them."""
        return Table(("quantity", "of", "state", "next_state", "estimate", "low", "high"), self._tidy_rows())

    def _facts(self) -> Iterator[tuple[str, object]]:
        check = self.order_check
        yield "states", len(self.states)
        yield "observations", self.observations
        yield "runs", self.runs
        yield "transitions" if self.lag == 1 else f"transitions at lag {self.lag}", int(self.counts.sum())
        if self.pairs_across_gaps:
            yield "pairs across gaps", self.pairs_across_gaps
        yield "irreducible", self.irreducible
        yield "period", self.period
        yield "first order rejected", self.first_order_rejected
        statistic = f"G = {check.statistic:.5g} on {check.degrees_of_freedom:,} df"
        yield "order 1 against 2", f"{statistic}, {_p_text(check.p_value)}"
        yield "runs or halves disagree", self.runs_disagree
        if self.runs > 1:
            yield "runs against each other", _p_text(self.agreement.runs_p_value)
        yield "first halves against second", _p_text(self.agreement.halves_p_value)

    def _tidy_rows(self) -> Iterator[tuple[object, ...]]:
        for part in self.parts:
            for name, interval in part.quantities.items():
                yield name, part.describes, None, None, interval.estimate, interval.low, interval.high
            for rank, timescale in enumerate(part.implied_timescales, 1):
                yield f"implied_timescale_{rank}", part.describes, None, None, timescale, None, None
            for state, share in zip(part.states, part.stationary, strict=True):
                yield "stationary", part.describes, state, None, share, None, None
        yield "order_check_p_value", "the data", None, None, self.order_check.p_value, None, None
        for name, p_value in vars(self.agreement).items():
            yield f"agreement_{name}", "the data", None, None, p_value, None, None
        matrices = self.transition_matrix, self.transition_matrix_low, self.transition_matrix_high
        for i, state in enumerate(self.states):
            for following, *values in zip(self.states, *(matrix[i].tolist() for matrix in matrices), strict=True):
                yield "transition_matrix", "the chain", state, following, *values
        for i, j in zip(*self.counts.nonzero(), strict=True):
            yield "counts", "the data", self.states[i], self.states[j], self.counts[i, j], None, None


def number_of_states(size: int) -> str:
    return "one state" if size == 1 else f"{size:,} states"


def _p_text(value: float) -> str:
    return f"p = {show(float(f'{value:.3g}'))}"
