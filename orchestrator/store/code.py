"""Giving a recalled study its user's code again. A store names code and its hash, but never supplies it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from estimators import plugins
from estimators.errors import InputError
from estimators.plugins import Code
from studies.study import Study
from studies.user_functions import with_arguments


def with_code(study: Study, files: Sequence[Path]) -> Study:
    """The study with all its code, from the files that the user names or from installed entry points."""
    code = dict(study.code)
    for key in sorted(code, key=lambda key: key != "kind"):
        if code[key].value is None:
            group = "kinds" if key == "kind" else study.kind.axis(key.partition(":")[0]).plugins
            code[key] = _find(key, code[key], group or "", files)
        if key == "kind":
            study = replace(study, kind=code[key].value.having(study.axes))
    return replace(study, code=code)


def require_same(key: str, stored: Code, offered: Code) -> None:
    if change := _change(stored, offered):
        raise InputError(
            f"the code of {key} has changed since the store's numbers were computed: {change}. "
            "Restore that version, or choose a new store."
        )


def _change(stored: Code, offered: Code) -> str | None:
    """Format 1 hashed no values, and what it hashed of an object depended on the version of Python. For its
    stores, computing some cells again has the last word."""
    if stored.values is None and stored.origin == "Python":
        return None
    if stored.digest != offered.digest:
        return f"the store has hash {stored.digest}, and this has {offered.digest}"
    if stored.values not in (None, offered.values):
        return "its file is the same, but a value or a function that it imports or reads is not"
    return None


def _find(key: str, wanted: Code, group: str, files: Sequence[Path]) -> Code:
    name, _, arguments = wanted.name.partition(":")
    if wanted.origin == "entry point":
        offered = list(filter(None, [plugins.from_entry_point(group, name)]))
        remedy = "Install the package that offers it."
    else:
        offered = [plugins.from_file(file, name) for file in files if hasattr(plugins.load_file(file)[0], name)]
        remedy = "Run the study again from Python." if wanted.origin == "Python" else f"Pass --plugin {wanted.origin}"
    for code in offered:
        if _change(wanted, code) is None:
            return with_arguments(replace(code, origin=wanted.origin), arguments)[0]
    if offered:
        require_same(key, wanted, offered[0])
    raise InputError(f"the study needs your own {key}, and a store never runs code by itself. {remedy}")
