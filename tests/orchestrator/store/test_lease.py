import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

import orchestrator
from estimators import InputError
from orchestrator.store import layout, lease
from orchestrator.store.condition import condition
from orchestrator.store.location import locate

ELSEWHERE = """
import socket, sys, time
socket.gethostname = lambda: "node7"
time.time = lambda real=time.time: real() + float(sys.argv[2])
from orchestrator.store import lease, location
lease.HEARTBEAT_SECONDS = 0.1
with lease.hold(location.locate(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0.3)


def move_to_another_machine(store):
    for file in (store / layout.LEASES).iterdir():
        file.write_text(json.dumps(json.loads(file.read_text()) | {"host": "node7", "machine": "node7"}))


def test_no_number_is_used_twice(tmp_path):
    for number in "123":
        with lease.hold(locate(tmp_path)):
            assert [file.name for file in (tmp_path / layout.LEASES).iterdir()] == [number]


@pytest.mark.parametrize("clock_error", [-1e6, 1e6])
def test_another_machines_driver_is_judged_by_its_heartbeat_and_not_by_its_clock(tmp_path, monkeypatch, clock_error):
    command = [sys.executable, "-c", ELSEWHERE, tmp_path, str(clock_error)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match=f"process {other.pid} on node7"), lease.hold(locate(tmp_path)):
            pass
        other.kill()
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0.3)
    with lease.hold(locate(tmp_path)) as held:
        held.check()


def test_the_lease_in_a_copy_does_not_hold_the_copy(tmp_path):
    with lease.hold(locate(tmp_path / "a")) as original:
        with lease.hold(locate(shutil.copytree(tmp_path / "a", tmp_path / "b"))):
            original.check()
        (tmp_path / "link").symlink_to(tmp_path / "a")
        with pytest.raises(InputError, match="being written"), lease.hold(locate(tmp_path / "link")):
            pass


@pytest.mark.parametrize("change", ["write", "remove"])
@pytest.mark.usefixtures("impatient")
def test_a_driver_that_stops_just_after_checking_its_lease_cannot_change_the_store(tmp_path, monkeypatch, change):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 4)
    with lease.hold(locate(tmp_path)) as first:

        def check_and_fall_silent():
            del first.check
            first.check()
            move_to_another_machine(tmp_path)
            with lease.hold(locate(tmp_path)) as second:
                second.write({"chunk": b"second"})

        first.check = check_and_fall_silent
        with pytest.raises(orchestrator.UnfinishedError, match="took over"):
            first.write({"chunk": b"first"}) if change == "write" else first.remove("chunk")
    assert (tmp_path / "chunk").read_bytes() == b"second"


@pytest.mark.usefixtures("impatient")
def test_a_stopped_driver_writes_nothing_into_the_store_that_grew_meanwhile(
    cli, coin, coin_file, client, wait_for_cells
):
    store = cli.folder / "s"
    sweep = ["sweep", coin_file, "--scale", "13", "--length", "10,100", "--replicates", "150", "--pause", "0.03"]
    first = cli.start(*sweep, "--workers", "1", "--store", "s")
    try:
        wait_for_cells(store)
        first.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        move_to_another_machine(store)
        orchestrator.run(coin(pause=0.03, replicates=150), store, client)
        with lease.hold(locate(store)):  # As the next driver would.
            arrays = {file: file.read_bytes() for file in store.glob("[a-z]*/*")}
            first.send_signal(signal.SIGCONT)
            assert "took over" in first.communicate(timeout=100)[1]
            assert arrays == {file: file.read_bytes() for file in store.glob("[a-z]*/*")}
    finally:
        first.kill()
    assert not condition(locate(store), verify=True)["damage"]
    found, truth = orchestrator.open_results(store), orchestrator.run(coin(replicates=150), cli.folder / "t", client)
    assert found.loss.equals(truth.loss)
