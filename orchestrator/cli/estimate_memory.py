"""``lazychain estimate --order``."""

from pathlib import Path

from estimators import memory, observed
from orchestrator import plotting
from orchestrator.cli.output import Format, Table, emit, note, show
from orchestrator.cli.pictures import save_picture

_SHOWN_CONTEXTS = 64


def show_memory(
    found: observed.Observations, order: str, delta: float, decay: str | None, output: Format, plot: Path | None
) -> None:
    recording = memory.Recording(found.positions, found.length)
    report = memory.estimate_memory(recording, len(found.states), order, delta=delta, decay=decay)
    document = report.document(found.states, most=_SHOWN_CONTEXTS if output == "table" else None)
    document["notes"] = [*found.notes, *document["notes"]]
    keys = ("contexts", "transition_matrix", "visits", "radius", "stationary", "good")
    rows = [(context, *row, *rest) for context, row, *rest in zip(*(document[key] for key in keys), strict=True)]
    title = f"After each context of order {report.order}, oldest state first (radius bounds a row's total error)"
    tables = [Table(("context", *found.states, *keys[2:]), rows, title)]
    if scores := document["bic"]:
        tables.append(Table(list(scores[0]), [list(score.values()) for score in scores], "The order of least BIC wins"))
    emit(output, document=document, tables=tables)
    for text in document["notes"]:
        note(show(text))
    if plot is not None:
        save_picture(plotting.draw_contexts(report.document(found.states, most=_SHOWN_CONTEXTS)), plot)
