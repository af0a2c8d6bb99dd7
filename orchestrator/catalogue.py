"""The kinds of study, the families and the examples that are built in."""

import inspect
from dataclasses import dataclass

from estimators.display import Printable, Table
from estimators.specs import usage
from studies.registry import examples, find_kind, kind_names


@dataclass(frozen=True, repr=False)
class Catalogue(Printable):
    """Each part maps a name to a line that says what it is."""

    kinds: dict[str, str]
    families: dict[str, str]
    examples: dict[str, str]

    def tables(self) -> list[Table]:
        headers = ("lazychain sweep KIND", "family", "lazychain run EXAMPLE")
        parts = zip(headers, vars(self).values(), strict=True)
        return [Table([header, "what it is"], list(part.items())) for header, part in parts]


def catalogue() -> Catalogue:
    """List what is built in, as ``lazychain list`` does.

    Parameters
    ----------
    None

    Returns
    -------
    Catalogue
        A record of the ``kinds`` of study, the ``families`` that specs can name, and the shipped ``examples``.

    Examples
    --------
    >>> "quickstart" in lazychain.catalogue().examples
    True
    """
    kinds = [find_kind(name) for name in kind_names()]
    families: dict[str, str] = {}
    for axis in sorted((axis for kind in kinds for axis in kind.axes), key=lambda axis: axis.name != "chain"):
        for name, family in (axis.inputs.families() if axis.inputs else {}).items():
            families.setdefault(usage(name, family), f"{axis.name}: {_first_line(inspect.getdoc(family) or '')}")
    shown = {name: _first_line(path.read_text(encoding="utf-8")).lstrip("# ") for name, path in examples().items()}
    return Catalogue({kind.name: kind.help for kind in kinds}, families, shown)


def _first_line(text: str) -> str:
    return text.partition("\n")[0]
