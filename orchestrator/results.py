"""A store's results as one labelled dataset, with summaries derived afresh from what is done."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from orchestrator.store.damage import find_damage
from orchestrator.store.findings import Findings
from orchestrator.store.location import Location, locate
from orchestrator.store.store import Store
from studies.declaration import is_inert
from studies.summaries.summary import summarise

_LOADED_BYTES = 2**28
_AFRESH_TILES = 64


def open_results(store: str | os.PathLike[str], *, storage_options: Mapping[str, Any] | None = None) -> xr.Dataset:
    """Every variable and summary of a study, finished or not. Over 256 MB, cells are read as they are used."""
    return loaded_if_small(fresh_results(locate(store, storage_options))[1])


def loaded_if_small(results: xr.Dataset) -> xr.Dataset:
    return results.load() if results.nbytes <= _LOADED_BYTES else results


def fresh_results(location: Location) -> tuple[Store, xr.Dataset]:
    """The store, and its results with their cells not yet read."""
    store = Store.open(location)
    for damage in find_damage(store, checksums=False):
        raise store.damage(f"the chunk {damage.file} is missing")
    # A writer withdraws the stored summaries before it changes a cell, so they are never stale. They serve
    # where deriving them would take long, or would need the code of a user's own kind.
    trusted = store.summary_names and (is_inert(store.study.kind) or len(store.written_tiles()) > _AFRESH_TILES)
    summaries = _dataset(store, store.summary_names).load() if trusted else derive_summaries(store)
    results = with_cells(store, summaries)
    store.check_unchanged()
    return store, results


def derive_summaries(store: Store) -> xr.Dataset:
    complexities = Findings.read(store).complexities if store.study.adaptive else None
    return summarise(store.study, store.read, store.written_tiles(), complexities)


def with_cells(store: Store, summaries: xr.Dataset) -> xr.Dataset:
    """The dataset as plain xarray would open it, but with these summaries, and without what a search left out."""
    study = store.study
    cells = _dataset(store, ["status", *(variable.name for variable in study.kind.variables)])
    results = cells.assign({name: array for name, array in summaries.variables.items() if name not in cells.variables})
    if study.adaptive is None or not (tiles := store.written_tiles()):
        return results
    tried = (results.replicates_done + results.replicates_failed > 0).transpose(study.adaptive.along, ...).values
    lengths = np.flatnonzero(tried.reshape(len(tried), -1).any(axis=1)) if study.adaptive.ends else slice(None)
    return results.isel({study.adaptive.along: lengths, "replicate": slice(max(t["replicate"].stop for t in tiles))})


def _dataset(store: Store, names: list[str]) -> xr.Dataset:
    def variable(name: str) -> tuple:
        return store.axes(name), indexing.LazilyIndexedArray(_Stored(store, name)), store.documents[name]["attributes"]

    return xr.Dataset(coords={name: variable(name) for name in store.study.axes}, attrs=store.attributes).assign(
        {name: variable(name) for name in names}
    )


class _Stored(BackendArray):
    """An array that is read when it is used. Damage or a store that has grown since gives an error, not numbers."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name, array = store, name, store.array(name)
        self.shape, self.dtype = array.shape, np.dtype(object if array.dtype.kind == "T" else array.dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        try:
            values = self._store.read(self._name, dict(zip(self._store.axes(self._name), key, strict=True)))
        finally:
            self._store.check_unchanged()
        return values.astype(self.dtype, copy=False)
