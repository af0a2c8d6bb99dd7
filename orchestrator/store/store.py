"""Reading a store."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import zarr
from zarr.storage import StorePath

from estimators.errors import InputError
from orchestrator.errors import UnfinishedError
from orchestrator.store import layout
from orchestrator.store.definition import recall, unpack_inputs
from orchestrator.store.location import Location, concurrently
from studies.grid import Box, boxes, select
from studies.protocol import DONE, FAILED
from studies.study import Study


class DamageError(UnfinishedError):
    """A chunk is missing, or fails its checksum."""


class Store:
    """A store as its root document describes it at the moment of opening."""

    def __init__(self, location: Location, root: dict[str, Any]) -> None:
        self.location = location
        self.attributes = root["attributes"]
        self.documents = root["consolidated_metadata"]["metadata"]
        """The metadata of each array."""
        self.study = recall(json.loads(self.attributes["definition"]))
        """The study, without the content of its inputs."""
        self._arrays: dict[str, zarr.Array] = {}

    @classmethod
    def find(cls, location: Location) -> Store | None:
        """The store here, or ``None`` if one may be made here. Anything else is refused."""
        for place in (location / layout.STAGED, location):  # A complete staged copy supersedes the store.
            if (content := place.read(layout.ROOT)) is not None:
                return cls(place, _checked_root(location, content))
        names = location.names()
        if location.read(layout.JOURNAL) is not None:
            raise InputError(f"{location} has lost its {layout.ROOT}. Restore that file, or choose another store.")
        if names and layout.PRIVATE not in names:
            raise InputError(f"{location} is not a lazychain store, and is not empty. Choose another path.")
        return None

    @classmethod
    def open(cls, location: Location) -> Store:
        store = cls.find(location)
        if store is None and location.names():
            raise InputError(f"{location} was stopped while it was being made. Run the study's own command again.")
        if store is None:
            raise InputError(f"there is no store at {location}.")
        return store

    def check_unchanged(self) -> None:
        """Raise if the store has been grown since it was opened, for then chunks hold other cells."""
        root = self.location.read(layout.ROOT)
        if root is None or json.loads(root)["attributes"].get("definition") != self.attributes["definition"]:
            raise UnfinishedError(f"{self.location} has been grown or removed since it was opened. Open it again.")

    def whole_study(self) -> Study:
        """The study, with the content of its inputs."""
        return unpack_inputs(self.study, self.location.read(layout.INPUTS))

    def has_whole_inputs(self) -> bool:
        try:
            self.whole_study()
        except UnfinishedError:
            return False
        return True

    @cached_property
    def tile(self) -> dict[str, int]:
        """The shape of a chunk of cells. Each variable's chunks have these extents along its own axes."""
        return dict(zip(self.study.kind.dims, self.array("status").chunks, strict=True))

    @property
    def cell_names(self) -> list[str]:
        return ["status", *(variable.name for variable in self.study.kind.variables)]

    @property
    def summary_names(self) -> list[str]:
        return [name for name in self.documents if name not in (*self.study.axes, *self.cell_names)]

    def array(self, name: str) -> zarr.Array:
        if name not in self._arrays:
            array = zarr.Array.from_dict(StorePath(self._zarr, name), self.documents[name])
            self._arrays[name] = array.with_config({"write_empty_chunks": True})  # So a missing chunk is damage.
        return self._arrays[name]

    def axes(self, name: str) -> tuple[str, ...]:
        return tuple(self.documents[name].get("dimension_names", ()))

    def read(self, name: str, box: Box) -> np.ndarray:
        try:
            return np.asarray(
                self.array(name).oindex[select(box, self.axes(name))] if self.axes(name) else self.array(name)[...]
            )
        except (ValueError, RuntimeError, IndexError) as error:
            raise self.damage(f"a chunk of {name} is damaged") from error

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self.location}: {what}. To recompute it, run: lazychain resume {self.location}")

    def tiles(self) -> Iterator[Box]:
        return boxes(dict(zip(self.study.kind.dims, self.study.shape, strict=True)), self.tile)

    def written_tiles(self) -> list[Box]:
        """The tiles that have a chunk of status. The cells of all others are pending."""
        keys = [key for key in (self.location / "status").names() if key.replace(".", "")[1:].isdigit()]
        indices = sorted(tuple(map(int, key.split(".")[1:])) for key in keys)
        return [self.tile_at(index) for index in indices]

    def tile_at(self, index: tuple[int, ...]) -> Box:
        return {
            name: slice(i * extent, min((i + 1) * extent, size))
            for (name, extent), size, i in zip(self.tile.items(), self.study.shape, index, strict=True)
        }

    def chunk_key(self, name: str, box: Box) -> str:
        """The file, within an array's folder, of the chunk that starts where ``box`` does."""
        extents = zip(self.axes(name), self.array(name).chunks, strict=True)
        return ".".join(["c", *(str(box[axis].start // extent) for axis, extent in extents)])

    def count_cells(self, skip: Sequence[Box] = ()) -> tuple[int, int]:
        """How many cells are done, and how many failed, outside the tiles to ``skip``."""
        skipped = {self.chunk_key("status", box) for box in skip}

        def count(box: Box) -> tuple[int, int]:
            status = self.read("status", box)
            return int(np.count_nonzero(status == DONE)), int(np.count_nonzero(status == FAILED))

        counts = concurrently(
            count, [box for box in self.written_tiles() if self.chunk_key("status", box) not in skipped]
        )
        return sum(done for done, _ in counts), sum(failed for _, failed in counts)

    @cached_property
    def _zarr(self) -> Any:
        return self.location.zarr()


def _checked_root(location: Location, content: bytes) -> dict[str, Any]:
    try:
        root = json.loads(content)
        version = root["attributes"]["lazychain_format"]
    except ValueError, KeyError, TypeError:
        raise InputError(
            f"{location} is not a lazychain store, or its {layout.ROOT} is damaged. Choose another path."
        ) from None
    if version != layout.FORMAT:
        raise InputError(f"{location} has format {version}, and this release reads {layout.FORMAT}. Upgrade lazychain.")
    if not root.get("consolidated_metadata"):  # zarr drops this when another program sets an attribute.
        documents = {
            name: location.read(f"{name}/{layout.ROOT}") for name in location.names() if name != layout.PRIVATE
        }
        root["consolidated_metadata"] = {"metadata": {name: json.loads(d) for name, d in documents.items() if d}}
    return root
