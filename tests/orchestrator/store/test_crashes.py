"""The driver dies, or the disk fills, at each change to the store in turn."""

import errno
import itertools
import json
import shutil
import threading

import numpy as np
import pytest
import xarray as xr

import orchestrator
from estimators import InputError
from orchestrator.execution import driver
from orchestrator.store import layout, lease, location
from orchestrator.store.condition import condition

WATCHED = (layout.PRIVATE, layout.ROOT, "status", "loss", "twice", "length", "risk", "chain")


class Killed(BaseException):
    pass


class Saboteur:
    """Lets so many changes through. A kill tears the next and stops all others; a full disk stops writes alone.

    Drafts are no part of the store, so the fault strikes where one is moved into place. The summaries are all
    written alike, so one of them stands for the rest, and likewise for the axes.
    """

    def __init__(self, patch, allowed, fault):
        self.allowed, self.fault, self.struck, self.lock = allowed, fault, False, threading.Lock()
        for name in ("move",) if fault == "full disk" else ("move", "remove"):
            patch.setattr(location.Folder, name, self.wrap(name, getattr(location.Folder, name)))

    def wrap(self, name, original):
        def change(folder, *keys, **options):
            if name == "remove" and not (folder.path / keys[0]).exists():
                return None
            array = keys[-1].rpartition(f"{layout.STAGED}/")[2].partition("/")[0]
            with self.lock:
                self.allowed -= array in WATCHED
                if self.allowed >= 0:
                    return original(folder, *keys, **options)
                first, self.struck = not self.struck, True
            if self.fault == "full disk":
                raise OSError(errno.ENOSPC, "No space left on device")
            if first and name == "remove":
                for file in [file for file in (folder.path / keys[0]).rglob("*") if file.is_file()][:1]:
                    file.unlink()
            raise Killed

        return change


def bury_the_driver(store):
    for file in (store / layout.LEASES).glob("*[0-9]"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"born": -1}))


def stores_after_each_fault(monkeypatch, before, fault, run):
    """Yield a copy of the store ``before`` after ``run`` was cut short at its first change, its second, and so on."""
    monkeypatch.setattr(driver, "FLUSH_SECONDS", 0)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 1000)
    monkeypatch.setattr(location.os, "fsync", lambda descriptor: None)  # Only a power cut could tell.
    for allowed in itertools.count():
        store = before.with_name(str(allowed))
        if before.exists():
            shutil.copytree(before, store)
        with monkeypatch.context() as patch:
            saboteur = Saboteur(patch, allowed, fault)
            try:
                run(store)
            except Killed, OSError:
                assert saboteur.struck
        if not saboteur.struck:
            break
        bury_the_driver(store)
        yield store
        assert not condition(location.locate(store), verify=True)["damage"]
        assert not [*store.glob(f"{layout.DRAFTS}/*"), *store.rglob(layout.STAGED)]
        assert len([*store.glob(f"{layout.GENERATIONS}/*")]) == 1
    assert allowed > 15


def finished_cells(store, truth):
    """Which cells of the final grid are done, after checking that each has its true value."""
    try:
        found = orchestrator.open_results(store)
    except InputError:
        return np.zeros(truth.status.shape, bool)
    found = found.reindex_like(truth.status)
    done = found.status == 1
    for name in ("loss", "twice"):
        assert ((found[name] == truth[name]) | ~done).all()
    return done.values


@pytest.mark.parametrize(("scenario", "fault"), [("creation", "kill"), ("growth", "kill"), ("growth", "full disk")])
def test_no_finished_cell_is_wrong_or_lost(
    tmp_path, monkeypatch, coin, coin_file, client, same_stores, scenario, fault
):
    monkeypatch.setattr(layout, "_TILE_CELLS", 48)
    study = coin(length=[10, 50, 100], replicates=12)
    truth = orchestrator.run(study, tmp_path / "undisturbed", client)
    if scenario == "growth":
        orchestrator.run(coin(), tmp_path / "before", client)
    kept = finished_cells(tmp_path / "before", truth)
    faults = stores_after_each_fault(
        monkeypatch, tmp_path / "before", fault, lambda s: orchestrator.run(study, s, client)
    )
    for store in faults:
        done = finished_cells(store, truth)
        assert done[kept].all()
        if done.any() and orchestrator.open_results(store).status.shape == done.shape:
            orchestrator.resume(store, client, plugins=[coin_file])
        else:
            orchestrator.run(study, store, client)
        same_stores(store, tmp_path / "undisturbed")
        facts = condition(location.locate(store), verify=False)
        assert facts["runs"][-1]["cells_computed"] == done.size - done.sum()
        assert sum(run["cells_computed"] for run in facts["runs"]) == done.size


def test_a_migration_from_format_1_survives_a_kill_at_every_step(released, monkeypatch, client):
    before = released("cftp.finished.zarr")
    truth = orchestrator.open_results(before)
    for store in stores_after_each_fault(monkeypatch, before, "kill", lambda store: orchestrator.resume(store, client)):
        xr.testing.assert_equal(orchestrator.open_results(store), truth)
        orchestrator.resume(store, client)
        xr.testing.assert_equal(xr.open_zarr(store).load(), truth)
