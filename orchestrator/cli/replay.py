"""``lazychain replay``."""

import traceback
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.output import FormatOption, print_result
from orchestrator.cli.run_options import PLUGIN_HELP, StoreArgument, WhereOption
from orchestrator.errors import UnfinishedError


def command(
    store: StoreArgument,
    where: WhereOption = None,
    plugin: Annotated[list[Path] | None, typer.Option(help=PLUGIN_HELP)] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Open Python's debugger where the cell raises.")] = False,
    output: FormatOption = "table",
) -> None:
    """Recompute one cell in this process, beside what is stored. By default, the first that failed."""
    from orchestrator.replay import StoredCell
    from orchestrator.store.location import locate
    from orchestrator.store.store import Store

    cell = StoredCell.find(Store.open(locate(store)), where or (), plugin or ())
    try:
        found = cell.replay()
    except UnfinishedError:
        raise
    except Exception as error:
        traceback.print_exc()
        if debug:
            import pdb

            pdb.post_mortem(error.__traceback__)
        raise typer.Exit(1) from None
    print_result(found, output, document=vars(found))
    raise typer.Exit(1 if found.identical is False else 0)
