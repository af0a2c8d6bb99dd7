"""Typer's commands and groups, with help that names what to type, and with one way of reading every option."""

from collections.abc import Callable
from typing import Any, TypeGuard

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from estimators.errors import InputError
from estimators.numbers import parse_real, parse_whole

_NUMBER_PARSERS: dict[object, Callable[[str], float]] = {int: parse_whole, float: parse_real}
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

    def make_parser(self, ctx: Any) -> Any:
        """Typer's parser keeps the last of an option's values. This one collects them all, and then checks them."""
        parser = super().make_parser(ctx)
        if ctx.resilient_parsing:  # The shell is completing a line.
            return parser
        options = [parameter for parameter in self.params if _takes_one_value(parameter)]
        for option in options:
            parser.add_option(option, option.opts, option.name, action="append")
        parse = parser.parse_args

        def parse_and_check(args: list[str]) -> Any:
            values, rest, order = parse(args)
            given = {
                option.name: _one_value(option, values[option.name]) for option in options if option.name in values
            }
            return values | given, rest, order

        parser.parse_args = parse_and_check  # type: ignore[method-assign]
        return parser


def _takes_one_value(parameter: object) -> TypeGuard[TyperOption]:
    return isinstance(parameter, TyperOption) and not (parameter.is_flag or parameter.multiple) and parameter.nargs == 1


def _one_value(option: TyperOption, texts: list[str]) -> str:
    """The text for Typer to convert. A number may be typed as anywhere else: ``1/2``, ``1e6`` or ``1,000``."""
    name, (text, *others) = option.opts[0], dict.fromkeys(texts)
    if others:
        raise InputError(f'{name} takes one value, but is given "{text}" and "{others[0]}". Keep one.')
    parse = _NUMBER_PARSERS.get(option.type_descriptor.annotation)
    try:
        return text if parse is None else str(parse(text))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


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
