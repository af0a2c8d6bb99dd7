"""The user's own functions along an axis, named as ``file.py:function:key=a|b`` or ``entry-point:key=a|b``."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from estimators import plugins
from estimators.errors import InputError
from estimators.plugins import Code
from estimators.specs import expand_spec, family_name

_MORE_ARGUMENTS = re.compile(r"[\w-]+\s*=|[-+]?\.?\d[\d.eE+/|-]*$")


def split_names(text: str) -> list[str]:
    """The names in a list, each with its parameters, which commas part too."""
    names: list[str] = []
    for item in filter(None, map(str.strip, text.split(","))):
        if names and "=" in names[-1] and _MORE_ARGUMENTS.match(item):
            names[-1] += f",{item}"
        else:
            names.append(item)
    return names


def user_functions(text: str, group: str) -> list[Code]:
    """The functions that ``text`` names, in a file or in this group of entry points. None, if it names none."""
    if reference := plugins.split_reference(text):
        path, name, arguments = reference
        code = replace(plugins.from_file(path, name), origin=recorded_path(str(path)))
    else:
        name, _, arguments = text.partition(":")
        if (installed := plugins.from_entry_point(group, name)) is None:
            return []
        code = installed
    if not callable(code.value):
        raise InputError(f"{text} is not a function.")
    return with_arguments(code, arguments)


def with_arguments(code: Code, arguments: str) -> list[Code]:
    """The function with each choice of values for its parameters, under a name such as ``f:beta=0.5``.

    Its first parameter is left for what the study passes. The part of such a name after the colon gives it again.
    """
    if not arguments.strip():
        return [code]
    try:
        specs = expand_spec(f"{code.name}:{arguments}", {family_name(code.name): partial(code.value, None)})
    except InputError:
        raise
    except (NameError, ValueError) as error:
        raise InputError(f"the parameters of {code.name} cannot be read: {error}.") from None
    members = []
    for spec in specs:
        function = partial(code.value, **spec.arguments)
        vars(function)["batched"] = getattr(code.value, "batched", False)
        members.append(replace(code, name=f"{code.name}:{spec.label.partition(':')[2]}", value=function))
    return members


def recorded_path(path: str) -> str:
    """A path as a store keeps it: from the current folder, if it lies there, and otherwise as it was given."""
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path
