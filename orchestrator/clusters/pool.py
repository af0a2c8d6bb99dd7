"""A pool of workers: a Dask client, and whatever keeps its cluster at the right size."""

import contextlib
import logging
import time

from distributed import Client

from orchestrator.errors import UnfinishedError

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5
_REFUSED_SECONDS = 30.0
_UNREACHABLE_SECONDS = 900.0
_log = logging.getLogger("lazychain")


class Pool:
    """A cluster that someone else manages."""

    usual_wait_seconds = 3.0
    """How long it may have no workers before the user is told."""

    def __init__(self, client: Client, description: str) -> None:
        self.description = description
        self.threads: dict[str, int] = {}
        """By worker's address."""
        self._polled = -_POLL_SECONDS
        self._reconnection = contextlib.ExitStack()
        self._lost_at: float | None = None
        self.use(client)

    @property
    def slots(self) -> int:
        return sum(self.threads.values())

    @property
    def connected(self) -> bool:
        return self._lost_at is None

    def use(self, client: Client) -> None:
        self.client, self._address = client, client.scheduler.address

    def note_lost_connection(self) -> None:
        if self._lost_at is None:
            self._lost_at, self.threads = time.monotonic(), {}

    def tend(self, cpu_seconds_left: float | None) -> None:
        """Called often while a study runs."""
        if time.monotonic() - self._polled < _POLL_SECONDS:
            return
        if self._lost_at is not None:
            self._reconnect(time.monotonic() - self._lost_at)
        elif self.client.status != "running":
            self.note_lost_connection()
        else:
            try:
                self.threads = self.client.nthreads()
                self.resize(cpu_seconds_left)
            except OSError:
                self.note_lost_connection()
        self._polled = time.monotonic()

    def resize(self, cpu_seconds_left: float | None) -> None:
        """Start or stop workers, in a pool that manages its own."""

    def waiting_for(self) -> str:
        return f"workers to join the scheduler at {self._address}"

    def close(self) -> None:
        self._reconnection.close()

    def _reconnect(self, seconds_lost: float) -> None:
        """With a new client. Dask's own second try keeps the old name, which the scheduler may yet forget."""
        try:
            client = Client(self._address, security=self.client.security, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            # A host that answers with a refusal has no scheduler. One that is silent may be behind a broken link.
            refused = "ConnectionRefusedError" in str(error.__cause__)
            if seconds_lost > (_REFUSED_SECONDS if refused else _UNREACHABLE_SECONDS):
                raise UnfinishedError(f"the connection to the Dask scheduler was lost: {error}.") from None
            _log.warning("The scheduler at %s does not answer. Trying again.", self._address)
            return
        self._reconnection.close()
        self._reconnection.callback(client.close)
        self.use(client)
        self._lost_at = None
        _log.warning("The connection to the scheduler dropped, and has been made again.")
