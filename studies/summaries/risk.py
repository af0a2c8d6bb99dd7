"""The risk: the probability that a replicate misses."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import xarray as xr

from estimators.arrays import BoolArray, IntArray
from studies.grid import Axes, Box
from studies.protocol import DONE, FAILED, Kind, Risk, Variable
from studies.risk_estimate import RiskEstimate

type Read = Callable[[str, Box], np.ndarray]
"""The values of a variable, or of ``status``, in a box."""


class VariableRisk(NamedTuple):
    """The risk of one of a risk's variables, over a grid."""

    axes: tuple[str, ...]
    estimate: RiskEstimate
    excess: xr.DataArray = xr.DataArray(np.nan)
    """The quantile of the loss that δ allows, over ε. NaN where there is no loss."""

    def labelled(self, values: np.ndarray) -> xr.DataArray:
        return xr.DataArray(values, dims=self.axes)


def outcomes(status: np.ndarray, lacking: tuple[int, ...]) -> tuple[BoolArray, IntArray]:
    """Which replicates are done and how many have failed, for a variable that lacks these axes of cells."""
    done = (status == DONE).any(axis=lacking)
    return done, ((status == FAILED).any(axis=lacking) & ~done).sum(axis=-1)


def estimate_risk(
    risk: Risk, variable: Variable, axes: Axes, box: Box, values: np.ndarray, done: BoolArray, failed: IntArray
) -> RiskEstimate:
    """From a variable's values in a box, over :func:`risk_axes`."""
    if risk.threshold is None:
        return risk.estimate.of(values, None, done, failed)
    limits = np.asarray(axes[risk.threshold])
    if risk.threshold in variable.axes:
        shape = [-1 if name == risk.threshold else 1 for name in variable.axes]
        return risk.estimate.of(values, limits[box.get(risk.threshold, slice(None))].reshape(shape), done, failed)
    fields = (vars(risk.estimate.of(values, limit, done, failed)).values() for limit in limits)
    return risk.estimate(*(np.stack(field, axis=-1) for field in zip(*fields, strict=True)))


def risk_axes(risk: Risk, variable: Variable) -> tuple[str, ...]:
    """A variable's axes without ``replicate``, and then the threshold's if it is not among them."""
    return variable.axes[:-1] + (() if risk.threshold is None or risk.threshold in variable.axes else (risk.threshold,))


def complexity_axes(kind: Kind) -> list[str]:
    """The axes of the sample complexity: those of the risk and δ, without that of sample sizes."""
    assert kind.risk is not None
    names = {"delta"}.union(*(risk_axes(kind.risk, kind.variable(name)) for name in kind.risk.variables))
    return [axis.name for axis in kind.axes if axis.name in names and axis.name != kind.risk.along]


def worst_risk(risks: Sequence[VariableRisk], tail: float) -> dict[str, xr.DataArray]:
    """The largest of several risks, with its interval."""
    return {
        "risk": _largest(risks, lambda estimate: estimate.value()),
        "risk_low": worst_risk_low(risks, tail),
        "risk_high": _largest(risks, lambda estimate: estimate.high(tail)),
    }


def worst_risk_low(risks: Sequence[VariableRisk], tail: float) -> xr.DataArray:
    """It is wrong if any of their lower bounds is, so they share the tail."""
    return _largest(risks, lambda estimate: estimate.low(tail / len(risks)))


def _largest(risks: Sequence[VariableRisk], of: Callable[[RiskEstimate], np.ndarray]) -> xr.DataArray:
    return reduce(lambda a, b: xr.apply_ufunc(np.maximum, a, b), (risk.labelled(of(risk.estimate)) for risk in risks))
