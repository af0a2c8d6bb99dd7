"""Chains from whatever names or holds them: a spec, a file, or an object in memory."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from estimators.chains.chain import Chain
from estimators.chains.families import FAMILIES
from estimators.chains.reading import Reading
from estimators.chains.spec import Families, expand_spec, family_name
from estimators.errors import InputError


def load_chains(source: Any, reading: Reading | None = None) -> list[Chain]:
    """Every chain that ``source`` names. Only a spec can name several."""
    if isinstance(source, Chain):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [_read(source, reading or Reading())]
    text = os.fspath(source)
    if not (isinstance(source, os.PathLike) and os.path.isfile(text)) and not names_file(text, FAMILIES):
        return [
            replace(Chain.from_matrix(spec.build(), name=spec.label), spec=spec.canonical)
            for spec in expand_spec(text, FAMILIES)
        ]
    return [_read(Path(text).expanduser(), reading or Reading())]


def as_chain(source: Any, reading: Reading | None = None) -> Chain:
    """The one chain that ``source`` names or holds."""
    chains = load_chains(source, reading)
    if len(chains) > 1:
        raise InputError(f"{source} names {len(chains)} chains, but one is needed here.")
    return chains[0]


def names_file(text: str, families: Families) -> bool:
    """Whether ``text`` is a path, existing or not, and not the spec of a member of ``families``."""
    if family_name(text) in families:
        return False
    stem = text.partition(":")[0] if "=" in text else text
    return os.path.exists(text) or any(mark in stem for mark in "./\\")


def _read(source: Any, reading: Reading) -> Chain:
    from estimators.chains.formats import file_weights, object_weights
    from estimators.chains.repair import repaired

    if isinstance(source, Path):
        return repaired(file_weights(source, reading), source.name, reading)
    return repaired(object_weights(source, "chain", reading), "chain", reading)
