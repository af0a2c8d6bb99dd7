"""Finding the cells that a store marks as done and cannot vouch for, and seeing the store without them."""

import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from orchestrator.store import chunks, layout, seals
from orchestrator.store.chunks import Files, Index
from orchestrator.store.location import concurrently
from orchestrator.store.seals import Seal
from orchestrator.store.store import DamageError, Store
from studies.grid import Box
from studies.protocol import DONE, PENDING


@dataclass(frozen=True)
class Damage:
    file: str
    fault: str
    patches: Files
    """What to read in place of which files, so that no cell is done without its values."""


def find_damage(store: Store, *, thorough: bool = True) -> list[Damage]:
    """Damage to cells. Unless ``thorough``, a chunk that ends as it did when sealed is checked only once it is read.

    A running driver writes values, seal and status in that order. They are read in the opposite one.
    """
    indices = set(store.present_chunks("status"))
    indices |= {store.chunk_index("status", tile) for tile in store.written_tiles()}
    tiles = [store.tile_at(index) for index in sorted(indices)]
    checked = concurrently(lambda tile: _check_status(store, tile), tiles)
    served = defaultdict[tuple[str, Index], list[tuple[Box, Seal | None]]](list)
    for tile, (seal, damage) in zip(tiles, checked, strict=True):
        if seal is not None or (store.manifest.format == 1 and damage is None):
            for variable in store.study.kind.variables:
                served[variable.name, store.chunk_index(variable.name, tile)].append((tile, seal))
    for variable in store.study.kind.variables if thorough else ():  # A chunk can be there before any status is.
        for index in store.present_chunks(variable.name):
            served.setdefault((variable.name, index), [])
    of_values = concurrently(lambda chunk: _check_values(store, *chunk, served[chunk], thorough), served)
    return [damage for damage in (*(damage for _, damage in checked), *of_values) if damage is not None]


def without(store: Store, found: list[Damage]) -> Store:
    """The store as it would be read if the cells that are in doubt were pending."""
    patches = {file: content for damage in found for file, content in damage.patches.items()}
    return Store(store.location, store.manifest, store.study, patches) if patches else store


def find_damaged_axes(store: Store) -> list[Damage]:
    """lazychain reads the axes from the definition, but other programs read these arrays."""
    found = []
    for name, values in store.study.axes.items():
        try:
            if not np.array_equal(store.read(name, {}).astype(layout.labels(values).dtype), layout.labels(values)):
                found.append(Damage(name, "missing or changed", {}))
        except DamageError:
            found.append(Damage(name, "damaged", {}))
    return found


def find_damaged_metadata(store: Store) -> list[Damage]:
    """Likewise for zarr's own documents. The user may have added attributes to them."""
    if store.manifest.staged:
        return []
    listed = _parsed(store, layout.ROOT)
    found = [] if listed else [Damage(layout.ROOT, "missing or damaged", {})]
    for name, document in store.manifest.arrays.items():
        file = f"{name}/{layout.ROOT}"
        consolidated = (listed.get("consolidated_metadata") or {}).get("metadata", {}).get(name, document)
        for where, written in ((file, _parsed(store, file)), (layout.ROOT, consolidated)):
            if any(written.get(key) != document[key] for key in ("shape", "chunk_grid", "codecs")):
                found.append(Damage(where, f"does not describe {name}", {}))
    return found


def _parsed(store: Store, file: str) -> dict:
    try:
        return json.loads(store.location.read(file) or b"")
    except ValueError:
        return {}


def _check_status(store: Store, tile: Box) -> tuple[Seal | None, Damage | None]:
    file = store.chunk_file("status", tile)
    content = store.place.read(file)
    seal = Seal.read(store, tile)
    if content is not None and not chunks.is_sound(store.documents["status"], content):
        fault, status = "damaged", np.full([span.stop - span.start for span in tile.values()], DONE)
    elif content is None or store.manifest.format == 1 or (seal and seal.endings["status"] == seals.ending(content)):
        return seal, None
    else:
        fault = "ahead of the values, as in a copy made during a run"
        status = Store(store.location, store.manifest, store.study, {file: content}).read("status", tile)
    unsealed = status != PENDING if seal is None else (status == DONE) & ~seal.done_cells(tile)
    if not unsealed.any() and fault != "damaged":
        return seal, None
    return seal, Damage(file, fault, store.encode("status", tile, np.where(unsealed, PENDING, status)))


def _check_values(
    store: Store, name: str, index: Index, served: list[tuple[Box, Seal | None]], thorough: bool
) -> Damage | None:
    """Check one chunk of a variable against each tile that it serves."""
    file, document = f"{name}/{chunks.key_of(index)}", store.documents[name]
    content = store.place.read(file, last=None if thorough else chunks.CHECKSUM_BYTES)
    doubtful = [(tile, seal) for tile, seal in served if not _is_as_sealed(store, name, seal, content)]
    if doubtful and not thorough:
        content = store.place.read(file)
    if (thorough or doubtful) and content is not None and not chunks.is_sound(document, content):
        fault, lost, patches = "damaged", [tile for tile, _ in served], chunks.blank(name, document, index)
    elif doubtful:
        values = store.read(name, doubtful[0][0])
        lost = [tile for tile, seal in doubtful if not _fits(store, name, tile, seal, values, present=bool(content))]
        if not lost:
            return None
        fault, patches = "missing" if content is None else "older than the status, or changed", {}
    else:
        return None
    for tile in lost:
        patches |= chunks.blank("status", store.documents["status"], store.chunk_index("status", tile))
    return Damage(file, fault, patches)


def _is_as_sealed(store: Store, name: str, seal: Seal | None, content: bytes | None) -> bool:
    if seal is None:
        return content is not None and not _is_never_blank(store, name)
    return content is not None and seal.endings[name] == seals.ending(content)


def _fits(store: Store, name: str, tile: Box, seal: Seal | None, values: np.ndarray, *, present: bool) -> bool:
    if seal is not None:
        return seals.fingerprint(store, name, values, seal.done_cells(tile)) == seal.values[name]
    done = (store.read("status", tile) == DONE).any(axis=store.study.kind.lacking(store.study.kind.variable(name)))
    if present and seals.is_blank(values)[done].any():  # A driver may have written both since the values were read.
        values = store.read(name, tile)
    return not seals.is_blank(values)[done].any()


def _is_never_blank(store: Store, name: str) -> bool:
    """Format 1 has no seals. But lazychain's own code gave every finished cell a value on which its risk rests."""
    study = store.study
    return study.kind.risk is not None and name in study.kind.risk.variables and not study.code
