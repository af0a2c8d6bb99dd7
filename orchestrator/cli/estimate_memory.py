"""``lazychain estimate --order``."""

from pathlib import Path

from estimators import memory, observed
from estimators.display import show
from orchestrator import plotting
from orchestrator.cli.output import Format, emit, note
from orchestrator.cli.pictures import save_picture


def show_memory(
    found: observed.Observations, order: str, delta: float, decay: str | None, output: Format, plot: Path | None
) -> None:
    report = memory.estimate_observed_memory(found, order, delta=delta, decay=decay)
    most = memory.SHOWN_CONTEXTS if output == "table" else None
    if output == "json":
        emit(output, document=report.document(), tables=[])
    else:
        emit(output, document=None, tables=list(report.tables(most)))
    for text in report.remarks(most):
        note(show(text))
    if plot is not None:
        save_picture(plotting.draw_contexts(report.document(most=memory.SHOWN_CONTEXTS)), plot)
