"""Writing results as CSV, Parquet or netCDF, a batch at a time."""

import importlib.util
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from estimators.display import spreadsheet_text
from estimators.errors import InputError
from estimators.saving import new_file
from orchestrator.results import Conditions, Results
from orchestrator.selection import with_companions
from orchestrator.store.location import StorageOptions, StorePath, locate
from orchestrator.tidy import Column, column_batches

_NETCDF_LOADED_BYTES = 2**28


def export(
    store: StorePath,
    output: str | os.PathLike[str],
    *variables: str,
    where: Conditions = (),
    force: bool = False,
    storage_options: StorageOptions | None = None,
) -> Path:
    """Write a study's results to a file, as ``lazychain export`` does.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    output : str or path
        A file whose name ends in ``.csv``, ``.parquet`` or ``.nc``. netCDF needs the ``netcdf`` extra.
    *variables : str
        Variables or summaries. By default a table has a row for each cell, and netCDF has everything.
    where : str or list of str
        Conditions on the axes, as for ``query``.
    force : bool
        Replace the file if it exists.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> lazychain.export("m2.zarr", "risk.csv", "risk").read_text().splitlines()[0]
    'chain,alpha,estimator,epsilon,length,risk,risk_low,risk_high'
    """
    path = Path(output)
    write = {".csv": _write_csv, ".parquet": _write_parquet, ".nc": _write_netcdf}.get(path.suffix.lower())
    if write is None:
        raise InputError(f"{path}: the name must end in .csv, .parquet or .nc, which sets the format.")
    with new_file(path, force=force) as draft:
        results = Results.open(locate(store, storage_options)).warn_if_unfinished().where(where)
        everything = list(results.variables) if write is _write_netcdf else results.store.cell_names
        write(results, with_companions(results.variables, variables) if variables else everything, draft)
    return path


def _write_csv(results: Results, names: Sequence[str], path: Path) -> None:
    writer = partial(csv.CSVWriter, path, write_options=csv.WriteOptions(quoting_header="none"))
    _write_table(results, names, writer, spreadsheet_text)


def _write_parquet(results: Results, names: Sequence[str], path: Path) -> None:
    def writer(schema: pa.Schema) -> parquet.ParquetWriter:
        # A dictionary is wasted on measurements that differ in each row, and readers filter by the axes.
        measured = {n for n in names if "replicate" in results.variables[n] and schema.field(n).type == "double"}
        return parquet.ParquetWriter(
            path,
            schema,
            use_dictionary=[name for name in schema.names if name not in ("replicate", *measured)],
            write_statistics=[name for name in schema.names if name in results.axes],
            write_batch_size=2**16,
            store_schema=False,  # So labels are read back as plain text.
        )

    _write_table(results, names, writer, str)


def _write_table(
    results: Results,
    names: Sequence[str],
    open_writer: Callable[[pa.Schema], csv.CSVWriter | parquet.ParquetWriter],
    text: Callable[[str], str],
) -> None:
    """Each label is passed through ``text``. The next batch is read while one is written."""
    batches = ({name: _array(c, text) for name, c in columns.items()} for columns in column_batches(results, names))
    tables = filter(len, map(pa.table, batches))
    table = next(tables, None)
    if table is None:
        raise InputError("no finished cell meets these conditions, so there is nothing to write.")
    with open_writer(table.schema) as writer, ThreadPoolExecutor(1) as reader:
        while table is not None:
            following = reader.submit(next, tables, None)
            writer.write_table(table)
            table = following.result()


def _array(column: Column, text: Callable[[str], str]) -> pa.Array:
    unknown = column.spread(column.unknown) if column.unknown.any() else None
    if column.values.dtype.kind in "biuf":
        return pa.array(column.spread(column.values), mask=unknown)
    codes, labels = pd.factorize(column.values.ravel(), use_na_sentinel=False)
    rows = column.spread(codes.astype(np.int32).reshape(column.values.shape))
    return pa.DictionaryArray.from_arrays(rows, [text(str(label)) for label in labels], mask=unknown)


def _write_netcdf(results: Results, names: Sequence[str], path: Path) -> None:
    if not all(map(importlib.util.find_spec, ("h5netcdf", "h5py"))):
        raise InputError('netCDF needs h5netcdf. From lazychain\'s folder, run: pip install ".[netcdf]"')
    chosen = results.dataset[list(names)].drop_encoding()
    if chosen.nbytes > _NETCDF_LOADED_BYTES:
        chosen = chosen.map(lambda array: array if array.dtype == object else array.chunk("auto"), keep_attrs=True)
    chosen.to_netcdf(path, engine="h5netcdf")
