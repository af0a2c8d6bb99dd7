"""The cluster file: which Dask cluster class to start, how large, and with which of its own options."""

import inspect
import pkgutil
from pathlib import Path
from typing import Any

import pydantic
from distributed.deploy import Cluster

from estimators.errors import InputError, unknown_name
from orchestrator.clusters.script import check_script_options
from studies.definition import normal_keys, read_toml

_QUEUES = {
    name.lower(): f"dask_jobqueue:{name}Cluster" for name in ("SLURM", "PBS", "SGE", "LSF", "OAR", "Moab", "HTCondor")
}


class ClusterFile(pydantic.BaseModel, frozen=True):
    cluster: str
    """A queue's name, or any cluster class as ``module:Class``."""
    jobs: pydantic.PositiveInt | None = None
    minimum_jobs: pydantic.NonNegativeInt = 1
    maximum_jobs: pydantic.PositiveInt | None = None
    options: dict[str, Any] = {}
    """Keyword arguments of the class."""

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the most jobs."""
        if self.maximum_jobs is None:
            return (self.jobs or self.minimum_jobs or 1,) * 2
        return self.minimum_jobs, self.maximum_jobs

    @property
    def cores(self) -> int:
        """The most cores that the cluster will have, as far as the file says."""
        return self.limits[1] * int(self.options.get("cores", self.options.get("threads_per_worker", 1)))

    def cluster_class(self) -> type[Cluster]:
        name = _QUEUES.get(self.cluster.strip().lower(), self.cluster)
        if not {".", ":"} & set(name):
            raise unknown_name("cluster", name, [*_QUEUES, "module:Class"])
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            hint = (
                ' From lazychain\'s folder, run: pip install ".[cluster]"' if name.startswith("dask_jobqueue") else ""
            )
            raise InputError(f'cluster "{self.cluster}" cannot be loaded: {error}.{hint}') from None
        if not (inspect.isclass(found) and issubclass(found, Cluster)):
            raise InputError(f'"{self.cluster}" is not a Dask cluster class.')
        return found


def _count(key: str, value: object) -> int:
    if not (str(value).strip().isdecimal() and int(str(value)) > 0):
        raise InputError(f'{key} must be a positive whole number, not "{value}".')
    return int(str(value))


def read_cluster_file(path: Path) -> ClusterFile:
    settings = read_toml(path)
    try:
        settings = normal_keys(settings)
        for key in settings.keys() - ClusterFile.model_fields.keys():
            error = unknown_name("key", key, ClusterFile.model_fields)
            raise InputError(f"{error} The cluster's own settings go under [options].")
        if isinstance(settings.get("options"), dict):
            settings["options"] = normal_keys(settings["options"])
            for key in settings["options"].keys() & {"cores", "processes", "threads_per_worker"}:
                settings["options"][key] = _count(key, settings["options"][key])
        file = ClusterFile(**settings)
        if file.jobs is not None and settings.keys() & {"minimum_jobs", "maximum_jobs"}:
            raise InputError("give jobs for a fixed size, or minimum_jobs and maximum_jobs, but not both.")
        if file.limits[0] > file.limits[1]:
            raise InputError("minimum_jobs is above maximum_jobs.")
        if file.options.keys() & {"security", "protocol", "n_workers"}:
            raise InputError("security, protocol and n_workers are set by lazychain. Give the size as jobs.")
        if hasattr(file.cluster_class(), "job_cls"):
            check_script_options(file.options)
    except pydantic.ValidationError as invalid:
        first = invalid.errors()[0]
        raise InputError(f"{path}: {first['loc'][0]}: {first['msg']}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return file
