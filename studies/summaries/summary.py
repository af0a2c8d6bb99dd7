"""Every summary of a study, from cells that are read a slab at a time."""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

from studies.grid import Box, boxes, fit_extents, select
from studies.protocol import DONE, FAILED, Variable
from studies.study import Study
from studies.summaries.complexity import grid_complexity
from studies.summaries.replicates import QUANTILES, TAIL, mean_with_error, quantiles_with_interval, rate_with_interval

Read = Callable[[str, Box], np.ndarray]
"""The values of a variable, or of ``status``, in a box."""

_SLAB_CELLS = 2**22
_LONG_NAMES = {
    "mean": "Mean of {}",
    "mean_error": "Standard error of the mean of {}",
    "quantile": "Quantiles of {}",
    "quantile_low": "Lower end of the 95% interval for the quantiles of {}",
    "quantile_high": "Upper end of the 95% interval for the quantiles of {}",
    "rate": "Share of replicates with {}",
    "rate_low": "Lower end of the exact 95% interval for the rate of {}",
    "rate_high": "Upper end of the exact 95% interval for the rate of {}",
    "undefined": "Replicates in which {} is undefined",
    "risk": "Probability of a miss",
    "risk_low": "Lower end of the exact 95% interval for the risk",
    "risk_high": "Upper end of the exact 95% interval for the risk",
    "replicates_done": "Replicates finished",
    "replicates_failed": "Replicates that raised an error",
    "replicates_pending": "Replicates not yet computed",
}


def summarise(study: Study, read: Read) -> xr.Dataset:
    """The summaries, with the variables that are not over ``replicate`` as floats, NaN where unfinished."""
    kind = study.kind
    results = xr.Dataset(coords={name: values for name, values in study.axes.items() if name != "replicate"})
    tallies = _tallies(study, read)
    arrays = dict(tallies) if "replicate" in kind.dims else {}
    misses = []
    for variable in kind.variables:
        if "replicate" not in variable.axes:
            done = tallies["replicates_done"]
            finished = (done.values > 0).any(axis=_lacking(variable, done.dims))
            values = np.where(finished, read(variable.name, {}), np.nan)
            arrays[variable.name] = xr.DataArray(values, dims=variable.axes, attrs={"long_name": variable.help})
        elif variable.summary or (kind.risk and variable.name in kind.risk.variables):
            reduced = _reduce(study, read, variable)
            if "misses" in reduced:
                misses.append([reduced.pop(key) for key in ("misses", "trials", "failed")])
            arrays |= {f"{variable.name}_{key}": _described(a, key, variable.name) for key, a in reduced.items()}
    results = results.assign(arrays | _risk(misses))
    if "quantile" in results.dims:
        results = results.assign_coords(quantile=list(QUANTILES))
    if kind.risk is not None:
        results = results.assign(grid_complexity(results, kind.risk.along, replicates=len(study.axes["replicate"])))
    if kind.conclude is not None:
        results = results.assign(kind.conclude(results))
    return results.transpose(*(name for name in study.axes if name in results.dims), ...)


def count_misses(study: Study, variable: Variable, values: np.ndarray, done: np.ndarray, box: Box) -> np.ndarray:
    """How many finished replicates miss, over :func:`risk_axes`."""
    assert study.kind.risk is not None
    threshold = study.kind.risk.threshold
    if threshold is None:
        return (done & (values == 1)).sum(axis=-1)
    limits = np.asarray(study.axes[threshold])
    if threshold not in variable.axes:
        return np.stack([(done & ~(values < limit)).sum(axis=-1) for limit in limits], axis=-1)
    shape = [-1 if name == threshold else 1 for name in variable.axes]
    return (done & ~(values < limits[box.get(threshold, slice(None))].reshape(shape))).sum(axis=-1)


def risk_axes(study: Study, variable: Variable) -> tuple[str, ...]:
    """A variable's axes without ``replicate``, and then the threshold's if it is not among them."""
    assert study.kind.risk is not None
    threshold = study.kind.risk.threshold
    return variable.axes[:-1] + (() if threshold is None or threshold in variable.axes else (threshold,))


