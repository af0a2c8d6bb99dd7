"""``lazychain plot``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from estimators.display import Table, render
from estimators.saving import named_after
from orchestrator.cli.output import note
from orchestrator.cli.run_options import StoreArgument, WhereOption
from orchestrator.cli.saving import ForceOption, checked_picture, save_picture


def command(
    store: StoreArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", callback=checked_picture, help="A .png, .svg or .pdf. By default, STORE-FIGURE.png."
        ),
    ] = None,
    figure: Annotated[str | None, typer.Option(metavar="NAME", help="Another figure than the main one.")] = None,
    figures: Annotated[bool, typer.Option("--figures", help="List the study's figures.")] = False,
    x: Annotated[str | None, typer.Option("--x", help="An axis, or a variable such as states.")] = None,
    y: Annotated[str | None, typer.Option("--y", help="A variable; or an axis, for a heat map.")] = None,
    colour: Annotated[
        str | None, typer.Option("--colour", "--color", help="An axis; or a variable, for a heat map.")
    ] = None,
    facet: Annotated[list[str] | None, typer.Option(help="An axis with a panel for each value; repeatable.")] = None,
    where: WhereOption = None,
    scale: Annotated[
        Literal["log", "linear"] | None, typer.Option(case_sensitive=False, help="The scale of the values.")
    ] = None,
    dpi: Annotated[int, typer.Option(min=50, max=1200, help="Dots per inch of a PNG.")] = 200,
    force: ForceOption = False,
) -> None:
    """Draw a study's figure, with intervals. The axes that you do not place become colours and panels."""
    from orchestrator import plotting
    from orchestrator.results import Results
    from orchestrator.store.location import locate

    location = locate(store)
    subject = plotting.Subject.of(Results.open(location).where(where or ()))
    known = subject.figures
    if figures:
        print(render(Table(("figure", "variable", "shows"), [(f.name, f.variable, f.caption) for f in known.values()])))
        return
    drawing = plotting.draw_study(subject, figure, plotting.Choices(x, y, colour, facet or (), scale))
    name = drawing.figure.name
    for text in (*subject.remarks, *(f"{text} Choose others with --where." for text in drawing.notes)):
        note(text)
    save_picture(drawing.picture, output or named_after(location.name, f"-{name}.png"), force=force, dpi=dpi)
    if figure is None and name in known and len(known) > 1:
        note(f"That is the figure {name}. With --figure there are also: {', '.join(n for n in known if n != name)}.")
