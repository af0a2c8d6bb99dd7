"""Opening a store for the commands that read results."""

from orchestrator.cli.output import note
from orchestrator.results import Results
from orchestrator.store.location import locate


def open_selection(store: str, conditions: list[str] | None) -> Results:
    """The results that meet the conditions. Says so if the study is unfinished."""
    results = Results.open(locate(store))
    cells = results.cells
    if not cells.complete:
        note(f"Unfinished: {cells.done:,} cells are done, {cells.failed:,} failed and {cells.pending:,} pending.")
    return results.where(conditions or [])
