"""Schedulers and workers that offer nothing unasked. Whoever reaches a scheduler can run code on it."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distributed import Scheduler, Security, Worker

from orchestrator.clusters.tls import isolate_tls_errors

WORKER_OPTIONS = ["--no-dashboard", "--worker-class", f"{__name__}.QuietWorker"]

isolate_tls_errors()  # Every driver, nanny and worker that lazychain starts imports this module before it connects.


class QuietScheduler(Scheduler):
    """Dask starts a plain HTTP server even when its dashboard is off. This starts none."""

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


class QuietWorker(Worker):
    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        pass


def silence_dask() -> None:
    """Dask logs a traceback for each lost connection. The driver says what matters, once."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).handlers, logging.getLogger(name).propagate = [logging.NullHandler()], False


def scheduler_settings(*, dashboard: bool) -> tuple[type[Scheduler], dict[str, Any]]:
    """A scheduler's class and options. A dashboard, which has no login, listens on loopback alone."""
    if dashboard:
        return Scheduler, {"dashboard": True, "dashboard_address": "127.0.0.1:0"}
    return QuietScheduler, {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


@contextlib.contextmanager
def throwaway_key(parent: Path | None = None) -> Iterator[tuple[Security, Path]]:
    """TLS settings for one cluster, with their key in a folder that only this user can enter."""
    temporary = Security.temporary()
    with tempfile.TemporaryDirectory(prefix=".lazychain-", dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        certificate, key = folder / "certificate.pem", folder / "key.pem"
        certificate.write_text(temporary.tls_ca_file)
        key.touch(0o600)
        key.write_text(temporary.tls_worker_key)
        roles = ("client", "scheduler", "worker")
        files = {f"tls_{role}_cert": str(certificate) for role in roles} | {
            f"tls_{role}_key": str(key) for role in roles
        }
        yield Security(require_encryption=True, tls_ca_file=str(certificate), **files), folder
