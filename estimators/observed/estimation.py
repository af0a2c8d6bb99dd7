"""Estimating a chain and its mixing from observed runs."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from estimators import exact, intervals, memory
from estimators.arrays import IntArray
from estimators.chains.chain import Chain
from estimators.errors import InputError, unknown_name
from estimators.files.cells import quoted
from estimators.intervals import Inference, Interval
from estimators.numbers import check_alpha, check_fraction, parse_real, parse_whole
from estimators.observed.agreement import Agreement, check_agreement
from estimators.observed.evidence import STRICT_LEVEL, Evidence, Settings, p_text, without_intervals
from estimators.observed.observations import Observations, check_lag, read_observations
from estimators.observed.order_check import OrderCheck, check_order
from estimators.observed.report import Mixing, Report, number_of_states
from estimators.observed.sources import DataLike

Holds = Literal["random", "mean"]
_PERIODIC_ALPHA = 0.5
_TIMESCALES = 5


def estimate(
    data: DataLike | Observations,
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
    order: int | str | None = None,
    decay: memory.Decay | str | None = None,
    **reading: object,
) -> Report | memory.MemoryReport:
    """Estimate a chain and its mixing, with intervals, from observed trajectories, as ``lazychain estimate`` does.

    Parameters
    ----------
    data : path, array, DataFrame or sequence
        A file or a list of files, a table, a sequence of labels, or a list of such sequences with one for each run.
    alpha : float
        Give the gaps and times of the α-lazy version of the chain M, ``αI + (1 - α)M``.
    delta : float
        The intervals have level 1 - δ.
    lag : int
        Keep every ``lag``-th state of each run.
    sliding : bool
        With ``lag``, estimate from all pairs that far apart. The intervals never use them, since such pairs overlap.
    holds : {"mean", "random"}, optional
        With ``alpha``, hold each state its mean time, or a random time. The default is the mean, except for the
        published intervals, which need a lazy trajectory.
    method : {"posterior", "anytime", "hsu", "wolfer-kontorovich", "none"}
        The kind of interval, which the command calls ``--interval``. ``"anytime"`` is rigorous and wider.
    threshold : float
        The distance in total variation at which the chain counts as mixed.
    draws : int, optional
        The number of posterior draws. By default it follows from ``delta``.
    seed : int
        Keys every random draw.
    assume_markov : bool
        Give intervals even if the data refute one first-order chain.
    order : int or "auto", optional
        Estimate a chain with this much memory. ``"auto"`` chooses it by BIC, and gives radii only with ``decay``.
        It cannot be combined with ``alpha``, ``sliding``, ``method``, ``threshold`` or ``draws``.
    decay : str, optional
        With ``order``, assume that dependencies die down as ``c·rho^i``, written ``"c,rho"``.
    **reading
        How to read the data: ``column``, ``id``, ``time``, ``gaps``, ``step``, ``layout``, ``header``, ``states``,
        ``missing``, ``case``, ``separator`` and ``sheet``. Each is the command's option of that name.

    Returns
    -------
    Report or MemoryReport
        A record that prints as the command's tables and notes, and whose ``document()`` is the command's JSON. A
        ``Report`` has ``transition_matrix``, and gives a quantity's interval by name. With ``order`` it is a
        ``MemoryReport``.

    Examples
    --------
    >>> walk = lazychain.simulate("two-state:p=0.1,q=0.3", 10_000, seed=1)
    >>> report = lazychain.estimate(walk)
    >>> report.transition_matrix.round(1).tolist()
    [[0.9, 0.1], [0.3, 0.7]]
    >>> report["pi_min"].low < 0.25 < report["pi_min"].high
    True
    >>> lazychain.estimate(walk, order="auto").order
    1
    """
    alpha, lag, threshold = check_alpha(parse_real(alpha)), check_lag(lag), parse_real(threshold)
    delta, draws = check_fraction("delta", parse_real(delta)), None if draws is None else parse_whole(draws)
    settings, holds = Settings(delta, method, threshold, draws, parse_whole(seed)), _check_holds(holds, method)
    if order is None and decay is not None:
        raise InputError("--decay needs --order.")
    if order is not None and (alpha or sliding or draws is not None or (method, threshold) != ("posterior", 0.25)):
        raise InputError("--order cannot be combined with --alpha, --sliding, --interval, --threshold or --draws.")
    found = read_observations(data, **reading)
    if order is not None:
        return _with_memory(found.skipped(lag), order, delta, decay)
    return _first_order(found, _Fit(settings, lag, alpha, holds), sliding=sliding, assume_markov=assume_markov)


estimate_chain = estimate


def _with_memory(
    found: Observations, order: int | str, delta: float, decay: memory.Decay | str | None
) -> memory.MemoryReport:
    recording = memory.Recording(found.positions, found.length)
    report = memory.estimate_memory(recording, len(found.states), order, delta=delta, decay=decay)
    return replace(report, states=found.states, notes=(*found.notes, *report.notes))


def _first_order(found: Observations, fit: _Fit, *, sliding: bool, assume_markov: bool) -> Report:
    settings, lag, method = fit.settings, fit.lag, fit.settings.method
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
    if withheld:
        fit = replace(fit, settings=replace(settings, method="none"))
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
                f"The stationary law, gaps and times are only of the {number_of_states(len(evidence.states))} seen"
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
