"""``lazychain export``."""

from __future__ import annotations

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from estimators.errors import InputError
from orchestrator.cli.output import note, write_csv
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
    with new_file(output, force=force) as partial:
        kind, results = open_selection(store, where)
        everything = results.data_vars if write is _write_netcdf else ["status", *(v.name for v in kind.variables)]
        write(results, with_companions(results, variable) if variable else list(map(str, everything)), partial)
    note(f"Wrote {output}.")


def _write_csv(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    from orchestrator.cli.tables import tidy_table

    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(tidy_table(results, names), file)


def _write_parquet(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    from orchestrator.tidy import column_batches

    tables = map(pyarrow.table, column_batches(results, names))
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_netcdf(results: xr.Dataset, names: Sequence[str], path: Path) -> None:
    if not all(map(importlib.util.find_spec, ("h5netcdf", "h5py"))):
        raise InputError('netCDF needs h5netcdf. From lazychain\'s folder, run: pip install ".[netcdf]"')
    chosen = results[list(names)].drop_encoding()
    if chosen.nbytes > 2**28:
        chosen = chosen.map(lambda array: array if array.dtype == object else array.chunk("auto"), keep_attrs=True)
    chosen.to_netcdf(path, engine="h5netcdf")
