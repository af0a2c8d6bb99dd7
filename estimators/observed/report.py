"""Everything that observed runs say about their chain, as one record."""

import math
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from estimators import exact, intervals
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.errors import InputError, unknown_name
from estimators.files.cells import quoted
from estimators.numbers import check_alpha
from estimators.observed.observations import check_lag, read_observations
from estimators.observed.order_check import OrderCheck, check_order
from estimators.samplers.streams import Stream

if TYPE_CHECKING:
    from estimators.intervals.inference import Inference, Interval

Holds = Literal["random", "mean"]
_PERIODIC_ALPHA = 0.5
_TIMESCALES = 5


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

    def document(self) -> dict[str, Any]:
        own = {"describes": self.describes, "alpha": self.alpha, "states": self.states, "stationary": self.stationary}
        quantities = {name: asdict(interval) for name, interval in self.quantities.items()}
        return own | quantities | {"implied_timescales": self.implied_timescales}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    states: tuple[str, ...]
    observations: int
    runs: int
    lag: int
    delta: float
    method: str
    counts: IntArray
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
    notes: tuple[str, ...]

    def __getitem__(self, quantity: str) -> Interval:
        return self.mixing.quantities[quantity]

    @property
    def first_order_rejected(self) -> bool | None:
        return None if math.isnan(self.order_check.p_value) else self.order_check.p_value <= self.delta

    def document(self) -> dict[str, Any]:
        """The report as dicts, arrays and numbers."""
        plain = {name: value for name, value in vars(self).items() if name != "mixing"}
        parts = {name: plain[name] and plain[name].document() for name in ("largest_class", "lazy")}
        check = asdict(self.order_check) | {"reject": self.first_order_rejected}
        return self.mixing.document() | plain | parts | {"order_check": check, "transitions": int(self.counts.sum())}

    def __repr__(self) -> str:
        lines = [
            f"{len(self.states):,} states, {self.counts.sum():,} transitions, intervals of level {1 - self.delta:g}"
        ]
        for part in filter(None, (self.mixing, self.largest_class, self.lazy)):
            lines.append(f"Of {part.describes}:")
            lines += [
                f"  {name:20} {i.estimate:<12.6g} [{i.low:.6g}, {i.high:.6g}]" for name, i in part.quantities.items()
            ]
        return "\n".join([*lines, *self.notes])


