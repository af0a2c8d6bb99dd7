"""``lazychain run``."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.launch import launch
from orchestrator.cli.run_options import Running, running_options
from studies.definition import load_study


@running_options
def command(
    study: Annotated[str, typer.Argument(help="A TOML file, or the name of an example from `lazychain list`.")],
    store: Annotated[str | None, typer.Option(help="A folder or URL. By default, the study's name with .zarr.")] = None,
    *,
    running: Running,
) -> None:
    """Run a study file or a shipped example. Run it again with more values to grow its store."""
    launch(load_study(study), store or f"{Path(study).stem}.zarr", running)
