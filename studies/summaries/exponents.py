"""Exponents of the sample complexity n, by least squares on ``ln n = a + Σ b_k ln x_k``.

A slope is a weighted sum ``Σ w_i ln n_i``. Its interval is the range of that sum as each ``n_i`` moves over its own
95% interval, which holds the grid's spacing as well as the Monte Carlo error. Points share trajectories, so
their errors are correlated in unknown ways. But the standard deviation of a sum is at most the sum of the standard
deviations, so this range has at least the level of its terms, to the normal approximation.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from estimators.arrays import FloatArray
from studies.summaries.measured import Points, Row

ALL = "(all)"
_WITHIN = ("epsilon", "1-alpha")
_BETWEEN = ("states", "pi_min")
_ROUNDING = 1e-7


def exponents(points: Points, subject: str) -> Iterator[Row]:
    """For each chain, and over all of them. ``subject`` is the axis of chains. Other axes get a fit for each value."""
    apart = [axis for axis in points.axes if axis not in (subject, "epsilon", "alpha")]
    within = [name for name in _WITHIN if name.removeprefix("1-") in points.axes]
    between = [name for name in _BETWEEN if name in points.columns]
    for coordinates, group in points.groups(apart):
        chains = list(group.groups([subject]))
        if len(chains) > 1:
            yield from ({subject: ALL} | coordinates | row for row in _fit(group, subject, within, between))
        for chain, of_chain in chains:
            rows = _fit(of_chain, subject, within, between if len(chains) == 1 else [])
            yield from (chain | coordinates | row for row in rows)


def _fit(group: Points, subject: str, within: list[str], between: list[str]) -> Iterator[Row]:
    given = {name: 1 - group["alpha"] if name == "1-alpha" else group[name] for name in (*within, *between)}
    needed = [group["value"], group["low"], group["high"], *given.values()]
    usable = np.all([np.isfinite(values) & (values > 0) for values in needed], axis=0)
    points, logs = group.take(usable), {name: np.log(values[usable]) for name, values in given.items()}
    chains = np.unique(points[subject], return_inverse=True)[1]
    counts = {"points": len(points), "left_out": len(group) - len(points)}
    for name in given:
        # Each chain has its own intercept where it can, so that a point censored on one chain biases no slope.
        names, levels = (within, chains) if name in within else (list(given), np.zeros_like(chains))
        row = _slope(points, name, {other: logs[other] for other in names}, levels)
        if row["note"] == "does not vary" and len(np.unique(given[name])) > 1 and not usable.all():
            row["note"] = "too few points with both bounds"
        yield {"factor": name} | {key: row[key] for key in row if key != "note"} | counts | {"note": row["note"]}
        # Any two chains are collinear. Three or more that are, such as cycles, follow a law.
        if name == "pi_min" and row["note"] == "collinear with states" and len(np.unique(logs[name])) > 2:
            row = _slope(points, "states", {other: logs[other] for other in names if other != name}, levels)
            note = row.pop("note") or "their joint effect, as an exponent of states"
            yield {"factor": "states_with_pi_min"} | row | counts | {"note": note}


def _slope(points: Points, name: str, logs: Mapping[str, FloatArray], levels: np.ndarray) -> Row:
    """By Frisch and Waugh: the weights are the part of this factor that the others do not explain."""
    unknown: Row = dict.fromkeys(("exponent", "low", "high", "theory", "misfit"), math.nan)

    def centred(values: FloatArray) -> FloatArray:
        return values - (np.bincount(levels, values) / np.bincount(levels))[levels]

    columns = {other: centred(values) for other, values in logs.items()} if len(points) else {}
    columns = {other: values for other, values in columns.items() if np.abs(values).max() > _ROUNDING}
    if name not in columns:
        return unknown | {"note": "does not vary"}
    others = [other for other in columns if other != name]
    residual = _unexplained(columns[name], [columns[other] for other in others])
    if np.abs(residual).max() <= _ROUNDING:
        twins = [o for o in others if np.abs(_unexplained(columns[name], [columns[o]])).max() <= _ROUNDING]
        return unknown | {"note": f"collinear with {' and '.join(twins or others)}"}
    weights = residual / (residual @ residual)

    def slope(values: FloatArray) -> float:
        return round(float(weights @ values), 12) + 0.0

    value, low, high = (np.log(points[end]) for end in ("value", "low", "high"))
    fitted = value - _unexplained(centred(value), list(columns.values()))
    theory = points.columns.get("theory", np.array([math.nan]))
    return {
        "exponent": slope(value),
        "low": slope(np.where(weights > 0, low, high)),
        "high": slope(np.where(weights > 0, high, low)),
        "theory": slope(np.log(theory)) if (np.isfinite(theory) & (theory > 0)).all() else math.nan,
        "misfit": math.exp(max(0, (low - fitted).max(), (fitted - high).max())),
        "note": "",
    }


def _unexplained(values: FloatArray, columns: list[FloatArray]) -> FloatArray:
    if not columns:
        return values
    design = np.column_stack(columns)
    return values - design @ np.linalg.lstsq(design, values, rcond=_ROUNDING)[0]
