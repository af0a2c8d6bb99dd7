"""Computing a few stored cells again, before more are added with a user's code.

A hash cannot see all that code depends on, such as a file that it reads when it is called, or a library's version.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.plugins import Code
from orchestrator.execution.pieces import Finished, Piece, cover, first_cell
from orchestrator.release import release
from orchestrator.store.journal import Journal
from orchestrator.store.store import Store
from studies.grid import as_slice
from studies.protocol import DONE, Kind
from studies.study import Study

_PIECES = 4
_REPLICATES = 16
_SECONDS_A_PIECE = 2.0


def has_unhashed_code(code: Mapping[str, Code]) -> bool:
    """Format 1 hashed the text of a user's code, but not the values that it imports or reads."""
    return any(part.values is None for part in code.values())


def recheck(store: Store, merged: Study, compute: Callable[[Study, list[Piece]], list[Finished]]) -> None:
    """Refuse the code of ``merged`` unless it gives the values that the store holds.

    Bits must match under the versions and the CPU that filled the store. Under others nothing can be concluded, but
    where there is no hash to go by either, the values must be close.
    """
    stored, journal = store.whole_study(), Journal.read(store.location)
    kind = merged.kind.having(stored.axes) if "kind" in merged.code else stored.kind
    study = replace(stored, kind=kind, code={key: merged.code[key] for key in stored.code})
    for finished in compute(study, _sample(store, journal)):
        exact = journal.was_all_computed_on(release(), finished.processor)
        if finished.values is not None and not exact and not has_unhashed_code(stored.code):
            continue
        if (difference := _difference(store, finished, exact=exact)) is not None:
            at = first_cell(stored.kind.dims, stored.axes, finished.piece)
            cell = " ".join(f"{axis}={value}" for axis, value in at.items())
            raise InputError(
                f"your code no longer gives the numbers in {store.location}: in the cells from {cell}, {difference}. "
                "Something that it reads has changed, or it draws random numbers of its own. "
                "Restore that, or choose a new store. Nothing was added."
            )


def _sample(store: Store, journal: Journal) -> list[Piece]:
    """Finished cells from a few places in the grid, among them some for each of the user's functions."""
    study, tiles = store.study, store.written_tiles()
    spread = [tiles[k] for k in sorted({len(tiles) * k // _PIECES for k in range(_PIECES)})] if tiles else []
    unseen, chosen = set(study.code), list[Piece]()
    for number, tile in enumerate([*spread, *tiles]):
        if number >= len(spread) and not unseen:
            break
        pieces = list(cover(study.kind, tile, store.read("status", tile) == DONE))
        step = max(1, len(pieces) * len(spread) // _PIECES)
        for position, piece in enumerate(pieces):
            used = unseen.intersection(_code_keys(study, piece)) if unseen else set()
            if used or (number < len(spread) and position % step == 0):
                chosen.append(_affordable(study.kind, piece, journal))
                unseen -= used
    return chosen


def _code_keys(study: Study, piece: Piece) -> Iterator[str]:
    yield "kind"
    for name, positions in zip(study.kind.dims, piece.positions, strict=True):
        if study.kind.axis(name).plugins:
            yield from (f"{name}:{study.axes[name][position]}" for position in positions)


def _affordable(kind: Kind, piece: Piece, journal: Journal) -> Piece:
    """The first replicates of a piece. Where even one is slow, only its shortest trajectories."""
    seconds, cells = (sum(run[key] for run in journal.runs) for key in ("cpu_seconds", "cells_computed"))
    seconds_each = seconds / max(1, cells) * piece.cells / piece.count
    if seconds_each < _SECONDS_A_PIECE:
        return piece.split(int(_SECONDS_A_PIECE / max(seconds_each, _SECONDS_A_PIECE / _REPLICATES)))[0]
    along = kind.risk.along if kind.risk else None
    names = (axis.name for axis in kind.cell_axes if axis.role == "shared")
    shared = tuple(at[:1] if name == along else at for name, at in zip(names, piece.shared, strict=True))
    return replace(piece, shared=shared).split(1)[0]


def _difference(store: Store, finished: Finished, *, exact: bool) -> str | None:
    kind = store.study.kind
    box: dict[str, Any] = {name: as_slice(at) for name, at in zip(kind.dims, finished.piece.positions, strict=True)}
    done = store.read("status", box) == DONE
    if finished.values is None:
        return f"it fails with {finished.error}" if done.any() else None
    for variable in kind.variables:
        before = store.read(variable.name, box)
        now = finished.values[variable.name].reshape(before.shape).astype(before.dtype)
        if exact:
            same = (now == before) | (np.isnan(now) & np.isnan(before))
        else:
            same = np.isclose(now, before, rtol=1e-6, atol=1e-12, equal_nan=True)
        if (differs := ~same & done.any(axis=kind.lacking(variable))).any():
            return f"{variable.name} is {now[differs][0].item()!r} where the store has {before[differs][0].item()!r}"
    return None
