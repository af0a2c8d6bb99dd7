"""Chains from whatever names or holds them: a spec, a file, or an object in memory."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from estimators import plugins
from estimators.chains.chain import Chain
from estimators.chains.families import FAMILIES
from estimators.chains.formats import file_weights, object_weights
from estimators.chains.like import ChainLike
from estimators.chains.reading import Reading
from estimators.chains.repair import repaired
from estimators.errors import InputError
from estimators.keywords import with_keywords
from estimators.specs import Families, Spec, expand_spec, family_name, only_member

MAX_SPEC_EDGES = 2**27


def load_chains(source: ChainLike, reading: Reading | None = None) -> list[Chain]:
    """Every chain that ``source`` names. Only a spec can name several."""
    if isinstance(source, Chain):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [_read(source, reading or Reading())]
    text = os.fspath(source)
    if (specs := _plugged_family(text)) is not None:
        return _members(text, specs, partial(_plugged_member, reading=reading or Reading()))
    if not (isinstance(source, os.PathLike) and os.path.isfile(text)) and not names_file(text, FAMILIES):
        return _members(text, expand_spec(text, FAMILIES), _member)
    return [_read(Path(text).expanduser(), reading or Reading())]


def as_chain(source: ChainLike, reading: Reading | None = None, **options: object) -> Chain:
    """Read, build or convert one chain. Rows are the current state, and each sums to 1.

    Parameters
    ----------
    source : ChainLike
        A spec such as ``"cycle:d=8"``, a file, a dense or sparse matrix, a data frame, a dict of rows, a graph (for its
        random walk) or an estimate. Counts, percentages and rounded rows are rescaled, with a note. A ``Chain`` is
        returned as it is.
    reading : Reading, optional
        The options below, as one record.
    **options
        ``normalize=True`` rescales rows whose sums rounding cannot explain, and ``transpose=True`` says that the
        columns sum to 1. ``zero_rows`` is ``"refuse"``, ``"absorbing"`` or ``"uniform"``, for a state that nothing
        leaves. ``matrix_name`` picks one of several sheets, arrays or JSON keys. ``edge_list=True`` says that the file
        lists a graph's edges, which ``directed``, ``weight``, ``unweighted`` and ``edge_header`` describe as for
        :func:`as_graph`.

    Returns
    -------
    Chain
        Its ``notes`` say what was repaired or assumed.

    Examples
    --------
    >>> lazychain.as_chain("cycle:d=8")
    <Chain cycle:d=8: 8 states, 16 edges>
    >>> chain = lazychain.as_chain({"dry": {"dry": 30, "wet": 10}, "wet": {"dry": 6, "wet": 6}})
    >>> chain.matrix
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    >>> chain.notes
    ('Read as counts: each row is divided by its total (12 to 40).',)
    """
    if options:
        reading = with_keywords(reading or Reading(), options)
    return only_member(load_chains(source, reading), source, "chains")


def names_file(text: str, families: Families) -> bool:
    """Whether ``text`` is a path, existing or not, and not the spec of a member of ``families``."""
    if family_name(text) in families:
        return False
    stem = text.partition(":")[0] if "=" in text else text
    return os.path.exists(text) or any(mark in stem for mark in "./\\")


def _members(text: str, specs: list[Spec], build: Callable[[Spec], Chain]) -> list[Chain]:
    """Members that differ by their seed alone are of one size, so too many are refused at the first."""
    shapes = [tuple(value for key, value in spec.arguments.items() if key != "seed") for spec in specs]
    alike, edges, chains = Counter(shapes), 0, []
    for spec, shape in zip(specs, shapes, strict=True):
        chains.append(build(spec))
        edges += chains[-1].edges * alike.pop(shape, 0)
        if edges > MAX_SPEC_EDGES:
            raise InputError(
                f"{text} names chains with over {edges:.3g} entries in all; the limit is {MAX_SPEC_EDGES:,}."
            )
    return chains


def _member(spec: Spec) -> Chain:
    return replace(Chain.from_matrix(spec.build(), name=spec.label), spec=spec.canonical)


def _plugged_family(text: str) -> list[Spec] | None:
    """The members that ``file.py:function:key=value`` names, or a spec of an installed package's family."""
    if family_name(text) in FAMILIES or os.path.exists(text):
        return None
    if reference := plugins.split_reference(text):
        code, arguments = plugins.from_file(*reference[:2]), reference[2]
    elif installed := plugins.from_entry_point("families", family_name(text)):
        code, arguments = installed, text.partition(":")[2]
    else:
        return None
    if not callable(code.value):
        raise InputError(f"{text}: {code.name} is not a function.")
    return expand_spec(f"{code.name}:{arguments}", {family_name(code.name): code.value})


def _plugged_member(spec: Spec, reading: Reading) -> Chain:
    """Its identity is the hash of its matrix, so a store notices when the function changes."""
    with plugins.explained(spec.label):
        built = spec.build()
    return replace(as_chain(built, reading), name=spec.label, spec=None)


def _read(source: ChainLike, reading: Reading) -> Chain:
    if isinstance(source, Path):
        return repaired(file_weights(source, reading), source.name, reading)
    return repaired(object_weights(source, "chain", reading), "chain", reading)