def estimate_chain(
    data: Any,
    *,
    alpha: float = 0.0,
    delta: float = 0.05,
    lag: int = 1,
    sliding: bool = False,
    holds: Holds = "random",
    method: str = "posterior",
    threshold: float = 0.25,
    draws: int | None = None,
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Estimate a chain and its mixing from anything that :func:`read_observations` takes, with its options.

    A positive ``alpha`` lazifies the data, and the gaps and times are then those of ``αI + (1 - α)M``. ``lag`` keeps
    every ``lag``-th state of each run. With ``sliding``, the point estimates use all pairs that far apart; the
    intervals never do, since such pairs overlap.
    """
    alpha, lag = check_alpha(alpha), check_lag(lag)
    if holds not in ("random", "mean"):
        raise unknown_name("value of holds", holds, ("random", "mean"))
    found = read_observations(data, **reading)
    skipped = found.skipped(lag)
    if not skipped.counts.any():
        raise InputError(
            f"{found.name} holds no transition: no run has more than {lag:,} observation{'s' * (lag > 1)}."
        )
    states, counts, chained = skipped.states, skipped.counts, skipped.counts
    if sliding and lag > 1:
        states, counts, chained = found.states, found.sliding_counts(lag), skipped.counts_over(found.states)
    settings = {"delta": delta, "method": method, "threshold": threshold, "draws": draws, "seed": seed}
    fit = _Fit(states, counts, chained, lag, settings, [*found.notes])
    structure = exact.structure(_support(counts))
    empty = tuple(state for state, row in zip(states, counts, strict=True) if not row.any())
    irreducible = structure.irreducible and not empty
    largest = lazy = period = None
    if irreducible:
        whole, mixing = fit.mixing("the chain", alpha, holds)
        linked, name, period = fit, "the chain", structure.period
    else:
        whole = fit.infer(quantities=())
        mixing = _unknown_mixing(states, alpha)
        members = max(structure.classes, key=lambda c: (len(c) > 1, counts[np.ix_(c, c)].sum()))
        linked, name = fit.restricted(members), f"the chain kept to {len(members):,} of its {len(states):,} states"
        fit.notes[len(found.notes) :] = _reducible_notes(states, empty, members)
        if len(members) > 1:
            largest = linked.mixing(name, alpha, holds)[1]
    if len(linked.states) > 1 and alpha == 0 and (cycle := exact.period(_support(linked.counts))) > 1:
        fit.notes.append(
            f"The data look periodic, with period {cycle}: such a chain never mixes. The ½-lazy chain does, but its "
            "gaps and times cannot be converted back."
        )
        lazy = linked.mixing(name, _PERIODIC_ALPHA, "mean")[1]
    check = check_order(skipped, seed=seed)
    if check.p_value <= delta:
        fit.notes.append(
            f"The data reject a first-order chain (p = {max(check.p_value, 1e-300):.2g}), which the intervals assume. "
            "Try a longer --lag, or --order auto."
        )
    return Report(
        *(states, found.length, found.run_count, lag, delta, method, counts),
        *(whole.matrix, whole.matrix_low, whole.matrix_high, empty, irreducible, period),
        *(mixing, largest, lazy, check, tuple(dict.fromkeys(fit.notes))),
    )


def lazified_counts(counts: IntArray, *, alpha: float, seed: int) -> IntArray:
    """The counts of the same runs after ``lazify``: before each move, a geometric number of extra stays."""
    departures = counts.sum(axis=1)
    if departures.sum() / (1 - alpha) > 1e15:
        raise InputError(f"with alpha = {alpha:.15g} the lazy trajectory would have over 1e15 states.")
    stays = Stream(seed, "lazify").generator().negative_binomial(np.maximum(departures, 1), 1 - alpha)
    return counts + np.diag(stays * (departures > 0))


@dataclass(frozen=True)
class _Fit:
    states: tuple[str, ...]
    counts: IntArray
    """For the point estimates."""
    chained: IntArray
    """For the intervals: the same array, unless ``counts`` are of overlapping pairs."""
    lag: int
    settings: dict[str, Any]
    notes: list[str]

    def restricted(self, members: IntArray) -> _Fit:
        counts = self.counts[np.ix_(members, members)]
        chained = counts if self.chained is self.counts else self.chained[np.ix_(members, members)]
        return replace(self, states=tuple(self.states[k] for k in members), counts=counts, chained=chained)

    def infer(self, **options: Any) -> Inference:
        bounded = intervals.infer(self.chained, **self.settings, **options)
        if self.chained is self.counts:
            self.notes.extend(bounded.notes)
            return bounded
        points = intervals.infer(self.counts, method="none", threshold=self.settings["threshold"], **options)
        self.notes.append("The estimates are from overlapping pairs, and the intervals from the skipped runs alone.")
        if bounded.fit != points.fit:
            self.notes.append("The skipped runs do not link all states, so the intervals say nothing.")
        quantities = {name: _around(i.estimate, bounded.quantities[name]) for name, i in points.quantities.items()}
        low, high = np.fmin(bounded.matrix_low, points.matrix), np.fmax(bounded.matrix_high, points.matrix)
        return replace(points, quantities=quantities, matrix_low=low, matrix_high=high)

    def mixing(self, name: str, alpha: float, holds: Holds) -> tuple[Inference, Mixing]:
        """The matrix and the stationary law are always from the data as they are: lazifying only adds noise there."""
        if alpha > 0 and holds == "random":
            whole = self.infer(quantities=("pi_min",))
            lazify = partial(lazified_counts, alpha=alpha, seed=self.settings["seed"])
            counts = lazify(self.counts)
            lazy = replace(self, counts=counts, chained=counts if self.chained is self.counts else lazify(self.chained))
            slow = lazy.infer(quantities=[name for name in intervals.QUANTITIES if name != "pi_min"])
            quantities, chain = whole.quantities | slow.quantities, Chain.from_matrix(slow.matrix)
        else:
            whole = self.infer(alpha=alpha)
            quantities, chain = whole.quantities, Chain.from_matrix(whole.matrix).lazy(alpha)
        timescales = self.lag * exact.implied_timescales(chain, _TIMESCALES)
        return whole, Mixing(_describe(name, alpha), alpha, self.states, whole.stationary, quantities, timescales)


def _describe(name: str, alpha: float) -> str:
    return f"the {alpha:g}-lazy version of {name}" if alpha else name


def _around(estimate: float, interval: Interval) -> Interval:
    low, high = float(np.fmin(interval.low, estimate)), float(np.fmax(interval.high, estimate))
    return replace(interval, estimate=estimate, low=low, high=high)


def _support(counts: IntArray) -> Chain:
    """A chain with the transitions that were seen, in which a state without data stays put."""
    seen = (counts > 0) | np.diag(~counts.any(axis=1))
    return Chain.from_matrix(seen / seen.sum(axis=1, keepdims=True))


def _unknown_mixing(states: tuple[str, ...], alpha: float) -> Mixing:
    gap, time = (0.0, 1.0), (1.0, math.inf)
    whole = {"pi_min": (0.0, 1 / len(states)), "absolute_gap": gap, "relaxation_time": time}
    whole |= {"pseudo_spectral_gap": gap, "mixing_time": time, "average_mixing_time": time}
    quantities = {name: intervals.Interval(math.nan, *ends, vacuous=True) for name, ends in whole.items()}
    return Mixing(_describe("the chain", alpha), alpha, states, np.full(len(states), np.nan), quantities, np.zeros(0))


def _reducible_notes(states: tuple[str, ...], empty: tuple[str, ...], members: IntArray) -> list[str]:
    notes = [f"No transition from {quoted(empty)} was seen, so the matrix has no estimate there."] * bool(empty)
    notes.append(
        "The data look reducible: the transitions seen do not lead from every state to every other. "
        "So the stationary law, gaps and mixing times of the whole chain are unknown."
    )
    outside = quoted(states[k] for k in np.setdiff1d(np.arange(len(states)), members))
    return notes + [f"The largest communicating class is reported apart. It leaves out {outside}."] * (len(members) > 1)
