"""``lazychain list``."""

from typing import Annotated

import typer

from estimators.display import Table
from estimators.errors import unknown_name
from orchestrator.catalogue import catalogue
from orchestrator.cli.output import FormatOption, print_result
from studies.registry import examples


def command(
    example: Annotated[str | None, typer.Argument(help="Print this example's study file, to copy and edit.")] = None,
    output: FormatOption = "table",
) -> None:
    """List the kinds of study, the families that specs can name, and the shipped examples."""
    if example is not None:
        if example not in examples():
            raise unknown_name("example", example, examples())
        print(examples()[example].read_text(encoding="utf-8"), end="")
        return
    found = catalogue()
    parts = {key: list(part.items()) for key, part in vars(found).items()}
    print_result(
        found,
        output,
        document={key: [{"name": name, "help": text} for name, text in rows] for key, rows in parts.items()},
        tidy=Table(["section", "name", "help"], [(key, *row) for key, rows in parts.items() for row in rows]),
    )
