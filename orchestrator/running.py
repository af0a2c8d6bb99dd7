"""One run of a study into a store, from taking the lease to writing the summaries."""

import contextlib
import functools
import logging
import platform
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.clusters.choice import ClusterChoice
from orchestrator.errors import UnfinishedError
from orchestrator.execution.adaptive import wanted_pieces
from orchestrator.execution.pieces import Piece
from orchestrator.execution.plan import missing_in
from orchestrator.execution.progress import Progress
from orchestrator.execution.recheck import has_unhashed_code, recheck
from orchestrator.execution.stop import Stop, StoppedError
from orchestrator.execution.writer import Writer
from orchestrator.release import release
from orchestrator.results import Results, derive_summaries
from orchestrator.store import growth, lease, published
from orchestrator.store.findings import CellCounts, Findings
from orchestrator.store.journal import Journal
from orchestrator.store.lease import Lease
from orchestrator.store.location import Location
from orchestrator.store.merging import merge, same_definition
from orchestrator.store.preparation import prepare
from orchestrator.store.published import Published, Summary
from orchestrator.store.store import Store
from studies.adaptive.proposals import with_proposals
from studies.study import Study

if TYPE_CHECKING:
    from orchestrator.clusters.pool import Pool

_log = logging.getLogger("lazychain")


@dataclass(frozen=True)
class RunResult:
    results: Results
    outcome: str
    """``complete``, ``failed cells``, ``interrupted`` or ``time limit``."""
    cells: CellCounts
    journal: Journal | None
    """``None`` if the run was stopped before it had changed the store."""


def execute(
    study: Study | None,
    location: Location,
    choice: ClusterChoice,
    stop: Stop,
    *,
    retry_failed: bool = False,
    plugins: Sequence[Path] = (),
    watch: Callable[[Progress], None] = lambda progress: None,
) -> RunResult:
    if study is None:
        Store.open(location)
    elif (found := Store.find(location)) is not None:
        merge(location, found.study, study)  # Refuse before touching anything.
    with lease.hold(location) as held, stop.on_signals(), contextlib.ExitStack() as cluster:
        workers = _Workers(cluster, choice)
        try:
            store = prepare(held, study, plugins, functools.partial(_approve, workers, stop))
        except StoppedError:
            results = Results.open(location)
            return RunResult(results, str(stop.reason), results.cells, journal=None)
        before = CellCounts.of(store)
        journal = _begin(held, before.done, retry_failed)
        progress = Progress(before.done, before.done)

        def fill(store: Store, counts: CellCounts) -> bool:
            """Compute the cells that a store lacks. Returns false if told to stop first."""
            writer, driver = Writer(store, held, journal), None
            for pieces, cells in _stages(held, writer, counts, progress, retry_failed):
                if driver is None:
                    from orchestrator.execution.driver import Driver

                    published.withdraw(held, store)
                    journal.runs[-1]["where"] = workers.start(store.study).description
                    driver = Driver(store.study, workers.start(store.study), writer, stop, progress, watch)
                if not driver.compute(pieces, cells):
                    return False
            return True

        try:
            counts = before
            while fill(store, counts) and (grown := _grown_by_proposals(held, store)) is not None:
                store, counts = grown, CellCounts.of(grown)
            cluster.close()
            counts = CellCounts.of(store)
            summaries = _summarise(held, store, counts)
        except Exception:
            with contextlib.suppress(OSError, UnfinishedError):
                journal.end("error")
                held.write(journal.as_file())
            raise
        outcome = "complete" if counts.complete else stop.reason or "failed cells"
        effort = {key: getattr(progress, key) for key in ("workers", "tasks", "worker_seconds", "busy_seconds")}
        journal.end(outcome, **effort)
        held.write(journal.as_file())
    return RunResult(Results.of(store, summaries, counts), outcome, counts, journal)


class _Workers:
    """Started when they are first needed, so that a run with nothing to do starts no cluster."""

    def __init__(self, stack: contextlib.ExitStack, choice: ClusterChoice) -> None:
        self._stack, self._choice = stack, choice
        self._pool: Pool | None = None

    def start(self, study: Study) -> Pool:
        if self._pool is None:
            from orchestrator.clusters.local import needs_processes
            from orchestrator.execution.work import blas

            processes = self._choice.is_local and needs_processes(study, self._choice.cores())
            self._pool = self._stack.enter_context(self._choice.open(processes=processes))
            self._stack.enter_context(blas().limit(limits=1))
        return self._pool


def _approve(workers: _Workers, stop: Stop, store: Store, merged: Study) -> None:
    """Before cells are added with a user's code, see that it still gives those that are there."""
    if not store.study.code:
        return
    cells = CellCounts.of(store)
    adds = not cells.complete or not same_definition(store.study, merged)
    if cells.done and (adds or has_unhashed_code(store.study.code)):
        from orchestrator.execution.driver import compute_in_memory

        recheck(store, merged, lambda study, pieces: compute_in_memory(study, pieces, workers.start(merged), stop))


def _grown_by_proposals(held: Lease, store: Store) -> Store | None:
    """The store with the inputs that its kind proposes next, if there are any. Failed cells must be mended first."""
    if store.study.kind.propose is None or (cells := CellCounts.of(store)).failed:
        return None
    study = with_proposals(store.study, Results.of(store, derive_summaries(store), cells).dataset)
    if study is None:
        held.write(replace(Findings.read(store), proposals_ended=True).as_file(store))
        return None
    growth.rebuild(held, store, study)
    return Store(store.location, Store.open(store.location).manifest, study)


def _summarise(held: Lease, store: Store, cells: CellCounts) -> Mapping[str, Summary]:
    """Write the summaries, unless this release has written those of these very cells."""
    stored = cells.done, cells.failed
    record = Published.read(store, stored)
    if record.release == release() and (summaries := record.load_if_whole(store)):
        published.restore_metadata(held, store, record.arrays)
    else:
        published.publish(held, store, summaries := derive_summaries(store), stored, release())
    return summaries


def _stages(
    held: Lease, writer: Writer, before: CellCounts, progress: Progress, retry_failed: bool
) -> Iterator[tuple[Iterable[Piece], int]]:
    """The pieces to compute and their number of cells: at once for a grid, in rounds for an adaptive study."""
    store = writer.store
    if store.study.adaptive is None:
        if cells := before.pending + (before.failed if retry_failed else 0):
            yield missing_in(store, retry_failed=retry_failed), cells
        return
    from studies.adaptive.rounds import rounds

    for number, stage in enumerate(rounds(store.study, store.read), 1):
        pieces = wanted_pieces(store, stage.wanted, retry_failed=retry_failed)
        cells = sum(piece.cells for piece in pieces)
        if pieces or not stage.wanted:
            wanted = writer.journal.cells_done + cells
            held.write(Findings(not stage.wanted, wanted, stage.complexities).as_file(store))
        if pieces:
            progress.stage = f" in round {number}, {stage.open_questions:,} open"
            yield pieces, cells


def _begin(held: Lease, cells_done: int, retry_failed: bool) -> Journal:
    journal = Journal.read(held.location)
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
    held.write(journal.as_file())
    return journal
