"""A store as one labelled xarray dataset, whose cells are read when they are used."""

from collections.abc import Collection, Mapping

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing  # As xarray's guide to backends has it.

from orchestrator.store import layout
from orchestrator.store.published import Summary
from orchestrator.store.store import Store
from studies.parameters import coordinates


def as_dataset(store: Store, summaries: Mapping[str, Summary]) -> xr.Dataset:
    """As plain xarray would open it. But damage, or a store that has grown since, gives an error and not numbers."""
    documents = store.documents
    axes = {
        name: (name, layout.labels(values), documents[name]["attributes"]) for name, values in store.study.axes.items()
    }
    cells = {
        name: (store.axes(name), indexing.LazilyIndexedArray(_Cells(store, name)), documents[name]["attributes"])
        for name in store.cell_names
    }
    derived = {
        name: tuple(summary) for name, summary in summaries.items() if summary.attributes.get("coordinates") != name
    }
    parameters = {
        name: (summary.axes, summary.values, {"long_name": summary.attributes["long_name"]})
        for name, summary in parameter_coordinates(store, derived).items()
    }
    return xr.Dataset(coords=axes | parameters, attrs=store.attributes).assign(cells | derived)


def parameter_coordinates(store: Store, summaries: Collection[str]) -> dict[str, Summary]:
    """The inputs' parameters, under names that no axis, variable or summary has.

    They are stored with the summaries. Each lists itself under ``coordinates``, which makes it one for plain xarray.
    """
    inputs, axes = store.study.inputs, store.study.axes
    parameters = {axis: [value.parameters for value in inputs[axis]] for axis in axes if axis in inputs}
    return {
        name: Summary((axis,), values, {"long_name": f"Parameter {parameter} of the {axis}", "coordinates": name})
        for name, axis, parameter, values in coordinates(parameters, {*axes, *store.cell_names, *summaries})
    }


class _Cells(BackendArray):
    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self.shape, self.dtype = store.array(name).shape, store.array(name).dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        try:
            return self._store.read(self._name, dict(zip(self._store.axes(self._name), key, strict=True)))
        finally:
            self._store.check_unchanged()
