"""The sample complexity on a grid of lengths: the least from which the risk stays under δ.

The interval comes from testing lengths in a fixed order and stopping at the first that is not settled:
up from the shortest for ``low``, and down from the longest for ``high``. That needs no correction for
the number of lengths. The true complexity lies above ``low`` and at or below ``high``, provided that
the risk does not climb back to δ between or beyond the grid's lengths.
"""

import math

import numpy as np
import xarray as xr

from estimators.arrays import BoolArray, FloatArray
from studies.study import Study
from studies.summaries.replicates import TAIL
from studies.summaries.risk import complexity_axes

LONG_NAMES = {
    "sample_complexity": "Least sample size from which the risk stays under δ",
    "sample_complexity_low": "A sample size shown to be too small (95% interval)",
    "sample_complexity_high": "A sample size shown to be enough (95% interval)",
    "sample_complexity_verdict": "How far the study settles the sample complexity",
}


def grid_complexity(results: xr.Dataset, along: str, *, replicates: int) -> dict[str, xr.DataArray]:
    """From ``risk``, its bounds, and the numbers of replicates done, failed and pending."""
    unfinished = results.replicates_failed + results.replicates_pending
    others = [name for name in unfinished.dims if name not in results.risk.dims]
    inputs = xr.broadcast(
        results.risk,
        results.risk_low,
        results.risk_high,
        results.delta,
        (unfinished > 0).any(others),
    )
    dims = [name for name in inputs[0].dims if name != along]
    risk, risk_low, risk_high, delta, partial = (array.transpose(*dims, along).values for array in inputs)
    sizes = results[along].values.astype(float)

    under = _run(risk[..., ::-1] < delta)
    low = _at(sizes, _run(risk_low >= delta) - 1)
    high = _at(sizes, len(sizes) - _run(risk_high[..., ::-1] < delta))
    too_few = 1 - TAIL ** (1 / replicates) >= delta[..., 0]  # Not even a run without a miss would show risk < δ.
    verdict = np.select(
        [np.isnan(risk).any(axis=-1), under == 0, too_few, under == len(sizes)],
        ["incomplete", "above grid", "too few replicates", "below grid"],
        "bracketed",
    )
    estimate = np.where(verdict == "bracketed", _at(sizes, len(sizes) - under), np.nan)
    verdict = np.where(partial.any(axis=-1) & (verdict != "incomplete"), np.char.add(verdict, " so far"), verdict)
    return _named(dims, estimate, low, high, verdict)


def searched_complexity(study: Study, columns: list[list] | None) -> dict[str, xr.DataArray]:
    """From what a search has found, if it has begun."""
    axes = complexity_axes(study)
    shape = [len(study.axes[axis]) for axis in axes]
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
