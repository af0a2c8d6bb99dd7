"""Options given as keywords, laid over a record of options."""

from collections.abc import Mapping
from dataclasses import Field, fields, replace
from typing import Any, ClassVar, Protocol

from estimators.errors import unknown_name


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]


def with_keywords[Options: _Dataclass](options: Options, keywords: Mapping[str, object]) -> Options:
    """``options`` with these fields changed. A keyword that names no field is bad input."""
    known = [field.name for field in fields(options)]
    for name in keywords:
        if name not in known:
            raise unknown_name("option", name, known)
    return replace(options, **keywords)
