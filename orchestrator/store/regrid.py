"""Carrying cells from one grid to another, by the values of their coordinates."""

import itertools

import numpy as np

from orchestrator.store.location import concurrently
from orchestrator.store.store import Store
from studies.grid import Box, as_slice, outer_index, select
from studies.study import Study


def old_places(old: Study, new: Study) -> dict[str, np.ndarray]:
    """For each axis of cells but ``replicate``, each new position's old one, or -1."""
    places = {}
    for name in new.kind.dims:
        if name != "replicate":
            index = {value: position for position, value in enumerate(old.axes[name])}
            places[name] = np.array([index.get(value, -1) for value in new.axes[name]])
    return places


def read_regridded(old: Store, name: str, box: Box, places: dict[str, np.ndarray]) -> np.ndarray | None:
    """An old array's values in a box of the new grid, or ``None`` if the old grid has no cell there."""
    array, axes = old.array(name), old.axes(name)
    sources = [_moved(places, axis, box[axis]) for axis in axes]
    kept = [np.flatnonzero((source >= 0) & (source < size)) for source, size in zip(sources, array.shape, strict=True)]
    if not all(map(len, kept)):
        return None
    values = np.full([len(source) for source in sources], array.fill_value, array.dtype)
    picks = [source[positions] for source, positions in zip(sources, kept, strict=True)]
    values[outer_index(kept)] = array.oindex[tuple(map(as_slice, picks))] if axes else array[...]
    return values


def copy_cells(old: Store, new: Store) -> None:
    """Copy the cells that two stores' grids share."""
    places, tiles = old_places(old.study, new.study), _reached_tiles(old, new)
    names = ["status", *(variable.name for variable in new.study.kind.variables)]
    chunks = {(name, new.chunk_key(name, box)): (name, box) for name in names for box in tiles}

    def copy(chunk: tuple[str, Box]) -> None:
        name, box = chunk
        values = read_regridded(old, name, box, places)
        if values is not None:
            new.array(name)[select(box, new.axes(name))] = values

    concurrently(copy, chunks.values())


def _reached_tiles(old: Store, new: Store) -> list[Box]:
    """The new store's tiles that overlap a written tile of the old one."""
    places, indices = old_places(new.study, old.study), set[tuple[int, ...]]()
    for tile in old.written_tiles():
        moved = ((axis, _moved(places, axis, tile[axis])) for axis in new.tile)
        reached = (np.unique(at[(at >= 0) & (at < len(new.study.axes[axis]))] // new.tile[axis]) for axis, at in moved)
        indices.update(itertools.product(*(along.tolist() for along in reached)))
    return [new.tile_at(index) for index in sorted(indices)]


def _moved(places: dict[str, np.ndarray], axis: str, span: slice) -> np.ndarray:
    return places[axis][span] if axis in places else np.arange(span.start, span.stop)
