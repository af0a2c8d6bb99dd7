"""Rules for pairs, from whatever names or holds them: a spec, a file, or two laws in memory."""

import contextlib
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.laws import laws_of, read_grid
from estimators.chains.load import names_file
from estimators.chains.reading import Reading
from estimators.errors import InputError
from estimators.files.access import read_arrays
from estimators.files.cells import as_label, is_number
from estimators.files.table import Table
from estimators.specs import expand_spec, only_member
from estimators.windows.modes import require_reversible
from estimators.windows.pairs import FAMILIES, ModeRule, Pair, PairRule, given_laws

type PairLike = NamedPair | Pair | str | os.PathLike[str] | ArrayLike
"""A spec, a file, or two laws."""


@dataclass(frozen=True, eq=False)
class NamedPair:
    """A rule for a pair as plain data: a canonical spec, or two laws."""

    name: str
    spec: str | None = None
    laws: FloatArray | None = None
    states: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """What keys the pair's random streams."""
        if self.laws is None:
            return str(self.spec)
        return "sha256:" + hashlib.sha256(self.laws.tobytes() + json.dumps(self.states).encode()).hexdigest()[:32]

    @property
    def rule(self) -> PairRule:
        if self.laws is None:
            return expand_spec(str(self.spec), FAMILIES)[0].build()
        return given_laws(self.laws[0], self.laws[1], self.states)

    def check(self, chain: Chain) -> None:
        """Refuse a chain that this pair does not fit, without decomposing it."""
        try:
            if isinstance(rule := self.rule, ModeRule):
                require_reversible(chain)
                rule.check(chain)
            else:
                rule(chain, 0.0)
        except InputError as error:
            raise InputError(f"pair {self.name}: {error}") from None


def load_pairs(source: PairLike, reading: Reading | None = None) -> list[NamedPair]:
    """Every pair that ``source`` names. ``"extremes"`` stands for ``slowest`` and ``fastest``."""
    if isinstance(source, NamedPair):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [_from_array((source.first, source.second) if isinstance(source, Pair) else source, "pair")]
    text = os.fspath(source)
    family, colon, arguments = text.partition(":")
    if family.strip().lower() == "extremes":
        return [pair for end in ("slowest", "fastest") for pair in load_pairs(end + colon + arguments)]
    if names_file(text, FAMILIES):
        return [_read_pair(Path(text).expanduser(), reading or Reading())]
    specs = expand_spec(text, FAMILIES, what="pair")
    for spec in specs:
        spec.build()
    return [NamedPair(spec.label, spec.canonical) for spec in specs]


def as_rule(source: PairLike) -> PairRule:
    """The one rule that ``source`` names or holds."""
    return only_member(load_pairs(source), source, "pairs").rule


def _from_array(source: ArrayLike, name: str) -> NamedPair:
    try:
        first, second = np.array(source, float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be two laws of one length, shaped (2, states).") from None
    try:
        pair = Pair.of(first, second)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return NamedPair(name, laws=np.stack([pair.first, pair.second]))


def _read_pair(path: Path, reading: Reading) -> NamedPair:
    """The laws are two columns or two rows; whichever the shape and the sums allow."""
    if path.suffix.lower() == ".npy":
        (array,) = read_arrays(path).values()
        return _from_array(array if array.shape[:1] == (2,) else array.T, path.name)
    rows, table = read_grid(path, reading)
    layouts = [[list(column) for column in zip(*rows, strict=True)], rows]
    if rows[0][0].casefold() in ("state", "states") and len(rows[0]) == 3:
        layouts.pop()
    layouts.sort(key=len)  # The likelier layout has fewer lines, and its fault is the one reported.
    found = []
    for lines in layouts:
        with contextlib.suppress(InputError):
            found.append(_from_lines(lines, table, reading))
    if len(found) == 2 and found[0].identity != found[1].identity:
        raise InputError(f"{path.name}: the laws could be its rows or its columns. Use columns headed state,a,b.")
    return found[0] if found else _from_lines(layouts[0], table, reading)


def _from_lines(lines: list[list[str]], table: Table, reading: Reading) -> NamedPair:
    """Two lines of numbers, each perhaps headed by a name, and perhaps a third line that names the states."""

    def numeric(cells: list[str]) -> bool:
        return 2 * sum(map(is_number, cells)) >= max(1, sum(map(bool, cells)))

    name = table.path.name
    names = [line[0] for line in lines if numeric(line[1:])]
    headed = sum(bool(cell) and not is_number(cell) for cell in names) >= 2
    titles = [line[0] for line in lines]
    lines, states = [line[headed:] for line in lines], None
    if len(lines) == 3:
        at = next((k for k, line in enumerate(lines) if not numeric(line)), None)
        at = (
            min(range(3), key=lambda k: -len({c for c in map(as_label, lines[k]) if c.isdigit()})) if at is None else at
        )
        states = tuple(map(as_label, lines.pop(at)))
        del titles[at]
        if "" in states:
            raise InputError(f"{name}: state {states.index('') + 1} has no label.")
    if len(lines) != 2 or not lines[0]:
        raise InputError(f"{name} must hold two laws, as two columns or two rows, and perhaps the states' labels.")
    laws, notes = laws_of(lines, table, reading, laws=titles if headed else ["law 1", "law 2"], outcomes=states)
    return NamedPair(name, laws=laws, states=states, notes=tuple(notes))
