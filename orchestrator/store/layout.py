"""The files and arrays of a store. ``docs/reference/store.md`` describes the format."""

import math
from typing import Any

import numpy as np

from orchestrator.store import chunks
from orchestrator.store.chunks import Document, Files
from studies.grid import fit_extents
from studies.protocol import PENDING
from studies.study import Study

FORMAT = 2
ROOT = chunks.METADATA
PRIVATE = "_lazychain"
MANIFEST = f"{PRIVATE}/manifest.json"
JOURNAL = f"{PRIVATE}/journal.json"
LEASES = f"{PRIVATE}/leases"
DRAFTS = f"{PRIVATE}/drafts"
GENERATIONS = f"{PRIVATE}/generations"

# Within the folder of a generation:
INPUTS = "inputs.npz"
FINDINGS = "findings.json"
SUMMARIES = "summaries.json"
SEALS = "seals"
STAGED = "staged"

_TILE_CELLS = 2**18
_TILE_SHARED_CELLS = 2**12
_STORED_AS = {"float64": ("float64", np.nan), "int64": ("int64", -1), "bool": ("int8", -1)}
_STATUS: dict[str, Any] = {
    "long_name": "Status of the cell",
    "flag_values": [0, 1, 2],
    "flag_meanings": "pending done failed",
}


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


def skeleton(study: Study, generation: int) -> tuple[dict[str, Document], Files]:
    """The metadata of a study's axes and cells, and the files of a store in which all the cells are pending."""
    documents: dict[str, Document] = {}
    files: Files = {}
    for name, values in study.axes.items():
        attributes = {"long_name": study.kind.axis(name).help}
        documents[name], axis_files = chunks.whole_array(name, (name,), labels(values), attributes, generation)
        files |= axis_files
    tile = tile_extents(study)
    arrays = [(v.name, v.axes, {"long_name": v.help}, *_STORED_AS[v.dtype]) for v in study.kind.variables]
    for name, axes, described, dtype, fill in [*arrays, ("status", study.kind.dims, _STATUS, "uint8", PENDING)]:
        shape, extents = [len(study.axes[axis]) for axis in axes], [tile[axis] for axis in axes]
        documents[name] = chunks.describe_array(
            axes, described, generation, shape=shape, chunks=extents, dtype=dtype, fill_value=fill
        )
    return documents, files | chunks.metadata_files(documents)


def labels(values: np.ndarray | range) -> np.ndarray:
    """An axis as it is stored."""
    return np.arange(len(values), dtype=np.int32) if isinstance(values, range) else values
