"""Running, resuming and forecasting studies from Python."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.clusters.choice import ClusterChoice
from orchestrator.execution.stop import Stop
from orchestrator.results import loaded_if_small
from orchestrator.running import execute
from orchestrator.store.code import with_code
from orchestrator.store.location import Location, StorageOptions, StorePath, locate
from orchestrator.store.store import Store
from studies.definition import load_study
from studies.study import Study, StudySource

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

    from orchestrator.execution.pilot import Forecast

_log = logging.getLogger("lazychain")


def run(
    study: StudySource | None,
    store: StorePath,
    client: Client | None = None,
    *,
    workers: int | None = None,
    cluster: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    dashboard: bool = False,
    time_limit_seconds: float | None = None,
    retry_failed: bool = False,
    plugins: Sequence[str | os.PathLike[str]] = (),
    storage_options: StorageOptions | None = None,
) -> xr.Dataset:
    """Compute the cells of a study that a store lacks, and return all the results.

    Ctrl-C stores what is finished before it raises. If cells fail or time runs out, a warning is logged and what
    there is comes back. A script needs no ``if __name__ == "__main__"`` guard.

    Parameters
    ----------
    study : Study, dict, str or path
        What ``define`` returns, a dict of settings with a ``kind``, a TOML file, or the name of a shipped example.
    store : str or path
        A folder, or a URL such as ``s3://bucket/study.zarr``. A store that exists is resumed or grown.
    client : distributed.Client, optional
        Run on your own Dask cluster. Give at most one of ``client``, ``workers``, ``cluster`` and ``scheduler``.
    workers : int, optional
        Run on this many local cores. By default, on all that are available.
    cluster : str or path, optional
        A cluster file, to start jobs on SLURM or another queue.
    scheduler : str, optional
        The address or the scheduler file of a running Dask scheduler.
    dashboard : bool
        Serve Dask's dashboard on this machine's loopback address.
    time_limit_seconds : float, optional
        Stop cleanly after this long.
    retry_failed : bool
        Compute failed cells again.
    plugins : list of paths
        Files of your own code that the store uses and ``study`` does not name.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    xarray.Dataset
        The whole study, as ``open`` gives it.

    Examples
    --------
    >>> study = lazychain.define("transition-matrix", chain="m2", alpha=[0, 0.5], replicates=200)
    >>> results = lazychain.run(study, "m2.zarr")
    >>> results.sample_complexity_verdict.values.ravel().tolist()
    ['bracketed', 'bracketed']
    """
    result = execute(
        None if study is None else load_study(study),
        locate(store, storage_options),
        ClusterChoice(client, workers, scheduler, cluster, dashboard),
        Stop(time_limit_seconds),
        retry_failed=retry_failed,
        plugins=[Path(file) for file in plugins],
    )
    if result.outcome == "interrupted":
        raise KeyboardInterrupt
    if result.outcome != "complete":
        counts = result.cells.done, result.cells.total, result.cells.failed
        _log.warning("%s: %d of %d cells are done, and %d failed (%s).", store, *counts, result.outcome)
    return loaded_if_small(result.results.dataset)


def resume(store: StorePath, client: Client | None = None, **options: Any) -> xr.Dataset:
    """Compute the cells that a store lacks, or whose chunks are damaged, for the study that it holds.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    client : distributed.Client, optional
        As for ``run``.
    **options
        The other keywords of ``run``. A study that uses your own code needs its files as ``plugins``.

    Returns
    -------
    xarray.Dataset
        The whole study, as ``open`` gives it.

    Examples
    --------
    >>> study = lazychain.define("pi-min", chain="m2", replicates=100)
    >>> _ = lazychain.run(study, "m2.zarr", time_limit_seconds=0.001)
    >>> bool(lazychain.resume("m2.zarr").status.all())
    True
    """
    return run(None, store, client, **options)


def forecast(
    study: StudySource | None,
    store: StorePath,
    client: Client | None = None,
    *,
    workers: int | None = None,
    cluster: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    plugins: Sequence[str | os.PathLike[str]] = (),
    storage_options: StorageOptions | None = None,
) -> Forecast:
    """Forecast what ``run`` would cost, from a pilot of a few seconds, as ``--dry-run`` does. Nothing is written.

    Parameters
    ----------
    study : Study, dict, str, path or None
        As for ``run``. With ``None``, the study that the store holds.
    store : str or path
        Its finished cells are not counted. It need not exist.
    client, workers, cluster, scheduler, retry_failed, plugins, storage_options
        As for ``run``.

    Returns
    -------
    Forecast
        A record of ``cells_new``, ``cells_reused``, ``cpu_seconds``, ``wall_seconds``, ``task_memory_bytes`` and
        ``disk_bytes``.

    Examples
    --------
    >>> lazychain.forecast({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr").cells_new
    900
    """
    return forecast_run(
        None if study is None else load_study(study),
        locate(store, storage_options),
        ClusterChoice(client, workers, scheduler, cluster),
        retry_failed=retry_failed,
        plugins=[Path(file) for file in plugins],
    )


def forecast_run(
    study: Study | None, location: Location, choice: ClusterChoice, *, retry_failed: bool, plugins: Sequence[Path]
) -> Forecast:
    from orchestrator.execution.pilot import pilot_forecast

    study = study or with_code(Store.open(location).whole_study(), plugins)
    return pilot_forecast(study, location, cores=choice.cores(), retry_failed=retry_failed)
