"""Running, stopping and resuming through the installed command."""

import re
import signal
import time

import pytest

import orchestrator
from orchestrator.clusters.local import thread_pool
from studies import define

SWEEP = ["sweep", "transition-matrix", "--chain", "cycle:d=8", "--chain", "dirichlet:d=5", "--alpha", "0,0.5"]
SWEEP += ["--epsilon", "0.1,0.01", "--length", "1e2:1e10:5", "--replicates", "150"]


@pytest.fixture
def slow(coin_file):
    """Some 12 s of sleep for one worker."""
    return ["sweep", coin_file, "--scale", "1,2", "--length", "10,100", "--replicates", "300", "--pause", "0.02"]


def test_results_are_bit_identical_for_any_number_of_workers(cli, same_stores):
    outputs = [cli(*SWEEP, "--workers", workers, "--store", workers) for workers in (1, 3)]
    same_stores(cli.folder / "1", cli.folder / "3")
    assert outputs[0].stdout == outputs[1].stdout
    assert "bracketed" in outputs[0].stdout
    assert "lazychain query 1" in outputs[0].stderr


def test_stopping_in_any_way_loses_nothing_and_changes_no_number(cli, slow, coin_file, wait_for_cells):
    store, resume, done = cli.folder / "s", ["resume", "s", "--plugin", coin_file], 0
    slow[slow.index("300")] = "1500"
    for number, stop in enumerate((signal.SIGINT, signal.SIGKILL, signal.SIGTERM)):
        process = cli.start(*(resume if number else [*slow, "--store", "s"]), "--workers", 1)
        seen = wait_for_cells(store, done)
        if number == 0:
            assert f"process {process.pid} on" in cli(*resume, status=2).stderr
            assert cli.json("status", "s")["state"].startswith("running")
            assert "Unfinished" in cli("query", "s", "risk").stderr
        process.send_signal(stop)
        errors = process.communicate()[1]
        if stop != signal.SIGKILL:
            assert process.returncode == 130
            assert "lazychain resume s --workers 1 --plugin" in errors
        done = cli.json("status", "s")["cells_done"]
        assert seen <= done < 6000
    limit = "10s"  # A run is recorded once its worker has started and has checked some stored cells.
    assert "time limit" in cli(*resume, "--workers", 1, "--time-limit", limit, status=1).stderr
    with thread_pool(64, dashboard=False) as pool:
        results = orchestrator.resume(store, pool.client, plugins=[coin_file])
    plain = define(coin_file, scale=[1, 2], length=[10, 100], replicates=1500)
    assert results.loss.equals(orchestrator.run(plain, cli.folder / "plain").loss)
    runs = cli.json("status", "s")["runs"]
    assert [run["outcome"] for run in runs] == ["interrupted", "killed", "interrupted", "time limit", "complete"]
    assert sum(run["cells_computed"] for run in runs) == 6000


def test_progress_is_plain_lines_off_a_terminal(cli, slow):
    errors = cli(*slow, "--workers", 2).stderr
    assert re.search(r"^\[.* s\] [\d,]+/1,200 cells, [\d,]+ cells/s, .* left, 2 workers$", errors, re.MULTILINE)
    assert "\x1b" not in errors


def test_a_dry_run_counts_what_is_new_and_writes_nothing(cli):
    first = cli.json(*SWEEP, "--store", "s", "--dry-run")
    assert (first["cells_reused"], first["cells_new"]) == (0, 6000)
    assert min(first[key] for key in ("cpu_seconds", "wall_seconds", "task_memory_bytes", "disk_bytes")) > 0
    assert not list(cli.folder.iterdir())
    cli(*SWEEP, "--store", "s")
    files = {file: file.stat().st_mtime_ns for file in cli.folder.rglob("*")}
    time.sleep(0.01)
    grown = cli.json(*SWEEP, "--alpha", "0.9", "--store", "s", "--dry-run")
    assert (grown["cells_reused"], grown["cells_new"]) == (6000, 3000)
    assert files == {file: file.stat().st_mtime_ns for file in cli.folder.rglob("*")}


def test_a_failed_cell_is_reported_and_replayed(cli, coin_file):
    (cli.folder / "curse").touch()
    sweep = ["sweep", coin_file, "--scale", "13", "--length", "10,100", "--replicates", "9", "--trouble", "curse"]
    assert "ArithmeticError: unlucky" in cli(*sweep, "--store", "s", status=1).stderr
    replay = cli.start("replay", "s", "--plugin", coin_file)
    assert 'raise ArithmeticError("unlucky")' in replay.communicate()[1]
    assert replay.returncode == 1
    assert cli.json("replay", "s", "--plugin", coin_file, "--where", "length=10", "--where", "replicate=5")["identical"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--alpha", "1"], "alpha must lie in [0, 1)"),
        (["--replicats", "10"], "--replicates"),
        (["--chain", "two-state:p=0,q=0.5"], "reducible"),
        (["--chain", "negative.csv"], "negative"),
        (["--chain", "cycle:d=1e12"], "the limit is"),
        (["--replicates", "1e15"], "replicates"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "Give one"),
        (["--time-limit", "soon"], "not a positive time"),
        (["--store", "negative.csv"], "is a file"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, arguments, cause):
    (cli.folder / "negative.csv").write_text("1.1,-0.1\n0.5,0.5\n")
    result = cli("sweep", "transition-matrix", "--chain", "m2", *arguments, status=2)
    assert cause in result.stderr
    assert not result.stdout
    assert [file.name for file in cli.folder.iterdir()] == ["negative.csv"]
