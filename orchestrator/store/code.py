"""Giving a recalled study its user's code again. A store names code and its hash, but never supplies it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from estimators import plugins
from estimators.errors import InputError
from estimators.plugins import Code
from studies.study import Study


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


def _find(key: str, wanted: Code, group: str, files: Sequence[Path]) -> Code:
    if wanted.origin == "entry point":
        offered = list(filter(None, [plugins.from_entry_point(group, wanted.name)]))
        remedy = "Install the package that offers it."
    else:
        offered = [
            plugins.from_file(file, wanted.name) for file in files if hasattr(plugins.load_file(file)[0], wanted.name)
        ]
        remedy = "Run the study again from Python." if wanted.origin == "Python" else f"Pass --plugin {wanted.origin}"
    for code in offered:
        if code.digest == wanted.digest:
            return code
    if offered:
        raise InputError(
            f"{key} has changed: the store's numbers came from hash {wanted.digest}, and this is {offered[0].digest}. "
            "Restore that version, or choose a new store."
        )
    raise InputError(f"the study needs your own {key}, and a store never runs code by itself. {remedy}")
