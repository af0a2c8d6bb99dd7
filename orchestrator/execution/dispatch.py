"""Sending tasks to Dask workers, and collecting what comes back."""

import asyncio
import contextlib
import logging
import queue
import secrets
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from orchestrator.clusters.pool import Pool
from orchestrator.errors import UnfinishedError
from orchestrator.execution.pieces import Piece
from orchestrator.execution.shipping import dumps
from orchestrator.execution.work import Outcome, Task, swap_inputs
from orchestrator.release import release
from studies.block import Block
from studies.protocol import Input
from studies.study import Study

_HEAVY_BYTES = 2**18
_HEAVY_KEPT = 16
_MOST_LOSSES = 20
_log = logging.getLogger("lazychain")


@dataclass(frozen=True)
class Reply:
    pieces: list[Piece]
    outcome: Outcome | None = None
    """``None`` if the task was not run, or killed its workers."""
    killed: bool = False


def block_of(study: Study, piece: Piece) -> Block:
    positions = zip(study.kind.cell_axes, piece.positions, strict=True)
    return study.block(**{axis.name: at[0] if axis.role == "single" else at for axis, at in positions})


def _entry_point() -> Callable[..., Any]:
    """A local function travels by value, and tasks as bytes. So the scheduler needs none of our code,
    and a worker without the same code can say so before it unpickles anything."""

    def compute(expected: dict[str, str], payload: bytes, tokens: str, *heavy: bytes) -> Any:
        from distributed import get_worker

        try:
            from orchestrator.execution.work import serve
            from orchestrator.release import release

            found = release()
        except ImportError as error:
            found = {"lazychain": f"none ({error})"}
        differences = [
            f"{key} {found[key]} (here {expected.get(key)})" for key in found if found[key] != expected.get(key)
        ]
        if differences:
            return get_worker().address, str(get_worker().name), ", ".join(differences)
        return serve(payload, dict(zip(tokens.split(), heavy, strict=True)))

    return compute


class Dispatcher:
    def __init__(self, study: Study, pool: Pool) -> None:
        self.study, self._pool = study, pool
        self._compute = _entry_point()
        self._futures: dict[str, tuple[Future, list[Piece]]] = {}
        self._arrived: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._heavy: dict[tuple[str, str], Future] = {}
        self._refused: dict[str, str] = {}
        self._unsent: list[list[Piece]] = []
        self._losses = 0

    @property
    def in_flight(self) -> int:
        return len(self._futures)

    def pieces_in_flight(self) -> list[Piece]:
        return [piece for _, pieces in self._futures.values() for piece in pieces]

    def send(self, pieces: list[Piece], seconds: float, grain: int) -> None:
        client = self._pool.client
        blocks = [block_of(self.study, piece) for piece in pieces]
        heavy = {v.token: v for block in blocks for v in block.coordinates.values() if _is_heavy(v)}
        if heavy:
            stubs = {token: replace(value, arrays={}, details={}) for token, value in heavy.items()}
            blocks = [swap_inputs(block, stubs) for block in blocks]
        payload = dumps(Task(list(zip(pieces, blocks, strict=True)), seconds, grain))
        key = f"lazychain-{secrets.token_hex(16)}"
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shipped = [self._ship(client, value) for value in heavy.values()]
                arguments = release(), payload, " ".join(heavy), *shipped
                future = client.submit(self._compute, *arguments, key=key, workers=self._accepted_workers())
        except ClosedClientError, CancelledError:
            self._pool.note_lost_connection()
            self._unsent.append(pieces)
            return
        self._futures[key] = future, pieces
        assert client.loop is not None
        client.loop.add_callback(self._watch, future)

    def receive(self, timeout: float) -> list[Reply]:
        """Whatever has arrived, waiting up to ``timeout`` for the first. After a lost connection, all the rest too."""
        arrived = []
        with contextlib.suppress(queue.Empty):
            arrived.append(self._arrived.get(timeout=timeout))
        arrived += [self._arrived.get() for _ in range(self._arrived.qsize())]
        replies = [self._reply(self._futures.pop(key)[1], result) for key, result in arrived if key in self._futures]
        if not self._pool.connected:
            self.recall()
            replies += [Reply(pieces) for pieces in (*self._unsent, *(pieces for _, pieces in self._futures.values()))]
            self._futures.clear()
            self._unsent.clear()
        return replies

    def recall(self) -> None:
        """Withdraw the tasks in flight, which on a shared cluster would otherwise run on."""
        for future in (*(future for future, _ in self._futures.values()), *self._heavy.values()):
            future.release()
        self._heavy.clear()

    async def _watch(self, future: Future) -> None:
        try:
            result = await future
        except (Exception, asyncio.CancelledError) as error:
            result = error
        self._arrived.put((str(future.key), result))

    def _reply(self, pieces: list[Piece], result: Any) -> Reply:
        if isinstance(result, Outcome):
            self._losses = 0
            return Reply(pieces, result)
        if isinstance(result, KilledWorker):
            self._heavy.clear()  # The task that held an input may be the one that was blamed.
            return Reply(pieces, killed=True)
        if isinstance(result, OSError | CancelledError | asyncio.CancelledError) and self._may_try_again():
            self._pool.note_lost_connection()
            return Reply(pieces)
        if isinstance(result, BaseException):
            raise UnfinishedError(f"a task could not be run on the cluster: {type(result).__name__}: {result}")
        address, name, differences = result
        if address not in self._refused:
            self._refused[address] = f"worker {name}{'' if name == address else f' at {address}'} has {differences}"
            _log.warning("Refused: %s.", self._refused[address])
        return Reply(pieces)

    def _may_try_again(self) -> bool:
        """An error that outlasts so many new connections, with no result between them, is not the connection's."""
        if self._pool.connected:
            self._losses += 1
        return self._losses <= _MOST_LOSSES

    def _accepted_workers(self) -> list[str] | None:
        if not self._refused:
            return None
        accepted = [address for address in self._pool.threads if address not in self._refused]
        if not accepted:
            reasons = "; ".join(list(self._refused.values())[:3])
            raise UnfinishedError(f"no worker has this release: {reasons}. Install the same versions on the workers.")
        return accepted

    def _ship(self, client: Client, value: Input) -> Future:
        """As a task and not as scattered data, which would be lost with its worker."""
        key = client.id, value.token
        if key not in self._heavy:
            self._heavy[key] = client.submit(bytes, dumps(value), key=f"input-{secrets.token_hex(16)}")
            for old in list(self._heavy)[:-_HEAVY_KEPT]:
                del self._heavy[old]
        return self._heavy[key]


def _is_heavy(value: object) -> bool:
    return isinstance(value, Input) and sum(array.nbytes for array in value.arrays.values()) > _HEAVY_BYTES
