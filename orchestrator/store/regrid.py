"""Carrying values from one grid to another, by their coordinates."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from orchestrator.store.store import Store
from studies.grid import Axes, Box, as_slice, outer_index
from studies.protocol import Kind


class Regrid:
    """An old store's arrays, as seen on the grid of a study that has all its cells."""

    def __init__(self, old: Store, kind: Kind, axes: Axes) -> None:
        self._old, self._kind, self._axes = old, kind, axes
        defaults = {axis.name: [axis.default] for axis in kind.axes}  # Where the old store lacks an optional axis.
        self._before = {name: old.study.axes.get(name, defaults[name]) for name in axes}
        self._sources = {name: _positions(self._before[name], axes[name]) for name in axes}

    def has_changed(self, axis: str) -> bool:
        if axis not in self._old.study.axes:
            return False
        before, after = self._old.study.axes[axis], self._axes[axis]
        return before != after if isinstance(after, range) else not np.array_equal(before, after)

    def read(self, name: str, box: Box) -> np.ndarray:
        """A variable or the status, in a box of the new grid. It has the fill value where the old grid has no cell."""
        axes = self._kind.dims if name == "status" else self._kind.variable(name).axes
        array = self._old.array(name)
        return self.gather(lambda picks: self._old.read(name, picks), axes, box, array.dtype, array.fill_value)

    def gather(
        self, read: Callable[[Any], np.ndarray], axes: Sequence[str], box: Box, dtype: np.dtype, fill: object
    ) -> np.ndarray:
        """The same for any array, which ``read`` gives by positions along its axes. It may have other axes too."""
        sources, kept = [], []
        for axis in axes:
            if axis in self._sources:
                at = np.asarray(self._sources[axis][box[axis]])
                kept.append(np.flatnonzero((at >= 0) & (at < len(self._before[axis]))))
            else:
                at = np.arange(box[axis].start, box[axis].stop)
                kept.append(np.arange(len(at)))
            sources.append(at)
        values = np.full([len(at) for at in sources], fill, dtype)
        if all(map(len, kept)):
            picks = {axis: as_slice(at[found]) for axis, at, found in zip(axes, sources, kept, strict=True)}
            values[outer_index([*map(as_slice, kept)])] = read(picks).reshape([len(found) for found in kept])
        return values

    def reached_tiles(self, new: Store) -> list[Box]:
        """The new store's tiles that overlap a written tile of the old one."""
        targets = {name: _positions(self._axes[name], self._before[name]) for name in new.tile}
        indices: set[tuple[int, ...]] = set()
        for tile in self._old.written_tiles():
            moved = (np.asarray(targets[a][tile.get(a, slice(None))]) // extent for a, extent in new.tile.items())
            indices.update(itertools.product(*(np.unique(along).tolist() for along in moved)))
        return [new.tile_at(index) for index in sorted(indices)]


def _positions(among: Iterable[Hashable], values: Sequence[Hashable] | np.ndarray) -> np.ndarray | range:
    """Where each value stands among others, or -1. Replicates keep their numbers."""
    if isinstance(values, range):
        return values
    index = {value: position for position, value in enumerate(among)}
    return np.array([index.get(value, -1) for value in values])
