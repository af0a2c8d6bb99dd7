"""Carrying cells from one grid to another, by the values of their coordinates."""

import itertools
from typing import Any

import numpy as np

from orchestrator.store.location import concurrently
from orchestrator.store.store import Store
from studies.grid import Box, as_slice, outer_index, select
from studies.study import Study


class Regrid:
    """An old store's arrays, as seen on the grid of a study that has all its cells."""

    def __init__(self, old: Store, new: Study) -> None:
        self._old, self._new = old, new
        defaults = {axis.name: [axis.default] for axis in new.kind.axes}  # Where the old store lacks an optional axis.
        self._before = {name: old.study.axes.get(name, defaults[name]) for name in new.kind.dims}
        self._sources = {name: _positions(self._before[name], new.axes[name]) for name in new.kind.dims}

    def read(self, name: str, box: Box) -> np.ndarray | None:
        """The old values in a box of the new grid, or ``None`` if the old grid has no cell there."""
        axes = self._new.kind.dims if name == "status" else self._new.kind.variable(name).axes
        sources = [np.asarray(self._sources[axis][box[axis]]) for axis in axes]
        kept = [np.flatnonzero((at >= 0) & (at < len(self._before[a]))) for a, at in zip(axes, sources, strict=True)]
        if not all(map(len, kept)):
            return None
        array = self._old.array(name)
        values = np.full([len(at) for at in sources], array.fill_value, array.dtype)
        picks: Any = {axis: as_slice(at[own]) for axis, at, own in zip(axes, sources, kept, strict=True)}
        values[outer_index([*map(as_slice, kept)])] = self._old.read(name, picks).reshape([len(own) for own in kept])
        return values

    def reached_tiles(self, new: Store) -> list[Box]:
        """The new store's tiles that overlap a written tile of the old one."""
        targets = {name: _positions(self._new.axes[name], before) for name, before in self._before.items()}
        indices: set[tuple[int, ...]] = set()
        for tile in self._old.written_tiles():
            moved = (np.asarray(targets[a][tile.get(a, slice(None))]) // extent for a, extent in new.tile.items())
            indices.update(itertools.product(*(np.unique(along).tolist() for along in moved)))
        return [new.tile_at(index) for index in sorted(indices)]


def copy_cells(old: Store, new: Store, study: Study) -> None:
    """Copy an old store's cells into a new one, which holds ``study``."""
    regrid = Regrid(old, study)
    tiles, names = regrid.reached_tiles(new), ["status", *(variable.name for variable in study.kind.variables)]
    chunks = {(name, new.chunk_key(name, box)): (name, box) for name in names for box in tiles}

    def copy(chunk: tuple[str, Box]) -> None:
        name, box = chunk
        values = regrid.read(name, box)
        if values is not None:
            new.array(name)[select(box, new.axes(name))] = values

    concurrently(copy, chunks.values())


def _positions(among: Any, values: Any) -> np.ndarray | range:
    """Where each value stands among others, or -1. Replicates keep their numbers."""
    if isinstance(values, range):
        return values
    index = {value: position for position, value in enumerate(among)}
    return np.array([index.get(value, -1) for value in values])
