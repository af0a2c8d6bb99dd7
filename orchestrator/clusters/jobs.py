"""Batch queues, through dask-jobqueue: lifetimes from the walltime, and replacing jobs that end."""

import logging
import math
import re
import shlex
import sys
import time
from collections.abc import Callable
from typing import Any

import dask.config
from distributed import Client

from estimators.errors import InputError
from orchestrator.clusters.file import ClusterFile
from orchestrator.clusters.internals import add_job_under_new_name, give_up_unsubmitted_jobs
from orchestrator.clusters.pool import Pool
from orchestrator.clusters.quiet import WORKER_OPTIONS, scheduler_settings
from orchestrator.clusters.script import quoted_folder, quoted_program, quoting_job
from orchestrator.errors import UnfinishedError

_GONE_AFTER_SECONDS = 10.0
_WORK_FOR_A_JOB_SECONDS = 120.0


def walltime_seconds(walltime: object, queue: str) -> float:
    """Read ``[D-]HH:MM:SS``, and the shorter forms as the queue itself does."""
    match = re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", str(walltime).strip())
    if match is None:
        raise InputError(f'walltime "{walltime}" is not a time. Write it as HH:MM:SS.')
    days, parts = match[1], [int(part) for part in match[2].split(":")]
    if days is not None or len(parts) == 3 or (len(parts) == 2 and queue in ("lsf", "oar")):
        units = [3600, 60, 1]
    else:
        units = [60, 1] if len(parts) == 2 else [{"slurm": 60, "lsf": 60, "oar": 3600}.get(queue, 1)]
    return int(days or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))


def job_options(cluster_class: Any, given: dict[str, Any], *, dashboard: bool) -> dict[str, Any]:
    """The file's options, with ours added."""
    queue = given.get("config_name") or cluster_class.job_cls.config_name

    def setting(key: str) -> Any:
        return given.get(key, dask.config.get(f"jobqueue.{queue}.{key}", None))

    arguments = [*(setting("worker_extra_args") or []), *WORKER_OPTIONS]
    if setting("walltime") and not any(str(argument).startswith("--lifetime") for argument in arguments):
        # A worker that leaves in time is not counted as a death against the tasks that it holds.
        walltime = walltime_seconds(setting("walltime"), queue)
        margin = min(max(60.0, walltime / 50), walltime / 4)
        arguments += (
            ["--lifetime", f"{walltime - 1.5 * margin:.0f}s", "--lifetime-stagger", f"{margin / 2:.0f}s"]
            if walltime
            else []
        )
    scheduler, settings = scheduler_settings(dashboard=dashboard)
    paths = {"python": quoted_program(setting("python") or sys.executable)}
    if setting("local_directory"):
        paths["local_directory"] = quoted_folder(str(setting("local_directory")))
    return (
        {"processes": setting("processes") or setting("cores"), "silence_logs": logging.CRITICAL}
        | given
        | paths
        | {
            "worker_extra_args": arguments,
            # Else a folder of the user's named "studies" could hide our package from the workers.
            "job_script_prologue": ["export PYTHONSAFEPATH=1", *(setting("job_script_prologue") or [])],
            "job_cls": quoting_job(cluster_class.job_cls),
            "scheduler_cls": scheduler,
            "scheduler_options": (setting("scheduler_options") or {}) | settings,
        }
    )


class JobPool(Pool):
    """Dask's own adaptivity sees only the tasks in flight. This sizes the cluster by all the work left."""

    def __init__(self, client: Client, file: ClusterFile, on_death: Callable[[list[list[str]]], None]) -> None:
        super().__init__(client, file.cluster)
        self._cluster, self._file, self._on_death = client.cluster, file, on_death
        self._last_seen: dict[str, float] = {}

    def resize(self, cpu_seconds_left: float | None) -> None:
        cluster, (least, most) = self._cluster, self._file.limits
        jobs_worth = math.ceil((cpu_seconds_left or 0) / _WORK_FOR_A_JOB_SECONDS / (self._file.cores / most))
        try:
            cluster.sync(self._keep, min(most, max(least, jobs_worth, 1)))
        except (OSError, RuntimeError, ValueError) as error:
            give_up_unsubmitted_jobs(cluster)
            raise UnfinishedError(f"a job could not be submitted to {self.description}: {error}") from None
        finally:
            self._on_death([[*shlex.split(job.cancel_command), job.job_id] for job in self._jobs()])

    def waiting_for(self) -> str:
        numbers = ", ".join(job.job_id for job in self._jobs()[:10])
        return f"{self.description} jobs {numbers} to start. If they have left the queue, read their logs"

    def _jobs(self) -> list[Any]:
        return [job for job in list(self._cluster.workers.values()) if job.job_id]

    async def _keep(self, wanted: int) -> None:
        """Replace jobs whose workers have left, withdraw queued ones that are not needed, and submit more."""
        cluster, now = self._cluster, time.monotonic()
        specs = cluster.worker_spec
        for worker in cluster.scheduler.workers.values():
            self._last_seen[worker.name if worker.name in specs else worker.name.rpartition("-")[0]] = now
        for name in [name for name in specs if now - self._last_seen.get(name, now) > _GONE_AFTER_SECONDS]:
            del specs[name]
        for name in [name for name in specs if name not in self._last_seen][: max(0, len(specs) - wanted)]:
            del specs[name]
        while len(specs) < wanted:
            add_job_under_new_name(cluster)
        await cluster
