"""``lazychain report``."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.output import note
from orchestrator.cli.pictures import checked_output, default_output, save_sealed
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption


def command(
    store: StoreArgument,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, STORE.html.")] = None,
    where: WhereOption = None,
    force: ForceOption = False,
) -> None:
    """Write one HTML page with a study's answer, figures, definition, provenance and reproducing command."""
    checked_output(output, (".html", ".htm"), force=force)
    from orchestrator.cli.report_sections import report_page

    page = report_page(store, where or [])
    output = output or default_output(store, ".html")
    save_sealed(page.encode(errors="replace"), output, force=force)
    note(f"Wrote {output}.")
