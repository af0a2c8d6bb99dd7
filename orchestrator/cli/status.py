"""``lazychain status``."""

import shlex
from typing import Annotated

import typer

from orchestrator.cli.output import FormatOption, note, one_row, print_result
from orchestrator.cli.run_options import StoreArgument


def command(
    store: StoreArgument,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read every chunk, to find damaged or missing ones.")
    ] = False,
    output: FormatOption = "table",
) -> None:
    """Show how far a study has come, its runs and its errors. It changes nothing, and works during a run."""
    from orchestrator.status import status

    found, resume = status(store, verify=verify), f"lazychain resume {shlex.quote(store)}"
    print_result(found, output, document=found.document(), tidy=one_row(found.brief()))
    if found.damage:
        note(f"The store is damaged. To recompute what was lost: {resume}")
        raise typer.Exit(1)
    if verify:
        note("Every chunk is present, passes its checksum and fits its seal.")
    if found.state == "unfinished":
        note(f"To go on: {resume} --retry-failed" if found.cells_failed else f"To go on: {resume}")
