"""Arrays as zarr documents and chunks, made in memory so that they can be written under the lease."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numcodecs
import numpy as np
import zarr
from zarr.abc.codec import BytesBytesCodec
from zarr.codecs import BloscCodec, Crc32cCodec, GzipCodec, ZstdCodec
from zarr.storage import MemoryStore, StorePath

from studies.grid import fit_extents

METADATA = "zarr.json"
CHECKSUM_BYTES = 4
"""Every chunk ends with its CRC-32C."""
_WHOLE_CHUNK_CELLS = 2**20

type Files = dict[str, bytes]
type Document = dict[str, Any]
"""The metadata of an array."""
type Index = tuple[int, ...]
"""The position of a chunk among an array's chunks."""


def describe_array(axes: Sequence[str], attributes: Mapping[str, Any], generation: int, **form: Any) -> Document:
    """``form`` has zarr's ``shape``, ``chunks``, ``dtype`` and ``fill_value``."""
    memory: dict[str, Any] = {}
    zarr.create_array(
        MemoryStore(memory),
        dimension_names=axes,
        attributes=dict(attributes),
        compressors=[BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"), *_wrappers(generation), Crc32cCodec()],
        chunk_key_encoding={"name": "default", "separator": "."},  # No folder for each chunk: inodes are rationed.
        **form,
    )
    return json.loads(memory[METADATA].to_bytes())


def _wrappers(generation: int) -> list[BytesBytesCodec]:
    """Codecs that spell the generation in binary, so that no generation's metadata decodes another's chunks.

    Growth gives a chunk's name to other cells, and zarr has no way to version names. Without these, a dataset that
    was opened before would read the wrong cells in silence. Both are standard codecs that check a magic number.
    """
    return [GzipCodec(level=0) if digit == "0" else ZstdCodec(level=-100) for digit in f"{generation + 1:b}"[1:]]


def whole_array(
    name: str, axes: tuple[str, ...], values: np.ndarray, attributes: Mapping[str, Any], generation: int
) -> tuple[Document, Files]:
    """The metadata and the chunks of an array that is written all at once."""
    extents = fit_extents(dict(zip(axes, values.shape, strict=True)), axes[::-1], _WHOLE_CHUNK_CELLS)
    dtype = str if values.dtype.kind in "OUT" else values.dtype  # Fixed-width strings are cut silently.
    form = {"shape": values.shape, "chunks": [extents[axis] for axis in axes], "dtype": dtype}
    document = describe_array(axes, attributes, generation, **form)
    return document, encode(name, document, ..., values)


def encode(name: str, document: Document, selection: Any, values: Any) -> Files:
    """The files of the chunks that ``selection`` covers, when they hold ``values``."""
    memory: dict[str, Any] = {}
    array = zarr.Array.from_dict(StorePath(MemoryStore(memory), name), document)
    array.with_config({"write_empty_chunks": True})[selection] = values
    return {key: buffer.to_bytes() for key, buffer in memory.items()}


def blank(name: str, document: Document, index: Index) -> Files:
    """The file of a chunk that holds the fill value alone."""
    spans = tuple(slice(i * extent, (i + 1) * extent) for i, extent in zip(index, extents_of(document), strict=True))
    return encode(name, document, spans, zarr.Array.from_dict(StorePath(MemoryStore()), document).fill_value)


def is_sound(document: Document, content: bytes) -> bool:
    """Whether a chunk passes its checksum and is of this array's generation.

    This depends on the bytes alone. An error from zarr may as well mean that no thread could be started.
    """
    try:
        for codec in reversed(document["codecs"][1:]):
            content = numcodecs.get_codec({"id": codec["name"]}).decode(content)
    except ValueError, RuntimeError, OSError, EOFError:
        return False
    return True


def metadata_files(documents: Mapping[str, Document]) -> Files:
    return {f"{name}/{METADATA}": json.dumps(document).encode() for name, document in documents.items()}


def extents_of(document: Document) -> list[int]:
    return document["chunk_grid"]["configuration"]["chunk_shape"]


def grid_of(document: Document) -> list[int]:
    """The number of chunks along each axis."""
    return [math.ceil(size / extent) for size, extent in zip(document["shape"], extents_of(document), strict=True)]


def key_of(index: Index) -> str:
    return ".".join(["c", *map(str, index)])


def index_of(document: Document, key: str) -> Index | None:
    """The chunk that a file in an array's folder is, or ``None`` if it is none of this array's."""
    head, *parts = key.split(".")
    grid = grid_of(document)
    if head != "c" or len(parts) != len(grid) or not all(map(str.isdigit, parts)):
        return None
    index = tuple(map(int, parts))
    return index if all(i < count for i, count in zip(index, grid, strict=True)) else None
