"""Groups of options that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

type Command = Callable[..., None]


def option_parameter(
    name: str, annotation: Any, default: Any, *, also: str | None = None, **option: Any
) -> inspect.Parameter:
    """The parameter from which Typer makes ``--name``, which may ``also`` be spelled another way."""
    spellings = [f"--{spelling.replace('_', '-')}" for spelling in (name, also) if spelling is not None]
    annotated = Annotated[annotation, typer.Option(*spellings, **option)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotated)


def option_group(parameter: str, group: Any, panel: str) -> Callable[[Command], Command]:
    """Give a command an option for each field of the dataclass ``group``, passed to it as one ``parameter``.

    A field's metadata holds its ``help``, and anything else for ``typer.Option``.
    """
    fields = dataclasses.fields(group)
    options = [option_parameter(f.name, f.type, f.default, rich_help_panel=panel, **f.metadata) for f in fields]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**values: Any) -> None:
            members = {field.name: values.pop(field.name) for field in fields}
            command(**values, **{parameter: group(**members)})

        declared = inspect.signature(command, eval_str=True).parameters.values()
        return with_parameters(grouped, [p for p in declared if p.name != parameter] + options)

    return decorate


def with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """Set the signature that Typer reads."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
