"""The sample complexity on a grid of lengths: the least from which the risk stays under δ.

The interval comes from testing lengths in a fixed order and stopping at the first that is not settled:
up from the shortest for ``low``, and down from the longest for ``high``. That needs no correction for
the number of lengths. A small part of the level is kept for lengths beyond a lull, which share it.
The true complexity lies above ``low`` and at or below ``high``, provided that the risk does not climb
back to δ between the grid's lengths, or beyond the horizon.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import xarray as xr

from estimators.arrays import BoolArray, FloatArray
from studies.summaries.horizon import Point
from studies.summaries.interpolation import crossing
from studies.summaries.risk import VariableRisk, worst_risk_low
from studies.summaries.verdicts import replicates_to_show

_LULL_SHARE = 0.01
_UNKNOWN = xr.DataArray(np.nan)

LONG_NAMES = {
    "sample_complexity": "Least sample size from which the risk stays under δ",
    "sample_complexity_low": "A sample size shown to be too small (95% interval)",
    "sample_complexity_high": "A sample size shown to be enough (95% interval)",
    "sample_complexity_verdict": "How far the study settles the sample complexity",
}


def grid_complexity(
    results: xr.Dataset,
    along: str,
    risks: Sequence[VariableRisk],
    *,
    replicates: int,
    tail: float,
    waits: xr.DataArray = _UNKNOWN,
) -> dict[str, xr.DataArray]:
    """From ``risk``, its upper bound, the estimates behind them, and the numbers of replicates failed and pending.

    ``waits`` are estimates that need no interpolation. They are used where they lie in the grid's own bracket.
    """
    unfinished = results.replicates_failed + results.replicates_pending
    others = [name for name in unfinished.dims if name not in results.risk.dims]
    sizes, template = results[along].values.astype(float), xr.broadcast(results.risk, results.delta)[0]
    dims = [name for name in template.dims if name != along]

    def spread(array: xr.DataArray) -> np.ndarray:
        return array.variable.to_base_variable().set_dims(dict(template.sizes)).transpose(*dims, along).values

    risk, delta = spread(results.risk), spread(results.delta)
    in_order, alone = (
        spread(worst_risk_low(risks, tail * share)) >= delta for share in (1 - _LULL_SHARE, _LULL_SHARE / len(sizes))
    )
    under = _run(risk[..., ::-1] < delta)
    low = _at(sizes, np.maximum(_run(in_order), len(sizes) - _run(~alone[..., ::-1])) - 1)
    high = _at(sizes, len(sizes) - _run(spread(results.risk_high)[..., ::-1] < delta))
    counting = map(risks[0].estimate.counting_delta, results.delta.values)
    needed = results.delta.copy(data=list(map(replicates_to_show, counting)))
    verdict = np.select(
        [np.isnan(risk).any(axis=-1), under == 0, replicates < spread(needed)[..., 0], under == len(sizes)],
        ["incomplete", "above grid", "too few replicates", "below grid"],
        "bracketed",
    )
    crossings = []
    for part in risks:
        misses, trials = (spread(part.labelled(counts)) for counts in part.estimate.as_counts())
        crossings.append(crossing(sizes, misses, trials, delta, spread(part.excess)))
    wait = spread(waits)[..., 0]
    inside = (_at(sizes, len(sizes) - under - 1) < wait) & (wait <= _at(sizes, len(sizes) - under))
    estimate = np.where(verdict == "bracketed", np.where(inside, wait, np.max(crossings, axis=0)), np.nan)
    partial = spread((unfinished > 0).any(others)).any(axis=-1)
    verdict = np.where(partial & (verdict != "incomplete"), np.char.add(verdict, " so far"), verdict)
    return _named(dims, estimate, low, high, verdict)


def within_horizon(
    results: xr.Dataset,
    along: str,
    axes: list[str],
    horizon_at: Callable[[Point], float],
    *,
    never_rises: xr.DataArray | bool = False,
) -> dict[str, xr.DataArray]:
    """Withdraw each estimate and upper bound whose study ends before its horizon, and give the horizons.

    A horizon can cost as much as a chain's spectrum, so it is found only where some length would be called enough.
    """
    if not axes:
        return {}
    verdict = results.sample_complexity_verdict
    answered = verdict.str.contains("bracketed|below|found|not monotone|unconfirmed")
    claimed = answered | results.sample_complexity_high.notnull()
    horizon = xr.DataArray(np.full([results.sizes[axis] for axis in axes], np.nan), dims=axes)
    wanted = claimed.any([name for name in claimed.dims if name not in axes]).broadcast_like(horizon)
    for at in np.argwhere(wanted.transpose(*axes).values).tolist():
        horizon.values[*at] = horizon_at(dict(zip(axes, at, strict=True)))
    reached = results[along].where(results.risk.notnull()).max(along)
    short = (reached < horizon).where(np.logical_not(never_rises), False)
    short = short.any([name for name in short.dims if name not in verdict.dims])
    renamed = xr.where(verdict.str.endswith("so far"), "unconfirmed so far", "unconfirmed")
    return {
        "sample_complexity": results.sample_complexity.where(~short),
        "sample_complexity_high": results.sample_complexity_high.where(~short),
        "sample_complexity_verdict": verdict.where(~(short & answered), renamed.astype(object)),
        "horizon": horizon.assign_attrs(long_name="Length to reach before any length is called enough"),
    }


def searched_complexity(sizes: Mapping[str, int], columns: list[list] | None) -> dict[str, xr.DataArray]:
    """Over axes of these sizes, from what a search has found, if it has begun."""
    axes, shape = list(sizes), list(sizes.values())
    columns = columns or [[value] * math.prod(shape) for value in (None, None, None, "incomplete")]
    return _named(
        axes, *(np.array(c, t).reshape(shape) for c, t in zip(columns, (float, float, float, object), strict=True))
    )


def _named(dims: list, *arrays: np.ndarray) -> dict[str, xr.DataArray]:
    """Name the estimate, its bounds and its verdict."""
    return {
        name: xr.DataArray(
            array.astype(object if array.dtype.kind in "UO" else float), dims=dims, attrs={"long_name": text}
        )
        for (name, text), array in zip(LONG_NAMES.items(), arrays, strict=True)
    }


def _run(holds: BoolArray) -> np.ndarray:
    """How many of the leading values are true."""
    return np.logical_and.accumulate(holds, axis=-1).sum(axis=-1)


def _at(sizes: FloatArray, index: np.ndarray) -> FloatArray:
    """``sizes[index]``, and NaN just off either end."""
    return np.append(sizes, np.nan)[index]
