"""This machine's cores.

A run starts on threads of this process, which costs no time and opens no socket. It moves to worker
processes if the threads wait for the interpreter lock, or if it is so long that they are worth having
because they are restarted when they die. Those listen on loopback alone, under TLS.
"""

import contextlib
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import psutil
from dask.system import CPU_COUNT
from distributed import Client, SpecCluster
from distributed.comm.inproc import global_manager

from orchestrator.clusters.pool import Pool
from orchestrator.clusters.quiet import WORKER_OPTIONS, QuietWorker, scheduler_settings, throwaway_key
from orchestrator.clusters.reaper import reaper

_LONG_RUN_SECONDS = 300.0
_START_UP_PAYS_SECONDS = 5.0
_BUSY_SHARE = 0.8
_IDLE_WORK = {  # Sampling that only Dask's dashboard shows, and that takes time from the cores.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
}
_log = logging.getLogger("lazychain")


@contextlib.contextmanager
def local_pool(workers: int, *, dashboard: bool) -> Iterator[Pool]:
    with contextlib.ExitStack() as stack:
        yield _LocalPool(stack, workers, dashboard)


class _LocalPool(Pool):
    def __init__(self, stack: contextlib.ExitStack, workers: int, dashboard: bool) -> None:
        self._stack, self._workers, self._may_move = stack, workers, workers > 1 and not dashboard
        self._processes: tuple[Client, subprocess.Popen[bytes]] | None = None
        self._on_processes = False
        self._clocks: list[tuple[float, float]] = []
        # Dask names in-process endpoints by this machine's outward address, and warns if it has none.
        global_manager._ip = global_manager._ip or "127.0.0.1"
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="lazychain-", ignore_cleanup_errors=True))
        options = {"nthreads": workers, "protocol": "inproc://", "memory_limit": 0, "local_directory": scratch}
        client = self._start({"protocol": "inproc://"}, {0: {"cls": _ThreadWorker, "options": options}}, dashboard)
        super().__init__(client, f"{workers} local worker{'s' * (workers > 1)}")
        if dashboard:
            _log.warning("Dashboard: http://127.0.0.1:%s/status", client.cluster.scheduler.http_server.port)

    def resize(self, cpu_seconds_left: float | None) -> None:
        if self._may_move and cpu_seconds_left is not None and self._processes_pay(cpu_seconds_left / self._workers):
            self._may_move, self._processes = False, self._start_processes()
        if self._processes is None:
            return
        client, launcher = self._processes
        if not self._on_processes:
            if launcher.poll() is not None:
                self._processes = None  # They could not start, and the threads carry on.
            elif len(threads := client.nthreads()) == self._workers:
                self.use(client)
                self.threads, self._on_processes = threads, True
        elif launcher.poll() is not None:  # Workers leave for good when their connections drop, and all have.
            self._processes = client, self._launch()

    def waiting_for(self) -> str:
        return "local worker processes to restart"

    def _processes_pay(self, seconds_left: float) -> bool:
        self._clocks = [*self._clocks[-2:], (time.monotonic(), time.process_time())]
        wall, cpu = (last - first for first, last in zip(self._clocks[0], self._clocks[-1], strict=True))
        waiting = len(self._clocks) == 3 and cpu < _BUSY_SHARE * wall * min(self._workers, CPU_COUNT)
        return seconds_left > (_START_UP_PAYS_SECONDS if waiting else _LONG_RUN_SECONDS)

    def _start(self, options: dict[str, Any], workers: dict, dashboard: bool, security: Any = None) -> Client:
        scheduler, settings = scheduler_settings(dashboard=dashboard)
        spec = {"cls": scheduler, "options": settings | options}
        cluster = self._stack.enter_context(
            SpecCluster(workers, spec, security=security, silence_logs=logging.CRITICAL)
        )
        return self._stack.enter_context(Client(cluster, set_as_default=False))

    def _start_processes(self) -> tuple[Client, subprocess.Popen[bytes]]:
        """By Dask's command, since multiprocessing would run the user's script again in each process."""
        security, folder = self._stack.enter_context(throwaway_key())
        self._stack.enter_context(reaper(folder))
        options = {"protocol": "tls://", "host": "127.0.0.1", "port": 0, "security": security}
        client = self._start(options, {}, False, security)
        files = security.get_tls_config_for_role("worker")
        tls = ["--tls-ca-file", files["ca_file"], "--tls-cert", files["cert"], "--tls-key", files["key"]]
        command = [
            sys.executable,
            "-P",
            "-m",
            "distributed.cli.dask_worker",
            client.scheduler.address,
            *WORKER_OPTIONS,
            *tls,
        ]
        command += ["--host", "127.0.0.1", "--nworkers", str(self._workers), "--nthreads", "1", "--memory-limit", "0"]
        command += ["--death-timeout", "20", "--local-directory", str(folder)]
        environment = os.environ | _IDLE_WORK | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._command, self._popen_options = command, {"env": environment, "start_new_session": True, **silent}
        return client, self._launch()

    def _launch(self) -> subprocess.Popen[bytes]:
        launcher = subprocess.Popen(self._command, **self._popen_options)
        self._stack.callback(_kill_tree, launcher)
        return launcher


class _ThreadWorker(QuietWorker):
    async def close(self, *args: Any, **kwargs: Any) -> Any:
        """Do not wait for a task whose result nobody wants."""
        kwargs["executor_wait"] = False
        return await super().close(*args, **kwargs)


def _kill_tree(launcher: subprocess.Popen[bytes]) -> None:
    """Workers hold nothing that is not stored."""
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(launcher.pid)
        for process in (parent, *parent.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    launcher.wait()
