"""``lazychain report``."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.output import note
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption


def command(
    store: StoreArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, STORE.html.")] = None,
    where: WhereOption = None,
    force: ForceOption = False,
) -> None:
    """Write one HTML page with a study's answer, figures, definition, provenance and reproducing command."""
    from orchestrator.report.sections import report

    note(f"Wrote {report(store, output, where=where or (), force=force)}.")
