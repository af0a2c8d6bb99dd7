"""What reaches a job script. dask-jobqueue pastes every value into it as it is.

``job_script_prologue``, ``worker_extra_args``, ``job_extra_directives`` and their like are lines of script by design.
All else is a name or a path, and stays one.
"""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from estimators.errors import InputError

_WORDS = ("name", "interface", "death_timeout")
"""These go into the worker's command."""
_DIRECTIVES = ("job_name", "log_directory", "queue", "account", "project", "walltime", "job_mem", "disk")
"""These go into the header, which no shell reads. Queues differ in how it is quoted, if at all."""
_VARIABLE = re.compile(r"(\$\w+|\$\{\w+\})")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def check_script_options(options: Mapping[str, Any]) -> None:
    """Refuse a value that would not stay one value in a job script."""
    for key, value in options.items():
        if key in _WORDS and shlex.quote(str(value)) != str(value):
            raise InputError(f"{key} {value!r} goes into a job script, so it takes letters, digits and - _ . alone.")
        if key in _DIRECTIVES and re.search(r"""[\s"'\\#]""", str(value)):
            raise InputError(f"{key} {value!r} goes into a job's header, so it cannot hold a space, a quote or #.")
        if isinstance(value, str) and key != "shebang":
            _require_one_line(key, value)


def quoting_job(job_class: Any) -> type:
    """A queue's class of jobs, with the paths in its command quoted."""

    class QuotingJob(job_class):
        def __init__(self, *args: Any, security: Any, worker_extra_args: list[str], **options: Any) -> None:
            files = security.get_tls_config_for_role("worker")
            tls = [f"--tls-{key.replace('_', '-')} {shlex.quote(files[key])}" for key in ("ca_file", "cert", "key")]
            super().__init__(*args, worker_extra_args=[*worker_extra_args, *tls], **options)

    return QuotingJob


def quoted_program(program: str) -> str:
    """A program's path, quoted. Anything else is a command, such as ``srun python``."""
    return shlex.quote(program) if os.path.isfile(program) else program


def quoted_folder(path: str) -> str:
    """A folder on a node. The node still expands ``~`` and variables such as ``$TMPDIR``, and nothing else."""
    parts = _VARIABLE.split(re.sub(r"^~(?=/|$)", "$HOME", path))
    return "".join(f'"{part}"' if index % 2 else shlex.quote(part) for index, part in enumerate(parts) if part)


def check_key_folder(path: str) -> None:
    """Dask takes a path with a line break for the key itself."""
    _require_one_line("the folder for the run's key (shared_temp_directory)", path)


def _require_one_line(what: str, value: str) -> None:
    if _CONTROL.search(value):
        raise InputError(f"{what} {value!r} goes into a job script, so it cannot hold a line break or a control code.")
