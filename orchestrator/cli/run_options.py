"""The options of every command that runs a study."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.options import option_group
from orchestrator.cli.output import Format

PLUGIN_HELP = "A file of your own code that the store's study uses. A store never runs code by itself."

StoreArgument = Annotated[str, typer.Argument(help="The study's store: a folder, or a URL such as s3://bucket/a.zarr.")]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(help="A condition on an axis: alpha=0,0.5 or length=1e3..1e6 or 'epsilon<0.1' or 'chain=cycle*'."),
]


@dataclass(frozen=True)
class Running:
    workers: int | None = field(
        default=None, metadata={"help": "Local cores to use. By default, all that are available."}
    )
    scheduler: str | None = field(
        default=None, metadata={"help": "A running Dask scheduler: its address, or its scheduler file."}
    )
    cluster: Path | None = field(
        default=None, metadata={"help": "A cluster file, to start jobs on SLURM or another queue."}
    )
    dashboard: bool = field(
        default=False, metadata={"help": "Serve Dask's dashboard, on this machine's loopback address."}
    )
    time_limit: str | None = field(
        default=None, metadata={"help": "Stop cleanly after this long: 90s, 45m, 12h, 2d or HH:MM:SS."}
    )
    retry_failed: bool = field(default=False, metadata={"help": "Compute failed cells again."})
    plugin: list[Path] | None = field(default=None, metadata={"help": PLUGIN_HELP})
    dry_run: bool = field(
        default=False, metadata={"help": "Forecast the cells, time, memory and disk, and write nothing."}
    )
    format: Format = field(default="table", metadata={"help": "How the answer is printed.", "case_sensitive": False})


running_options = option_group("running", Running, "Running")
