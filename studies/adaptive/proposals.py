"""Rounds in which a kind chooses further inputs, such as harder chains, from the results so far.

A proposal is a function of the finished results alone, and a store takes it whole or not at all. So a run that is
resumed finishes the cells of the inputs that it finds, asks again, and is told what an unbroken run was told.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from estimators.chains.reading import Reading
from estimators.errors import InputError
from studies import values
from studies.study import Study

if TYPE_CHECKING:
    import xarray as xr


def with_proposals(study: Study, results: xr.Dataset) -> Study | None:
    """The study with the inputs that its kind proposes next. ``None`` if it proposes none that is new."""
    assert study.kind.propose is not None
    axes, inputs = dict(study.axes), dict(study.inputs)
    for axis, sources in study.kind.propose(results).items():
        if axis not in inputs:
            raise InputError(f'{study.kind.name} proposes values of "{axis}", which is not an axis of objects.')
        by_label = {value.label: value for value in inputs[axis]}
        for value in values.inputs(study.kind.axis(axis), sources, Reading(), None) if sources else ():
            marked = replace(value, details={**value.details, "proposed": True})
            if by_label.setdefault(value.label, marked).identity != value.identity:
                raise InputError(f'{study.kind.name} proposes another {axis} labelled "{value.label}". Label it anew.')
        axes[axis], inputs[axis] = np.array(list(by_label), object), tuple(by_label.values())
    grown = replace(study, axes=axes, inputs=inputs)
    if grown.shape == study.shape:
        return None
    if grown.kind.check is not None:
        grown.kind.check(grown)
    return grown
