"""Reading a store."""

import json
import math
from collections import UserDict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import zarr
from zarr.abc.buffer import Buffer
from zarr.abc.store import Store as ZarrStore
from zarr.buffer import default_buffer_prototype
from zarr.storage import MemoryStore, StorePath

from estimators.errors import InputError
from orchestrator.errors import UnfinishedError
from orchestrator.store import chunks, format_1, layout
from orchestrator.store.chunks import Document, Files, Index
from orchestrator.store.definition import recall, unpack_inputs
from orchestrator.store.location import Location, concurrently
from orchestrator.store.manifest import Manifest
from studies.grid import Box, boxes, select
from studies.protocol import DONE, FAILED
from studies.study import Study


class DamageError(UnfinishedError):
    """A chunk is missing, fails its checksum, or does not fit its seal."""


class Store:
    """A store as its manifest describes it at the moment of opening.

    ``study`` is given by a driver, which has the inputs and the code. ``patches`` are read in place of those files.
    """

    def __init__(
        self, location: Location, manifest: Manifest, study: Study | None = None, patches: Files | None = None
    ) -> None:
        self.location, self.manifest, self._patches = location, manifest, patches
        self.private = location / manifest.folder
        self.place = self.private / layout.STAGED if manifest.staged else location
        """Where the arrays are."""
        self.study = study or recall(json.loads(manifest.definition))
        """Unless it was given, the study lacks the content of its inputs."""
        self._whole_study = study
        axes = self.study.kind.axes
        self.renamed = {a.former_name: a.name for a in axes if a.former_name and a.former_name in manifest.arrays}
        """Today's names for the axes that this store calls otherwise."""
        self.documents = self.with_todays_names(manifest.arrays)
        """The metadata of the axes and the cells."""
        self._arrays: dict[str, zarr.Array] = {}

    @classmethod
    def find(cls, location: Location) -> Store | None:
        """The store here, or ``None`` if one may be made here. Anything else is refused."""
        if manifest := _read_manifest(location):
            return cls(location, manifest)
        names = location.names()
        if location.read(layout.JOURNAL) is not None:
            raise InputError(
                f"{location} has lost its {layout.MANIFEST}, or in format 1 its {layout.ROOT}. "
                "Restore that file, or choose another store."
            )
        if names and layout.PRIVATE not in names:
            raise InputError(f"{location} is not a lazychain store, and is not empty. Choose another path.")
        return None

    @classmethod
    def open(cls, location: Location) -> Store:
        store = cls.find(location)
        if store is None and location.names():
            raise InputError(
                f"{location} is being made, or was stopped before it was. If so, run the study's own command again."
            )
        if store is None:
            raise InputError(f"there is no store at {location}.")
        return store

    def check_unchanged(self) -> None:
        """Raise if the store has been rebuilt since it was opened, for then chunks hold other cells."""
        now, then = _read_manifest(self.location), self.manifest
        if now is None or (now.folder, now.staged, now.definition) != (then.folder, then.staged, then.definition):
            raise UnfinishedError(f"{self.location} has been grown or removed since it was opened. Open it again.")

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of the dataset."""
        study, manifest = self.study, self.manifest
        attributes = {"lazychain_format": manifest.format, "kind": study.kind.name, "definition": manifest.definition}
        return attributes | ({"adaptive_along": study.adaptive.along} if study.adaptive else {})

    def with_todays_names(self, documents: Mapping[str, Document]) -> dict[str, Document]:
        return {
            self.renamed.get(name, name): document
            | {"dimension_names": [self.renamed.get(axis, axis) for axis in document.get("dimension_names") or ()]}
            for name, document in documents.items()
        }

    def whole_study(self) -> Study:
        """The study, with the content of its inputs."""
        if self._whole_study is None:
            place = self.place if self.manifest.format == 1 else self.location
            self._whole_study = unpack_inputs(self.study, place.read(f"{self.manifest.folder}/{layout.INPUTS}"))
        return self._whole_study

    def has_whole_inputs(self) -> bool:
        try:
            self.whole_study()
        except UnfinishedError:
            return False
        return True

    @cached_property
    def tile(self) -> dict[str, int]:
        """The shape of a chunk of cells. Each variable's chunks have these extents along its own axes."""
        return dict(zip(self.study.kind.dims, chunks.extents_of(self.documents["status"]), strict=True))

    @property
    def cell_names(self) -> list[str]:
        return ["status", *(variable.name for variable in self.study.kind.variables)]

    def axes(self, name: str) -> tuple[str, ...]:
        return tuple(self.documents[name]["dimension_names"])

    def is_shared(self, name: str) -> bool:
        """Whether several tiles have one chunk of this variable."""
        return math.prod(chunks.grid_of(self.documents[name])) < math.prod(chunks.grid_of(self.documents["status"]))

    def folder_of(self, name: str) -> str:
        """The folder of an array, within ``place``."""
        return next((former for former, today in self.renamed.items() if today == name), name)

    def array(self, name: str, document: Document | None = None) -> zarr.Array:
        """An axis, a variable, the status, or else the array that ``document`` describes."""
        if name not in self._arrays:
            path = StorePath(self._zarr, self.folder_of(name))
            self._arrays[name] = zarr.Array.from_dict(path, document or self.documents[name])
        return self._arrays[name]

    def read(self, name: str, box: Box, document: Document | None = None) -> np.ndarray:
        document = document or self.documents[name]
        axes = document["dimension_names"]
        try:
            array = self.array(name, document)
            return np.asarray(array.oindex[select(box, axes)] if axes else array[...])
        except (ValueError, RuntimeError, IndexError, OSError, EOFError) as error:
            files = (f"{self.folder_of(name)}/{chunks.key_of(index)}" for index in self.present_chunks(name, document))
            if all(chunks.is_sound(document, self.place.read(file) or b"") for file in files):
                raise UnfinishedError(f"{self.location}: {name} is whole, but could not be read: {error}") from error
            raise self.damage(f"a chunk of {name} is damaged") from error

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self.location}: {what}. To recompute it, run: lazychain resume {self.location}")

    def present_chunks(self, name: str, document: Document | None = None) -> list[Index]:
        return _indices(self.place / self.folder_of(name), document or self.documents[name])

    def tiles(self) -> Iterator[Box]:
        return boxes(dict(zip(self.study.kind.dims, self.study.shape, strict=True)), self.tile)

    def written_tiles(self) -> list[Box]:
        """The tiles that have a seal, or in format 1 a chunk of status. The cells of all others are pending."""
        folder = self.place / "status" if self.manifest.format == 1 else self.private / layout.SEALS
        return [self.tile_at(index) for index in _indices(folder, self.documents["status"])]

    def tile_at(self, index: Index) -> Box:
        return {
            name: slice(i * extent, min((i + 1) * extent, size))
            for (name, extent), size, i in zip(self.tile.items(), self.study.shape, index, strict=True)
        }

    def chunk_index(self, name: str, tile: Box) -> Index:
        """The chunk of a variable, or of the status, that serves a tile."""
        return tuple(tile[axis].start // self.tile[axis] for axis in self.axes(name))

    def chunk_key(self, name: str, tile: Box) -> str:
        return chunks.key_of(self.chunk_index(name, tile))

    def chunk_file(self, name: str, tile: Box) -> str:
        return f"{name}/{self.chunk_key(name, tile)}"

    def encode(self, name: str, tile: Box, values: np.ndarray) -> Files:
        """The file of the chunk that serves a tile, when it holds these values."""
        return chunks.encode(name, self.documents[name], select(tile, self.axes(name)), values)

    def count_cells(self) -> tuple[int, int]:
        """How many cells are done, and how many failed."""

        def count(tile: Box) -> tuple[int, int]:
            status = self.read("status", tile)
            return int(np.count_nonzero(status == DONE)), int(np.count_nonzero(status == FAILED))

        counts = concurrently(count, self.written_tiles())
        return sum(done for done, _ in counts), sum(failed for _, failed in counts)

    @cached_property
    def _zarr(self) -> ZarrStore:
        if self._patches:
            return MemoryStore(_PatchedFiles(self.place, self._patches), read_only=True)
        return self.place.zarr()


class _PatchedFiles(UserDict):
    def __init__(self, place: Location, patches: Files) -> None:
        super().__init__()
        self._place, self._patches = place, patches

    def __missing__(self, key: str) -> Buffer:
        content = self._patches[key] if key in self._patches else self._place.read(key)
        if content is None:
            raise KeyError(key)
        return default_buffer_prototype().buffer.from_bytes(content)


def _read_manifest(location: Location) -> Manifest | None:
    return Manifest.read(location) or format_1.read_manifest(location)


def _indices(folder: Location, document: Document) -> list[Index]:
    found = (chunks.index_of(document, key) for key in folder.names())
    return sorted(index for index in found if index is not None)
