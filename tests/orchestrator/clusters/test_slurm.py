"""Against the one-node SLURM that ``.ci/services`` starts on loopback. Never against a real cluster."""

import os
import secrets
import subprocess

import pytest

import orchestrator
from studies import define

pytestmark = [
    pytest.mark.skipif("LAZYCHAIN_TEST_SLURM" not in os.environ, reason="no test SLURM: see .ci/services"),
    pytest.mark.xdist_group("slurm"),
]


def jobs(name, states="PENDING,RUNNING"):
    command = ["squeue", "--noheader", "--name", name, "--states", states, "--format", "%i"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def start(cli, coin_file, size, *, replicates, walltime="00:10:00"):
    name = f"test-{secrets.token_hex(4)}"
    (cli.folder / "c.toml").write_text(
        f'cluster = "slurm"\n{size}\n[options]\ncores = 1\nmemory = "1GB"\nwalltime = "{walltime}"\n'
        f'job_name = "{name}"\ninterface = "lo"\nlog_directory = "logs"\n'
    )
    sweep = ["sweep", coin_file, "--length", "10,100", "--pause", "0.05", "--replicates", replicates]
    return name, cli.start(*sweep, "--store", "s", "--cluster", "c.toml")


def test_a_study_finishes_though_a_job_is_cancelled(cli, coin_file, wait_for, wait_for_cells):
    cli.folder = cli.folder / "my runs $(touch ran)"
    cli.folder.mkdir()
    name, process = start(cli, coin_file, "jobs = 2", replicates=700)
    wait_for_cells(cli.folder / "s")
    first = wait_for(lambda: len(jobs(name, "RUNNING")) == 2 and jobs(name))
    script = subprocess.check_output(["scontrol", "write", "batch_script", first[0], "-"], text=True)
    assert "tls://127.0.0.1" in script
    assert "--lifetime 510s --lifetime-stagger 30s" in script
    subprocess.run(["scancel", first[0]], check=True)
    wait_for(lambda: set(jobs(name)) - set(first))
    assert process.wait(120) == 0, process.stderr.read()
    assert not jobs(name)
    assert not [*cli.folder.glob(".lazychain-*"), *cli.folder.glob("ran")]
    plain = orchestrator.run(define(coin_file, length=[10, 100], replicates=700), cli.folder / "plain")
    assert orchestrator.open_results(cli.folder / "s").loss.equals(plain.loss)


def test_an_adaptive_cluster_grows_and_no_job_outlives_a_killed_driver(cli, coin_file, wait_for):
    name, process = start(cli, coin_file, "minimum_jobs = 1\nmaximum_jobs = 6", replicates=100_000)
    try:
        wait_for(lambda: len(jobs(name)) == 6 and len(jobs(name, "PENDING")) == 2)
    finally:
        process.kill()
    wait_for(lambda: not jobs(name) and not list(cli.folder.glob(".lazychain-*")), seconds=20)


def test_a_job_that_the_queue_rejects_is_a_clear_error(cli):
    options = 'cores = 1\nmemory = "1GB"\nqueue = "absent"\ninterface = "lo"'
    (cli.folder / "c.toml").write_text(f'cluster = "slurm"\n[options]\n{options}\n')
    assert "invalid partition" in cli("run", "quickstart", "--cluster", "c.toml", status=1).stderr.lower()
