"""Sources from whatever names or holds them: a spec, a file, or an object in memory."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from estimators.chains.chain import Chain
from estimators.chains.laws import laws_of, read_grid
from estimators.chains.load import names_file
from estimators.chains.reading import Reading
from estimators.errors import InputError
from estimators.memory.families import FAMILIES
from estimators.memory.source import Source
from estimators.specs import expand_spec, only_member

type SourceLike = Source | Chain | str | os.PathLike[str] | Mapping[str, Sequence[float]] | ArrayLike


def load_sources(source: SourceLike, reading: Reading | None = None) -> list[Source]:
    """Every source that ``source`` names. An object may be a table, a context tree as a dict, or a chain."""
    if isinstance(source, Source):
        return [source]
    if isinstance(source, Chain):
        return [Source.from_table(source.matrix, name=source.name)]
    if isinstance(source, Mapping):
        return [Source.from_tree(source)]
    if not isinstance(source, str | os.PathLike):
        return [Source.from_table(source)]
    text = os.fspath(source)
    if names_file(text, FAMILIES):
        return [_read_tree(Path(text).expanduser(), reading or Reading())]
    specs = expand_spec(text, FAMILIES, what="family of sources")
    return [replace(Source.from_table(spec.build(), name=spec.label), spec=spec.canonical) for spec in specs]


def as_source(source: SourceLike, reading: Reading | None = None) -> Source:
    """The one source that ``source`` names or holds."""
    return only_member(load_sources(source, reading), source, "sources")


def _read_tree(path: Path, reading: Reading) -> Source:
    """A row for each context: the context, then the probability of each symbol. A header may name the symbols."""
    rows, table = read_grid(path, reading)
    header: Sequence[str] | None = None if rows[0][0].replace(" ", "").isdigit() else rows.pop(0)[1:]
    if not rows or len(rows[0]) < 3:
        raise InputError(f"{path.name} needs a row for each context: the context, then each symbol's probability.")
    contexts = [row[0].removeprefix("'") for row in rows]
    for context, count in Counter(contexts).most_common(1):
        if count > 1:
            raise InputError(f'{path.name}: context "{context}" has {count} rows. Were leading zeros dropped?')
    laws, notes = laws_of([row[1:] for row in rows], table, reading, laws=contexts, outcomes=header)
    if header is not None and "".join(contexts).replace(" ", "").isdigit():
        header = [re.sub(r"\D", "", label) for label in header]  # Such as p0 and P(1).
        header = header if all(header) else None
    if header is not None:
        if len({label.casefold() for label in header}) == len(header):
            header, contexts = [label.casefold() for label in header], [context.casefold() for context in contexts]
        elif len(set(header)) < len(header):
            raise InputError(f"{path.name}: two columns name the same symbol.")
        header, order = zip(*sorted(zip(header, range(len(header)), strict=True)), strict=True)
        laws = laws[:, order]
    source = Source.from_tree(dict(zip(contexts, laws.tolist(), strict=True)), alphabet=header, name=path.name)
    return replace(source, notes=tuple(notes))
