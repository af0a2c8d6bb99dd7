"""``lazychain sweep KIND``: a command for each kind of study, made from its declaration."""

import inspect
import typing
from typing import Any

import typer

from estimators.plugins import entry_points
from orchestrator.cli.app import LazyGroup
from orchestrator.cli.launch import launch
from orchestrator.cli.options import Command, option_parameter, with_parameters
from orchestrator.cli.run_options import Running, running_options
from studies.definition import READING, define, general_options
from studies.protocol import Axis, Kind, Option
from studies.registry import find_kind, kind_names, resolve_kind


class _Kinds(LazyGroup):
    def placeholders(self) -> dict[str, tuple[str | None, str]]:
        return dict.fromkeys(kind_names(), ("Kinds of study", ""))

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for name, placeholder in self.commands.items():
            placeholder.help = find_kind(name).help
        super().format_help(ctx, formatter)

    def load(self, name: str) -> Command:
        return _sweep_command(name, resolve_kind(name)[0])

    def offers(self, name: str) -> bool:
        return name not in self.commands and (".py" in name or name in entry_points("kinds"))


command = typer.Typer(
    name="sweep", cls=_Kinds, no_args_is_help=True, add_completion=False, subcommand_metavar="KIND [OPTIONS]"
)


@command.callback()
def _sweep() -> None:
    """Run a study given by options. Run it again with more values to grow its store."""


def _sweep_command(source: str, kind: Kind) -> Command:
    def sweep(*, store: str, running: Running, **settings: Any) -> None:
        launch(
            define(source, **{key: value for key, value in settings.items() if value not in (None, [])}), store, running
        )

    sweep.__doc__ = (
        f"{kind.help}\n\nA list is `a,b,c`, or `first:last:count` spaced geometrically, or `a..b` in steps of 1."
    )
    parameters = [
        *(_axis_parameter(axis, kind) for axis in kind.axes),
        *(_option_parameter(option, "Study") for option in (*kind.options, *general_options(kind))),
        option_parameter("store", str, f"{kind.name}.zarr", help="A folder or URL.", rich_help_panel="Study"),
        *(_option_parameter(option, "Reading files") for option in READING),
        inspect.Parameter("running", inspect.Parameter.KEYWORD_ONLY),
    ]
    return running_options(with_parameters(sweep, parameters))


def _axis_parameter(axis: Axis, kind: Kind) -> inspect.Parameter:
    metavar = "N" if axis.role == "replicate" else "LIST" if axis.inputs is None else "SOURCE"
    text = axis.help
    if axis.choices:
        text += f" Among: {', '.join(axis.choices)}."
    if axis.inputs is not None:
        text += " Repeat it for more."
    if axis.plugins:
        text += " Your own: FILE.py:FUNCTION, or with parameters `FILE.py:FUNCTION:KEY=A|B`."
    if kind.risk and axis.name in (kind.risk.along, "replicate"):
        text += (
            " Or auto, to stop by --mc-error." if axis.role == "replicate" else " Or auto, to search for the answer."
        )
    annotation = str | None if axis.role == "replicate" else list[str] | None
    shown = {"metavar": metavar, "show_default": axis.default or False, "rich_help_panel": "Grid"}
    return option_parameter(axis.key, annotation, None, also=axis.former_name, help=text, **shown)


def _option_parameter(option: Option, panel: str) -> inspect.Parameter:
    """Typer passes the text on, so that options, files and Python are all checked in one place."""
    shown: dict[str, Any] = {"help": option.help, "rich_help_panel": panel}
    if option.type is bool and not option.default:
        return option_parameter(option.name, bool, False, **shown)
    choices = typing.get_args(option.type) if typing.get_origin(option.type) is typing.Literal else ()
    shown |= {"metavar": "VALUE", "show_default": False if option.default is None else str(option.default)}
    shown["help"] += f" One of: {', '.join(map(str, choices))}." if choices else ""
    return option_parameter(option.name, str | None, None, **shown)
