"""The files of a store. ``docs/store.md`` describes the format."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import MemoryStore

from orchestrator.store.definition import describe, pack_inputs
from studies.grid import fit_extents
from studies.protocol import PENDING, Variable
from studies.study import Study

FORMAT = 1
ROOT = "zarr.json"
PRIVATE = "_lazychain"
INPUTS = f"{PRIVATE}/inputs.npz"
JOURNAL = f"{PRIVATE}/journal.json"
FINDINGS = f"{PRIVATE}/findings.json"
LEASES = f"{PRIVATE}/leases"
STAGED = f"{PRIVATE}/staged"

_TILE_CELLS = 2**18
_TILE_SHARED_CELLS = 2**12
_STORED_AS = {"float64": ("float64", np.nan), "int64": ("int64", -1), "bool": ("int8", -1)}
_GROUP = {"zarr_format": 3, "node_type": "group", "attributes": {}}

type Files = dict[str, bytes]


def tile_extents(study: Study) -> dict[str, int]:
    """The shape of a chunk of cells. It holds what one simulation yields, for as many replicates as fit."""
    sizes = dict(zip(study.kind.dims, study.shape, strict=True))
    roles = {axis.name: axis.role for axis in reversed(study.kind.cell_axes)}
    if study.adaptive is not None and study.adaptive.mode == "search":  # It leaves most of its grid empty.
        thin = {study.adaptive.along: 4, "replicate": 2**13} | {name: 1 for name in roles if roles[name] == "single"}
        sizes |= {name: min(sizes[name], extent) for name, extent in thin.items()}
    shared = fit_extents(sizes, [name for name in roles if roles[name] == "shared"], _TILE_SHARED_CELLS)
    rest = [name for name in roles if name not in shared]
    extents = shared | fit_extents(sizes, rest, _TILE_CELLS // math.prod(shared.values()))
    return {name: extents[name] for name in sizes}


def skeleton(study: Study, tile: Mapping[str, int]) -> Files:
    """Every file of a store whose cells are all pending, its root among them."""
    memory: dict[str, Any] = {}
    for name, values in study.axes.items():
        labels = np.arange(len(values), dtype=np.int32) if isinstance(values, range) else values
        _add_values(memory, name, (name,), labels, {"long_name": study.kind.axis(name).help})
    flags = {"long_name": "Status of the cell", "flag_values": [0, 1, 2], "flag_meanings": "pending done failed"}
    for variable in (*study.kind.variables, None):
        name, axes, dtype, fill, attributes = (
            _cell_array(variable) if variable else ("status", study.kind.dims, "uint8", PENDING, flags)
        )
        shape, chunks = [len(study.axes[axis]) for axis in axes], [tile[axis] for axis in axes]
        _add_array(memory, name, axes, attributes, shape=shape, chunks=chunks, dtype=dtype, fill_value=fill)
    files = _as_files(memory)
    attributes = {"lazychain_format": FORMAT, "kind": study.kind.name, "definition": json.dumps(describe(study))}
    attributes |= {"adaptive_along": study.adaptive.along} if study.adaptive else {}
    files[ROOT] = root_document(attributes, array_documents(files))
    return files | {f"{PRIVATE}/{ROOT}": json.dumps(_GROUP).encode(), INPUTS: pack_inputs(study)}


def array_files(arrays: Mapping[str, tuple[tuple[str, ...], np.ndarray, Mapping]]) -> Files:
    """The files of some named arrays, each given as its axes, values and attributes."""
    memory: dict[str, Any] = {}
    for name, array in arrays.items():
        _add_values(memory, name, *array)
    return _as_files(memory)


def array_documents(files: Files) -> dict[str, Any]:
    return {key.partition("/")[0]: json.loads(files[key]) for key in files if key.endswith(f"/{ROOT}")}


def root_document(attributes: Mapping[str, Any], arrays: Mapping[str, Any]) -> bytes:
    """The root group with consolidated metadata. An array is in the dataset once the root lists it."""
    consolidated = {"kind": "inline", "must_understand": False, "metadata": dict(arrays)}
    return json.dumps(_GROUP | {"attributes": attributes, "consolidated_metadata": consolidated}).encode()


def _cell_array(variable: Variable) -> tuple[str, tuple[str, ...], str, Any, dict[str, Any]]:
    return variable.name, variable.axes, *_STORED_AS[variable.dtype], {"long_name": variable.help}


def _add_values(memory: dict[str, Any], name: str, axes: tuple, values: np.ndarray, attributes: Mapping) -> None:
    sizes = dict(zip(axes, values.shape, strict=True))
    extents = fit_extents(sizes, axes[::-1], 4 * _TILE_CELLS)
    dtype = str if values.dtype.kind in "OUT" else values.dtype  # Fixed-width strings are cut silently.
    array = _add_array(
        memory, name, axes, attributes, shape=values.shape, chunks=[extents[a] for a in axes], dtype=dtype
    )
    array[...] = values


def _add_array(memory: dict[str, Any], name: str, axes: tuple, attributes: Mapping, **form: Any) -> zarr.Array:
    own: dict[str, Any] = memory.setdefault(name, {})
    return zarr.create_array(
        MemoryStore(own),
        dimension_names=axes,
        attributes=dict(attributes),
        compressors=[BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"), Crc32cCodec()],
        chunk_key_encoding={"name": "default", "separator": "."},  # No folder for each chunk: inodes are rationed.
        config={"write_empty_chunks": True},
        **form,
    )


def _as_files(memory: Mapping[str, Any]) -> Files:
    return {f"{name}/{key}": buffer.to_bytes() for name, own in memory.items() for key, buffer in own.items()}
