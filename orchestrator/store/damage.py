"""Finding chunks that are missing or fail their checksum, and marking their cells to be computed again."""

from dataclasses import dataclass

from orchestrator.store import layout
from orchestrator.store.location import concurrently
from orchestrator.store.store import DamageError, Store
from studies.grid import Box, boxes, select
from studies.protocol import DONE, PENDING
from studies.study import Study


@dataclass(frozen=True)
class Damage:
    array: str
    chunk: str
    fault: str
    tiles: tuple[Box, ...]
    """The tiles whose cells must be computed again."""

    @property
    def file(self) -> str:
        return f"{self.array}/{self.chunk}"


def find_damage(store: Store, *, checksums: bool = True) -> list[Damage]:
    """Without ``checksums``, look only for the missing chunks of finished cells, which would read as fill values."""
    tiles, cell_arrays = store.written_tiles(), store.cell_names
    chunks: dict[tuple[str, str], list[Box]] = {}
    for name in store.documents if checksums else cell_arrays:
        for box in tiles if name in cell_arrays else _own_chunks(store, name):
            chunks.setdefault((name, store.chunk_key(name, box)), []).append(box)
    present = {name: set((store.location / name).names()) for name in {name for name, _ in chunks}}
    checked = [(name, key) for name, key in chunks if checksums and key in present[name]]
    readable = dict(zip(checked, concurrently(lambda at: _readable(store, at[0], chunks[at][0]), checked), strict=True))
    found = []
    for (name, key), served in chunks.items():
        affected = tuple(served) if name in cell_arrays else ()
        if key in present[name]:
            if not readable.get((name, key), True):
                found.append(Damage(name, key, "damaged", affected))
        elif not affected or any(_has_finished_cells(store, box) for box in affected):
            found.append(Damage(name, key, "missing", affected))
    return found


def has_every_chunk(store: Store, name: str) -> bool:
    """For an array that is written whole. A missing chunk would read as zeros."""
    return {store.chunk_key(name, box) for box in _own_chunks(store, name)} <= set((store.location / name).names())


def repair(store: Store, study: Study, found: list[Damage]) -> None:
    """Status goes first, so that no cell is ever marked done without its values."""
    for damage in found:
        for box in damage.tiles:
            store.array("status")[select(box, store.axes("status"))] = PENDING
    for damage in found:
        if damage.array != "status":
            store.location.remove(damage.file)
    if any(damage.array in study.axes for damage in found):
        files = layout.skeleton(study, store.tile)
        store.location.write_all({damage.file: files[damage.file] for damage in found if damage.array in study.axes})


def _own_chunks(store: Store, name: str) -> list[Box]:
    array, axes = store.array(name), store.axes(name)
    return list(boxes(dict(zip(axes, array.shape, strict=True)), dict(zip(axes, array.chunks, strict=True))))


def _readable(store: Store, name: str, box: Box) -> bool:
    try:
        store.read(name, box)
    except DamageError:
        return False
    return True


def _has_finished_cells(store: Store, box: Box) -> bool:
    return _readable(store, "status", box) and bool((store.read("status", box) == DONE).any())
