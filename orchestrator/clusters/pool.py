"""A pool of workers: a Dask client, and whatever keeps its cluster at the right size."""

import time

from distributed import Client

from orchestrator.errors import UnfinishedError

_POLL_SECONDS = 0.5


class Pool:
    """A cluster that someone else manages."""

    def __init__(self, client: Client, description: str) -> None:
        self.client, self.description = client, description
        self.threads: dict[str, int] = {}
        """By worker's address."""
        self._polled = -_POLL_SECONDS

    @property
    def slots(self) -> int:
        return sum(self.threads.values())

    def tend(self, cpu_seconds_left: float | None) -> None:
        """Called often while a study runs."""
        if time.monotonic() - self._polled < _POLL_SECONDS:
            return
        try:
            if self.client.status != "running":
                raise OSError(f"the client is {self.client.status}")
            self.threads = self.client.nthreads()
        except OSError as error:
            raise UnfinishedError(f"the connection to the Dask scheduler was lost: {error}") from None
        self.resize(cpu_seconds_left)
        self._polled = time.monotonic()

    def resize(self, cpu_seconds_left: float | None) -> None:
        """Start or stop workers, in a pool that manages its own."""

    def waiting_for(self) -> str:
        return f"workers to join the scheduler at {self.client.scheduler.address}"
