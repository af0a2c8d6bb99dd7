import json
import subprocess

import dask_jobqueue
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError
from orchestrator.clusters.file import read_cluster_file
from orchestrator.clusters.jobs import job_options
from orchestrator.clusters.quiet import throwaway_key
from orchestrator.clusters.script import quoted_folder

AWKWARD = "my runs; $(touch ran) `touch ran` 'a\" *"


@pytest.mark.parametrize("queue", ["SLURM", "PBS", "SGE", "LSF", "OAR", "Moab"])
def test_paths_reach_the_worker_as_they_are(tmp_path, monkeypatch, queue):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    monkeypatch.chdir(folder)
    (python := folder / "python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o755)
    given = {"cores": 1, "memory": "1GB", "python": str(python), "local_directory": f"$SCRATCH/{AWKWARD}"}
    options = job_options(getattr(dask_jobqueue, f"{queue}Cluster"), given, dashboard=False)
    for_job = {key: options[key] for key in (*given, "worker_extra_args")} | (
        {"use_stdin": False} if queue == "LSF" else {}
    )
    with throwaway_key(folder) as (security, keys):
        script = options["job_cls"]("tls://127.0.0.1:1", name="a", security=security, **for_job).job_script()
    words = subprocess.check_output(["/bin/bash", "-c", script], env={"SCRATCH": "/a b"}, text=True).splitlines()
    assert words[words.index("--tls-key") + 1] == str(keys / "key.pem")
    assert words[words.index("--local-directory") + 1] == f"/a b/{AWKWARD}"
    assert not (folder / "ran").exists()


@given(st.text("ab $(){}'\"\\;*~/", min_size=1).filter(lambda text: "$a" not in text and "$b" not in text))
def test_a_folder_without_variables_stays_text(text):
    text = "/" + text.replace("${a", "$ {a").replace("${b", "$ {b")
    assert subprocess.check_output(["bash", "-c", f"printf %s {quoted_folder(text)}"], text=True) == text


@pytest.mark.parametrize(
    ("key", "value"),
    [("job_name", "my job"), ("log_directory", "my logs"), ("resource_spec", "a\nb"), ("interface", "$(id)")],
)
def test_a_value_that_would_not_stay_one_is_refused(tmp_path, key, value):
    (tmp_path / "c.toml").write_text(f'cluster = "pbs"\n[options]\n{key} = {json.dumps(value)}\n')
    with pytest.raises(InputError, match=f"{key} .* goes into a job"):
        read_cluster_file(tmp_path / "c.toml")
