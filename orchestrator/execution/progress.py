"""How far a run has come."""

from dataclasses import dataclass


@dataclass
class Progress:
    cells_total: int
    cells_reused: int
    cells_finished: int = 0
    """In this run, failed cells among them."""
    cells_failed: int = 0
    cpu_seconds_left: float | None = None
    workers: int = 0
    worker_seconds: float = 0.0
    """Time for which workers were there, from the first result on."""
    busy_seconds: float = 0.0
    """The CPU time that their tasks used in it."""
    tasks: int = 0
    stage: str = ""
