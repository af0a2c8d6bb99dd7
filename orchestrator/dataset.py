"""Results as one labelled xarray dataset."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from orchestrator.results import Results
from orchestrator.store.location import locate

_LOADED_BYTES = 2**28


def open_results(store: str | os.PathLike[str], *, storage_options: Mapping[str, Any] | None = None) -> xr.Dataset:
    """Every variable and summary of a study, finished or not. Over 256 MB, cells are read as they are used."""
    return loaded_if_small(Results.open(locate(store, storage_options)))


def loaded_if_small(results: Results) -> xr.Dataset:
    dataset = as_dataset(results)
    return dataset.load() if dataset.nbytes <= _LOADED_BYTES else dataset


def as_dataset(results: Results) -> xr.Dataset:
    """As plain xarray would open the store, with the cells not yet read."""

    def values(name: str) -> Any:
        return results.read(name) if name in results.summaries else indexing.LazilyIndexedArray(_Cells(results, name))

    axes = {name: (name, labels, results.attributes(name)) for name, labels in results.axes.items()}
    variables = {name: (dims, values(name), results.attributes(name)) for name, dims in results.variables.items()}
    return xr.Dataset(coords=axes, attrs=results.store.attributes).assign(variables)


class _Cells(BackendArray):
    def __init__(self, results: Results, name: str) -> None:
        self._results, self._name, self._axes = results, name, results.variables[name]
        self.shape = tuple(len(results.axes[axis]) for axis in self._axes)
        self.dtype = results.store.array(name).dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        return self._results.read(self._name, dict(zip(self._axes, key, strict=True)))
