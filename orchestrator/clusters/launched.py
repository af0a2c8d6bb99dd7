"""Clusters that a cluster file starts. They speak TLS with a throwaway key, and end with the run."""

import contextlib
import inspect
import logging
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster, Security
from distributed.deploy import Cluster

from estimators.errors import InputError
from orchestrator.clusters.file import ClusterFile
from orchestrator.clusters.jobs import JobPool, job_options
from orchestrator.clusters.pool import Pool
from orchestrator.clusters.quiet import scheduler_settings, throwaway_key
from orchestrator.clusters.reaper import reaper
from orchestrator.clusters.script import check_key_folder

_RESCALE_SECONDS = 5.0
_log = logging.getLogger("lazychain")


@contextlib.contextmanager
def launched_pool(file: ClusterFile, *, dashboard: bool) -> Iterator[Pool]:
    cluster_class, options = file.cluster_class(), dict(file.options)
    with contextlib.ExitStack() as stack:
        if hasattr(cluster_class, "job_cls"):
            # Jobs read the key from a file, so its folder must be on a file system that they share.
            shared = Path(options.pop("shared_temp_directory", ".")).expanduser()
            check_key_folder(str(shared.absolute()))
            security, folder = stack.enter_context(throwaway_key(shared))
            on_death = stack.enter_context(reaper(folder))
            options = job_options(cluster_class, options, dashboard=dashboard) | {"security": security}
            client = _connect(stack, file, options, dashboard)
            yield JobPool(client, file, on_death)
        else:
            client = _connect(stack, file, _other_options(cluster_class, dashboard) | options, dashboard)
            least, most = file.limits
            if least == most:
                yield _FixedPool(client, file.cluster, most)
            else:
                client.cluster.adapt(minimum=least, maximum=most)
                yield Pool(client, file.cluster)


class _FixedPool(Pool):
    """Dask drops a worker that has been away for a while, and starts another only when it is asked to scale."""

    def __init__(self, client: Client, description: str, size: int) -> None:
        super().__init__(client, description)
        self._cluster, self._size, self._scaled = client.cluster, size, -math.inf

    def resize(self, cpu_seconds_left: float | None) -> None:
        if len(self.threads) < self._size and time.monotonic() - self._scaled > _RESCALE_SECONDS:
            self._cluster.scale(self._size)
            self._scaled = time.monotonic()


def _other_options(cluster_class: type[Cluster], dashboard: bool) -> dict[str, Any]:
    options: dict[str, Any] = {"security": Security.temporary(), "n_workers": 0, "silence_logs": logging.CRITICAL}
    if issubclass(cluster_class, LocalCluster):
        options |= {"threads_per_worker": 1, "scheduler_kwargs": scheduler_settings(dashboard=dashboard)[1]}
    accepted = inspect.signature(cluster_class).parameters
    return {key: value for key, value in options.items() if key in accepted or key == "security"}


def _connect(stack: contextlib.ExitStack, file: ClusterFile, options: dict[str, Any], dashboard: bool) -> Client:
    try:
        cluster = stack.enter_context(file.cluster_class()(**options))
    except (TypeError, ValueError, RuntimeError) as error:
        reason = str(error).partition("job_kwargs=")[0].strip()  # What follows repeats every option.
        raise InputError(f'cluster "{file.cluster}" could not start: {reason}') from None
    if cluster.scheduler_address.startswith(("tcp://", "ws://", "ucx://")):
        raise InputError(f'cluster "{file.cluster}" did not use TLS, so anyone could run code on it. It was closed.')
    if dashboard:
        _log.warning("Dashboard: http://127.0.0.1:%s/status", cluster.scheduler_info["services"]["dashboard"])
    return stack.enter_context(Client(cluster, set_as_default=False))
