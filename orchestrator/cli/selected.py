"""Opening a store for the commands that read results."""

import xarray as xr

from orchestrator import selection
from orchestrator.cli.output import note
from orchestrator.results import fresh_results
from orchestrator.store.findings import Census
from orchestrator.store.location import locate
from studies.protocol import Kind


def open_selection(store: str, conditions: list[str] | None) -> tuple[Kind, xr.Dataset]:
    """The results that meet the conditions. Says so if the study is unfinished."""
    opened, results = fresh_results(locate(store))
    cells = Census.of(opened)
    if not cells.complete:
        note(f"Unfinished: {cells.done:,} cells are done, {cells.failed:,} failed and {cells.pending:,} pending.")
    return opened.study.kind, selection.where(results, opened.study.kind, conditions or [])
