"""A store's results as one labelled dataset, with summaries derived afresh from what is done."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from orchestrator.errors import UnfinishedError
from orchestrator.store.damage import find_damage
from orchestrator.store.location import Location, locate
from orchestrator.store.store import Store
from studies.summaries.summary import summarise

_LOADED_BYTES = 2**28


def open_results(store: str | os.PathLike[str], *, storage_options: Mapping[str, Any] | None = None) -> xr.Dataset:
    """Every variable and summary of a study, finished or not. Over 256 MB, cells are read as they are used."""
    return fresh_results(locate(store, storage_options))[1]


def fresh_results(location: Location) -> tuple[Store, xr.Dataset]:
    store = Store.open(location)
    for damage in find_damage(store, checksums=False):
        raise store.damage(f"the chunk {damage.file} is missing")
    results = with_cells(store, summarise(store.study, store.read))
    now = Store.open(location)
    if (now.attributes, str(now.location)) != (store.attributes, str(store.location)):
        raise UnfinishedError(f"{location} was grown while it was being read. Ask again.")
    return store, results


def with_cells(store: Store, summaries: xr.Dataset) -> xr.Dataset:
    """The dataset as plain xarray would open it, but with these summaries."""
    names = ["status", *store.study.axes, *(variable.name for variable in store.study.kind.variables)]
    if sum(store.array(name).nbytes for name in names) <= _LOADED_BYTES:
        arrays = {
            name: (store.axes(name), _plain(store.read(name, {})), store.documents[name]["attributes"])
            for name in names
        }
        cells = xr.Dataset(arrays, attrs=store.attributes)
    else:
        stale = store.summary_names
        cells = xr.open_zarr(store.location.zarr(), chunks=None, drop_variables=stale, decode_timedelta=False)
        cells = cells.assign_coords({name: cells[name].copy(data=_plain(cells[name].values)) for name in cells.coords})
    cells = xr.Dataset(coords={name: cells[name] for name in store.study.axes}).merge(cells).assign_attrs(cells.attrs)
    return cells.assign({name: array for name, array in summaries.variables.items() if name not in cells.variables})


def _plain(values: np.ndarray) -> np.ndarray:
    return values.astype(object) if values.dtype.kind == "T" else values
