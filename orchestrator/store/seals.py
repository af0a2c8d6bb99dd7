"""Tying a tile's status to its values.

Files that are copied during a run can be of different ages, and each is sound by itself. So each tile has a
*seal*, written after its values and before its status. It says which cells are done, and has a checksum of each
variable at those cells. A finished value never changes within a generation, so later chunks fit an earlier seal.
"""

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from estimators.arrays import BoolArray
from orchestrator.store import chunks, layout
from orchestrator.store.chunks import Files
from orchestrator.store.store import Store
from studies.grid import Box
from studies.protocol import DONE


@dataclass(frozen=True)
class Seal:
    done: str
    """A bit for each cell, compressed, in base 64."""
    values: dict[str, int]
    """The checksum of each variable at those cells."""
    endings: dict[str, str]
    """How the files ended that were sealed. A file that still ends so needs no decoding."""

    @classmethod
    def read(cls, store: Store, tile: Box) -> Seal | None:
        try:
            seal = cls(**json.loads(store.location.read(key(store, tile)) or b""))
            seal.done_cells(tile)
        except ValueError, TypeError, zlib.error:
            return None
        return seal

    def done_cells(self, tile: Box) -> BoolArray:
        shape = [span.stop - span.start for span in tile.values()]
        bits = np.frombuffer(zlib.decompress(base64.b64decode(self.done)), np.uint8)
        return np.unpackbits(bits, count=int(np.prod(shape))).view(bool).reshape(shape)


def key(store: Store, tile: Box) -> str:
    return f"{store.manifest.folder}/{layout.SEALS}/{store.chunk_key('status', tile)}"


def seal_file(store: Store, tile: Box, arrays: Mapping[str, np.ndarray], files: Files) -> Files:
    """The seal of a tile that has these ``arrays``, status among them, encoded in ``files``."""
    done = arrays["status"] == DONE
    seal = Seal(
        base64.b64encode(zlib.compress(np.packbits(done).tobytes(), 1)).decode(),
        {name: fingerprint(store, name, arrays[name], done) for name in arrays if name != "status"},
        {name: ending(files[store.chunk_file(name, tile)]) for name in arrays},
    )
    return {key(store, tile): json.dumps(asdict(seal)).encode()}


def ending(content: bytes) -> str:
    return content[-chunks.CHECKSUM_BYTES :].hex()


def fingerprint(store: Store, name: str, values: np.ndarray, done: BoolArray) -> int:
    """The checksum of one chunk of a variable, at the cells of a tile that are done.

    Tiles that share a chunk each compute it, perhaps on other processors and to other last bits. For such a chunk
    only the presence of each value counts.
    """
    finished = done.any(axis=store.study.kind.lacking(store.study.kind.variable(name)))
    chosen = values if finished.all() else values[finished]
    return checksum(is_blank(chosen) if store.is_shared(name) else chosen)


def is_blank(values: np.ndarray) -> BoolArray:
    """Where a variable holds its fill value."""
    return np.isnan(values) if values.dtype.kind == "f" else values == -1


def checksum(values: np.ndarray) -> int:
    """Of the values and not their encoding, so that it survives another program writing them again."""
    if values.dtype.kind in "OUT":
        return zlib.crc32(json.dumps(values.tolist()).encode())
    if values.dtype.kind == "f" and (undefined := np.isnan(values)).any():
        values = np.where(undefined, np.nan, values)  # NaN has many bit patterns.
    return zlib.crc32(np.ascontiguousarray(values))
