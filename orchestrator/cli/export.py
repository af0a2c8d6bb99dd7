"""``lazychain export``."""

import importlib.util
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from estimators.errors import InputError
from orchestrator.cli.output import note, spreadsheet_text
from orchestrator.cli.query import VariablesArgument
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption, new_file

if TYPE_CHECKING:
    from orchestrator.results import Results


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
        results = open_selection(store, where)
        everything = list(results.variables) if write is _write_netcdf else results.store.cell_names
        write(results, with_companions(results.variables, variable) if variable else everything, draft)
    note(f"Wrote {output}.")


def _write_csv(results: Results, names: Sequence[str], path: Path) -> None:
    from pyarrow import csv

    writer = partial(csv.CSVWriter, path, write_options=csv.WriteOptions(quoting_header="none"))
    _write_table(results, names, writer, spreadsheet_text)


def _write_parquet(results: Results, names: Sequence[str], path: Path) -> None:
    from pyarrow import parquet

    def writer(schema: Any) -> Any:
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
    results: Results, names: Sequence[str], open_writer: Callable[[Any], Any], text: Callable[[str], str]
) -> None:
    from orchestrator.arrow import arrow_tables

    tables = arrow_tables(results, names, text)
    table = next(tables, None)
    if table is None:
        raise InputError("no finished cell meets these conditions, so there is nothing to write.")
    with open_writer(table.schema) as writer, ThreadPoolExecutor(1) as reader:
        while table is not None:
            following = reader.submit(next, tables, None)
            writer.write_table(table)
            table = following.result()


def _write_netcdf(results: Results, names: Sequence[str], path: Path) -> None:
    from orchestrator.dataset import as_dataset

    if not all(map(importlib.util.find_spec, ("h5netcdf", "h5py"))):
        raise InputError('netCDF needs h5netcdf. From lazychain\'s folder, run: pip install ".[netcdf]"')
    chosen = as_dataset(results)[list(names)].drop_encoding()
    if chosen.nbytes > 2**28:
        chosen = chosen.map(lambda array: array if array.dtype == object else array.chunk("auto"), keep_attrs=True)
    chosen.to_netcdf(path, engine="h5netcdf")
