"""The risk: the probability that a replicate misses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from studies.grid import Box
from studies.protocol import Variable
from studies.study import Study
from studies.summaries.replicates import rate_with_interval

type Read = Callable[[str, Box], np.ndarray]
"""The values of a variable, or of ``status``, in a box."""


class Misses(NamedTuple):
    """Of one of a risk's variables."""

    misses: xr.DataArray
    trials: xr.DataArray
    failed: xr.DataArray
    excess: xr.DataArray
    """The quantile of the loss that δ allows, over ε. NaN where there is no loss."""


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


def complexity_axes(study: Study) -> list[str]:
    """The axes of the sample complexity: those of the risk and δ, without that of sample sizes."""
    risk = study.kind.risk
    assert risk is not None
    axes = {"delta"}.union(*(risk_axes(study, study.kind.variable(name)) for name in risk.variables))
    return [name for name in study.axes if name in axes and name != risk.along]


def worst_risk(tallies: Sequence[Misses], tail: float) -> dict[str, xr.DataArray]:
    """The largest of several rates.

    The lower bound is wrong if any of theirs is, so they share the tail.
    """
    worst: dict[str, xr.DataArray] = {}
    for tally in tallies:
        counts = xr.broadcast(tally.misses, tally.trials, tally.failed)
        rate, low, high = rate_with_interval(*(array.values for array in counts), tail=tail)
        if len(tallies) > 1:
            _, low, _ = rate_with_interval(*(array.values for array in counts), tail=tail / len(tallies))
        for name, values in {"risk": rate, "risk_low": low, "risk_high": high}.items():
            array = counts[0].copy(data=values)
            worst[name] = xr.apply_ufunc(np.maximum, worst[name], array) if name in worst else array
    return worst
