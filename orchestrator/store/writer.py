"""The one writer. It holds finished blocks, and flushes their values first and their status last."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from orchestrator.execution.pieces import Finished, Piece
from orchestrator.store import layout
from orchestrator.store.journal import Journal
from orchestrator.store.lease import Lease
from orchestrator.store.location import concurrently
from orchestrator.store.store import Store
from studies.grid import Box, as_slice, outer_index, select
from studies.protocol import DONE, FAILED

if TYPE_CHECKING:
    from orchestrator.results import Summary


class Slab(NamedTuple):
    """Finished pieces that differ only along the first axis, such as one for each chain. They are placed at once."""

    parts: list[Finished]
    within: dict[str, Any]
    """Their positions within their tile, as slices where they are consecutive."""
    sizes: dict[str, int]
    new: np.ndarray
    """Which of their cells were not done before."""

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
        self.cells_held += finished.piece.cells

    def flush(self) -> None:
        """A missing chunk reads as the fill value, so only the status can say that a cell is done."""
        held, self._held, self.cells_held = self._held, [], 0
        if not held:
            return
        self._lease.check()
        store, by_tile = self.store, defaultdict[tuple[int, ...], list[Finished]](list)
        for finished in held:
            starts = zip(finished.piece.positions, store.tile.values(), strict=True)
            by_tile[tuple(positions[0] // extent for positions, extent in starts)].append(finished)
        tiles = [store.tile_at(index) for index in by_tile]
        statuses = concurrently(lambda box: store.read("status", box), tiles)
        chunks: dict[tuple[str, str], tuple[str, Box, list[Slab]]] = {}
        computed = 0
        for box, status, pieces in zip(tiles, statuses, by_tile.values(), strict=True):
            placed = [self._mark(parts, box, status) for parts in _alike(pieces)]
            placed = [slab for slab in placed if slab.parts[0].values is not None]
            computed += sum(int(np.count_nonzero(slab.new)) for slab in placed)
            for variable in store.study.kind.variables if placed else ():
                key = variable.name, store.chunk_key(variable.name, box)
                chunks.setdefault(key, (variable.name, box, []))[2].extend(placed)
        concurrently(lambda chunk: self._write_values(*chunk), chunks.values())
        concurrently(lambda pair: self._write("status", *pair), zip(tiles, statuses, strict=True))
        self.journal.credit(computed, sum(finished.seconds for finished in held))
        self.journal.write(store.location)

    def publish(self, summaries: Mapping[str, Summary] | None) -> None:
        """Replace the summaries in the store. Without any, none can be stale while cells change."""
        store = self.store
        self._lease.check()
        if stale := store.summary_names:
            store.documents = {name: document for name, document in store.documents.items() if name not in stale}
            store.location.write(layout.ROOT, layout.root_document(store.attributes, store.documents))
            concurrently(store.location.remove, stale)
        if summaries is not None:
            files = layout.array_files(summaries)
            store.location.write_all(files)
            store.documents = store.documents | layout.array_documents(files)
            store.location.write(layout.ROOT, layout.root_document(store.attributes, store.documents))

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
            cell = _first_cell(self.store, finished.piece)
            self.journal.add_error(finished.error, finished.traceback, int(np.count_nonzero(new)), cell)
        return Slab(parts, within, {name: len(at) for name, at in spans.items()}, new)

    def _write_values(self, name: str, box: Box, placed: list[Slab]) -> None:
        chunk, axes = self.store.read(name, box), self.store.axes(name)
        lacking = tuple(index for index, axis in enumerate(box) if axis not in axes)
        for slab in placed:
            index, values = outer_index([slab.within[axis] for axis in axes]), slab.values(name, axes)
            chunk[index] = values if slab.new.all() else np.where(slab.new.any(axis=lacking), values, chunk[index])
        self._write(name, box, chunk)

    def _write(self, name: str, box: Box, chunk: np.ndarray) -> None:
        self.store.array(name)[select(box, self.store.axes(name))] = chunk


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


def _first_cell(store: Store, piece: Piece) -> dict[str, Any]:
    values = (store.study.axes[name][at[0]] for name, at in zip(store.tile, piece.positions, strict=True))
    return dict(zip(store.tile, json.loads(json.dumps(list(values), default=np.generic.item)), strict=True))
