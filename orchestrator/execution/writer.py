"""The one writer. It holds finished blocks, and flushes their values, then their seals, then their status."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from orchestrator.execution.pieces import Finished, first_cell
from orchestrator.store import seals
from orchestrator.store.chunks import Files
from orchestrator.store.journal import Journal
from orchestrator.store.lease import Lease
from orchestrator.store.location import concurrently
from orchestrator.store.store import Store
from studies.grid import Box, as_slice, outer_index
from studies.protocol import DONE, FAILED


class Slab(NamedTuple):
    """Finished pieces that differ only along the first axis, such as one for each chain. They are placed at once."""

    parts: list[Finished]
    within: dict[str, Any]
    """Their positions within their tile, as slices where they are consecutive."""
    sizes: dict[str, int]

    def values(self, name: str, axes: tuple[str, ...]) -> np.ndarray:
        parts = self.parts if next(iter(self.sizes)) in axes else self.parts[:1]
        return np.array([part.values[name] for part in parts if part.values]).reshape([self.sizes[a] for a in axes])


class Writer:
    def __init__(self, store: Store, lease: Lease, journal: Journal) -> None:
        self.store, self.journal, self._lease = store, journal, lease
        self._held: list[Finished] = []
        self.cells_held = 0

    def add(self, finished: Finished) -> None:
        self._held.append(finished)
        if finished.processor:
            self.journal.note_processor(finished.processor)
        self.cells_held += finished.piece.cells

    def flush(self) -> None:
        """A missing chunk reads as the fill value, so only the status can say that a cell is done."""
        held, self._held, self.cells_held = self._held, [], 0
        if not held:
            return
        store, by_tile = self.store, defaultdict[tuple[int, ...], list[Finished]](list)
        for finished in held:
            starts = zip(finished.piece.positions, store.tile.values(), strict=True)
            by_tile[tuple(positions[0] // extent for positions, extent in starts)].append(finished)
        tiles = [store.tile_at(index) for index in by_tile]
        served = {store.chunk_file(name, tile): (name, tile) for tile in tiles for name in store.cell_names}
        self._lease.check()  # Or another driver's chunks would be reported as damaged.
        arrays = dict(zip(served, concurrently(lambda chunk: store.read(*chunk), served.values()), strict=True))
        by_name = [{name: arrays[store.chunk_file(name, tile)] for name in store.cell_names} for tile in tiles]
        computed = sum(map(self._place, by_tile.values(), tiles, by_name, strict=True))
        files = _joined(concurrently(lambda file: store.encode(*served[file], arrays[file]), served))
        sealed = concurrently(lambda k: seals.seal_file(store, tiles[k], by_name[k], files), range(len(tiles)))
        statuses = {file: files.pop(file) for file, (name, _) in served.items() if name == "status"}
        self.journal.credit(computed, sum(finished.seconds for finished in held))
        try:
            self._lease.write(files, _joined(sealed), statuses, self.journal.as_file())
        except OSError:
            self.journal.credit(-computed, 0)
            raise

    def _place(self, pieces: list[Finished], tile: Box, arrays: dict[str, np.ndarray]) -> int:
        """Put pieces into the chunks of their tile, and return how many cells are newly done."""
        status, kind = arrays["status"], self.store.study.kind
        was_done = status == DONE
        slabs = [self._mark(parts, tile, status) for parts in _alike(pieces)]
        for variable in kind.variables:
            chunk = arrays[variable.name]
            before, final = chunk.copy(), was_done.any(axis=kind.lacking(variable))
            for slab in slabs:
                if slab.parts[0].values is not None:
                    index = outer_index([slab.within[axis] for axis in variable.axes])
                    chunk[index] = slab.values(variable.name, variable.axes)
            np.copyto(chunk, before, where=final)  # A finished value never changes, or it would break its seal.
        return int(np.count_nonzero(status == DONE) - np.count_nonzero(was_done))

    def _mark(self, parts: list[Finished], box: Box, status: np.ndarray) -> Slab:
        finished = parts[0]
        first, *others = finished.piece.positions
        along = first if len(parts) == 1 else tuple(part.piece.singles[0] for part in parts)
        spans = dict(zip(box, (along, *others), strict=True))
        within = {name: _shifted(positions, box[name].start) for name, positions in spans.items()}
        index = outer_index(list(within.values()))
        new = status[index] != DONE
        status[index] = np.where(new, FAILED if finished.values is None else DONE, DONE)
        if finished.values is None and new.any():
            cell = first_cell(self.store.study.kind.dims, self.store.study.axes, finished.piece)
            self.journal.add_error(finished.error, finished.traceback, int(np.count_nonzero(new)), cell)
        return Slab(parts, within, {name: len(at) for name, at in spans.items()})


def _joined(parts: list[Files]) -> Files:
    return {key: content for files in parts for key, content in files.items()}


def _alike(pieces: list[Finished]) -> Iterator[list[Finished]]:
    """Ascending groups of pieces that differ only in the value of the first axis. A failure stands alone."""
    groups = defaultdict[tuple, dict[int, Finished]](dict)
    for finished in pieces:
        piece = finished.piece
        if finished.values is None or not piece.singles:
            yield [finished]
        else:
            groups[piece.singles[1:], piece.shared, piece.replicates][piece.singles[0]] = finished
    yield from ([group[position] for position in sorted(group)] for group in groups.values())


def _shifted(positions: range | tuple[int, ...], origin: int) -> slice | np.ndarray:
    at = as_slice(positions)
    return slice(at.start - origin, at.stop - origin) if isinstance(at, slice) else at - origin
