"""Choosing where a study runs. Dask is imported only once there is something to run."""

import contextlib
import importlib.util
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from estimators.errors import InputError
from orchestrator.errors import UnfinishedError

if TYPE_CHECKING:
    from distributed import Client

    from orchestrator.clusters.pool import Pool

MAX_LOCAL_WORKERS = 1024


@dataclass(frozen=True)
class ClusterChoice:
    """At most one of these is given. With none, the study runs on this machine's cores."""

    client: Client | None = None
    workers: int | None = None
    scheduler: str | None = None
    cluster: str | os.PathLike[str] | None = None
    dashboard: bool = False
    quiet: bool = False
    """Turn off Dask's own logging."""

    def __post_init__(self) -> None:
        given = [name for name in ("client", "workers", "scheduler", "cluster") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each say where to run. Give one of them.")
        if self.workers is not None and not 1 <= self.workers <= MAX_LOCAL_WORKERS:
            raise InputError(f"workers must lie between 1 and {MAX_LOCAL_WORKERS}, not {self.workers}.")
        if self.scheduler is not None and ":" not in self.scheduler and not os.path.isfile(self.scheduler):
            raise InputError(f'scheduler "{self.scheduler}" is neither an address such as tls://host:8786 nor a file.')
        if self.client is not None and self.client.asynchronous:
            raise InputError("the client is asynchronous. Pass an ordinary one.")
        if self.dashboard and importlib.util.find_spec("bokeh") is None:
            raise InputError('the dashboard needs Bokeh. From lazychain\'s folder, run: pip install ".[dashboard]"')
        if self.cluster is not None:
            self.cores()  # A bad file is refused before any work.

    @property
    def is_local(self) -> bool:
        return self.client is None and self.scheduler is None and self.cluster is None

    def cores(self) -> int:
        """How many cores there will be, without starting any."""
        if self.cluster is not None:
            from orchestrator.clusters.file import read_cluster_file

            return read_cluster_file(Path(self.cluster)).cores
        if self.is_local:
            from dask.system import CPU_COUNT

            return self.workers or CPU_COUNT
        with self.open(processes=False) as pool:
            return sum(pool.client.nthreads().values())

    @contextlib.contextmanager
    def open(self, *, processes: bool) -> Iterator[Pool]:
        """``processes`` says whether local workers are processes or threads."""
        with self._start(processes) as pool, contextlib.closing(pool):
            yield pool

    @contextlib.contextmanager
    def _start(self, processes: bool) -> Iterator[Pool]:
        from orchestrator.clusters.local import process_pool, thread_pool
        from orchestrator.clusters.pool import Pool
        from orchestrator.clusters.quiet import silence_dask

        if self.quiet:
            silence_dask()
        if self.client is not None:
            yield Pool(self.client, "a client's cluster")
        elif self.scheduler is not None:
            with _connect(self.scheduler) as client:
                yield Pool(client, "a scheduler's cluster")
        elif self.cluster is not None:
            from orchestrator.clusters.file import read_cluster_file
            from orchestrator.clusters.launched import launched_pool

            with launched_pool(read_cluster_file(Path(self.cluster)), dashboard=self.dashboard) as pool:
                yield pool
        else:
            local_pool = process_pool if processes else thread_pool
            with local_pool(self.cores(), dashboard=self.dashboard) as pool:
                yield pool


def _connect(scheduler: str) -> Client:
    from distributed import Client

    from orchestrator.clusters.pool import CONNECT_SECONDS

    try:
        address = json.loads(Path(scheduler).read_bytes())["address"] if os.path.isfile(scheduler) else scheduler
    except ValueError, KeyError, TypeError:
        raise InputError(f"{scheduler} is not a scheduler file: it has no address.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f'scheduler "{address}" cannot be used: {error}') from None
    except (OSError, RuntimeError) as error:
        raise UnfinishedError(f"no Dask scheduler answered at {address}: {error}") from None
