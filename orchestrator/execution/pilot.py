"""What a run would cost, from a short pilot in this process. Nothing is written."""

import math
import random
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numcodecs
import numpy as np
from dask.utils import format_bytes

from estimators.display import Printable, Table, counted, duration
from estimators.errors import InputError
from orchestrator.execution.backlog import MAX_TASK_CELLS, task_seconds
from orchestrator.execution.dispatch import block_of
from orchestrator.execution.pieces import Piece
from orchestrator.execution.plan import missing_pieces
from orchestrator.execution.work import blas
from orchestrator.store import layout
from orchestrator.store.code import with_code
from orchestrator.store.location import Location
from orchestrator.store.merging import merge
from orchestrator.store.regrid import Regrid
from orchestrator.store.store import Store
from studies.block import Block
from studies.grid import Box, boxes
from studies.study import Study

_PILOT_SECONDS = 4.0
_MOST_GROUPS = 48
_FIRST_LENGTH = 10**5
_START_UP_SECONDS = 2.0


@dataclass(frozen=True, repr=False)
class Forecast(Printable):
    """What a run would cost."""

    cells_total: int
    cells_reused: int
    cells_new: int
    cpu_seconds: float
    wall_seconds: float | None
    """``None`` where there are no workers to count."""
    cores: int
    task_memory_bytes: int
    disk_bytes: int
    extrapolated: bool
    """The longest trajectories were too slow to try, and are taken to cost in proportion to their length."""

    def tables(self) -> list[Table]:
        bound = "at most " if self.extrapolated else ""
        wall = "unknown: no workers" if self.wall_seconds is None else bound + duration(self.wall_seconds)
        lines = [
            ("cells reused", f"{self.cells_reused:,}"),
            ("cells new", f"{self.cells_new:,}"),
            ("CPU time", bound + duration(self.cpu_seconds)),
            (f"wall time on {counted(self.cores, 'core')}", wall),
            ("memory a task", format_bytes(self.task_memory_bytes)),
            ("disk", format_bytes(self.disk_bytes)),
        ]
        return [Table(["forecast", "value"], lines)]

    def remarks(self) -> list[str]:
        return ["Times come from a pilot on this machine. Nothing was written."]


@dataclass(frozen=True)
class _Trial:
    seconds: float
    """For the whole piece."""
    peak_bytes: int
    disk_bytes_a_cell: float
    extrapolated: bool


def pilot_forecast(study: Study, location: Location, *, cores: int, retry_failed: bool = False) -> Forecast:
    if study.adaptive is not None:
        raise InputError("what an auto study costs depends on what it finds, so it has no forecast. Use --time-limit.")
    study, groups, reused = _plan(study, location, retry_failed)
    everything = list(groups)
    tried = random.Random(0).sample(everything, min(len(everything), _MOST_GROUPS + 1))
    pieces = [replace(group, replicates=group.replicates and range(groups[group])) for group in tried]
    with blas().limit(limits=1):
        for piece in pieces[:1]:  # Once untimed, to compile.
            _try(study, piece, 0, cores)
        pieces = pieces[1:] if len(everything) > _MOST_GROUPS else pieces
        trials = [_try(study, piece, _PILOT_SECONDS / len(pieces), cores) for piece in pieces]
    covered = sum(group.cells * count for group, count in groups.items())
    cpu_seconds = sum(trial.seconds for trial in trials) * covered / max(1, sum(piece.cells for piece in pieces))
    on_disk = np.mean([trial.disk_bytes_a_cell for trial in trials]) * study.cells if trials else 0
    parallel = min(cores, sum(groups.values()))
    return Forecast(
        cells_total=study.cells,
        cells_reused=reused,
        cells_new=study.cells - reused,
        cpu_seconds=cpu_seconds,
        wall_seconds=_START_UP_SECONDS + cpu_seconds / max(1, parallel) if cores else None,
        cores=cores,
        task_memory_bytes=max((trial.peak_bytes for trial in trials), default=0),
        disk_bytes=int(on_disk)
        + sum(a.nbytes for values in study.inputs.values() for v in values for a in v.arrays.values()),
        extrapolated=any(trial.extrapolated for trial in trials),
    )


def _plan(study: Study, location: Location, retry_failed: bool) -> tuple[Study, Counter[Piece], int]:
    """The study that the store would hold; the replicates missing of each one-replicate piece; the cells done."""
    old = Store.find(location)
    if old is not None:
        study = with_code(merge(location, old.whole_study(), study), [])
    regrid = old and Regrid(old, study.kind, study.axes)

    def status(box: Box) -> np.ndarray | None:
        return None if regrid is None else regrid.read("status", box)

    tiles = boxes(dict(zip(study.kind.dims, study.shape, strict=True)), layout.tile_extents(study))
    groups = Counter[Piece]()
    for piece in missing_pieces(study.kind, tiles, status, retry_failed=retry_failed):
        groups[replace(piece, replicates=piece.replicates and range(1))] += piece.count
    return study, groups, 0 if old is None else old.count_cells()[0]


def _try(study: Study, piece: Piece, seconds: float, cores: int) -> _Trial:
    set_up = None
    for block, stretch in _shortened(block_of(study, piece.split(study.kind.grain)[0])):  # noqa: B007
        first, taken = _timed(block), _timed(block)
        if set_up is None:  # The first call also makes the exact values and tables that later ones find cached.
            set_up = max(0.0, first - taken)
        if taken > 1:
            break
    most = min(piece.count, max(1, MAX_TASK_CELLS * piece.count // piece.cells))
    while taken < seconds / 3 and len(block.replicates) < most:
        count = min(most, math.ceil(seconds / 2 / taken) * len(block.replicates))
        block = replace(block, replicates=range(count))
        taken = _timed(block)
    each = taken * stretch / len(block.replicates)
    tracemalloc.start()
    values = block.compute()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    in_task = min(most, max(len(block.replicates), task_seconds(cores) / each)) / len(block.replicates)
    results = sum(array.nbytes for array in values.values())
    codec = numcodecs.Blosc("lz4")
    packed = sum(len(codec.encode(np.ascontiguousarray(array))) for array in values.values())
    cells = len(block.replicates) * piece.cells // piece.count
    return _Trial(each * piece.count + (set_up or 0), int(peak + 2 * results * in_task), packed / cells, stretch > 1)


def _shortened(block: Block) -> Iterator[tuple[Block, float]]:
    """The block with its lengths capped ever higher, and at last whole; each with what it was shortened by."""
    lengths = block.coordinates.get("length")
    cap = _FIRST_LENGTH
    while isinstance(lengths, np.ndarray) and cap < lengths.max():
        capped = np.unique(np.minimum(lengths, cap))
        yield replace(block, coordinates={**block.coordinates, "length": capped}), lengths.max() / cap
        cap *= 4 if cap < 10**9 else 1000
    yield block, 1.0


def _timed(block: Block) -> float:
    started = time.perf_counter()
    block.compute()
    return time.perf_counter() - started
