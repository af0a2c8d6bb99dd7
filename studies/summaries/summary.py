"""Every summary of a study, from cells that are read a slab at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import xarray as xr

from studies.auto import first_look
from studies.grid import Box, boxes, fit_extents, select
from studies.protocol import DONE, FAILED, Variable
from studies.study import Study
from studies.summaries.complexity import grid_complexity, searched_complexity, within_horizon
from studies.summaries.horizon import horizon_at, horizon_axes
from studies.summaries.interpolation import critical_values
from studies.summaries.replicates import QUANTILES, TAIL, mean_with_error, quantiles_with_interval, rate_with_interval
from studies.summaries.risk import Read, VariableRisk, complexity_axes, estimate_risk, outcomes, risk_axes, worst_risk

_SLAB_CELLS = 2**22
_SAME_TAIL = 0.1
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
    "risk_low": "Lower end of the 95% interval for the risk",
    "risk_high": "Upper end of the 95% interval for the risk",
    "replicates_done": "Replicates finished",
    "replicates_failed": "Replicates that raised an error",
    "replicates_pending": "Replicates not yet computed",
}


def summarise(study: Study, read: Read, tiles: Sequence[Box], complexities: list[list] | None = None) -> xr.Dataset:
    """The summaries, with the variables that are not over ``replicate`` as floats, NaN where unfinished.

    Cells outside ``tiles`` are pending. A search gives its own ``complexities``, as its rounds do.
    """
    kind = study.kind
    results = xr.Dataset(coords={name: values for name, values in study.axes.items() if name != "replicate"})
    tallies = _tallies(study, read, tiles)
    arrays = dict(tallies) if "replicate" in kind.dims else {}
    risks = []
    for variable in kind.variables:
        if "replicate" not in variable.axes:
            done = tallies["replicates_done"].values.reshape(*study.shape[: tallies["replicates_done"].ndim], -1)
            finished = (done > 0).any(axis=tuple({*kind.lacking(variable), done.ndim - 1}))
            values = np.where(finished, read(variable.name, {}), np.nan)
            arrays[variable.name] = xr.DataArray(values, dims=variable.axes, attrs={"long_name": variable.help})
        elif variable.summary or (kind.risk and variable.name in kind.risk.variables):
            reduced, risk = _reduce(study, read, tiles, variable)
            arrays |= {f"{variable.name}_{key}": _described(a, key, variable.name) for key, a in reduced.items()}
            if risk is not None:
                risks.append(risk)
    if risks:
        arrays |= {name: _described(array, name) for name, array in worst_risk(risks, _tail(study)).items()}
    results = results.assign(arrays)
    if "quantile" in results.dims:
        results = results.assign_coords(quantile=list(QUANTILES))
    if kind.risk is not None:
        along, waits = kind.risk.along, xr.DataArray(np.nan)
        if _is_search(study):
            found = searched_complexity({axis: results.sizes[axis] for axis in complexity_axes(kind)}, complexities)
        else:
            replicates, waits = len(study.axes["replicate"]), _critical_waits(study, read, tiles, results.risk)
            found = grid_complexity(results, along, risks, replicates=replicates, tail=_tail(study), waits=waits)
        results = results.assign(found)
        found = within_horizon(
            results, along, horizon_axes(kind), partial(horizon_at, study), never_rises=waits.notnull()
        )
        taken = {*study.axes, *(variable.name for variable in kind.variables)} & {"horizon"}
        results = results.assign({name: array for name, array in found.items() if name not in taken})
    if kind.conclude is not None:
        results = results.assign(kind.conclude(results))
    return results.transpose(*(name for name in study.axes if name in results.dims), ...)


def _is_search(study: Study) -> bool:
    return study.adaptive is not None and study.adaptive.mode == "search"


def _critical_waits(study: Study, read: Read, tiles: Sequence[Box], rates: xr.DataArray) -> xr.DataArray:
    """Where the risk is the tail of a variable without a length, such as a cover time: its quantile at each δ.

    It is NaN elsewhere. The two need only agree in law, since a miss may be judged on another trajectory.
    """
    kind, risk = study.kind, study.kind.risk
    assert risk is not None
    dims = tuple(axis for axis in kind.dims if axis in rates.dims and axis != risk.along)
    variable = next((v for v in kind.variables if v.axes == (*dims, "replicate") and v.dtype != "bool"), None)
    if variable is None or risk.threshold is not None or "delta" in dims or not risk.estimate.plain_draws:
        return xr.DataArray(np.nan)
    measured, deltas = rates.transpose(*dims, risk.along).values, np.asarray(study.axes["delta"])
    waits = np.full((*measured.shape[:-1], len(deltas)), np.nan)
    for box in _slabs(study, tiles, dims):
        done = (read("status", box) == DONE).any(axis=kind.lacking(variable))
        values, risks = read(variable.name, box).astype(float), measured[select(box, dims)]
        longer = np.stack([(done & (values > size)).sum(axis=-1) for size in study.axes[risk.along]], axis=-1)
        tails = longer / np.maximum(done.sum(axis=-1, keepdims=True), 1)
        alike = (np.abs(tails - risks).max(axis=-1) <= _SAME_TAIL) & (risks.max(axis=-1) > _SAME_TAIL)
        waits[select(box, dims)] = np.where(alike[..., None], np.ceil(critical_values(values, done, deltas)), np.nan)
    return xr.DataArray(waits, dims=(*dims, "delta"))


def _tail(study: Study) -> float:
    """Where replicates stop by themselves, the risk's interval must hold at whichever look they stop."""
    if study.adaptive is None or _is_search(study):
        return TAIL
    return TAIL / (len(study.axes["replicate"]) // first_look(1.0)).bit_length()


def _slabs(study: Study, tiles: Sequence[Box], axes: tuple[str, ...]) -> Iterator[Box]:
    """Boxes over ``axes`` that cover the tiles, each with all of the other axes and all its replicates."""
    reached: dict[tuple[tuple[int, int], ...], int] = {}
    for tile in tiles or [dict.fromkeys(study.kind.dims, slice(0, 1))]:
        spans = tuple((tile[axis].start, tile[axis].stop) for axis in axes)
        reached[spans] = max(reached.get(spans, 1), tile.get("replicate", slice(1)).stop)
    others = math.prod(len(study.axes[axis]) for axis in study.kind.dims if axis not in (*axes, "replicate"))
    for spans, replicates in reached.items():
        sizes = {axis: stop - start for axis, (start, stop) in zip(axes, spans, strict=True)}
        for part in boxes(sizes, fit_extents(sizes, axes[::-1], _SLAB_CELLS // (others * replicates))):
            placed = zip(part.items(), spans, strict=True)
            box = {axis: slice(start + span.start, start + span.stop) for (axis, span), (start, _) in placed}
            yield box | {"replicate": slice(0, replicates)}


def _tallies(study: Study, read: Read, tiles: Sequence[Box]) -> dict[str, xr.DataArray]:
    dims = tuple(name for name in study.kind.dims if name != "replicate")
    over = (-1,) if "replicate" in study.kind.dims else ()
    done, failed = (np.zeros(study.shape[: len(dims)], np.int64) for _ in range(2))
    for box in _slabs(study, tiles, dims):
        status = read("status", box)
        done[select(box, dims)] = (status == DONE).sum(axis=over)
        failed[select(box, dims)] = (status == FAILED).sum(axis=over)
    pending = len(study.axes.get("replicate", range(1))) - done - failed
    if study.adaptive is not None:  # It leaves most of its grid empty on purpose.
        pending = np.zeros_like(pending)
    counts = {"replicates_done": done, "replicates_failed": failed, "replicates_pending": pending}
    return {name: _described(xr.DataArray(array, dims=dims), name) for name, array in counts.items()}


def _reduce(
    study: Study, read: Read, tiles: Sequence[Box], variable: Variable
) -> tuple[dict[str, xr.DataArray], VariableRisk | None]:
    """A variable's statistics over replicates, and its risk if the kind's rests on it."""
    dims, lacking = variable.axes[:-1], study.kind.lacking(variable)
    risk = study.kind.risk if study.kind.risk and variable.name in study.kind.risk.variables else None
    threshold = risk.threshold if risk and risk.estimate.plain_draws and not _is_search(study) else None
    statistics, fields = dict[str, np.ndarray](), dict[str, np.ndarray]()

    def place(whole: dict[str, np.ndarray], parts: Mapping[str, np.ndarray], box: Box) -> None:
        for key, part in parts.items():
            if key not in whole:
                shape = *(len(study.axes[name]) for name in dims), *part.shape[len(dims) :]
                whole[key] = np.full(shape, np.nan if part.dtype.kind == "f" else 0, part.dtype)
            whole[key][select(box, dims)] = part

    for box in _slabs(study, tiles, dims):
        done, failed = outcomes(read("status", box), lacking)  # Before the values, which a running study writes first.
        values = read(variable.name, box).astype(float, copy=False)
        place(statistics, _statistics(variable, values, done, failed), box)
        if risk is not None:
            place(fields, vars(estimate_risk(risk, variable, study.axes, box, values, done, failed)), box)
        if threshold is not None and "delta" not in dims:
            place(statistics, {"critical": critical_values(values, done, np.asarray(study.axes["delta"]))}, box)
    excess = xr.DataArray(np.nan)
    if threshold is not None and "critical" in statistics:
        critical = xr.DataArray(statistics.pop("critical"), dims=(*dims, "delta"))
        excess = critical / xr.DataArray(study.axes[threshold], dims=threshold)
    labelled = {key: xr.DataArray(array, dims=(*dims, "quantile")[: array.ndim]) for key, array in statistics.items()}
    return labelled, None if risk is None else VariableRisk(risk_axes(risk, variable), risk.estimate(**fields), excess)


def _statistics(variable: Variable, values: np.ndarray, done: np.ndarray, failed: np.ndarray) -> dict[str, np.ndarray]:
    parts: dict[str, np.ndarray] = {}
    counted = done
    if variable.optional:
        counted = done & (values != -1 if variable.dtype == "bool" else ~np.isnan(values))
        parts["undefined"] = (done & ~counted).sum(axis=-1)
    if variable.summary == "rate":
        rates = rate_with_interval((counted & (values == 1)).sum(axis=-1), counted.sum(axis=-1), failed)
        parts["rate"], parts["rate_low"], parts["rate_high"] = rates
    elif variable.summary is not None:
        parts["mean"], parts["mean_error"] = mean_with_error(values, counted)
    if variable.summary == "spread":
        parts["quantile"], parts["quantile_low"], parts["quantile_high"] = quantiles_with_interval(values, counted)
    return parts


def _described(array: xr.DataArray, key: str, subject: str = "") -> xr.DataArray:
    array.attrs = {"long_name": _LONG_NAMES[key].format(subject)}
    return array
