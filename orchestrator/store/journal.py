"""The store's record of its runs and of the errors of its failed cells."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from orchestrator.store import layout
from orchestrator.store.chunks import Files
from orchestrator.store.location import Location

_MAX_ERRORS = 200


@dataclass
class Journal:
    runs: list[dict[str, Any]] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    """Each distinct message, with its traceback, how many cells raised it, and the first of them."""

    @classmethod
    def read(cls, location: Location) -> Journal:
        try:
            return cls(**json.loads(location.read(layout.JOURNAL) or b"{}"))
        except ValueError:  # No number depends on the journal, so a damaged one must not block the study.
            return cls()

    def as_file(self) -> Files:
        return {layout.JOURNAL: json.dumps(asdict(self), indent=1).encode()}

    @property
    def cells_done(self) -> int:
        """How many cells were done when the journal was last written."""
        return self.runs[-1]["cells_reused"] + self.runs[-1]["cells_computed"] if self.runs else 0

    def catch_up(self, cells_done: int, *, alive: bool = False) -> None:
        """Credit the last run with cells that it stored after the journal was last written."""
        if self.runs and self.runs[-1]["outcome"] == "running":
            self.runs[-1]["cells_computed"] += max(0, cells_done - self.cells_done)
            self.runs[-1]["outcome"] = "running" if alive else "killed"

    def begin(self, cells_done: int, **facts: object) -> None:
        self.catch_up(cells_done)
        counts = {"cells_reused": cells_done, "cells_computed": 0, "cpu_seconds": 0.0}
        self.runs.append({"started": _now(), "ended": None, "outcome": "running", **counts, **facts})

    def credit(self, cells: int, cpu_seconds: float) -> None:
        self.runs[-1]["cells_computed"] += cells
        self.runs[-1]["cpu_seconds"] += cpu_seconds

    def note_processor(self, processor: str) -> None:
        """Record a kind of CPU on which this run has computed cells."""
        if processor not in (known := self.runs[-1].setdefault("processors", [])):
            known.append(processor)

    def was_all_computed_on(self, release: Mapping[str, str], processor: str) -> bool:
        """Whether every cell so far came from these versions on this kind of CPU, so that its bits would repeat."""
        runs = [run for run in self.runs if run["cells_computed"] or run.get("processors")]
        return all(release.items() <= run["versions"].items() and run.get("processors") == [processor] for run in runs)

    def end(self, outcome: str, **facts: object) -> None:
        self.runs[-1] |= {"ended": _now(), "outcome": outcome, **facts}

    def add_error(self, message: str, traceback: str, cells: int, first_cell: dict[str, object]) -> None:
        if len(self.errors) >= _MAX_ERRORS and all(error["message"] != message for error in self.errors):
            message, traceback = "(other errors; replay a cell to see its own)", ""
        known = next((error for error in self.errors if error["message"] == message), None)
        if known is None:
            self.errors.append({"message": message, "cells": cells, "first_cell": first_cell, "traceback": traceback})
        else:
            known["cells"] += cells


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
