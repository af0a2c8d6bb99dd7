"""A study's results, with what a picture must know of them."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from orchestrator.plotting.arrangement import is_text
from orchestrator.results import Results
from studies.figures import Figure, figures_of
from studies.protocol import Kind


@dataclass(frozen=True)
class Subject:
    kind: Kind
    results: xr.Dataset
    searched: bool = False
    """Whether a search chose the lengths."""
    remarks: tuple[str, ...] = ()
    """A picture travels without its notes, so it says these itself."""

    @classmethod
    def of(cls, results: Results) -> Subject:
        study, cells = results.store.study, results.cells
        unfinished = f"Unfinished: {cells.done:,} cells done, {cells.failed:,} failed, {cells.pending:,} pending."
        searched = study.adaptive is not None and study.adaptive.mode == "search"
        return cls(study.kind, results.dataset, searched, () if cells.complete else (unfinished,))

    @property
    def figures(self) -> dict[str, Figure]:
        """Those whose variables the results have, the main one first."""
        figures = [
            f for f in figures_of(self.kind) if f.variable in self.results and not is_text(self.results[f.variable])
        ]
        if self.searched:  # It has measured its answer well, and the risk only here and there.
            figures = sorted((f for f in figures if not f.heat), key=lambda f: f.variable != "sample_complexity")
        return {figure.name: figure for figure in figures}

    def worded(self) -> xr.Dataset:
        """The results. Where a number stands for a word, as 0 does for ``auto``, the axis becomes one of names."""
        results = self.results
        for axis in self.kind.axes:
            words = axis.word_for
            values = results[axis.name].values.tolist() if words and axis.name in results.dims else []
            if any(value in words for value in values):
                names = np.array([f"{axis.name} = {words.get(value, value)}" for value in values], object)
                results = results.assign_coords({axis.name: names})
        ordered = {name: results.variables[name] for name in self.results.coords}  # Their order decides the layout.
        return xr.Dataset(coords=ordered).assign({name: results.variables[name] for name in results.data_vars})
