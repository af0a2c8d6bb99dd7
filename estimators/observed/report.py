"""Everything that observed runs say about their chain, as one record."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from estimators import exact, intervals
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.errors import InputError, unknown_name
from estimators.files.cells import quoted
from estimators.intervals import Inference, Interval
from estimators.numbers import check_alpha, check_fraction, parse_real, parse_whole
from estimators.observed.agreement import Agreement, check_agreement
from estimators.observed.evidence import STRICT_LEVEL, Evidence, Settings, p_text, without_intervals
from estimators.observed.observations import Observations, check_lag, read_observations
from estimators.observed.order_check import OrderCheck, check_order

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
    method: str
    """The kind of interval."""

    def document(self) -> dict[str, Any]:
        own = {"describes": self.describes, "alpha": self.alpha, "states": self.states, "stationary": self.stationary}
        quantities = {name: asdict(interval) for name, interval in self.quantities.items()}
        return own | quantities | {"implied_timescales": self.implied_timescales, "method": self.method}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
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

    def heading(self, part: Mixing) -> str:
        """What one of the report's parts is of, in what unit, and with which intervals."""
        steps = f", in steps of {self.lag:,} observations" if self.lag > 1 else ""
        level = "no intervals" if part.method == "none" else f"{100 * (1 - self.delta):g}% intervals, {part.method}"
        seen = f" on the {_number_of_states(len(part.states))} seen" if self.irreducible else ""
        return f"Mixing of {part.describes}{seen}{steps} ({level})"

    def document(self) -> dict[str, Any]:
        """The report as dicts, arrays and numbers."""
        plain = {name: value for name, value in vars(self).items() if name != "mixing"}
        parts = {name: plain[name] and plain[name].document() for name in ("largest_class", "lazy")}
        check = asdict(self.order_check) | {"reject": self.first_order_rejected}
        checks = {"order_check": check, "agreement": asdict(self.agreement) | {"reject": self.runs_disagree}}
        return self.mixing.document() | plain | parts | checks | {"transitions": int(self.counts.sum())}

    def __repr__(self) -> str:
        lines = [f"{len(self.states):,} states, {self.counts.sum():,} transitions"]
        for part in filter(None, (self.mixing, self.largest_class, self.lazy)):
            lines.append(f"{self.heading(part)}:")
            lines += [
                f"  {name:20} {i.estimate:<12.6g} [{i.low:.6g}, {i.high:.6g}]" for name, i in part.quantities.items()
            ]
        return "\n".join([*lines, *self.notes])


def estimate_chain(
    data: Any,
    *,
    alpha: float | str = 0.0,
    delta: float | str = 0.05,
    lag: int | str = 1,
    sliding: bool = False,
    holds: Holds | None = None,
    method: str = "posterior",
    threshold: float | str = 0.25,
    draws: int | str | None = None,
    seed: int | str = 0,
    assume_markov: bool = False,
    **reading: Any,
) -> Report:
    """Estimate a chain and its mixing from anything that :func:`read_observations` takes, with its options.

    With a positive ``alpha`` the gaps and times are those of ``αI + (1 - α)M``. ``lag`` keeps every ``lag``-th state
    of each run. With ``sliding``, the point estimates use all pairs that far apart; the intervals never do, since such
    pairs overlap. Where the data refute a single first-order chain there are no intervals, unless ``assume_markov``.
    """
    alpha, lag = check_alpha(parse_real(alpha)), check_lag(lag)
    draws = None if draws is None else parse_whole(draws)
    settings = Settings(
        check_fraction("delta", parse_real(delta)), method, parse_real(threshold), draws, parse_whole(seed)
    )
    holds = _check_holds(holds, method)
    found = read_observations(data, **reading)
    skipped, overlapping = found.skipped(lag), sliding and lag > 1
    evidence = _single_steps(found, skipped, lag, overlapping=overlapping)
    counts, skipped_counts = evidence.weights, evidence.counts if overlapping else None
    pairs = found.pairs_across_gaps(lag) if overlapping else skipped.pairs_across_gaps()
    if len(pairs.counts):
        evidence = evidence.with_gaps(pairs, sharpen=method == "posterior" and not overlapping, seed=settings.seed)
    if not evidence.weights.any():
        most = "one observation" if lag == 1 else f"{lag:,} observations"
        raise InputError(f"{found.name} holds no transition: no run has more than {most} in a row.")
    order, agreement = check_order(skipped, seed=settings.seed), check_agreement(skipped, seed=settings.seed)
    fault = _refutation(order, agreement)
    withheld = None if assume_markov or method == "none" else fault
    fit = _Fit(settings._replace(method="none") if withheld else settings, lag, alpha, holds)
    whole, mixing, largest, lazy = fit.parts(evidence)
    whole = without_intervals(whole) if withheld else whole
    empty = _rows_without_data(evidence)
    structure = exact.structure(_support(evidence.weights))
    irreducible = structure.irreducible and not empty
    notes = [*found.notes, *evidence.notes, *fit.notes, *_check_notes(order, fault, settings.delta, bool(withheld))]
    return Report(
        states=evidence.states,
        observations=found.length,
        runs=found.run_count,
        lag=lag,
        delta=settings.delta,
        method=(largest or mixing).method,
        counts=counts,
        skipped_counts=skipped_counts,
        pairs_across_gaps=evidence.pairs_across_gaps,
        transition_matrix=whole.matrix,
        transition_matrix_low=whole.matrix_low,
        transition_matrix_high=whole.matrix_high,
        rows_without_data=empty,
        irreducible=irreducible,
        period=structure.period if irreducible else None,
        mixing=mixing,
        largest_class=largest,
        lazy=lazy,
        order_check=order,
        agreement=agreement,
        intervals_withheld=withheld,
        notes=tuple(dict.fromkeys(notes)),
    )


