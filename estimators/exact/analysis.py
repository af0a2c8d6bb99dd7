"""The record of everything exact about one chain, and its tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NotRequired, TypedDict

import numpy as np

from estimators.arrays import FloatArray
from estimators.display import Printable, Table, counted

_SHOWN_STATES = 40
_SHOWN_MODES = 8
_SUMMARY = (
    *("irreducible", "period", "ergodic", "reversible", "pi_min", "spectral_gap", "absolute_gap"),
    *("pseudo_spectral_gap", "pseudo_spectral_k", "second_eigenvalue_modulus", "threshold", "mixing_time"),
    *("average_mixing_time", "kemeny_constant", "max_hitting_time", "entropy_rate"),
)
_MATRICES = (
    *("transition_matrix", "edge_measure", "time_reversal", "additive_reversibilization"),
    *("multiplicative_reversibilization", "hitting_times"),
)
_ON_REQUEST = ("hitting_times_to_targets", *_MATRICES, "decomposition")

type Parts = dict[str, FloatArray]
"""Complex numbers, by their ``real`` and ``imaginary`` parts."""


class ClosedClass(TypedDict):
    states: list[str]
    period: int
    stationary: FloatArray


class Distances(TypedDict):
    """Curves over ``time``. Only an irreducible chain has the last three."""

    time: list[int]
    worst: FloatArray
    average: FloatArray
    chi_square: NotRequired[FloatArray | None]
    chi_square_bound: NotRequired[FloatArray]
    bounds: NotRequired[dict[str, FloatArray]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Printable, Mapping[str, Any]):
    """What :func:`analyze` finds. ``None`` marks what does not apply, and NaN what is unresolved.

    It is also a read-only mapping with the keys of the command's JSON, so ``found["period"]`` is ``found.period``.
    """

    chain: str
    """The chain's name."""
    states: list[str]
    lag: int
    """The observations that a step of an estimated chain spans. Only ``implied_timescales`` count observations."""
    irreducible: bool
    period: int
    ergodic: bool
    reversible: bool
    stationary: FloatArray | None
    pi_min: float | None
    log10_pi_min: float | None
    classes: list[list[str]]
    closed_classes: list[ClosedClass]
    transient: list[str]
    spectral_gap: float
    absolute_gap: float
    pseudo_spectral_gap: float
    pseudo_spectral_k: int | None
    pseudo_spectral_gap_high: float
    multiplicative_gap: float
    second_eigenvalue_modulus: float
    threshold: float
    mixing_time: float
    average_mixing_time: float
    eigenvalues: Parts | None
    implied_timescales: FloatArray
    entropy_rate: float
    kemeny_constant: float | None
    max_hitting_time: float | None
    absorption: dict[str, FloatArray] | None
    """From each transient state: the ``probabilities`` of ending in each closed class, and the ``mean_steps``."""
    hitting_times_to_targets: FloatArray | None = None
    bounds: list[dict[str, str | float | None]]
    """The fields of each :class:`Bound`."""
    curves: Distances | None
    reasons: dict[str, str]
    """For each value that is infinite, unknown or left out, why."""
    transition_matrix: FloatArray | None = None
    edge_measure: FloatArray | None = None
    time_reversal: FloatArray | None = None
    additive_reversibilization: FloatArray | None = None
    multiplicative_reversibilization: FloatArray | None = None
    hitting_times: FloatArray | None = None
    decomposition: dict[str, Parts] | None = None
    alpha: float
    notes: tuple[str, ...]
    """What was repaired or assumed when the chain was read. This is no key of the mapping."""

    def __iter__(self) -> Iterator[str]:
        for name in (field.name for field in fields(self) if field.name != "notes"):
            if name not in _ON_REQUEST or getattr(self, name) is not None or name in self.reasons:
                yield name

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, key: str) -> Any:
        if key not in iter(self):
            raise KeyError(key)
        return getattr(self, key)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    @property
    def law_within_classes(self) -> list[float]:
        """Each state's stationary probability within the closed class that it belongs to, or else 0."""
        law: dict[str, float] = {}
        for closed in self.closed_classes:
            law.update(zip(closed["states"], closed["stationary"], strict=True))
        return [law.get(state, 0) for state in self.states]

    def remarks(self) -> tuple[str, ...]:
        return self.notes

    def tables(self) -> Iterator[Table]:
        yield self._summary()
        if not self.irreducible:
            members = [
                (number, len(closed["states"]), closed["period"], _few(closed["states"]))
                for number, closed in enumerate(self.closed_classes, 1)
            ]
            yield _shortened(("class", "size", "period", "states"), members, "Closed classes")
        yield self._by_state()
        if self.absorption:
            chances = self.absorption["probabilities"][:_SHOWN_MODES]
            columns = ("state", "mean_steps", *(f"ends_in_class_{number + 1}" for number in range(len(chances))))
            by_state = zip(self.transient, self.absorption["mean_steps"], *chances, strict=True)
            yield _shortened(columns, list(by_state), "Absorption from the transient states")
        if self.eigenvalues and len(self.states) > 1:
            real, imaginary = (part[1:] for part in self.eigenvalues.values())
            modes = list(zip(real, imaginary, self.implied_timescales, strict=True))
            timescale = "timescale" if self.lag == 1 else "timescale_in_observations"
            yield _shortened(("real", "imaginary", timescale), modes, "Eigenvalues after the leading 1", _SHOWN_MODES)
        if self.bounds:
            bounds = [["" if value is None else value for value in bound.values()] for bound in self.bounds]
            yield Table(("bound", "on", "low", "truth", "high"), bounds, "Bounds")
        if curves := self._flat_curves():
            shown = {name: values for name, values in curves.items() if not np.isnan(np.array(values, float)).all()}
            title = "Distance to stationarity, and bounds on the worst"
            yield Table(tuple(shown), list(zip(*shown.values(), strict=True)), title)
        for name, matrix in self._matrices():
            rows = [(state, *row) for state, row in zip(self.states, matrix, strict=True)]
            yield Table(("", *self.states), rows, name)

    def tidy(self) -> Table:
        """One value a row, with the state, mode or time that it belongs to. The command prints this as CSV."""
        rows = ((name, *pair) for name, keys, values in self._series() for pair in zip(keys, values, strict=False))
        return Table(("quantity", "of", "value"), rows)

    def _summary(self) -> Table:
        rows = [(name, self[name], self.reasons.get(name, "")) for name in _SUMMARY]
        left_out = ("absorption", "decomposition", "matrices")
        rows += [(name, None, why) for name, why in self.reasons.items() if name in left_out]
        title = f"{self.chain}: {counted(len(self.states), 'state')}"
        if self.lag > 1:
            title += f", in steps of {self.lag:,} observations"
        return Table(("quantity", "value", ""), [row for row in rows if row[1] is not None or row[2]], title)

    def _by_state(self) -> Table:
        columns: dict[str, Iterable[object]] = {"state": self.states, "stationary": self.law_within_classes}
        if self.hitting_times_to_targets is not None:
            columns["steps_to_targets"] = self.hitting_times_to_targets
        title = "Stationary law" if self.stationary is not None else "Stationary law of each closed class"
        return _shortened(tuple(columns), list(zip(*columns.values(), strict=True)), title)

    def _flat_curves(self) -> dict[str, Any]:
        curves: dict[str, Any] = dict(self.curves or {})
        bounds = curves.pop("bounds", {})
        return curves | {f"bound_{name.replace('-', '_')}": values for name, values in bounds.items()}

    def _matrices(self) -> list[tuple[str, FloatArray]]:
        return [(name, self[name]) for name in _MATRICES if name in self]

    def _series(self) -> Iterator[tuple[str, Iterable[object], Iterable[object]]]:
        """Each quantity's name, what its values belong to, and those values."""
        states = self.states
        yield from ((name, [""], [self[name]]) for name in (*_SUMMARY, "lag"))
        if self.stationary is not None:
            yield "stationary", states, self.stationary
        else:
            for number, closed in enumerate(self.closed_classes, 1):
                yield f"stationary_in_class_{number}", closed["states"], closed["stationary"]
        if self.absorption:
            yield "mean_steps_to_absorption", self.transient, self.absorption["mean_steps"]
            for number, chances in enumerate(self.absorption["probabilities"], 1):
                yield f"ends_in_class_{number}", self.transient, chances
        if self.hitting_times_to_targets is not None:
            yield "steps_to_targets", states, self.hitting_times_to_targets
        for part, values in (self.eigenvalues or {}).items():
            yield f"eigenvalue_{part}", range(1, len(states) + 1), values
        yield "implied_timescale", range(2, len(states) + 1), self.implied_timescales
        for bound in self.bounds:
            ends = {end: bound[end] for end in ("low", "truth", "high") if bound[end] is not None}
            yield f"{bound['quantity']}_by_{bound['name']}", ends, ends.values()
        curves = self._flat_curves()
        yield from ((name, curves["time"], values) for name, values in curves.items() if name != "time")
        for name, matrix in self._matrices():
            yield from ((f"{name}_from_{state}", states, row) for state, row in zip(states, matrix, strict=True))


def _shortened(
    columns: Sequence[str], rows: Sequence[Sequence[object]], title: str, limit: int = _SHOWN_STATES
) -> Table:
    more = f" (the first {limit} of {len(rows):,}; CSV and JSON have all)" if len(rows) > limit else ""
    return Table(columns, rows[:limit], title + more)


def _few(states: list[str]) -> str:
    return ", ".join(states[:_SHOWN_MODES]) + (", ..." if len(states) > _SHOWN_MODES else "")
