"""A study's results: its cells and summaries, and the store behind them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from orchestrator.dataset import as_dataset, parameter_coordinates
from orchestrator.release import release
from orchestrator.selection import positions
from orchestrator.store.damage import find_damage
from orchestrator.store.findings import CellCounts, Findings
from orchestrator.store.location import Location
from orchestrator.store.published import Published, Summary
from orchestrator.store.store import Store
from studies.declaration import is_inert
from studies.grid import as_slice

_AFRESH_TILES = 64
_LOADED_BYTES = 2**28

type Conditions = str | Sequence[str]


@dataclass(frozen=True)
class Results:
    store: Store
    dataset: xr.Dataset
    """The part that is in view."""
    cells: CellCounts

    @classmethod
    def open(cls, location: Location) -> Results:
        store = Store.open(location)
        try:
            for damage in find_damage(store, thorough=False):
                raise store.damage(f"the chunk {damage.file} is {damage.fault}")
            cells = CellCounts.of(store)
            published = Published.read(store, (cells.done, cells.failed))
            # Another release's serve only where deriving them would take long, or would need a user's own code.
            serve = published.release == release() or is_inert(store.study.kind)
            serve = serve or len(store.written_tiles()) > _AFRESH_TILES
            return cls.of(store, (serve and published.load_if_whole(store)) or derive_summaries(store), cells)
        finally:
            store.check_unchanged()

    @classmethod
    def of(cls, store: Store, summaries: Mapping[str, Summary], cells: CellCounts) -> Results:
        """All of the results, without what an adaptive study left out."""
        dataset, adaptive = as_dataset(store, summaries), store.study.adaptive
        if adaptive is not None and (tiles := store.written_tiles()):
            dataset = dataset.isel(replicate=slice(max(tile["replicate"].stop for tile in tiles)))
            if adaptive.ends:
                tried = dataset.replicates_done + dataset.replicates_failed
                dataset = dataset.isel({adaptive.along: tried.any(set(tried.dims) - {adaptive.along}).values})
        return cls(store, dataset, cells)

    @cached_property
    def axes(self) -> dict[str, np.ndarray]:
        """The labels in view, in the order of the study."""
        return {str(name): labels.values for name, labels in self.dataset.coords.items() if name in self.dataset.dims}

    @cached_property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """The axes of each variable, cells first."""
        return {str(name): tuple(map(str, array.dims)) for name, array in self.dataset.data_vars.items()}

    def meaning(self, name: str) -> str:
        return self.dataset[name].attrs.get("long_name", "")

    def where(self, conditions: Conditions) -> Results:
        """The part that meets every condition, such as ``alpha=0,0.5`` or ``length>=1e6``."""
        chosen = positions(
            self.axes, self.store.study.kind, [conditions] if isinstance(conditions, str) else conditions
        )
        return replace(self, dataset=self.dataset.isel({axis: as_slice(at) for axis, at in chosen.items()}))

    def warn_if_unfinished(self) -> Results:
        if not (cells := self.cells).complete:
            counts = f"{cells.done:,} cells are done, {cells.failed:,} failed and {cells.pending:,} pending"
            logging.getLogger("lazychain").warning("Unfinished: %s.", counts)
        return self


def loaded_if_small(dataset: xr.Dataset) -> xr.Dataset:
    return dataset.load() if dataset.nbytes <= _LOADED_BYTES else dataset


def derive_summaries(store: Store) -> dict[str, Summary]:
    from studies.summaries.summary import summarise

    study = store.whole_study() if store.study.kind.risk and store.has_whole_inputs() else store.study
    complexities = Findings.read(store).complexities if study.adaptive else None
    derived = summarise(study, store.read, store.written_tiles(), complexities).variables
    given = {*study.axes, *store.cell_names}
    found = {str(n): Summary(tuple(map(str, a.dims)), a.values, a.attrs) for n, a in derived.items() if n not in given}
    return found | parameter_coordinates(store, found)
