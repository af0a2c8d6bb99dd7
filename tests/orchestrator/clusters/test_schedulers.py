"""Schedulers and workers in processes of their own, all on loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import dask.config
import numpy as np
import psutil
import pytest
from distributed import Client

import orchestrator
from estimators import InputError
from orchestrator.clusters.file import read_cluster_file
from orchestrator.clusters.jobs import walltime_seconds
from studies import define

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """``dask scheduler`` and ``dask worker``, in a folder that holds neither stores nor chains."""

    def __init__(self, folder):
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", []
        self.start("scheduler", "--port", "0", environment={"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"})

    def start(self, *arguments, environment=()):
        command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK, "--scheduler-file", self.file]
        options = {"cwd": self.folder, "env": os.environ | dict(environment), "stderr": subprocess.DEVNULL}
        self.processes.append(psutil.Popen(command, **options))

    def add_worker(self, name, **options):
        self.start("worker", "--nthreads", "1", "--name", name, **options)

    def stop(self):
        for process in [p for parent in self.processes for p in (parent, *parent.children(recursive=True))]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def cluster(tmp_path_factory, wait_for):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        wait_for(lambda: started.file.exists() and started.file.read_text().endswith("}"))
        started.address = json.loads(started.file.read_text())["address"]
        yield started
    finally:
        started.stop()


def test_remote_workers_need_neither_files_nor_the_users_code(cli, cluster, same_stores):
    np.save(cli.folder / "large.npy", np.random.default_rng(0).dirichlet(np.ones(150), 150))
    (cli.folder / "prior.py").write_text("WEIGHT = 0.5\ndef add(counts): return counts + WEIGHT\n")
    (cli.folder / "mine.py").write_text(
        "import prior\ndef half(n): return prior.add(n) / prior.add(n).sum(1)[:, None]\n"
    )
    sweep = ["sweep", "transition-matrix", "--chain", "large.npy", "--chain", "m2", "--estimator", "mine.py:half"]
    sweep += ["--length", "1e3,1e8", "--replicates", "40"]
    waiting = cli.start(*sweep, "--store", "by-file", "--scheduler", cluster.file)
    assert f"Waiting for workers to join the scheduler at {cluster.address}" in next(
        line for line in waiting.stderr if "No workers" in line
    )
    cluster.add_worker("a")
    cluster.add_worker("b")
    assert waiting.wait(120) == 0
    cli(*sweep, "--store", "by-address", "--scheduler", cluster.address)
    cli(*sweep, "--store", "local")
    same_stores(cli.folder / "by-file", cli.folder / "local")
    same_stores(cli.folder / "by-address", cli.folder / "local")


def test_a_cell_that_kills_workers_fails_alone(tmp_path, cluster, coin):
    cluster.add_worker("a")
    cluster.add_worker("b")
    with Client(cluster.address) as client:
        results = orchestrator.run(coin(trouble="kill"), tmp_path / "s", client)
        assert client.status == "running"
    assert np.argwhere(results.status.values != 1).tolist() == [[1, 0, 0, 5], [1, 0, 1, 5]]
    clean = orchestrator.run(coin(), tmp_path / "clean")
    assert ((results.loss == clean.loss) | (results.status == 2)).all()


def test_a_worker_with_other_code_is_refused_by_name(tmp_path, cluster, coin, caplog):
    stale = shutil.copytree(orchestrator.__path__[0], tmp_path / "old" / "orchestrator")
    (stale / "errors.py").write_text((stale / "errors.py").read_text() + "# Another version.\n")
    cluster.add_worker("stale", environment={"PYTHONPATH": str(stale.parent)})
    with Client(cluster.address) as client:
        with pytest.raises(orchestrator.UnfinishedError, match=r"worker stale at .* has lazychain source"):
            orchestrator.run(coin(), tmp_path / "s", client)
        assert not orchestrator.open_results(tmp_path / "s").status.any()
        cluster.add_worker("current")
        client.wait_for_workers(2)
        assert orchestrator.run(coin(), tmp_path / "s", client).status.all()


def test_losing_the_scheduler_is_a_clear_error(cli, cluster, coin_file, wait_for_cells):
    cluster.add_worker("a")
    process = cli.start("sweep", coin_file, "--pause", "0.1", "--store", "s", "--scheduler", cluster.address)
    done = wait_for_cells(cli.folder / "s")
    cluster.processes[0].kill()
    errors = process.communicate(timeout=100)[1]
    assert process.returncode == 1
    assert "Error: the connection to the Dask scheduler was lost" in errors
    assert "Traceback" not in errors
    assert cli.json("status", "s")["cells_done"] >= done


def test_a_users_code_that_crashes_does_not_take_a_local_driver_with_it(tmp_path, coin):
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        results = orchestrator.run(coin(trouble="kill", scale=13, replicates=6), tmp_path / "s", workers=1)
    assert np.argwhere(results.status.values != 1).tolist() == [[0, 0, 0, 5], [0, 0, 1, 5]]


def listeners(process):
    family = [process, *process.children(recursive=True)]
    return [c.laddr for member in family for c in member.net_connections("inet") if c.status == psutil.CONN_LISTEN]


def test_a_local_run_of_a_users_code_listens_on_loopback_under_tls_and_leaves_nothing_when_killed(
    cli, coin_file, wait_for
):
    process = psutil.Process(cli.start("sweep", coin_file, "--pause", "0.2", "--workers", "2", "--store", "s").pid)
    try:
        wait_for(lambda: len(listeners(process)) == 5)  # The scheduler, two nannies and two workers.
        family = process.children(recursive=True)
        key = next(Path(word) for member in family for word in member.cmdline() if word.endswith("key.pem"))
        assert key.parent.stat().st_mode & 0o077 == 0
        for address in listeners(process):
            assert address.ip == "127.0.0.1"
            with socket.create_connection(address, timeout=10) as plain, contextlib.suppress(ConnectionError):
                plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
                assert plain.recv(100)[:1] in (b"", b"\x15")  # Nothing, or a TLS alert.
    finally:
        process.kill()
    wait_for(lambda: not any(member.is_running() and member.status() != "zombie" for member in family))
    assert not key.exists()


def test_a_local_run_on_threads_opens_no_socket():
    """In a process of its own, since this one may have other tests' servers among its children."""
    script = """
import psutil
from orchestrator.clusters.local import thread_pool
with thread_pool(2, dashboard=False) as pool:
    print(pool.client.submit(abs, -1).result(), psutil.Process().net_connections("inet"), psutil.Process().children())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 [] []\n"


def test_any_dask_cluster_class_can_be_named(cli, same_stores):
    (cli.folder / "c.toml").write_text('cluster = "distributed:LocalCluster"\njobs = 2\n')
    cli("sweep", "transition-matrix", "--chain", "m2", "--replicates", "50", "--store", "a", "--cluster", "c.toml")
    orchestrator.run(define("transition-matrix", chain="m2", replicates=50), cli.folder / "b")
    same_stores(cli.folder / "a", cli.folder / "b")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('cluster = "slurmm"', 'Did you mean "slurm"'),
        ('cluster = "slurm"\ncores = 4', r"under \[options\]"),
        ('cluster = "slurm"\njobs = 0', "jobs"),
        ('cluster = "slurm"\njobs = 2\nmaximum_jobs = 4', "not both"),
        ('cluster = "slurm"\n[options]\nsecurity = false', "set by lazychain"),
        ('cluster = "os:getcwd"', "not a Dask cluster class"),
        ('cluster = "slurm"\n[options]\ncores = "many"', "cores must be a positive whole number"),
        ('cluster =\xa0"slurm"', r"line 1.*\\xa0"),
        ("jobs = 1", "cluster: Field required"),
    ],
)
def test_a_bad_cluster_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_cluster_file(tmp_path / "c.toml")


@pytest.mark.parametrize(
    ("walltime", "queue", "seconds"),
    [
        ("02:00:30", "pbs", 7230),
        ("1-12", "slurm", 129_600),
        ("30:00", "slurm", 1800),
        (45, "slurm", 2700),
        ("1:30", "lsf", 5400),
    ],
)
def test_walltimes_are_read_as_their_queue_reads_them(walltime, queue, seconds):
    assert walltime_seconds(walltime, queue) == seconds
