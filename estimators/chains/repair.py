"""From weights as people hold them (rounded, in percent, as counts) to a chain, with each repair noted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.chains.chain import ROW_SUM_TOLERANCE, Chain, check_size, entries
from estimators.chains.reading import Reading
from estimators.errors import InputError, unknown_name
from estimators.files.cells import quoted
from estimators.numbers import MAX_LENGTH

_FEWEST_DECIMALS = 2  # A row of tenths that sums to 0.9 is more often mistyped than rounded.
_ALWAYS_ROUNDING = 1e-6  # What single precision leaves.
_NEVER_ROUNDING = 0.05
_MOST_COUNTED_STATES = 2**12


class EmptyRowError(InputError):
    """Nothing leaves a state, and no rule says what it does."""


@dataclass(frozen=True)
class Weights:
    """A square matrix as it was found."""

    matrix: Any
    states: list[str] | None = None
    notes: tuple[str, ...] = ()
    decimals: int = 0
    """The decimals that were written, trailing zeros included."""
    may_be_counts: bool = True
    is_graph: bool = False
    """Whether the weights are those of a graph's edges, which have no scale."""
    lag: int = 1
    counts: IntArray | None = None
    """With ``lag``, what an estimate tells of its sample, as in :class:`Chain`."""


def repaired(weights: Weights, name: str, reading: Reading) -> Chain:
    """The chain that ``weights`` stand for. Nothing is rescaled that rounding, percent or counting do not explain."""
    if reading.zero_rows not in ("refuse", "absorbing", "uniform"):
        raise unknown_name("zero_rows", reading.zero_rows, ("refuse", "absorbing", "uniform"))
    if getattr(getattr(weights.matrix, "dtype", None), "kind", "") in tuple("cmMV"):
        raise InputError(f"{name} must hold real numbers, not {weights.matrix.dtype}.")
    size, rows, columns, values = entries(weights.matrix, name)
    if weights.states is not None and len(weights.states) != size:
        raise InputError(f"{name} has {size} states but {len(weights.states)} labels.")
    states: Sequence[object] = weights.states or range(size)
    notes, counts = list(weights.notes), weights.counts
    _check_entries(name, states, rows, columns, values)
    if reading.transpose:
        rows, columns = columns, rows
        notes.append("Transposed, as asked: each column is the law of the next state.")
    sums = np.bincount(rows, values, minlength=size)
    empty = sums == 0
    if not reading.transpose and (np.abs(sums - 1) <= ROW_SUM_TOLERANCE).all():
        chain = Chain.from_matrix(weights.matrix, states=weights.states, name=name, notes=notes)
        return replace(chain, lag=weights.lag, counts=counts)
    if not weights.is_graph and (np.abs(sums[~empty] - 1) > ROW_SUM_TOLERANCE).any():
        lines = _Sums(size, rows, columns, values, weights.decimals)
        notes.append(_explain_sums(weights, name, states, reading, lines))
        if counts is None and _is_sample(lines):
            counts = np.zeros((size, size), np.int64)
            counts[rows, columns] = values
    values = values / sums[rows]
    if empty.any():
        listed = quoted(states[k] for k in np.flatnonzero(empty).tolist())
        if reading.zero_rows == "refuse":
            raise EmptyRowError(
                f"{name}: nothing leaves {listed}: the row is all zero, or absent. To make such states stay put, "
                "pass --zero-rows absorbing; to make them jump anywhere, --zero-rows uniform."
            )
        rows, columns, values = _with_rows_filled(rows, columns, values, empty, reading.zero_rows, name)
        notes.append(f"Made the empty rows of {listed} {reading.zero_rows}, as asked.")
    from scipy.sparse import coo_array

    chain = Chain.from_matrix(
        coo_array((values, (rows, columns)), shape=(size, size)), states=weights.states, name=name
    )
    return replace(chain, notes=tuple(notes), lag=weights.lag, counts=counts)


def rounding_explains(laws: FloatArray, decimals: int = 0) -> BoolArray:
    """Which rows of non-negative numbers sum to 1 but for rounding. ``decimals`` is how many were written."""
    rows, columns = np.nonzero(laws)
    sums = _Sums(len(laws), rows, columns, laws[rows, columns], decimals)
    return (sums.of["rows"] > 0) & ~sums.unexplained("rows", 1.0)


