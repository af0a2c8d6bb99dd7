"""Pieces of work: products of positions along the axes of cells, each within one tile of the store."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from studies.grid import Axes, Box
from studies.protocol import Kind

type Positions = range | tuple[int, ...]


@dataclass(frozen=True)
class Piece:
    singles: tuple[int, ...]
    shared: tuple[Positions, ...]
    replicates: range | None
    """``None`` for a kind without replicates."""
    seconds_each: float | None = None
    """The measured cost of one replicate."""

    @property
    def positions(self) -> tuple[Positions, ...]:
        """Along each axis of cells, in order."""
        last = () if self.replicates is None else (self.replicates,)
        return *(range(index, index + 1) for index in self.singles), *self.shared, *last

    @property
    def count(self) -> int:
        """The number of replicates."""
        return 1 if self.replicates is None else len(self.replicates)

    @cached_property
    def cells(self) -> int:
        return self.count * math.prod(map(len, self.shared))

    def split(self, count: int) -> tuple[Piece, Piece | None]:
        """The first ``count`` replicates, and the rest."""
        if self.replicates is None or count >= self.count:
            return self, None
        return replace(self, replicates=self.replicates[:count]), replace(self, replicates=self.replicates[count:])

    def halves(self) -> list[Piece]:
        """Two smaller pieces, cut by replicate if there are several; none for a single cell."""
        if self.count > 1:
            return [piece for piece in self.split(self.count // 2) if piece]
        for axis, positions in reversed(list(enumerate(self.shared))):
            if len(positions) > 1:
                parts = positions[: len(positions) // 2], positions[len(positions) // 2 :]
                return [replace(self, shared=(*self.shared[:axis], part, *self.shared[axis + 1 :])) for part in parts]
        return []


@dataclass(frozen=True)
class Finished:
    """A piece's values, or the error that it raised."""

    piece: Piece
    values: Mapping[str, np.ndarray] | None
    seconds: float = 0.0
    error: str = ""
    traceback: str = ""
    processor: str = ""
    """The kind of CPU that computed it."""


def first_cell(dims: Sequence[str], axes: Axes, piece: Piece) -> dict[str, object]:
    """The coordinates of a piece's first cell, as plain values."""
    values = {name: axes[name][at[0]] for name, at in zip(dims, piece.positions, strict=True)}
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}


def cover(kind: Kind, box: Box, wanted: np.ndarray) -> Iterator[Piece]:
    """Pieces that cover the wanted cells of a tile.

    Cells of one replicate share a simulation, so a piece takes every value of a shared axis that any
    wanted cell of its replicates has. Cells that are done already are not written again.
    """
    singles, shared = ([axis.name for axis in kind.cell_axes if axis.role == role] for role in ("single", "shared"))
    spans = {name: range(span.start, span.stop) for name, span in box.items()}
    everything = bool(wanted.all())
    for offsets in itertools.product(*(range(len(spans[name])) for name in singles)):
        at = tuple(spans[name][offset] for name, offset in zip(singles, offsets, strict=True))
        if everything:
            yield Piece(at, tuple(spans[name] for name in shared), spans.get("replicate"))
            continue
        mask = wanted[offsets] if "replicate" in box else wanted[offsets][..., None]
        if not mask.any():
            continue
        over = tuple(range(len(shared)))
        changes = np.flatnonzero((mask[..., 1:] != mask[..., :-1]).any(axis=over)) + 1
        for first, stop in itertools.pairwise([0, *changes.tolist(), mask.shape[-1]]):
            if mask[..., first].any():
                along = (mask[..., first].any(axis=over[:k] + over[k + 1 :]) for k in over)
                chosen = (
                    tuple((np.flatnonzero(a) + box[name].start).tolist()) for name, a in zip(shared, along, strict=True)
                )
                yield Piece(at, tuple(chosen), spans["replicate"][first:stop] if "replicate" in box else None)
