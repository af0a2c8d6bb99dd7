"""Reading a store of format 1, which had no manifest: its root document held all that one does."""

import json

from estimators.errors import InputError
from orchestrator.store import layout
from orchestrator.store.chunks import Document
from orchestrator.store.location import Location
from orchestrator.store.manifest import Manifest, refuse_later_format

STAGED = f"{layout.PRIVATE}/{layout.STAGED}"
LEFTOVERS = (STAGED, f"{layout.PRIVATE}/{layout.INPUTS}", f"{layout.PRIVATE}/{layout.FINDINGS}")
"""What format 2 has no use for."""


def read_manifest(location: Location) -> Manifest | None:
    """``None`` where there is no root of format 1."""
    staged = location.read(f"{STAGED}/{layout.ROOT}")  # A complete staged copy supersedes the store.
    content = staged or location.read(layout.ROOT)
    if content is None:
        return None
    attributes = _attributes(location, content)
    if attributes["lazychain_format"] != 1:
        return None
    definition = json.loads(attributes["definition"])
    names = [*definition["axes"], *(variable["name"] for variable in definition["declaration"]["variables"]), "status"]
    in_place = _written_by_lazychain(location)
    documents = _written_by_lazychain(location / STAGED) if staged else in_place
    if not staged:  # The root's copies serve where an array's own metadata is lost.
        documents = ((json.loads(content).get("consolidated_metadata") or {}).get("metadata") or {}) | documents
    if lost := [name for name in names if name not in documents]:
        raise InputError(f"{location} has lost {lost[0]}/{layout.ROOT}. Restore that file, or choose another store.")
    derived = [name for name in in_place if name not in names]
    arrays = {name: documents[name] for name in names}
    return Manifest(1, 0, layout.PRIVATE, bool(staged), attributes["definition"], arrays, derived)


def published_summaries(location: Location, manifest: Manifest) -> dict[str, Document]:
    """The summaries that the root lists. A writer withdrew them before it changed a cell."""
    root = {} if manifest.staged else json.loads(location.read(layout.ROOT) or b"{}")
    listed = (root.get("consolidated_metadata") or {}).get("metadata") or _written_by_lazychain(location)
    return {name: document for name, document in listed.items() if name in manifest.derived and not manifest.staged}


def _attributes(location: Location, content: bytes) -> dict:
    try:
        attributes = json.loads(content)["attributes"]
        version = attributes["lazychain_format"]
    except ValueError, KeyError, TypeError:
        if location.read(layout.JOURNAL) is None:
            raise InputError(f"{location} is not a lazychain store. Choose another path.") from None
        raise InputError(
            f"{location} has lost its definition: {layout.MANIFEST}, or in format 1 the attributes of {layout.ROOT}. "
            "Restore it, or choose another store. xarray.open_zarr still reads the cells."
        ) from None
    refuse_later_format(location, version)
    return attributes


def _written_by_lazychain(location: Location) -> dict[str, Document]:
    """Format 1 kept no list of its arrays. They have dots in their chunks' names, where xarray puts slashes."""
    documents = {}
    for name in location.names():
        try:
            document = json.loads(location.read(f"{name}/{layout.ROOT}") or b"")
            if document["chunk_key_encoding"]["configuration"]["separator"] == ".":
                documents[name] = document
        except ValueError, KeyError:
            continue
    return documents
