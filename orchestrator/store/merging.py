"""The study that a store holds after another is run on it, and the differences that forbid that."""

import json
from dataclasses import replace

import numpy as np

from estimators.errors import InputError
from orchestrator.store.code import require_same
from orchestrator.store.definition import describe
from orchestrator.store.location import Location
from studies.auto import Adaptive
from studies.study import Study


def merge(location: Location, old: Study, new: Study) -> Study:
    """The study with all the values of both. A difference that would change old numbers is refused."""
    new = new.in_edition(old.edition)
    _refuse_changes(location, old, new)
    new = replace(new, kind=new.kind.having(new.axes, [variable.name for variable in old.kind.variables]))
    if "kind" in new.code:
        old = replace(old, kind=new.kind.having(old.axes))
    old, new = old.having(new.axes), new.having(old.axes)
    axes, inputs = dict(old.axes), {}
    for axis in new.kind.axes:
        mine, theirs = old.axes[axis.name], new.axes[axis.name]
        if axis.role == "replicate":
            axes[axis.name] = range(max(len(mine), len(theirs)))
        elif axis.dtype is str:
            axes[axis.name] = np.array(list(dict.fromkeys([*mine, *theirs])), object)
        else:
            axes[axis.name] = np.union1d(mine, theirs)
        if axis.inputs is not None:
            by_label = {value.label: value for value in (*new.inputs[axis.name], *old.inputs[axis.name])}
            inputs[axis.name] = tuple(by_label[str(label)] for label in axes[axis.name])
    adaptive = old.adaptive and new.adaptive and _wider(old.adaptive, new.adaptive)
    if adaptive is not None and new.kind.risk is not None:
        axes |= adaptive.axes(new.kind.risk.budget_delta(axes["delta"]))
    return replace(new, axes=axes, inputs=inputs, adaptive=adaptive, code={**old.code, **new.code})


def same_definition(one: Study, other: Study) -> bool:
    first, second = describe(one), describe(other)
    return all(first[key] == second[key] for key in ("axes", "adaptive"))


def _wider(one: Adaptive, other: Adaptive) -> Adaptive:
    ends = one.ends and other.ends and (min(one.ends[0], other.ends[0]), max(one.ends[1], other.ends[1]))
    most = max(one.most_replicates or 0, other.most_replicates or 0) or None
    return replace(one, tolerance=min(one.tolerance, other.tolerance), ends=ends, most_replicates=most)


def _refuse_changes(location: Location, old: Study, new: Study) -> None:
    before, after = _fixed(old), _fixed(new)
    changed = (
        ["kind"] if old.kind.name != new.kind.name else [k for k in before if after.get(k, before[k]) != before[k]]
    )
    if changed:
        lines = "".join(f"  {key}: the store has {before[key]}, and this has {after[key]}\n" for key in changed[:20])
        raise InputError(
            f"{location} holds another study, and its numbers would not match this one's:\n{lines}"
            "Use the store's settings, or choose a new store."
        )
    for key in old.code.keys() & new.code.keys():
        require_same(key, old.code[key], new.code[key])


def _fixed(study: Study) -> dict[str, str]:
    """What a store cannot change, in words."""
    cells = (
        {"search": "a search", "replicates": "auto replicates"}[study.adaptive.mode]
        if study.adaptive
        else "a full grid"
    )
    fixed = {"kind": study.kind.name, "seed": str(study.seed), "cells": cells}
    fixed |= {name: "the default" if v is None else json.dumps(v) for name, v in study.options.items()}
    fixed |= {f'{axis} "{v.label}"': v.identity for axis, values in study.inputs.items() for v in values}
    return fixed | {"code of kind": "your own" if "kind" in study.code else "the built-in one"}
