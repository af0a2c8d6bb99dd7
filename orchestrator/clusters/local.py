"""This machine's cores, as threads of this process or as worker processes.

Threads start at once and open no socket. Processes take a few seconds, but share no interpreter lock and are
restarted when they die. They listen on loopback alone, under TLS.
"""

import contextlib
import logging
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from distributed import Client, Security, SpecCluster

from estimators.display import counted
from orchestrator.clusters.internals import name_in_process_endpoints_by_loopback
from orchestrator.clusters.pool import Pool
from orchestrator.clusters.quiet import WORKER_OPTIONS, QuietWorker, scheduler_settings, throwaway_key
from orchestrator.clusters.reaper import reaper
from orchestrator.errors import UnfinishedError
from studies.study import Study

_MANY_BLOCKS = 2000
_MOST_THREADS = 4
_MANY_CELLS = 10**5
_IDLE_WORK = {  # Sampling that only Dask's dashboard shows, and that takes time from the cores.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
}
_log = logging.getLogger("lazychain")


def needs_processes(study: Study, workers: int) -> bool:
    """A user's code may crash. Ours releases the interpreter lock, but the Python around it is too much for threads
    where there are thousands of small blocks, or many cores to keep busy."""
    if study.code:
        return True
    blocks = math.prod(len(study.axes[axis.name]) for axis in study.kind.axes if axis.role == "single")
    return (workers > 1 and blocks >= _MANY_BLOCKS) or (workers > _MOST_THREADS and study.cells >= _MANY_CELLS)


@contextlib.contextmanager
def thread_pool(workers: int, *, dashboard: bool) -> Iterator[Pool]:
    name_in_process_endpoints_by_loopback()
    with tempfile.TemporaryDirectory(prefix="lazychain-", ignore_cleanup_errors=True) as scratch:
        options = {"nthreads": workers, "protocol": "inproc://", "memory_limit": 0, "local_directory": scratch}
        spec = {0: {"cls": _ThreadWorker, "options": options}}
        with _client({"protocol": "inproc://"}, spec, dashboard=dashboard) as client:
            yield Pool(client, counted(workers, "local worker"))


@contextlib.contextmanager
def process_pool(workers: int, *, dashboard: bool) -> Iterator[Pool]:
    with throwaway_key() as (security, folder), reaper(folder):
        options = {"protocol": "tls://", "host": "127.0.0.1", "port": 0, "security": security}
        with _client(options, {}, dashboard=dashboard, security=security) as client:
            pool = _ProcessPool(client, workers, security, folder)
            try:
                yield pool
            finally:
                pool.kill()


@contextlib.contextmanager
def _client(
    options: dict[str, Any], workers: dict, *, dashboard: bool, security: Security | None = None
) -> Iterator[Client]:
    scheduler, settings = scheduler_settings(dashboard=dashboard)
    spec = {"cls": scheduler, "options": settings | options}
    with (
        SpecCluster(workers, spec, security=security, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        if dashboard:
            _log.warning("Dashboard: http://127.0.0.1:%s/status", cluster.scheduler.http_server.port)
        yield client


class _ThreadWorker(QuietWorker):
    async def close(self, *args: Any, **kwargs: Any) -> Any:
        """Do not wait for a task whose result nobody wants."""
        kwargs["executor_wait"] = False
        return await super().close(*args, **kwargs)


class _ProcessPool(Pool):
    """Started by Dask's command, since multiprocessing would run the user's script again in each process."""

    usual_wait_seconds = 30.0

    def __init__(self, client: Client, workers: int, security: Security, folder: Path) -> None:
        super().__init__(client, counted(workers, "local worker"))
        files = security.get_tls_config_for_role("worker")
        self._command = [
            *(sys.executable, "-P", "-m", "distributed.cli.dask_worker", client.scheduler.address, *WORKER_OPTIONS),
            *("--tls-ca-file", files["ca_file"], "--tls-cert", files["cert"], "--tls-key", files["key"]),
            *("--host", "127.0.0.1", "--nworkers", str(workers), "--nthreads", "1", "--memory-limit", "0"),
            *("--death-timeout", "20", "--local-directory", str(folder)),
        ]
        self._log_file = folder / "workers.log"
        self._has_worked = False
        self._launch()

    def resize(self, cpu_seconds_left: float | None) -> None:
        self._has_worked = self._has_worked or bool(self.threads)
        if self._launcher.poll() is None:
            return
        if not self._has_worked:
            last_lines = self._log_file.read_text(errors="replace").strip().splitlines()[-3:]
            raise UnfinishedError("the local worker processes could not start: " + "\n".join(last_lines))
        self._has_worked = False
        self._launch()  # Workers leave for good when their connections drop, and all have.

    def waiting_for(self) -> str:
        return "local worker processes to start"

    def kill(self) -> None:
        """Workers hold nothing that is not stored."""
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self._launcher.pid)
            for process in (parent, *parent.children(recursive=True)):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        self._launcher.wait()

    def _launch(self) -> None:
        environment = os.environ | _IDLE_WORK | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with self._log_file.open("wb") as log:
            self._launcher = subprocess.Popen(
                self._command, env=environment, start_new_session=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
