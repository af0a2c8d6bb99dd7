"""How far a store has come, and whether it is whole."""

from typing import Any

from orchestrator.store.damage import find_damage
from orchestrator.store.findings import Census
from orchestrator.store.journal import Journal
from orchestrator.store.lease import current_owner
from orchestrator.store.location import Location
from orchestrator.store.store import Store


def condition(location: Location, *, verify: bool) -> dict[str, Any]:
    """With ``verify``, cells whose chunks are damaged or missing are not counted as done."""
    owner, journal = current_owner(location), Journal.read(location)  # Before the cells, which only increase.
    store = Store.open(location)
    study = store.study
    found = find_damage(store) if verify else []
    done, failed = store.count_cells(skip=[box for damage in found for box in damage.tiles])
    damage = [{"chunk": item.file, "fault": item.fault} for item in found]
    if verify and not found and done < journal.cells_done:
        damage.append({"chunk": "status", "fault": f"missing for {journal.cells_done - done:,} cells that were done"})
    if verify and not store.has_whole_inputs():
        damage.append({"chunk": "inputs", "fault": "damaged; run the study's own command again"})
    journal.catch_up(done, alive=owner is not None)
    cells = Census.of(store, (done, failed))
    state = "complete" if cells.complete else "unfinished"
    return {
        "kind": study.kind.name,
        "state": state if owner is None else f"running: process {owner['pid']} on {owner['host']}",
        "seed": study.seed,
        "cells_total": cells.total,
        "cells_done": done,
        "cells_failed": failed,
        "cells_pending": cells.pending,
        "axes": {name: len(study.axes[name]) for name in study.kind.dims},
        "options": dict(study.options),
        "runs": journal.runs,
        "errors": journal.errors if failed else [],
    } | ({"damage": damage} if verify else {})
