"""What observed sequences say about the aggregated model of their source."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from estimators.arrays import BoolArray, FloatArray
from estimators.display import Printable, Table
from estimators.errors import InputError
from estimators.memory.bounds import Setting, least_overlap
from estimators.memory.codes import context_labels
from estimators.memory.contexts import ContextCounts, count_contexts
from estimators.memory.decay import Decay
from estimators.memory.order import OrderScore, prefers_longer, score_orders
from estimators.memory.recording import Recording, Runs, as_recording
from estimators.memory.restriction import seen_aperiodic
from estimators.numbers import check_fraction, parse_whole

MAX_LISTED_ENTRIES = 2**22
SHOWN_CONTEXTS = 64


@dataclass(frozen=True, eq=False, repr=False)
class MemoryReport(Printable):
    """Naive estimates and their bounds. Arrays run over ``counts.contexts``, the contexts that occur."""

    counts: ContextCounts
    delta: float
    decay: Decay
    radius: FloatArray
    """Provable ℓ1 radius of each context's transition estimates. NaN if nothing was assumed of the memory."""
    good: BoolArray
    good_threshold: float
    overlap: float
    """A lower bound on η. NaN without a good context or without radii."""
    stationary_radius: float
    """Heuristic bound on the error of ``N_w/ñ`` as an estimate of ``μ(w)/μ(G)``. NaN where it does not apply."""
    scores: tuple[OrderScore, ...]
    """Empty unless the order was chosen by BIC."""
    notes: tuple[str, ...]
    states: tuple[str, ...]
    """The labels of the symbols."""

    @property
    def order(self) -> int:
        return self.counts.depth

    @property
    def stationary(self) -> FloatArray:
        """The naive stationary estimates, ``N_w / n``."""
        return self.counts.visits / self.counts.total

    def document(self, labels: Sequence[str] | None = None, *, most: int | None = None) -> dict[str, Any]:
        """The report as plain values. It lists the ``most`` most visited contexts, in the order of their symbols."""
        counts = self.counts
        labels = [str(label) for label in (self.states if labels is None else labels)]
        listed = np.sort(np.argsort(-counts.visits, kind="stable")[: self._room(most)])
        return {
            "order": self.order,
            "states": labels,
            "observations": counts.total,
            "delta": self.delta,
            "contexts_possible": counts.symbols**self.order,
            "contexts_seen": len(counts.contexts),
            "contexts_good": int(self.good.sum()),
            "good_threshold": self.good_threshold,
            "heuristic_stationary_radius": self.stationary_radius,
            "contexts": context_labels(counts.contexts[listed], labels, self.order),
            "visits": counts.visits[listed],
            "counts": counts.rows(listed),
            "transition_matrix": counts.transitions(listed),
            "radius": self.radius[listed],
            "stationary": self.stationary[listed],
            "good": self.good[listed],
            "bic": [asdict(score) for score in self.scores],
            "notes": self.remarks(most),
        }

    def tables(self, most: int | None = SHOWN_CONTEXTS) -> Iterator[Table]:
        """The estimates after the ``most`` most visited contexts, and the scores of the orders that were tried."""
        document = self.document(most=most)
        keys = ("contexts", "transition_matrix", "visits", "radius", "stationary", "good")
        rows = [(context, *row, *rest) for context, row, *rest in zip(*(document[key] for key in keys), strict=True)]
        title = f"After each context of order {self.order}, oldest state first (radius bounds a row's total error)"
        yield Table(("context", *self.states, *keys[2:]), rows, title)
        if scores := document["bic"]:
            yield Table(list(scores[0]), [list(score.values()) for score in scores], "The order of least BIC wins")

    def remarks(self, most: int | None = SHOWN_CONTEXTS) -> list[str]:
        """The notes, and whether contexts are left out when ``most`` are listed."""
        listed, seen = self._room(most), len(self.counts.contexts)
        if listed < seen:
            return [*self.notes, f"Only the {listed:,} most visited of {seen:,} contexts are listed."]
        return list(self.notes)

    def _room(self, most: int | None) -> int:
        room = max(1, MAX_LISTED_ENTRIES // (self.counts.symbols + self.order))
        return room if most is None else min(room, most)


def estimate_memory(
    runs: Runs, symbols: int, order: int | str = "auto", *, delta: float = 0.05, decay: Decay | str | None = None
) -> MemoryReport:
    """Estimate the aggregated model at depth ``order``, or at the depth that BIC prefers.

    ``decay`` is how fast the source's dependencies die down, as a :class:`Decay` or as ``"c,rho"``. Without it, an
    ``order`` that is given is the assumption that nothing older matters. With neither, the radii are unknown.
    """
    check_fraction("delta", delta)
    assumed = Decay.parse(decay) if isinstance(decay, str) else decay or Decay()
    recording = as_recording(runs)
    scores = score_orders(recording, symbols) if str(order).strip().lower() == "auto" else []
    depth = min(scores, key=lambda score: score.bic).order if scores else _parse_order(order)
    counts = count_contexts(recording, symbols, depth)
    if counts.total == 0:
        raise InputError(f"order {depth} needs a run of at least {depth + 1} symbols, and there is none.")
    setting = Setting(counts.total, symbols, depth, assumed)
    good = counts.visits >= setting.good_threshold
    if scores and decay is None:
        radius, overlap, stationary_radius = np.full(len(good), np.nan), np.nan, np.nan
        notes = [
            f"BIC prefers order {depth}, but no data can rule out a longer memory, so the radii are unknown. "
            "For radii, give the order that you can assume, or a decay."
        ]
    else:
        share = delta / max(1, len(scores))  # The bounds must hold at whichever order the data choose.
        radius = setting.provable_radius(counts.visits, share)
        overlap, stationary_radius = _stationary_bound(recording, counts, setting, radius, share)
        notes = _assumption_notes(recording, setting, has_decay=decay is not None)
    if not good.any():
        notes.append(f"No context has the {setting.good_threshold:,.0f} visits that would make it good.")
    notes.append(
        f"Heuristically, each good context's share of the visits to good ones is within {stationary_radius:.3g} "
        "of its stationary share."
        if stationary_radius < 1
        else "These data give no bound on the stationary estimates, which slow mixing can put far off."
    )
    bounds = radius, good, setting.good_threshold, overlap, stationary_radius
    return MemoryReport(counts, delta, assumed, *bounds, tuple(scores), tuple(notes), tuple(map(str, range(symbols))))


def _assumption_notes(recording: Recording, setting: Setting, *, has_decay: bool) -> list[str]:
    depth = setting.depth
    if has_decay:
        allowance = 2 * setting.decay.tail(depth)
        return [f"The radii allow {allowance:.3g} for memory beyond order {depth}, from the decay given."]
    notes = [f"The radii assume that the source has order {depth} or less."]
    if prefers_longer(recording, setting.symbols, depth):
        notes.append(f"The data do not bear that out: BIC prefers order {depth + 1}. Raise the order, or give a decay.")
    return notes


def _stationary_bound(
    recording: Recording, counts: ContextCounts, setting: Setting, radius: FloatArray, delta: float
) -> tuple[float, float]:
    """The least overlap of the good contexts, and the heuristic radius. Each is NaN where it does not apply."""
    good = np.flatnonzero(counts.visits >= setting.good_threshold)
    if len(good) == 0:
        return np.nan, np.nan
    overlap = float(least_overlap(counts.transitions(good), radius[good], np.ones(len(good), bool)))
    unbroken = recording.length == counts.total + setting.depth
    if not (unbroken and seen_aperiodic(recording, setting.symbols, setting.depth, counts.contexts[good])):
        return overlap, np.nan
    return overlap, float(setting.stationary_radius(counts.visits, np.array(overlap), delta))


def _parse_order(order: int | str) -> int:
    try:
        return parse_whole(order)
    except InputError:
        raise InputError(f'order must be a whole number or "auto", not "{order}".') from None
