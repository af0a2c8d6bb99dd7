"""Options given as keywords, laid over a record of options."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from estimators.errors import unknown_name

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def with_keywords[Options: DataclassInstance](options: Options, keywords: Mapping[str, object]) -> Options:
    """``options`` with these fields changed. A keyword that names no field is bad input."""
    known = [field.name for field in fields(options)]
    for name in keywords:
        if name not in known:
            raise unknown_name("option", name, known)
    return replace(options, **keywords)
