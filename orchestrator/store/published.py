"""The summaries that a store holds, for other programs, and for lazychain where deriving them would take long."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from orchestrator.store import additions, chunks, format_1, layout, seals
from orchestrator.store.chunks import Document, Files
from orchestrator.store.lease import Lease
from orchestrator.store.location import concurrently
from orchestrator.store.store import DamageError, Store

_log = logging.getLogger("lazychain")


class Summary(NamedTuple):
    axes: tuple[str, ...]
    values: np.ndarray
    attributes: Mapping[str, Any]


@dataclass(frozen=True)
class Published:
    """The record of a store's summaries."""

    arrays: dict[str, Document]
    checksums: dict[str, int] | None = None
    counts: list[int] | None = None
    """How many cells were done, and how many had failed. Within a generation, these say which."""
    release: dict[str, str] | None = None

    @classmethod
    def read(cls, store: Store, counts: tuple[int, int]) -> Published:
        """The summaries of exactly the cells that are there; none if they are of others."""
        if store.manifest.format == 1:
            return cls(store.with_todays_names(format_1.published_summaries(store.location, store.manifest)))
        try:
            record = cls(**json.loads(store.private.read(layout.SUMMARIES) or b""))
        except ValueError, TypeError:
            return cls({})
        return record if record.counts == list(counts) else cls({})

    def load(self, store: Store) -> dict[str, Summary]:
        """Raises ``DamageError`` if any is not as it was written."""

        def load(name: str) -> Summary:
            document = self.arrays[name]
            values = store.read(name, {}, document)
            if self.checksums is None:
                whole = len(store.present_chunks(name, document)) == np.prod(chunks.grid_of(document))
            else:
                whole = seals.checksum(values) == self.checksums[name]
            if not whole:
                raise store.damage(f"the summary {name} is missing or changed")
            values = values.astype(object) if values.dtype.kind in "TU" else values
            return Summary(tuple(document.get("dimension_names", ())), values, document["attributes"])

        return dict(zip(self.arrays, concurrently(load, self.arrays), strict=True))

    def load_if_whole(self, store: Store) -> dict[str, Summary]:
        try:
            return self.load(store)
        except DamageError:
            return {}


def withdraw(lease: Lease, store: Store) -> None:
    """Hide the summaries from other programs while cells change. A dataset that is open still has their chunks."""
    _write_root(lease, store, {})
    lease.remove(*(f"{name}/{layout.ROOT}" for name in store.manifest.derived))


def publish(
    lease: Lease, store: Store, summaries: Mapping[str, Summary], counts: tuple[int, int], release: dict[str, str]
) -> None:
    added = additions.added_documents(store).keys() & summaries.keys()
    for name in added:
        _log.warning('The summary "%s" is not stored, since a variable of yours has that name.', name)
    documents, checksums = {}, {}
    files: Files = {}
    for name, summary in summaries.items():
        if name not in added:
            documents[name], summary_files = chunks.whole_array(name, *summary, store.manifest.generation)
            checksums[name] = seals.checksum(summary.values)
            files |= summary_files
    lease.remove(*(name for name in store.manifest.derived if name not in documents))
    if list(documents) != store.manifest.derived:  # First, or after a kill the files would be taken for the user's.
        store.manifest = replace(store.manifest, derived=list(documents))
        lease.write(store.manifest.as_file())
    record = Published({} if added else documents, checksums, list(counts), release)
    recorded = {f"{store.manifest.folder}/{layout.SUMMARIES}": json.dumps(asdict(record)).encode()}
    lease.write(files, chunks.metadata_files(documents) | recorded)
    _write_root(lease, store, documents)


def restore_metadata(lease: Lease, store: Store, summaries: Mapping[str, Document]) -> None:
    """Write whichever of zarr's documents are lost, or would lack these summaries."""
    documents = chunks.metadata_files(summaries)
    contents = concurrently(store.location.read, documents)
    lease.write({key: documents[key] for key, content in zip(documents, contents, strict=True) if content is None})
    _write_root(lease, store, summaries)


def _write_root(lease: Lease, store: Store, summaries: Mapping[str, Document]) -> None:
    before = store.location.read(layout.ROOT)
    root = additions.root_file(store, additions.added_attributes(before), summaries)
    if root[layout.ROOT] != before:
        lease.write(root)
