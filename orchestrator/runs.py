"""Running a study into a store, from taking the lease to writing the summaries."""

from __future__ import annotations

import contextlib
import logging
import os
import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from orchestrator.clusters.choice import Where
from orchestrator.errors import UnfinishedError
from orchestrator.execution.driver import Driver, Progress
from orchestrator.execution.plan import missing_in
from orchestrator.execution.release import release
from orchestrator.execution.stop import Stop
from orchestrator.execution.work import blas
from orchestrator.results import with_cells
from orchestrator.store import growth, lease
from orchestrator.store.journal import Journal
from orchestrator.store.location import Location, locate
from orchestrator.store.preparation import prepare
from orchestrator.store.store import Store
from orchestrator.store.writer import Writer
from studies.definition import load_study
from studies.study import Study, StudySource
from studies.summaries.summary import summarise

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

_log = logging.getLogger("lazychain")


@dataclass(frozen=True)
class Ending:
    store: Store
    summaries: xr.Dataset
    outcome: str
    """``complete``, ``failed cells``, ``interrupted`` or ``time limit``."""
    cells_done: int
    cells_failed: int
    cells_total: int
    journal: Journal


def run(
    study: StudySource | None,
    store: str | os.PathLike[str],
    client: Client | None = None,
    *,
    workers: int | None = None,
    cluster: str | os.PathLike[str] | None = None,
    time_limit_seconds: float | None = None,
    retry_failed: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """Compute the cells of ``study`` that ``store`` lacks, and return all the results.

    ``study`` is a ``Study``, a dict of settings with a ``kind``, a TOML file or an example's name. Tasks run
    on ``client``, on the cluster that the file ``cluster`` describes, or on ``workers`` local cores (by
    default, all). Ctrl-C stores what is finished before it raises.
    """
    ending = execute(
        None if study is None else load_study(study),
        locate(store, storage_options),
        Where(client=client, workers=workers, cluster=cluster),
        Stop(time_limit_seconds),
        retry_failed=retry_failed,
    )
    if ending.outcome == "interrupted":
        raise KeyboardInterrupt
    if ending.outcome != "complete":
        counts = ending.cells_done, ending.cells_total, ending.cells_failed
        _log.warning("%s: %d of %d cells are done, and %d failed (%s).", store, *counts, ending.outcome)
    return with_cells(ending.store, ending.summaries)


def resume(store: str | os.PathLike[str], client: Client | None = None, **options: Any) -> xr.Dataset:
    """Like :func:`run`, for the study that the store holds."""
    return run(None, store, client, **options)


def execute(
    study: Study | None,
    location: Location,
    where: Where,
    stop: Stop,
    *,
    retry_failed: bool = False,
    watch: Callable[[Progress], None] = lambda progress: None,
) -> Ending:
    if study is None:
        Store.open(location)
    elif (found := Store.find(location, study.kind)) is not None:
        growth.merge(location, found.study, study)  # Refuse before touching anything.
    with stop.on_signals(), lease.hold(location) as held:
        store, study = prepare(location, study)
        done, failed = store.count_cells()
        journal = _begin(location, done, retry_failed)
        writer = Writer(store, held, journal)
        progress = Progress(study.cells - (0 if retry_failed else failed), done)
        try:
            if progress.cells_total > done:
                writer.publish(None)
                with where.open() as pool, blas().limit(limits=1):
                    journal.runs[-1]["where"] = pool.description
                    driver = Driver(study, pool, writer, stop, progress, watch)
                    driver.compute(missing_in(store, retry_failed=retry_failed), progress.cells_total - done)
            summaries = summarise(study, store.read)
            writer.publish(summaries)
        except Exception:
            with contextlib.suppress(OSError, UnfinishedError):
                held.check()
                journal.end("error")
                journal.write(location)
            raise
        done, failed = store.count_cells()
        outcome = "complete" if done == study.cells else stop.reason or "failed cells"
        effort = {key: getattr(progress, key) for key in ("workers", "tasks", "worker_seconds", "busy_seconds")}
        journal.end(outcome, **effort)
        journal.write(location)
    return Ending(store, summaries, outcome, done, failed, study.cells, journal)


def _begin(location: Location, cells_done: int, retry_failed: bool) -> Journal:
    journal = Journal.read(location)
    versions = release() | {name: version(name) for name in ("distributed", "zarr", "xarray")}
    versions |= {"python": platform.python_version(), "machine": platform.machine()}
    before = journal.runs[-1]["versions"] if journal.runs else versions
    if changed := [f"{key} {before[key]}" for key in release() if before.get(key, versions[key]) != versions[key]]:
        _log.warning(
            "The last run had %s. New cells have the same law, but may differ in their bits.", ", ".join(changed)
        )
    if retry_failed:
        journal.errors.clear()
    journal.begin(cells_done, versions=versions)
    journal.write(location)
    return journal
