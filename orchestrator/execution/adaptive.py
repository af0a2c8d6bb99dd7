"""Turning an adaptive study's rounds into pieces of work."""

import itertools
from collections import defaultdict

import numpy as np

from orchestrator.execution.pieces import Piece, cover
from orchestrator.execution.plan import is_missing
from orchestrator.store.location import concurrently
from orchestrator.store.store import Store
from studies.grid import Box


def wanted_pieces(store: Store, wanted: list[Box], *, retry_failed: bool) -> list[Piece]:
    """Pieces for the cells of these boxes that the store lacks."""
    sizes = dict(zip(store.tile, store.study.shape, strict=True))
    by_tile = defaultdict[tuple[int, ...], list[Box]](list)
    for box in wanted:
        whole = {axis: box.get(axis, slice(0, size)) for axis, size in sizes.items()}
        reached = (
            range(whole[a].start // extent, (whole[a].stop - 1) // extent + 1) for a, extent in store.tile.items()
        )
        for index in itertools.product(*reached):
            by_tile[index].append(whole)

    def pieces(index: tuple[int, ...]) -> list[Piece]:
        tile = store.tile_at(index)
        status = store.read("status", tile)
        asked = np.zeros(status.shape, bool)
        for box in by_tile[index]:
            asked[
                tuple(slice(max(0, box[a].start - span.start), box[a].stop - span.start) for a, span in tile.items())
            ] = True
        return list(cover(store.study.kind, tile, asked & is_missing(status, retry_failed=retry_failed)))

    return [piece for found in concurrently(pieces, by_tile) for piece in found]
