"""How far a study has come."""

from dataclasses import dataclass
from typing import Any

from estimators.display import Printable, Table
from orchestrator.store.condition import condition
from orchestrator.store.location import StorageOptions, StorePath, locate


@dataclass(frozen=True, repr=False)
class Status(Printable):
    store: str
    kind: str
    state: str
    """``complete``, ``unfinished``, or ``running`` with the driver's process and host."""
    seed: int
    cells_total: int
    cells_done: int
    cells_failed: int
    cells_pending: int
    axes: dict[str, int]
    options: dict[str, Any]
    runs: list[dict[str, Any]]
    errors: list[dict[str, Any]]
    damage: list[dict[str, str]] | None = None
    """``None`` where it was not looked for and none was met."""

    def document(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "store" and value is not None}

    def brief(self) -> dict[str, str | int]:
        return {name: value for name, value in self.document().items() if not isinstance(value, list | dict)}

    def runs_table(self, place: str, title: str = "") -> Table:
        """``place`` is the column that says what a run ran on: ``where`` or ``workers``."""
        columns = ("started", "ended", "outcome", place, "cells_reused", "cells_computed", "cpu_seconds")
        return Table(("run", *columns), [[n, *map(run.get, columns)] for n, run in enumerate(self.runs, 1)], title)

    def tables(self) -> list[Table]:
        facts = self.brief() | {"grid": " × ".join(f"{size:,} {axis}" for axis, size in self.axes.items())}
        tables = [Table(["study", self.store], [(key.replace("_", " "), value) for key, value in facts.items()])]
        tables.append(self.runs_table("where"))
        if self.errors:
            rows = [(error["cells"], error["message"], _cell(error["first_cell"])) for error in self.errors]
            tables.append(Table(["cells", "error", "first cell"], rows))
        if self.damage:
            tables.append(Table(["chunk", "fault"], [(item["chunk"], item["fault"]) for item in self.damage]))
        return tables


def status(store: StorePath, *, verify: bool = False, storage_options: StorageOptions | None = None) -> Status:
    """Say how far a study has come, as ``lazychain status`` does. It changes nothing, and works during a run.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    verify : bool
        Read every chunk, to find damaged or missing ones.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    Status
        A record with the ``state``, ``cells_total``, ``cells_done``, ``cells_failed`` and ``cells_pending``, the
        ``runs`` so far, the ``errors`` of failed cells, and any ``damage``.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> found = lazychain.status("m2.zarr", verify=True)
    >>> found.state, found.cells_done, found.damage
    ('complete', 900, [])
    """
    location = locate(store, storage_options)
    return Status(str(location), **condition(location, verify=verify))


def _cell(coordinates: dict[str, Any]) -> str:
    return " ".join(f"{axis}={value}" for axis, value in coordinates.items())
