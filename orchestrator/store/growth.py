"""Making a store, and rebuilding one: to grow it, to mend it, or to bring it to today's format.

Finished values never change in place. A rebuild stages the next generation in a folder of its own, and commits it by
writing the manifest. From then on lazychain reads that copy. Promotion only copies it into place, so it can be begun
again after a kill at any point.
"""

import contextlib
import itertools
import json
import secrets
from dataclasses import replace

from orchestrator.store import additions, chunks, format_1, layout, seals
from orchestrator.store.chunks import Files
from orchestrator.store.definition import describe, pack_inputs
from orchestrator.store.findings import Findings
from orchestrator.store.lease import Lease
from orchestrator.store.location import concurrently
from orchestrator.store.manifest import Manifest
from orchestrator.store.merging import same_definition
from orchestrator.store.regrid import Regrid
from orchestrator.store.store import Store
from studies.grid import Box
from studies.study import Study

_TILES_AT_ONCE = 8
_FILES_AT_ONCE = 32


def create(lease: Lease, study: Study) -> None:
    """Make a store whose cells are all pending."""
    store, files = _next_generation(lease, study, generation=0, derived=[])
    files |= _private_files(store) | {f"{layout.PRIVATE}/{layout.ROOT}": json.dumps(additions.GROUP).encode()}
    lease.write(files, additions.root_file(store, {}, {}), store.manifest.as_file())


def rebuild(lease: Lease, old: Store, study: Study) -> None:
    """Replace a store by one for ``study``, keeping every cell that the two share."""
    derived = [*old.manifest.derived, *old.renamed]
    new, skeleton = _next_generation(lease, study, generation=old.manifest.generation + 1, derived=derived)
    try:
        attributes = additions.added_attributes(old.location.read(layout.ROOT))
        skeleton[layout.ROOT] = json.dumps({"attributes": attributes}).encode()
        findings = Findings.read(old).as_file(new) if study.adaptive and same_definition(old.study, study) else {}
        lease.write(_staged(new, skeleton) | _private_files(new) | findings)
        _copy_cells(lease, old, new)
        for files in itertools.batched(additions.regridded(old, new), 8, strict=False):
            lease.write(_staged(new, {key: content for part in files for key, content in part.items()}))
    except Exception:
        with contextlib.suppress(OSError):
            lease.location.remove(new.manifest.folder)  # Give a full disk its space back.
        raise
    lease.write(replace(new.manifest, staged=True).as_file())
    settle(lease)


def settle(lease: Lease) -> None:
    """Finish a promotion that has begun, and clear away what earlier generations and killed writers left."""
    location = lease.location
    folders = [f"{layout.GENERATIONS}/{name}" for name in (location / layout.GENERATIONS).names()]
    manifest = Manifest.read(location)
    if manifest is not None:
        if manifest.staged:
            _promote(lease, Store(location, manifest))
        folders = [folder for folder in folders if folder != manifest.folder]
        folders += [f"{manifest.folder}/{layout.STAGED}", *format_1.LEFTOVERS]
    lease.remove(*folders)


def _next_generation(lease: Lease, study: Study, *, generation: int, derived: list[str]) -> tuple[Store, Files]:
    documents, files = layout.skeleton(study, generation)
    folder, definition = f"{layout.GENERATIONS}/{generation}-{secrets.token_hex(4)}", json.dumps(describe(study))
    derived = [name for name in derived if name not in documents]
    manifest = Manifest(layout.FORMAT, generation, folder, False, definition, documents, derived)
    return Store(lease.location, manifest, study), files


def _private_files(store: Store) -> Files:
    return {f"{store.manifest.folder}/{layout.INPUTS}": pack_inputs(store.study.inputs)}


def _staged(store: Store, files: Files) -> Files:
    return {f"{store.manifest.folder}/{layout.STAGED}/{key}": content for key, content in files.items()}


def _copy_cells(lease: Lease, old: Store, new: Store) -> None:
    regrid = Regrid(old, new.study.kind, new.study.axes)

    def copied(tile: Box) -> Files:
        status = regrid.read("status", tile)
        if not status.any():
            return {}
        arrays = {name: status if name == "status" else regrid.read(name, tile) for name in new.cell_names}
        files = {key: content for name in arrays for key, content in new.encode(name, tile, arrays[name]).items()}
        return _staged(new, files) | seals.seal_file(new, tile, arrays, files)

    for tiles in itertools.batched(regrid.reached_tiles(new), _TILES_AT_ONCE, strict=False):
        lease.write({key: content for files in concurrently(copied, tiles) for key, content in files.items()})


def _promote(lease: Lease, store: Store) -> None:
    """Copy the staged arrays into place.

    A dataset that was opened earlier would read a missing chunk as fill values. So no old chunk is removed. One that
    is not replaced is blanked if the new array has it, and emptied if not, and the old dataset can decode neither.
    The old summaries keep their chunks until new ones are written.
    """
    location, staged = store.location, store.place
    keys = set(staged.files()) - {layout.ROOT}
    names = {key.partition("/")[0] for key in keys}
    # Other programs must not open a mixture of the two generations.
    lease.remove(layout.ROOT, f"{format_1.STAGED}/{layout.ROOT}")
    lease.remove(*(f"{name}/{layout.ROOT}" for name in store.manifest.derived))
    for batch in itertools.batched(sorted(keys), _FILES_AT_ONCE, strict=False):
        lease.write(dict(zip(batch, concurrently(lambda key: staged.read(key) or b"", batch), strict=True)))
    for name in names:
        document = json.loads(staged.read(f"{name}/{layout.ROOT}") or b"")
        outdated = [key for key in (location / name).files() if f"{name}/{key}" not in keys]
        for batch in itertools.batched(outdated, _FILES_AT_ONCE, strict=False):
            files = {f"{name}/{key}": b"" for key in batch}
            for index in filter(None, (chunks.index_of(document, key) for key in batch)):
                files |= chunks.blank(name, document, index)
            lease.write(files)
    root = additions.root_file(store, additions.added_attributes(staged.read(layout.ROOT)), {})
    lease.write(root, replace(store.manifest, staged=False).as_file())
