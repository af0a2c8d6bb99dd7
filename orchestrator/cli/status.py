"""``lazychain status``."""

import shlex
from typing import Annotated, Any

import typer

from orchestrator.cli.output import FormatOption, Table, emit, note
from orchestrator.cli.run_options import StoreArgument


def runs_table(facts: dict[str, Any], *, place: str) -> Table:
    """``place`` is the column that says what a run ran on: ``where`` or ``workers``."""
    columns = ("started", "ended", "outcome", place, "cells_reused", "cells_computed", "cpu_seconds")
    return Table(("run", *columns), [[n, *map(run.get, columns)] for n, run in enumerate(facts["runs"], 1)])


def command(
    store: StoreArgument,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read every chunk, to find damaged or missing ones.")
    ] = False,
    output: FormatOption = "table",
) -> None:
    """Show how far a study has come, its runs and its errors. It changes nothing, and works during a run."""
    from orchestrator.store.condition import condition
    from orchestrator.store.location import locate

    facts = condition(locate(store), verify=verify)
    brief = {key: value for key, value in facts.items() if not isinstance(value, list | dict)}
    sizes = " × ".join(f"{size:,} {axis}" for axis, size in facts["axes"].items())
    tables = [
        Table(["study", store], [(key.replace("_", " "), value) for key, value in (brief | {"grid": sizes}).items()]),
        runs_table(facts, place="where"),
    ]
    if facts["errors"]:
        errors = [(error["cells"], error["message"], _cell(error["first_cell"])) for error in facts["errors"]]
        tables.append(Table(["cells", "error", "first cell"], errors))
    if facts.get("damage"):
        tables.append(Table(["chunk", "fault"], [(item["chunk"], item["fault"]) for item in facts["damage"]]))
    emit(output, document=facts, tables=tables, tidy=Table(list(brief), [list(brief.values())]))
    if facts.get("damage"):
        note(f"The store is damaged. To recompute what was lost: lazychain resume {shlex.quote(store)}")
        raise typer.Exit(1)
    if verify:
        note("Every chunk is present and passes its checksum.")
    if facts["state"] == "unfinished":
        note(f"To go on: lazychain resume {shlex.quote(store)}{' --retry-failed' * bool(facts['cells_failed'])}")


def _cell(coordinates: dict[str, Any]) -> str:
    return " ".join(f"{axis}={value}" for axis, value in coordinates.items())
