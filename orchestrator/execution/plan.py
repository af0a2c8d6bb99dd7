"""Which cells a store still lacks."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from orchestrator.execution.pieces import Piece, cover
from orchestrator.store.store import Store
from studies.grid import Box
from studies.protocol import DONE, PENDING, Kind


def is_missing(status: np.ndarray, *, retry_failed: bool) -> np.ndarray:
    return status != DONE if retry_failed else status == PENDING


def missing_pieces(
    kind: Kind, tiles: Iterable[Box], read_status: Callable[[Box], np.ndarray | None], *, retry_failed: bool
) -> Iterator[Piece]:
    """A tile at a time, so that memory does not grow with the grid. A status of ``None`` is all pending."""
    for box in tiles:
        status = read_status(box)
        wanted = np.True_ if status is None else is_missing(status, retry_failed=retry_failed)
        if wanted.any():
            yield from cover(kind, box, np.asarray(wanted))


def missing_in(store: Store, *, retry_failed: bool) -> Iterator[Piece]:
    written = {store.chunk_key("status", box) for box in store.written_tiles()}

    def read_status(box: Box) -> np.ndarray | None:
        return store.read("status", box) if store.chunk_key("status", box) in written else None

    return missing_pieces(store.study.kind, store.tiles(), read_status, retry_failed=retry_failed)