def _slabs(study: Study, axes: tuple[str, ...]) -> Iterator[Box]:
    """Boxes over ``axes`` that hold every replicate and all of every other axis."""
    sizes = {name: len(study.axes[name]) for name in axes if name != "replicate"}
    cells_each = study.cells // int(np.prod(list(sizes.values())))
    return boxes(sizes, fit_extents(sizes, list(sizes)[::-1], _SLAB_CELLS // cells_each))


def _tallies(study: Study, read: Read) -> dict[str, xr.DataArray]:
    dims = tuple(name for name in study.kind.dims if name != "replicate")
    over = (-1,) if "replicate" in study.kind.dims else ()
    done, failed = np.zeros((2, *study.shape[: len(dims)]), np.int64)
    for box in _slabs(study, dims):
        status = read("status", box)
        done[select(box, dims)] = (status == DONE).sum(axis=over)
        failed[select(box, dims)] = (status == FAILED).sum(axis=over)
    pending = len(study.axes.get("replicate", range(1))) - done - failed
    counts = {"replicates_done": done, "replicates_failed": failed, "replicates_pending": pending}
    return {name: _described(xr.DataArray(array, dims=dims), name) for name, array in counts.items()}


def _reduce(study: Study, read: Read, variable: Variable) -> dict[str, xr.DataArray]:
    dims, lacking = variable.axes[:-1], _lacking(variable, study.kind.dims)
    shape = tuple(len(study.axes[name]) for name in dims)
    whole: dict[str, np.ndarray] = {}
    for box in _slabs(study, dims):
        status = read("status", box)  # Before the values, which a running study writes first.
        done = (status == DONE).any(axis=lacking)
        failed = ((status == FAILED).any(axis=lacking) & ~done).sum(axis=-1)
        values = read(variable.name, box).astype(float, copy=False)
        parts = _statistics(variable, values, done, failed)
        if study.kind.risk and variable.name in study.kind.risk.variables:
            misses = count_misses(study, variable, values, done, box)
            parts |= {"misses": misses, "trials": done.sum(axis=-1), "failed": failed}
        for key, part in parts.items():
            if key not in whole:
                whole[key] = np.empty(shape + np.shape(part)[len(dims) :], np.asarray(part).dtype)
            whole[key][select(box, dims)] = part
    return {
        key: xr.DataArray(
            array, dims=risk_axes(study, variable) if key == "misses" else (*dims, "quantile")[: array.ndim]
        )
        for key, array in whole.items()
    }


def _statistics(variable: Variable, values: np.ndarray, done: np.ndarray, failed: np.ndarray) -> dict[str, np.ndarray]:
    if variable.summary == "rate":
        rates = rate_with_interval((done & (values == 1)).sum(axis=-1), done.sum(axis=-1), failed)
        return dict(zip(("rate", "rate_low", "rate_high"), rates, strict=True))
    parts: dict[str, np.ndarray] = {}
    counted = done
    if variable.optional:
        counted = done & ~np.isnan(values)
        parts["undefined"] = (done & ~counted).sum(axis=-1)
    if variable.summary is not None:
        parts["mean"], parts["mean_error"] = mean_with_error(values, counted)
    if variable.summary == "spread":
        parts["quantile"], parts["quantile_low"], parts["quantile_high"] = quantiles_with_interval(values, counted)
    return parts


def _risk(misses: list[list[xr.DataArray]]) -> dict[str, xr.DataArray]:
    """The largest of several rates. Its lower bound is wrong if any of theirs is, so they share the tail."""
    worst: dict[str, xr.DataArray] = {}
    for counts in misses:
        counts = list(xr.broadcast(*counts))
        rate, _, high = rate_with_interval(*(array.values for array in counts))
        _, low, _ = rate_with_interval(*(array.values for array in counts), tail=TAIL / len(misses))
        for name, values in {"risk": rate, "risk_low": low, "risk_high": high}.items():
            array = counts[0].copy(data=values)
            worst[name] = _described(np.maximum(worst[name], array) if name in worst else array, name)  # type: ignore[arg-type]
    return worst


def _lacking(variable: Variable, dims: tuple) -> tuple[int, ...]:
    return tuple(index for index, name in enumerate(dims) if name not in variable.axes)


def _described(array: xr.DataArray, key: str, subject: str = "") -> xr.DataArray:
    array.attrs = {"long_name": _LONG_NAMES[key].format(subject)}
    return array
