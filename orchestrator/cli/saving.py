"""The options of commands that write a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from estimators.saving import check_output, new_file
from orchestrator import plotting
from orchestrator.cli.output import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")

ForceOption = Annotated[
    bool, typer.Option("--force", is_eager=True, help="Replace the output file if it exists.")
]  # Eager, so that it is known when that file is checked.


def checked_picture(context: typer.Context, path: Path | None) -> Path | None:
    """Refuse, before any work, a file that could not be written."""
    if path is not None:
        check_output(path, PICTURES, force=context.params.get("force", False))
    return path


PlotOption = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", callback=checked_picture, help="Draw a .png, .svg or .pdf.")
]


def save_picture(picture: Figure, path: Path, *, force: bool = False, dpi: int = 200) -> None:
    with new_file(path, force=force) as draft:
        draft.write_bytes(plotting.render(picture, path.suffix.lower()[1:], dpi=dpi))
    note(f"Wrote {path}.")