def _check_holds(holds: Holds | None, method: str) -> Holds:
    """Random holds only add noise, so they are the default just for the methods that need a lazy trajectory."""
    if method not in intervals.METHODS:
        raise unknown_name("interval method", method, intervals.METHODS)
    if holds is None:
        return "mean" if method == "none" or intervals.METHODS[method].lazy else "random"
    if holds not in ("random", "mean"):
        raise unknown_name("value of holds", holds, ("random", "mean"))
    return holds


def _single_steps(found: Observations, skipped: Observations, lag: int, *, overlapping: bool) -> Evidence:
    if not overlapping:
        return Evidence(skipped.states, skipped.counts, skipped.counts)
    note = "The estimates are from overlapping pairs, and the intervals from the skipped runs alone."
    return Evidence(found.states, found.sliding_counts(lag), skipped.counts_over(found.states), notes=(note,))


def _refutation(order: OrderCheck, agreement: Agreement) -> str | None:
    """What, if anything, shows beyond doubt that the data are not of one first-order chain."""
    faults = {
        "the runs disagree with each other": agreement.runs_p_value,
        "the first and second halves of the runs disagree": agreement.halves_p_value,
        # Far in the tail, each of the two laws errs on some thin tables where the other does not.
        "the data reject a first-order chain": max(order.p_value, order.chi2_p_value),
    }
    found = [f"{text} ({p_text(p)})" for text, p in faults.items() if p <= STRICT_LEVEL]
    return ", and ".join(found) or None


def _check_notes(order: OrderCheck, fault: str | None, delta: float, withheld: bool) -> list[str]:
    remedy = "A longer --lag, or --order, may fit data with memory."
    if withheld:
        return [
            f"No interval is given, since {fault}. The estimates are those of the pooled counts, and the process may "
            f"mix far more slowly. {remedy} To have the intervals of one first-order chain, pass --assume-markov."
        ]
    if fault is not None:
        return [f"The results assume one first-order chain, but {fault}. {remedy}"]
    if order.p_value <= delta:
        return [f"The data reject a first-order chain (p = {order.p_value:.2g}), which the intervals assume. {remedy}"]
    return []


