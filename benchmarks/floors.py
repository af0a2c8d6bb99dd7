"""Library calls that a path cannot do without, each made in the quickest way known. They set its limit."""

import asyncio

import numpy as np
import pyarrow
from pyarrow import csv, parquet
from zarr.api import asynchronous as zarr

from orchestrator.clusters.local import local_pool


def run_one_task():
    """Start Dask on a thread of this process, run an empty task, and stop."""
    with local_pool(1, dashboard=False) as pool:
        pool.client.submit(int).result()


def write_arrays(dataset, path):
    """The numbers of a dataset as zarr arrays, without labels, checksums or syncing."""

    async def write():
        arrays = {name: array.values for name, array in dataset.data_vars.items() if array.dtype.kind in "iuf"}
        await asyncio.gather(*(zarr.create_array(f"{path}/{name}", data=values) for name, values in arrays.items()))

    asyncio.run(write())


def read_arrays(path, names=None, most_bytes=np.inf):
    """The arrays of a store that are named, or all. If they pass ``most_bytes``, those without replicates."""

    async def read():
        group = await zarr.open_consolidated(path, mode="r")
        arrays = [await group.getitem(name) for name in names] if names else [a async for _, a in group.arrays()]
        if sum(array.size * array.dtype.itemsize for array in arrays) > most_bytes:
            arrays = [array for array in arrays if "replicate" not in (array.metadata.dimension_names or ())]
        await asyncio.gather(*(chunk(array, at) for array in arrays for at in np.ndindex(array.cdata_shape)))

    async def chunk(array, at):
        await array.getitem(tuple(slice(i * size, (i + 1) * size) for i, size in zip(at, array.chunks, strict=True)))

    asyncio.run(read())


def read_file(name):
    """One pass over a file of observations or edges."""
    if name.endswith(".npy"):
        return np.load(name, mmap_mode="r").max()
    if name.endswith(".csv"):
        return csv.read_csv(name, convert_options=csv.ConvertOptions(column_types={"state": pyarrow.binary()}))
    return csv.read_csv(name, parse_options=csv.ParseOptions(delimiter=" "))


def write_parquet(table):
    parquet.write_table(
        table, "floor.parquet", use_dictionary=["chain"], write_statistics=False, write_batch_size=2**16
    )
