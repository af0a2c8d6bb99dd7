"""What a user has added to a store with xarray or zarr: variables, groups and attributes. It is all kept."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import zarr

from estimators.errors import InputError
from orchestrator.store import chunks, layout
from orchestrator.store.chunks import Document, Files
from orchestrator.store.regrid import Regrid
from orchestrator.store.store import Store
from studies.grid import boxes, select

GROUP = {"zarr_format": 3, "node_type": "group", "attributes": {}}


def added_documents(store: Store) -> dict[str, Document]:
    """The metadata of the user's arrays and groups, by path."""
    location, ours = store.location, {layout.PRIVATE, *store.manifest.arrays, *store.manifest.derived}
    found: dict[str, Document] = {}
    paths = [name for name in location.names() if name not in ours]
    for path in paths:
        with contextlib.suppress(ValueError):
            found[path] = json.loads(location.read(f"{path}/{layout.ROOT}") or b"")
            found[path].pop("consolidated_metadata", None)
            if found[path].get("node_type") == "group":
                paths += [f"{path}/{name}" for name in (location / path).names()]
    return found


def added_attributes(root: bytes | None) -> dict[str, Any]:
    try:
        return json.loads(root or b"")["attributes"]
    except ValueError, KeyError:
        return {}


def root_file(store: Store, attributes: Mapping[str, object], summaries: Mapping[str, Document]) -> Files:
    """The root group with consolidated metadata. For other programs, an array is in the dataset once this lists it."""
    documents = {**store.manifest.arrays, **summaries, **added_documents(store)}
    consolidated = {"kind": "inline", "must_understand": False, "metadata": documents}
    root = GROUP | {"attributes": {**attributes, **store.attributes}, "consolidated_metadata": consolidated}
    return {layout.ROOT: json.dumps(root).encode()}


def regridded(old: Store, new: Store) -> Iterator[Files]:
    """The files of the user's variables on a larger grid, a chunk at a time. They have no value at the new points."""
    grid, generation = new.study.axes, new.manifest.generation
    regrid = Regrid(old, new.study.kind, grid)
    arrays = {path: d for path, d in added_documents(old).items() if "/" not in path and d["node_type"] == "array"}
    for name, document in old.with_todays_names(arrays).items():
        if name in grid:
            raise InputError(f'your variable "{name}" in {old.location} has the name of a new axis. Rename it.')
        axes = document["dimension_names"]
        if not any(map(regrid.has_changed, axes)) and axes == (arrays[name].get("dimension_names") or []):
            continue
        array = old.array(name, document)
        sizes = dict(zip(axes, array.shape, strict=True))
        for axis in sizes.keys() & grid.keys():
            if sizes[axis] != len(old.study.axes.get(axis, ())):
                raise InputError(f'your variable "{name}" in {old.location} does not fit the axis {axis}. Remove it.')
            sizes[axis] = len(grid[axis])
        dtype, fill, attributes = _with_missing_value(array)
        form = {"shape": list(sizes.values()), "chunks": array.chunks, "dtype": dtype, "fill_value": fill}
        grown = chunks.describe_array(axes, attributes, generation, **form)
        yield chunks.metadata_files({name: grown})

        def read(picks: Any, array: zarr.Array = array, axes: list[str] = axes) -> np.ndarray:
            return np.asarray(array.oindex[select(picks, axes)])

        for box in boxes(sizes, dict(zip(axes, array.chunks, strict=True))):
            yield chunks.encode(name, grown, select(box, axes), regrid.gather(read, axes, box, dtype, fill))


def _with_missing_value(array: zarr.Array) -> tuple[np.dtype, object, dict[str, Any]]:
    """A type that holds the array's values, a value of it that xarray reads as missing, and the attributes for that."""
    attributes: dict[str, Any] = dict(array.attrs)
    if array.dtype.kind not in "biu":
        missing = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT"}.get(array.dtype.kind, "")
        return array.dtype, np.array(missing, array.dtype)[()], attributes
    if "_FillValue" in attributes:
        return array.dtype, attributes["_FillValue"], attributes
    attributes.pop("dtype", None)  # How xarray marks a bool, which cannot be missing.
    dtype = array.dtype if array.dtype == np.uint64 else np.dtype(np.int64)
    fill = np.iinfo(dtype).min or np.iinfo(dtype).max
    return dtype, fill, attributes | {"_FillValue": fill}