@dataclass(frozen=True)
class _Fit:
    settings: Settings
    lag: int
    alpha: float
    holds: Holds
    notes: list[str] = field(default_factory=list)

    def parts(self, evidence: Evidence) -> tuple[Inference, Mixing, Mixing | None, Mixing | None]:
        """The matrix, and the mixing of the chain, of its largest class and of its lazy version, where they apply."""
        states, weights, empty = evidence.states, evidence.weights, _rows_without_data(evidence)
        structure, name, largest, lazy = exact.structure(_support(weights)), "the chain", None, None
        if structure.irreducible and not empty:
            whole, mixing = self.mixing(evidence, name)
        else:
            whole = evidence.infer(self.settings, quantities=())
            mixing = _unknown_mixing(states, self.alpha, self.settings.for_states(len(states)).method)
            members = max(structure.classes, key=lambda c: (len(c) > 1, weights[np.ix_(c, c)].sum()))
            evidence, name = (
                evidence.restricted(members),
                f"{name} kept to {len(members):,} of its {len(states):,} states",
            )
            self.notes.extend(_reducible_notes(states, empty, members))
            if len(members) > 1:
                largest = self.mixing(evidence, name)[1]
        if largest is not None or not np.isnan(mixing.stationary).any():
            self.notes.append(
                f"The stationary law, gaps and times are only of the {_number_of_states(len(evidence.states))} seen"
                f"{' to communicate' if largest else ''}. No trajectory can rule out more states that it never "
                "reached, and with them the chain may mix far more slowly."
            )
        if len(evidence.states) > 1 and self.alpha == 0 and (cycle := exact.period(_support(evidence.weights))) > 1:
            self.notes.append(
                f"The data look periodic, with period {cycle}: such a chain never mixes. The ½-lazy chain does, but "
                "its gaps and times cannot be converted back."
            )
            lazy = replace(self, alpha=_PERIODIC_ALPHA, holds="mean").mixing(evidence, name)[1]
        return whole, mixing, largest, lazy

    def mixing(self, evidence: Evidence, name: str) -> tuple[Inference, Mixing]:
        """The matrix and the stationary law are always from the data as they are: lazifying only adds noise there."""
        alpha, size = self.alpha, len(evidence.states)
        if alpha > 0 and self.holds == "random":
            whole = evidence.infer(self.settings, quantities=("pi_min",))
            others = [quantity for quantity in intervals.QUANTITIES if quantity != "pi_min"]
            slow = evidence.lazified(alpha, self.settings.seed).infer(self.settings, quantities=others)
            chain = Chain.from_matrix(slow.matrix)
        else:
            whole = slow = evidence.infer(self.settings, alpha=alpha)
            chain = Chain.from_matrix(whole.matrix).lazy(alpha)
        method = self.settings.for_states(size).method
        if method != self.settings.method:
            self.notes.append(
                f"Posterior draws cannot serve {size:,} states at this level, so the intervals are {method} ones."
            )
        self.notes.extend((*whole.notes, *slow.notes))
        timescales = self.lag * exact.implied_timescales(chain, _TIMESCALES)
        quantities = whole.quantities | slow.quantities
        return whole, Mixing(
            _describe(name, alpha), alpha, evidence.states, whole.stationary, quantities, timescales, method
        )


def _rows_without_data(evidence: Evidence) -> tuple[str, ...]:
    return tuple(state for state, row in zip(evidence.states, evidence.weights, strict=True) if not row.any())


def _number_of_states(size: int) -> str:
    return "one state" if size == 1 else f"{size:,} states"


def _describe(name: str, alpha: float) -> str:
    return f"the {alpha:g}-lazy version of {name}" if alpha else name


def _support(counts: IntArray) -> Chain:
    """A chain with the transitions that were seen, in which a state without data stays put."""
    seen = (counts > 0) | np.diag(~counts.any(axis=1))
    return Chain.from_matrix(seen / seen.sum(axis=1, keepdims=True))


def _unknown_mixing(states: tuple[str, ...], alpha: float, method: str) -> Mixing:
    gap, time = (0.0, 1.0), (1.0, math.inf)
    whole = {"pi_min": (0.0, 1 / len(states)), "absolute_gap": gap, "relaxation_time": time}
    whole |= {"pseudo_spectral_gap": gap, "mixing_time": time, "average_mixing_time": time}
    quantities = {name: Interval(math.nan, *ends, vacuous=True) for name, ends in whole.items()}
    law = np.full(len(states), np.nan)
    return Mixing(_describe("the chain", alpha), alpha, states, law, quantities, np.zeros(0), method)


def _reducible_notes(states: tuple[str, ...], empty: tuple[str, ...], members: IntArray) -> list[str]:
    notes = [f"No transition from {quoted(empty)} was seen, so the matrix has no estimate there."] if empty else []
    notes.append(
        "The data look reducible: the transitions seen do not lead from every state to every other. "
        "So the stationary law, gaps and mixing times of the whole chain are unknown."
    )
    if len(members) > 1:
        outside = quoted(states[k] for k in np.setdiff1d(np.arange(len(states)), members))
        notes.append(f"The largest communicating class is reported apart. It leaves out {outside}.")
    return notes
