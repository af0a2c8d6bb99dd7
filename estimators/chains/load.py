"""Chains from whatever names or holds them: a spec, a file, or an object in memory."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from estimators.chains.chain import Chain
from estimators.chains.families import FAMILIES
from estimators.chains.reading import Reading
from estimators.chains.spec import expand_spec, family_name
from estimators.errors import InputError


def load_chains(source: Any, reading: Reading | None = None) -> list[Chain]:
    """Every chain that ``source`` names. Only a spec can name several."""
    if isinstance(source, Chain):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [_read(source, reading or Reading())]
    text = os.fspath(source)
    if family_name(text) in FAMILIES or not (os.path.exists(text) or _looks_like_path(text)):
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


def _read(source: Any, reading: Reading) -> Chain:
    from estimators.chains.formats import file_weights, object_weights
    from estimators.chains.repair import repaired

    if isinstance(source, Path):
        return repaired(file_weights(source, reading), source.name, reading)
    return repaired(object_weights(source, "chain"), "chain", reading)


def _looks_like_path(text: str) -> bool:
    return "=" not in text and any(mark in text for mark in "./\\")
