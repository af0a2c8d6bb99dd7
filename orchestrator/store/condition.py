"""How far a store has come, and whether it is whole."""

from typing import Any

from orchestrator.store.damage import find_damage, find_damaged_axes, find_damaged_metadata, without
from orchestrator.store.findings import CellCounts
from orchestrator.store.journal import Journal
from orchestrator.store.lease import current_owner
from orchestrator.store.location import Location
from orchestrator.store.published import Published
from orchestrator.store.store import DamageError, Store


def condition(location: Location, *, verify: bool) -> dict[str, Any]:
    """Cells that the store cannot vouch for are not counted as done. ``verify`` reads every chunk to find them."""
    owner, journal = current_owner(location), Journal.read(location)  # Before the cells, which only increase.
    store = Store.open(location)
    study = store.study
    found = find_damage(store, thorough=verify)
    done, failed = without(store, found).count_cells()
    damage = [{"chunk": item.file, "fault": item.fault} for item in found]
    if verify and not found and done < journal.cells_done:
        damage.append({"chunk": "status", "fault": f"missing for {journal.cells_done - done:,} cells that were done"})
    if verify:
        damage += _other_damage(store, (done, failed))
    store.check_unchanged()
    journal.catch_up(done, alive=owner is not None)
    cells = CellCounts.of(store, (done, failed))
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
    } | ({"damage": damage} if verify or damage else {})


def _other_damage(store: Store, counts: tuple[int, int]) -> list[dict[str, str]]:
    """Damage that costs no cell."""
    found = [*find_damaged_axes(store), *find_damaged_metadata(store)]
    damage = [{"chunk": item.file, "fault": item.fault} for item in found]
    try:
        Published.read(store, counts).load(store)
    except DamageError:
        damage.append({"chunk": "summaries", "fault": "missing, damaged or changed"})
    if not store.has_whole_inputs():
        damage.append({"chunk": "inputs", "fault": "damaged; run the study's own command again"})
    return damage
