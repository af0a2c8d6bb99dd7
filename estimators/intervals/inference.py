"""Estimates and intervals for every quantity, from one count matrix."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from estimators.arrays import FloatArray, IntArray
from estimators.display import Printable, Table
from estimators.errors import InputError, unknown_name
from estimators.estimation.plug_in import fits_irreducibly, fitted_matrix
from estimators.estimation.problems import Tuning
from estimators.estimation.sample import Sample
from estimators.estimation.transition_matrix import empirical_matrix, smoothed_matrix
from estimators.exact import batched
from estimators.exact.powers import lazy_matrix
from estimators.intervals.bottlenecks import crossings, exits
from estimators.intervals.methods import METHODS, confidence_intervals, default_method, offered
from estimators.intervals.published import hsu_entry_radii
from estimators.intervals.request import QUANTITIES, TIMES, Request
from estimators.intervals.rows import binomial_entries, matrix_radius, row_radii
from estimators.numbers import check_alpha, check_fraction
from estimators.samplers.streams import Stream

_FEW_EXITS = 30
_FEW_CROSSINGS = 10
_IRREVERSIBLE = 0.01


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float
    vacuous: bool
    """It does not keep a probability or a gap from 0, or a time from infinity."""


def interval_table(quantities: Mapping[str, Interval], title: str) -> Table:
    rows = [(name, interval.estimate, interval.low, interval.high) for name, interval in quantities.items()]
    return Table(("quantity", "estimate", "low", "high"), rows, title)


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Printable):
    """What one count matrix says about its chain."""

    quantities: dict[str, Interval]
    """With ``absolute_gap`` comes its reciprocal, ``relaxation_time``."""
    matrix: FloatArray
    """The maximum-likelihood matrix, with NaN in rows without data."""
    matrix_low: FloatArray
    matrix_high: FloatArray
    stationary: FloatArray
    fit: str
    """What the estimates are of: the ``maximum-likelihood`` matrix, or if that is reducible the ``smoothed`` one."""
    least_visits: int
    notes: tuple[str, ...]
    method: str
    """The interval method that was used."""

    def tables(self) -> list[Table]:
        kind = "no intervals" if self.method == "none" else f"{self.method} intervals"
        return [interval_table(self.quantities, f"Estimates from the {self.fit} matrix ({kind})")]

    def remarks(self) -> tuple[str, ...]:
        return self.notes


def infer(
    counts: ArrayLike,
    *,
    delta: float = 0.05,
    method: str | None = None,
    alpha: float = 0.0,
    threshold: float = 0.25,
    draws: int | None = None,
    seed: int = 0,
    quantities: Iterable[str] = QUANTITIES,
) -> Inference:
    """Estimate a chain from its transition counts, with intervals of level 1 - δ.

    With a positive ``alpha``, the gaps and times are those of the α-lazy version of the chain. The default
    ``method`` is ``posterior``, or ``anytime`` past 512 states and for a δ that draws cannot reach.
    """
    sample, names = Sample.of_counts(counts), tuple(dict.fromkeys(quantities))
    for name in set(names) - set(QUANTITIES):
        raise unknown_name("quantity", name, QUANTITIES)
    seen, departures = sample.counts[0], sample.visits[0]
    if not seen.any():
        raise InputError("the data hold no transition, so there is nothing to estimate.")
    tuning = Tuning(threshold=check_fraction("threshold", threshold))
    stream = Stream(seed, "posterior")
    request = Request(names, check_fraction("delta", delta), tuning, check_alpha(alpha), draws, stream)
    if method is None:
        method = default_method(sample.size, request.delta)
    bounded, linked = offered(method, sample, request), bool(fits_irreducibly(sample.counts)[0])
    notes = _notes(sample, method, [name for name in names if name not in bounded], linked)
    intervals = confidence_intervals(sample, method, request)
    fitted = batched.stack(lazy_matrix(fitted_matrix(sample.counts), request.alpha))
    results = {}
    doubtful = [name for name in bounded if name == "absolute_gap" or (method, name) == ("hsu", "mixing_time")]
    if doubtful and linked and reversibility_p_value(seen) < _IRREVERSIBLE:
        intervals |= confidence_intervals(sample, "none", Request(tuple(doubtful)))
        notes.append(f"The data do not look reversible, so there is no interval for {_listed(doubtful)}.")
    for name in names:
        estimate, (low, high, _) = _plug_in(name, fitted, threshold), intervals[name]
        least, most = float(np.fmin(low[0], estimate)), float(np.fmax(high[0], estimate))
        results[name] = Interval(estimate, least, most, most == math.inf if name in TIMES else least == 0)
        if name == "absolute_gap":
            times = (math.inf if gap == 0 else 1 / gap for gap in (estimate, most, least))
            results["relaxation_time"] = Interval(next(times), next(times), next(times), least == 0)
    matrix_low, matrix_high = _entry_intervals(sample, method, request.delta)
    return Inference(
        quantities=results,
        matrix=np.where(departures[:, None] > 0, empirical_matrix(seen), np.nan),
        matrix_low=matrix_low,
        matrix_high=matrix_high,
        stationary=batched.stationary_law(fitted)[0],
        fit="maximum-likelihood" if linked else "smoothed",
        least_visits=int(departures.min()),
        notes=tuple(notes),
        method=method,
    )


def reversibility_p_value(counts: IntArray) -> float:
    """The score test of Kolmogorov's criterion, for counts that link all states.

    It is Bowker's test of symmetry, less the part that where the runs start and end accounts for.
    """
    flows, traffic = (counts - counts.T).astype(float), (counts + counts.T) * (1.0 - np.eye(len(counts)))
    cycles = np.count_nonzero(traffic) // 2 - len(counts) + 1
    if cycles <= 0:
        return 1.0
    surplus, laplacian = flows.sum(axis=1)[1:], (np.diag(traffic.sum(axis=1)) - traffic)[1:, 1:]
    statistic = (flows**2 / np.maximum(traffic, 1)).sum() / 2 - surplus @ np.linalg.solve(laplacian, surplus)
    return float(chdtrc(cycles, max(statistic, 0.0)))


def _plug_in(name: str, fitted: batched.Matrices, threshold: float) -> float:
    if name == "pi_min":
        return float(batched.stationary_law(fitted).min())
    if name == "pseudo_spectral_gap":
        return float(batched.pseudo_spectral_gap(fitted).value[0])
    return float((getattr(batched, name)(fitted, threshold) if name in TIMES else batched.absolute_gap(fitted))[0])


def _entry_intervals(sample: Sample, method: str, delta: float) -> tuple[FloatArray, FloatArray]:
    counts, departures, size = sample.counts[0], sample.visits[0], sample.size
    if method == "anytime":
        centre, radius = smoothed_matrix(counts), row_radii(departures, delta)[:, None] / 2
    elif method == "hsu":
        centre, radius = smoothed_matrix(counts), hsu_entry_radii(counts, sample.length, delta)
    elif method == "wolfer-kontorovich":
        centre, radius = (
            empirical_matrix(counts),
            matrix_radius(departures.min(), size, sample.length, delta / size) / 2,
        )
    else:
        return binomial_entries(counts, delta)
    return np.maximum(centre - radius, 0), np.minimum(centre + radius, 1)


def _notes(sample: Sample, method: str, unbounded: list[str], linked: bool) -> list[str]:
    notes, fewest, limit = [], int(exits(sample.counts[0]).min()), METHODS[method].max_states
    if not linked:
        notes.append(
            "The transitions seen do not lead from every state to every other, so the data do not determine "
            "the stationary law, gaps or mixing times. The estimates are those of (N + 1/d) / (N_i + 1)."
        )
    elif sample.size == 1:
        notes.append("Only one state was seen, so there are no intervals.")
    elif fewest < _FEW_EXITS:
        times = "1 time" if fewest == 1 else f"{fewest} times"
        notes.append(f"One state was left for another only {times}, which widens the intervals.")
    elif method == "posterior" and sample.size <= limit and crossings(sample.counts[0]).min() < _FEW_CROSSINGS:
        notes.append("The data pass through a bottleneck only a few times, which widens the intervals.")
    if method != "none" and sample.size > limit:
        notes.append(f"The {method} intervals are limited to {limit:,} states, so none is given.")
    elif method != "none" and unbounded and sample.size > 1:
        notes.append(f"The {method} method gives no interval here for {_listed(unbounded)}.")
    return notes


def _listed(names: list[str]) -> str:
    return ", ".join(names)
