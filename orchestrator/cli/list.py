"""``lazychain list``."""

import inspect
from typing import Annotated

import typer

from estimators.chains.spec import usage
from estimators.errors import unknown_name
from orchestrator.cli.output import FormatOption, Table, emit
from studies.registry import examples, find_kind, kind_names


def command(
    example: Annotated[str | None, typer.Argument(help="Print this example's study file, to copy and edit.")] = None,
    output: FormatOption = "table",
) -> None:
    """List the kinds of study, the families that specs can name, and the shipped examples."""
    files = {name: path.read_text(encoding="utf-8") for name, path in examples().items()}
    if example is not None:
        if example not in files:
            raise unknown_name("example", example, files)
        print(files[example], end="")
        return
    kinds = [find_kind(name) for name in kind_names()]
    families: dict[str, tuple[str, str]] = {}
    for axis in sorted((axis for kind in kinds for axis in kind.axes), key=lambda axis: axis.name != "chain"):
        for name, family in (axis.inputs.families() if axis.inputs else {}).items():
            families.setdefault(usage(name, family), (axis.name, (inspect.getdoc(family) or "").partition("\n")[0]))
    sections = {
        "kinds": [(kind.name, kind.help) for kind in kinds],
        "families": [(spec, f"{axis}: {text}") for spec, (axis, text) in families.items()],
        "examples": [(name, text.partition("\n")[0].lstrip("# ")) for name, text in files.items()],
    }
    headers = {"kinds": "lazychain sweep KIND", "families": "family", "examples": "lazychain run EXAMPLE"}
    emit(
        output,
        document={key: [{"name": name, "help": text} for name, text in rows] for key, rows in sections.items()},
        tables=[Table([headers[key], "what it is"], rows) for key, rows in sections.items()],
        tidy=Table(["section", "name", "help"], [(key, *row) for key, rows in sections.items() for row in rows]),
    )
