"""What a worker does with a task: compute its pieces until the time is up, and hand back the rest.

No model of cost is needed. A piece starts with a few replicates, and later batches are sized by what
those took. Workers never see the store or the user's files.
"""

import itertools
import pickle
import threading
import time
import traceback
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from estimators.processor import processor
from orchestrator.clusters.tls import isolate_tls_errors
from orchestrator.execution.pieces import Finished, Piece
from studies.block import Block
from studies.protocol import Input

_GROWTH = 32
_heavy_inputs: dict[str, Input] = {}
_heavy_lock = threading.Lock()


@dataclass(frozen=True)
class Task:
    pieces: Sequence[tuple[Piece, Block]]
    seconds: float
    grain: int


@dataclass
class Outcome:
    finished: list[Finished] = field(default_factory=list)
    left: list[Piece] = field(default_factory=list)
    cpu_seconds: float = 0.0


def serve(payload: bytes, heavy: Mapping[str, bytes]) -> Outcome:
    """Run a pickled task. Large inputs come apart from it, by token, so that each is sent to a worker once."""
    isolate_tls_errors()
    task: Task = pickle.loads(payload)
    with _heavy_lock:
        for token in heavy.keys() - _heavy_inputs.keys():
            _heavy_inputs[token] = pickle.loads(heavy[token])
        inputs = {token: _heavy_inputs[token] for token in heavy}
        for token in [token for token in _heavy_inputs if token not in inputs][:-4]:
            del _heavy_inputs[token]
    if inputs:
        task = replace(task, pieces=[(piece, swap_inputs(block, inputs)) for piece, block in task.pieces])
    blas().limit(limits=1)
    return work(task)


@cache
def blas() -> ThreadpoolController:
    """BLAS gives other last bits with other numbers of threads. SciPy loads a copy of its own."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


def swap_inputs(block: Block, by_token: Mapping[str, Input]) -> Block:
    coordinates = {k: by_token.get(v.token, v) if isinstance(v, Input) else v for k, v in block.coordinates.items()}
    return replace(block, coordinates=coordinates)


def work(task: Task) -> Outcome:
    started, cpu_before, outcome = time.perf_counter(), time.thread_time(), Outcome()
    outcome.finished = _compute_together(task, started + task.seconds)
    queue = deque((piece, piece, block, task.grain) for piece, block in task.pieces[len(outcome.finished) :])
    while queue:
        left = task.seconds - (time.perf_counter() - started)
        if left <= 0 and outcome.finished:
            break
        piece, whole, block, most = queue.popleft()
        if piece.seconds_each is not None:
            most = max(1, int(left / piece.seconds_each) // task.grain) * task.grain
        batch, rest = piece.split(most)
        finished = _compute(batch, _narrow(block, whole, batch))
        halves = batch.halves() if finished.values is None else []
        if rest is not None:
            # A short batch is mostly overhead, and the first may have compiled, so neither gives a replicate's cost.
            is_typical = bool(outcome.finished) and finished.seconds > task.seconds / _GROWTH
            measured = finished.values is not None and is_typical
            rest = replace(rest, seconds_each=finished.seconds / batch.count if measured else None)
            following = batch.count * (_GROWTH if finished.seconds <= task.seconds / _GROWTH else 1)
            queue.appendleft((rest, whole, block, task.grain if finished.values is None else following))
        if halves:  # Narrow an error down to the cells that raise it.
            queue.extendleft((replace(half, seconds_each=None), whole, block, half.count) for half in reversed(halves))
        else:
            outcome.finished.append(finished)
    outcome.left = [piece for piece, *_ in queue]
    outcome.cpu_seconds = time.thread_time() - cpu_before
    return outcome


def _compute_together(task: Task, deadline: float) -> list[Finished]:
    """The task's first pieces, in growing batches, if the kind can do that."""
    finished: list[Finished] = []
    many, size = task.pieces[0][1].kind.compute_many, 1
    while many and (batch := task.pieces[len(finished) : len(finished) + size]) and time.perf_counter() < deadline:
        batch = list(next(itertools.groupby(batch, lambda item: item[0].shared))[1])
        started, blocks = time.perf_counter(), [block for _, block in batch]
        try:
            results = [block.checked(values) for block, values in zip(blocks, many(blocks), strict=True)]
        except Exception:
            if all(_compute(piece, block).values is not None for piece, block in batch):
                raise  # No cell is to blame, so the fault is in compute_many.
            break  # The cells that fail are found one by one.
        each = (time.perf_counter() - started) / len(batch)
        for (piece, _), values in zip(batch, results, strict=True):
            finished.append(Finished(piece, values, each, processor=processor()))
        size = max(1, min(8 * size, int((deadline - time.perf_counter()) / each)))
    return finished


def _compute(piece: Piece, block: Block) -> Finished:
    started = time.perf_counter()
    try:
        values = block.compute()
    except Exception as error:
        message = f"{type(error).__name__}: {error}"[:500]
        return Finished(piece, None, time.perf_counter() - started, message, traceback.format_exc())
    return Finished(piece, values, time.perf_counter() - started, processor=processor())


def _narrow(block: Block, whole: Piece, part: Piece) -> Block:
    """The block of a part of the piece whose block is given."""
    coordinates: dict[str, Any] = dict(block.coordinates)
    names = (axis.name for axis in block.kind.axes if axis.role == "shared")
    for name, all_positions, positions in zip(names, whole.shared, part.shared, strict=True):
        if positions != all_positions:
            coordinates[name] = coordinates[name][np.isin(all_positions, positions)]
    return replace(block, coordinates=coordinates, replicates=part.replicates or block.replicates)
