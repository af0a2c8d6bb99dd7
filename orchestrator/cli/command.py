"""Typer's commands and groups, with help that names what to type and not Python's types."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

_PLACEHOLDERS = {"int": "N", "float": "NUMBER", "str": "TEXT", "path": "PATH"}


class _PlainHelp:
    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            shown = _placeholder(parameter, ctx) if isinstance(parameter, TyperOption) else None
            parameter.display_type_rich = lambda ctx, shown=shown: shown
        super().format_help(ctx, formatter)  # type: ignore[misc]


class PlainGroup(_PlainHelp, TyperGroup):
    pass


class PlainCommand(_PlainHelp, TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_usage(parameter) for parameter in self.params if isinstance(parameter, TyperArgument))]


def _placeholder(option: TyperOption, ctx: Any) -> str | None:
    if option.is_flag or option.metavar is not None:
        return option.metavar
    name = option.display_type(ctx).strip("<>").removeprefix("list[").removesuffix("]")
    return _PLACEHOLDERS.get(name.lower(), name.replace("|", " | "))


def _usage(argument: TyperArgument) -> str:
    name = argument.display_name_raw.upper().removesuffix("...")
    if argument.nargs != 1:
        name += "..."
    return name if argument.required else f"[{name}]"
