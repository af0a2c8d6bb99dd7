"""Making a store, and growing one. The root document is always written last: it is the commit.

A store's shape is fixed, so to grow it the larger one is staged inside it. Once the staged root exists,
that copy is the store for every reader. Promotion only copies it into place, so it can be begun again
after a kill at any point.
"""

import json
from dataclasses import replace

import numpy as np

from estimators.errors import InputError
from orchestrator.store import layout
from orchestrator.store.definition import describe
from orchestrator.store.location import PARTIAL, Location, concurrently
from orchestrator.store.regrid import copy_cells
from orchestrator.store.store import Store
from studies.study import Study


def merge(location: Location, old: Study, new: Study) -> Study:
    """The study with all the values of both. A difference that would change old numbers is refused."""
    before = {"kind": old.kind.name, "seed": old.seed, **old.options}
    after = {"kind": new.kind.name, "seed": new.seed, **json.loads(json.dumps(dict(new.options)))}
    if before["kind"] == after["kind"]:
        for axis, values in old.inputs.items():
            before |= {f'{axis} "{value.label}"': value.identity for value in values}
            after |= {f'{axis} "{value.label}"': value.identity for value in new.inputs[axis]}
    changed = [key for key in before if key in after and before[key] != after[key]]
    if changed:
        lines = (f"  {key}: the store has {_shown(before[key])}, and this has {_shown(after[key])}" for key in changed)
        raise InputError(
            f"{location} holds another study, and its numbers would not match this one's:\n"
            + "\n".join(lines)
            + "\nUse the store's settings, or choose a new store."
        )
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
            inputs[axis.name] = tuple(by_label[label] for label in axes[axis.name])
    return replace(new, axes=axes, inputs=inputs)


def same_grid(one: Study, other: Study) -> bool:
    return describe(one)["axes"] == describe(other)["axes"]


def create(location: Location, study: Study) -> None:
    """Make a store whose cells are all pending."""
    files = layout.skeleton(study, layout.tile_extents(study))
    root = files.pop(layout.ROOT)
    location.write_all(files)
    location.write(layout.ROOT, root)


def grow(old: Store, study: Study) -> None:
    """Replace a store by one for another grid, keeping every cell that the two share."""
    staged = old.location / layout.STAGED
    files = layout.skeleton(study, layout.tile_extents(study))
    root = files.pop(layout.ROOT)
    try:
        staged.write_all(files)
        copy_cells(old, Store(staged, json.loads(root), study.kind))
    except OSError:
        old.location.remove(layout.STAGED)  # Give a full disk its space back.
        raise
    staged.write(layout.ROOT, root)
    settle(old.location)


def settle(location: Location) -> None:
    """Finish a promotion that has begun, and clear away what a killed writer left."""
    staged = location / layout.STAGED
    root = staged.read(layout.ROOT)
    if root is not None:
        outdated = location.read(layout.ROOT)
        location.remove(layout.ROOT)  # Other programs must not open a mixture of the two.
        for document in filter(None, (outdated, root)):
            concurrently(location.remove, (json.loads(document).get("consolidated_metadata") or {}).get("metadata", ()))
        keys = [key for key in staged.files() if key != layout.ROOT]
        concurrently(lambda key: location.write(key, staged.read(key) or b""), keys)
        location.write(layout.ROOT, root)
        staged.remove(layout.ROOT)
    location.remove(layout.STAGED)
    for key in location.files():
        if key.endswith(PARTIAL) and not key.startswith(layout.LEASES):
            location.remove(key)


def _shown(value: object) -> str:
    return "the default" if value is None else str(value)
