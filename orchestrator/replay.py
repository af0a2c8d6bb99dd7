"""Computing one cell again in this process, to check it or to debug it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estimators.display import Printable, Table, show
from estimators.errors import InputError
from orchestrator.execution.work import blas
from orchestrator.selection import positions
from orchestrator.store.code import with_code
from orchestrator.store.location import StorageOptions, StorePath, locate
from orchestrator.store.store import Store
from studies.block import Block
from studies.protocol import DONE, FAILED

_VERDICTS = {
    True: "Identical to the store, bit for bit.",
    False: "This differs from the store.",
    None: "The cell is not done in the store.",
}


@dataclass(frozen=True, repr=False)
class Replay(Printable):
    """A cell's values now, beside those in the store."""

    cell: dict[str, float | str]
    identical: bool | None
    """``None`` if the cell is not done in the store."""
    replayed: dict[str, float]
    stored: dict[str, float | None]

    def tables(self) -> list[Table]:
        rows = [(name, value, self.stored[name]) for name, value in self.replayed.items()]
        return [Table(["variable", "replayed", "stored"], rows)]

    def remarks(self) -> list[str]:
        return [_VERDICTS[self.identical]]


@dataclass(frozen=True)
class StoredCell:
    """A cell that has been found, and has its code."""

    store: Store
    at: dict[str, int]
    block: Block

    @classmethod
    def find(cls, store: Store, conditions: Sequence[str], plugins: Sequence[Path]) -> StoredCell:
        study = with_code(store.whole_study(), plugins)
        at = _chosen_cell(store, conditions) if conditions else _first_failed_cell(store)
        singles = {axis.name for axis in study.kind.cell_axes if axis.role == "single"}
        return cls(store, at, study.block(**{a: k if a in singles else range(k, k + 1) for a, k in at.items()}))

    def replay(self) -> Replay:
        """Whatever the cell raises is passed on."""
        cell = {axis: np.asarray(self.store.study.axes[axis][k]).item() for axis, k in self.at.items()}
        logging.getLogger("lazychain").info("Replaying %s", " ".join(f"{a}={show(str(v))}" for a, v in cell.items()))
        with blas().limit(limits=1):
            values = self.block.compute()
        replayed = {name: array.item() for name, array in values.items()}
        box = {axis: slice(k, k + 1) for axis, k in self.at.items()}
        if self.store.read("status", box).item() != DONE:
            return Replay(cell, None, replayed, dict.fromkeys(replayed))
        stored = {name: self.store.read(name, box).astype(array.dtype).item() for name, array in values.items()}
        same = all(np.array_equal(replayed[name], stored[name], equal_nan=True) for name in values)
        return Replay(cell, same, replayed, stored)


def replay(
    store: StorePath,
    where: str | Sequence[str] = (),
    *,
    plugins: Sequence[str | os.PathLike[str]] = (),
    storage_options: StorageOptions | None = None,
) -> Replay:
    """Compute one cell again in this process, as ``lazychain replay`` does. An error in the cell is raised.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    where : str or list of str
        Conditions that leave one cell. By default, the first cell that failed.
    plugins : list of paths
        The files of your own code that the study uses.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    Replay
        A record of the ``cell``, its ``replayed`` and ``stored`` values, and whether they are ``identical``.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> lazychain.replay("m2.zarr", ["length=1000", "replicate=7"]).identical
    True
    """
    conditions = [where] if isinstance(where, str) else where
    return StoredCell.find(Store.open(locate(store, storage_options)), conditions, list(map(Path, plugins))).replay()


def _chosen_cell(store: Store, conditions: Sequence[str]) -> dict[str, int]:

    study = store.study
    chosen = positions(study.axes, study.kind, conditions)
    at = {axis: chosen.get(axis, range(len(study.axes[axis]))) for axis in study.kind.dims}
    if open_axes := [axis for axis in at if len(at[axis]) > 1]:
        more = " ".join(f"--where {axis}={study.axes[axis][at[axis][0]]}" for axis in open_axes)
        raise InputError(f"that is more than one cell. Add, say: {more}")
    return {axis: int(along[0]) for axis, along in at.items()}


def _first_failed_cell(store: Store) -> dict[str, int]:

    for box in store.written_tiles():
        for offsets in np.argwhere(store.read("status", box) == FAILED)[:1]:
            return {axis: span.start + int(offset) for (axis, span), offset in zip(box.items(), offsets, strict=True)}
    raise InputError(f"no cell has failed. Name one with --where, on each of: {', '.join(store.study.kind.dims)}.")
