"""``lazychain export``."""

from __future__ import annotations

import importlib.util
import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from estimators.errors import InputError
from orchestrator.cli.output import note, spreadsheet_text
from orchestrator.cli.query import VariablesArgument
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption, new_file

if TYPE_CHECKING:
    import xarray as xr


def command(
    store: StoreArgument,
    variable: VariablesArgument = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="A file ending in .csv, .parquet or .nc.")],
    where: WhereOption = None,
    force: ForceOption = False,
) -> None:
    """Write results to a file. By default a table has a row for each cell, and netCDF has everything."""
    from orchestrator.cli.selected import open_selection
    from orchestrator.selection import with_companions

    write = {".csv": _write_csv, ".parquet": _write_parquet, ".nc": _write_netcdf}.get(output.suffix.lower())
    if write is None:
        raise InputError(f"{output}: the name must end in .csv, .parquet or .nc, which sets the format.")
    with new_file(output, force=force) as draft:
        kind, results = open_selection(store, where)
        everything = results.data_vars if write is _write_netcdf else ["status", *(v.name for v in kind.variables)]
        write(results, with_companions(results, variable) if variable else list(map(str, everything)), draft)
    note(f"Wrote {output}.")


def _write_csv(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    from pyarrow import csv

    texts = (
        name for name, array in results.variables.items() if array.dtype == object and name in {*names, *results.dims}
    )
    guard = np.frompyfunc(spreadsheet_text, 1, 1)
    guarded = results.assign({name: results.variables[name].copy(data=guard(results[name].values)) for name in texts})
    guarded = guarded.assign_coords({name: guarded.variables[name] for name in results.coords})  # In their order.
    _write_table(guarded, names, partial(csv.CSVWriter, path, write_options=csv.WriteOptions(quoting_header="none")))


def _write_parquet(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    from pyarrow import parquet

    _write_table(results, names, partial(parquet.ParquetWriter, path, use_dictionary=[*map(str, results.dims)]))


def _write_table(results: xr.Dataset, names: Sequence[str], open_writer: Callable[[Any], Any]) -> None:
    import pyarrow

    from orchestrator.tidy import column_batches

    tables = (pyarrow.table(columns) for columns in column_batches(results, names))
    tables = (table for table in tables if len(table))
    first = next(tables, None)
    if first is None:
        raise InputError("no finished cell meets these conditions, so there is nothing to write.")
    with open_writer(first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)


def _write_netcdf(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    if not all(map(importlib.util.find_spec, ("h5netcdf", "h5py"))):
        raise InputError('netCDF needs h5netcdf. From lazychain\'s folder, run: pip install ".[netcdf]"')
    chosen = results[list(names)].drop_encoding()
    if chosen.nbytes > 2**28:
        chosen = chosen.map(lambda array: array if array.dtype == object else array.chunk("auto"), keep_attrs=True)
    chosen.to_netcdf(path, engine="h5netcdf")
