"""What a study's sample complexities say: their exponents, the theory's constant, and the best laziness."""

import math
from collections.abc import Iterator

import numpy as np
import xarray as xr
from scipy import special

from estimators.errors import InputError
from studies.protocol import Kind
from studies.summaries.exponents import exponents
from studies.summaries.measured import Points, Row
from studies.summaries.replicates import TAIL


def scaling_laws(kind: Kind, results: xr.Dataset) -> dict[str, list[Row]]:
    """The rows of ``exponents``, ``constant`` and ``best_alpha``. A part that does not apply to the study is empty."""
    if kind.risk is None or "sample_complexity" not in results:
        raise InputError(f"a {kind.name} study has no sample complexity, so there is nothing to fit.")
    points = Points.of(results)
    subject = next((axis.name for axis in kind.axes if axis.inputs and axis.name in points.axes), None)
    if subject is None:
        subject, points = "chain", Points(points.columns | {"chain": np.full(len(points), "", object)}, points.axes)
    lazy = kind.risk.along == "length" and "alpha" in points.axes and results.sizes["alpha"] > 1
    return {
        "exponents": list(exponents(points, subject)),
        "constant": list(constants(points, subject)) if "theory" in points.columns else [],
        "best_alpha": list(best_alphas(points)) if lazy else [],
    }


def constants(points: Points, subject: str) -> Iterator[Row]:
    """The largest measured ratio to the theory's length, for each estimator or the like, and where it is attained.

    The upper end is the largest of the upper bounds, which is wrong only if that of the true maximum is. The lower
    end would be wrong if any lower bound were, so each is first widened to Bonferroni's level, as if normal.
    """
    apart = [axis for axis in points.axes if axis != subject and points[axis].dtype == object]
    over = [axis for axis in points.axes if axis not in apart]
    for coordinates, group in points.groups(apart):
        group = group.take(np.isfinite(group["theory"]) & (group["theory"] > 0))
        value, low, high = (group[end] / group["theory"] for end in ("value", "low", "high"))
        measured = np.isfinite(value)
        floor = float(np.fmax.reduce(low[~measured], initial=math.nan))
        row: Row = dict.fromkeys(("c", "low", "high"), math.nan) | dict.fromkeys(over)
        note = "no sample complexity is measured" if len(group) else "the theory's length is nowhere finite"
        if measured.any():
            widening = special.ndtri(TAIL / measured.sum()) / special.ndtri(TAIL)
            lows = value[measured] * (low[measured] / value[measured]) ** widening
            best = int(np.argmax(np.where(measured, value, -np.inf)))
            row = {"c": float(value[best]), "low": float(np.fmax.reduce(lows)), "high": float(high[measured].max())}
            row, note = row | group.at(best, over), ""
        if floor > row["c"] or (floor > 0 and not measured.any()):
            note = f"a censored point has a ratio above {floor:.3g}"
        elif measured.any() and not (high[~measured] <= row["high"]).all():
            note = "a censored point may have a larger ratio"
        yield coordinates | row | {"points": int(measured.sum()), "left_out": int((~measured).sum()), "note": note}


def best_alphas(points: Points) -> Iterator[Row]:
    """The α whose sample complexity takes the fewest states of the original chain.

    Each of the ``n - 1`` lazy steps is a real one with chance ``1 - α``, so that is ``1 + (1 - α)(n - 1)`` on average.
    """
    if "extension" in points.axes:  # What the user's own extension takes of the chain is unknown.
        points = points.take(points["extension"] == "lazy")
    for coordinates, group in points.groups([axis for axis in points.axes if axis != "alpha"]):
        alphas = group["alpha"]
        value, low, high = (1 + (1 - alphas) * (group[end] - 1) for end in ("value", "low", "high"))
        measured = np.isfinite(value)
        best = int(np.argmin(np.where(measured, value, np.inf)))
        row: Row = dict.fromkeys(("best_alpha", "real_samples", "low", "high"), math.nan) | {"significant": None}
        if not measured.any():
            note = "no sample complexity is measured"
        elif (better := ~measured & (high < value[best])).any():
            note = f"α = {_listed(alphas[better])} is censored, and needs fewer than any that is measured"
        else:
            rivals = ~(low >= high[best]) & (np.arange(len(alphas)) != best)
            found = (alphas[best], value[best], low[best], high[best])
            row = dict(zip(row, (*map(float, found), not rivals.any()), strict=True))
            note = f"not significantly better than α = {_listed(alphas[rivals])}" if rivals.any() else ""
        yield coordinates | row | {"note": note}


def _listed(alphas: np.ndarray) -> str:
    return ", ".join(f"{alpha:.15g}" for alpha in alphas)
