"""The entry point. A subcommand's module is imported only when it is run, so that help is quick."""

import gc
import importlib
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from estimators.errors import InputError
from orchestrator.cli.command import PlainCommand, PlainGroup
from orchestrator.errors import UnfinishedError

_STUDIES, _RESULTS, _ANALYSES = "Run studies", "Read results", "Your own chains and data"

# Each name is a module here that has a function, or a Typer group, called ``command``.
COMMANDS = {
    "sweep": (_STUDIES, "Run a study given by options."),
    "run": (_STUDIES, "Run a study file or a shipped example."),
    "resume": (_STUDIES, "Compute the cells that a store still lacks."),
    "list": (_STUDIES, "List the kinds of study, the families and the examples."),
    "status": (_RESULTS, "Show how far a study has come."),
    "query": (_RESULTS, "Print results, filtered on any axis."),
    "plot": (_RESULTS, "Draw the study's figure."),
    "report": (_RESULTS, "Write one self-contained HTML page."),
    "export": (_RESULTS, "Write results as CSV, Parquet or netCDF."),
    "replay": (_RESULTS, "Recompute one cell in this process."),
    "analyze": (_ANALYSES, "Compute the exact properties of a chain."),
    "simulate": (_ANALYSES, "Write a trajectory, or exact stationary samples."),
    "estimate": (_ANALYSES, "Estimate a chain and its mixing from observed trajectories."),
    "test": (_ANALYSES, "Test whether trajectories follow a reference chain."),
    "communities": (_ANALYSES, "Find the communities of a graph."),
}


class LazyGroup(PlainGroup):
    """Lists placeholders, and builds the real command once it has been named."""

    def placeholders(self) -> dict[str, tuple[str | None, str]]:
        """The help panel and the help of each subcommand."""
        return dict(COMMANDS)

    def load(self, name: str) -> typer.Typer | Callable[..., None]:
        return importlib.import_module(f"orchestrator.cli.{name}").command

    def offers(self, name: str) -> bool:
        """Whether there is such a subcommand beyond those listed."""
        return False

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        for name, (panel, text) in self.placeholders().items():
            self.add_command(TyperCommand(name, help=text, rich_help_panel=panel))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        if self.offers(args[0]):
            self.add_command(TyperCommand(args[0]))
        name, command, rest = super().resolve_command(ctx, args)
        if name is not None:
            loaded = self.load(name)
            if isinstance(loaded, typer.Typer):
                app = loaded
            else:
                app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
                app.command(name, cls=PlainCommand)(loaded)
            command = typer.main.get_command(app)
        return name, command, rest


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lazychain {version('lazychain')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Experiments in statistical inference on Markov chains. Start with: lazychain run quickstart"""
    from orchestrator.cli.output import show_log

    show_log()


def main() -> None:
    """Exit with 0 when done, 2 on bad input, 1 when anything else is left undone, and 130 when interrupted."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(100_000)  # Collecting while large libraries load takes a fifth of the start-up.
    try:
        app(prog_name="lazychain")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (UnfinishedError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Nor need their objects be collected one by one at exit.
