"""The options of every command that runs a study."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from orchestrator.cli.options import option_group
from orchestrator.cli.output import Format

StoreArgument = Annotated[str, typer.Argument(help="The study's store: a folder, or a URL such as s3://bucket/a.zarr.")]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(help="A condition on an axis: alpha=0,0.5 or length=1e3..1e6 or 'epsilon<0.1' or 'chain=cycle*'."),
]


def _option(default: Any, text: str, **more: Any) -> Any:
    return field(default=default, metadata={"help": text, **more})


@dataclass(frozen=True)
class Running:
    workers: int | None = _option(None, "Local cores to use. By default, all that are available.")
    scheduler: str | None = _option(None, "A running Dask scheduler: its address, or its scheduler file.")
    cluster: Path | None = _option(None, "A cluster file, to start jobs on SLURM or another queue.")
    dashboard: bool = _option(False, "Serve Dask's dashboard, on this machine's loopback address.")
    time_limit: str | None = _option(None, "Stop cleanly after this long: 90s, 45m, 12h, 2d or HH:MM:SS.")
    retry_failed: bool = _option(False, "Compute failed cells again.")
    dry_run: bool = _option(False, "Forecast the cells, time, memory and disk, and write nothing.")
    format: Format = _option("table", "How the answer is printed.", case_sensitive=False)


running_options = option_group("running", Running, "Running")