class _Sums:
    """Row and column sums, with how far rounding could have moved them."""

    def __init__(self, size: int, rows: IntArray, columns: IntArray, values: FloatArray, decimals: int) -> None:
        self.whole = bool((values == np.rint(values)).all())
        self._values, self._written = values, decimals
        self._lines = {"rows": rows, "columns": columns}
        self.of = {axis: np.bincount(lines, values, minlength=size) for axis, lines in self._lines.items()}

    def exact(self, axis: str, total: float) -> bool:
        return bool((np.abs(self.of[axis] / total - 1) <= ROW_SUM_TOLERANCE).all())

    def unexplained(self, axis: str, total: float) -> BoolArray:
        """Which lines, other than empty ones, are further from ``total`` than rounding explains."""
        sums = self.of[axis] / total
        error = np.abs(sums - 1) * (sums > 0)
        if error.max() <= _ALWAYS_ROUNDING or error[sums > 0].min() > _NEVER_ROUNDING + 1e-12:
            return error > _ALWAYS_ROUNDING
        shares = self._values / total
        decimals = max(_digits(shares), _FEWEST_DECIMALS, self._written + round(np.log10(total)))
        magnitudes = 10.0 ** np.ceil(np.log10(shares))
        significant = max(_digits(shares / magnitudes), _FEWEST_DECIMALS, self._written)
        half_units = np.maximum(10.0**-decimals, magnitudes * 10.0**-significant) / 2
        allowed = np.bincount(self._lines[axis], half_units, minlength=len(sums))
        return error > np.clip(allowed, _ALWAYS_ROUNDING, _NEVER_ROUNDING) + 1e-12


def _is_sample(sums: _Sums) -> bool:
    """Whether whole numbers were counted. Rows with one total are shares of it, as percentages are."""
    totals = sums.of["rows"]
    small = len(totals) <= _MOST_COUNTED_STATES and totals.sum() <= MAX_LENGTH
    return bool(sums.whole and small and np.ptp(totals[totals > 0]) > 0 and sums.unexplained("rows", 100.0).any())


def _digits(values: FloatArray) -> int:
    """The fewest decimals that write every value, up to a number past which rounding is negligible."""
    return next((k for k in range(10) if np.abs(values - values.round(k)).max() < 1e-13), 10)


def _explain_sums(weights: Weights, name: str, states: Sequence[object], reading: Reading, sums: _Sums) -> str:
    """Say why the rows may be rescaled, or refuse."""
    totals = sums.of["rows"]
    seen = totals[totals > 0]
    span = f"{seen.min():.10g}" if np.ptp(seen) < 1e-10 * seen.max() else f"{seen.min():.10g} to {seen.max():.10g}"
    if reading.normalize:
        return f"Rescaled rows that summed to {span}, as asked."
    counts = sums.whole and weights.may_be_counts
    for total in (1.0, 100.0):
        if sums.exact("rows", total):
            break
        by_rows = not sums.unexplained("rows", total).any()
        if sums.exact("columns", total) or (
            not by_rows and sums.of["columns"].all() and not sums.unexplained("columns", total).any()
        ):
            fix = "Leave out --transpose" if reading.transpose else "If each column is a law, pass --transpose"
            raise InputError(
                f"{name}: the columns sum to {total:g}, but the rows sum to {span}. "
                f"{fix}; to rescale the rows anyway, pass --normalize."
            )
        if by_rows and total == 1:
            return f"Rescaled rounded rows, which summed to {span}."
        if by_rows:
            break
    else:
        mostly_percent = len(seen) > 2 and 2 * (seen == 100).sum() > len(seen)
        if counts and not mostly_percent:
            return f"Read as counts: each row is divided by its total ({span})."
        if sums.whole and not mostly_percent:
            raise InputError(
                f"{name} holds whole numbers, but some are absent or the rows do not sum to 100%. "
                "If these are counts, and what is absent is 0, pass --normalize."
            )
        total = 100.0 if 50 < np.median(seen) < 200 else 1.0
        row = int(np.argmax(np.abs(totals - total) * sums.unexplained("rows", total)))
        raise InputError(
            f'{name}: row "{states[row]}" sums to {totals[row]:.10g}, too far from {total:g} for rounding to explain. '
            "If an entry or a column is missing, add it; to rescale the rows anyway, pass --normalize."
        )
    return f"Read as percentages: each row is divided by its total ({span})."


def _check_entries(name: str, states: Sequence[object], rows: IntArray, columns: IntArray, values: FloatArray) -> None:
    for at in np.flatnonzero(~(np.isfinite(values) & (values > 0)))[:1]:
        fault = "negative" if values[at] < 0 else "not a finite number"
        rates = values[at] < 0 and np.abs(np.bincount(rows, values)).max() < 1e-3 * abs(values.min())
        hint = " The rows sum to 0, like rates Q in continuous time: give expm(tQ) instead." if rates else ""
        where = f'row "{states[rows[at]]}", column "{states[columns[at]]}"'
        raise InputError(f"{name}: {where} is {fault} ({values[at]:g}).{hint}")


def _with_rows_filled(
    rows: IntArray, columns: IntArray, values: FloatArray, empty: BoolArray, rule: str, name: str
) -> tuple[IntArray, IntArray, FloatArray]:
    size = len(empty)
    sources = targets = np.flatnonzero(empty)
    if rule == "uniform":
        check_size(name, states=size, edges=len(values) + size * len(sources))
        sources, targets = np.repeat(sources, size), np.tile(np.arange(size), len(sources))
    filling = np.full(len(sources), 1 / size if rule == "uniform" else 1.0)
    return np.concatenate([rows, sources]), np.concatenate([columns, targets]), np.concatenate([values, filling])
