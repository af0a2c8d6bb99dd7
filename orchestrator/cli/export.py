"""``lazychain export``."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.output import note
from orchestrator.cli.query import VariablesArgument
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption


def command(
    store: StoreArgument,
    variable: VariablesArgument = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="A file ending in .csv, .parquet or .nc.")],
    where: WhereOption = None,
    force: ForceOption = False,
) -> None:
    """Write results to a file. By default a table has a row for each cell, and netCDF has everything."""
    from orchestrator.export import export

    note(f"Wrote {export(store, output, *variable or (), where=where or (), force=force)}.")
