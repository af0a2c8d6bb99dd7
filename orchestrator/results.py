"""A store's cells and summaries, by name and position. Printing them needs no xarray, which is slow to import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from orchestrator.execution.release import release
from orchestrator.selection import positions
from orchestrator.store import layout
from orchestrator.store.damage import find_damage
from orchestrator.store.findings import Census, Findings
from orchestrator.store.location import Location
from orchestrator.store.published import Published, Summary
from orchestrator.store.store import Store
from studies.declaration import is_inert
from studies.grid import as_slice

_AFRESH_TILES = 64


@dataclass(frozen=True)
class Results:
    """Cells are read when they are used. Damage, or a store that has grown since, gives an error and not numbers."""

    store: Store
    summaries: Mapping[str, Summary]
    """With the axes that only they have, such as ``quantile``."""
    cells: Census
    kept: Mapping[str, np.ndarray]
    """The positions in view along each axis that has been narrowed."""

    @classmethod
    def open(cls, location: Location) -> Results:
        store = Store.open(location)
        try:
            for damage in find_damage(store, thorough=False):
                raise store.damage(f"the chunk {damage.file} is {damage.fault}")
            cells = Census.of(store)
            published = Published.read(store, (cells.done, cells.failed))
            # Another release's serve only where deriving them would take long, or would need a user's own code.
            serve = published.release == release() or is_inert(store.study.kind)
            serve = serve or len(store.written_tiles()) > _AFRESH_TILES
            return cls.of(store, (serve and published.load_if_whole(store)) or derive_summaries(store), cells)
        finally:
            store.check_unchanged()

    @classmethod
    def of(cls, store: Store, summaries: Mapping[str, Summary], cells: Census) -> Results:
        """All of the results, without what an adaptive study left out."""
        adaptive = store.study.adaptive
        if adaptive is None or not (tiles := store.written_tiles()):
            return cls(store, summaries, cells, {})
        kept = {"replicate": np.arange(max(tile["replicate"].stop for tile in tiles))}
        if adaptive.ends:
            done, failed = summaries["replicates_done"], summaries["replicates_failed"]
            others = tuple(index for index, axis in enumerate(done.axes) if axis != adaptive.along)
            kept[adaptive.along] = np.flatnonzero((done.values + failed.values).any(axis=others))
        return cls(store, summaries, cells, kept)

    @cached_property
    def axes(self) -> dict[str, np.ndarray]:
        """The labels in view, in the order of the study."""
        extra = {name: summary.values for name, summary in self.summaries.items() if summary.axes == (name,)}
        whole = {name: layout.labels(values) for name, values in {**self.store.study.axes, **extra}.items()}
        return {name: labels[self.kept.get(name, slice(None))] for name, labels in whole.items()}

    @cached_property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """The axes of each variable, cells first."""
        cells = {name: self.store.axes(name) for name in self.store.cell_names}
        return cells | {name: summary.axes for name, summary in self.summaries.items() if name not in self.axes}

    def attributes(self, name: str) -> Mapping[str, Any]:
        return self.summaries[name].attributes if name in self.summaries else self.store.documents[name]["attributes"]

    def meaning(self, name: str) -> str:
        return self.attributes(name).get("long_name", "")

    def where(self, conditions: Sequence[str]) -> Results:
        """The part that meets every condition, such as ``alpha=0,0.5`` or ``length>=1e6``."""
        chosen = positions(self.axes, self.store.study.kind, conditions)
        return replace(self, kept={**self.kept, **{axis: self._whole(axis, at) for axis, at in chosen.items()}})

    def read(self, name: str, box: Mapping[str, Any] | None = None) -> np.ndarray:
        """A variable, or the slices or positions of it that ``box`` gives for some axes."""
        index = {axis: self._whole(axis, (box or {}).get(axis, slice(None))) for axis in self.variables[name]}
        if name in self.summaries:
            values = self.summaries[name].values
            for axis, at in enumerate(index.values()):
                values = values[(slice(None),) * axis + (at,)]
            return values
        try:
            return self.store.read(name, index)
        finally:
            self.store.check_unchanged()

    def _whole(self, axis: str, at: Any) -> Any:
        """Positions in view as positions in the store."""
        if axis not in self.kept:
            return at
        whole = self.kept[axis][at]
        return as_slice(whole) if isinstance(at, slice) and len(whole) else whole


def derive_summaries(store: Store) -> dict[str, Summary]:
    from studies.summaries.summary import summarise

    study = store.whole_study() if store.study.kind.risk and store.has_whole_inputs() else store.study
    complexities = Findings.read(store).complexities if study.adaptive else None
    derived = summarise(study, store.read, store.written_tiles(), complexities).variables
    given = {*study.axes, *store.cell_names}
    return {str(n): Summary(tuple(map(str, a.dims)), a.values, a.attrs) for n, a in derived.items() if n not in given}
