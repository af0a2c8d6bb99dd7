"""The driver dies, or the disk fills, at each change to the store in turn."""

import errno
import itertools
import json
import shutil
import threading

import numpy as np
import pytest

import orchestrator
from estimators import InputError
from orchestrator.execution import driver
from orchestrator.store import layout, location
from orchestrator.store.condition import condition


class Killed(BaseException):
    pass


class Saboteur:
    """Lets so many changes through. A kill tears the next and stops all others; a full disk stops writes alone."""

    def __init__(self, patch, allowed, fault):
        self.allowed, self.fault, self.struck, self.lock = allowed, fault, False, threading.Lock()
        for name in ("write", "create") if fault == "full disk" else ("write", "create", "remove"):
            patch.setattr(location.Folder, name, self.wrap(name, getattr(location.Folder, name)))

    def wrap(self, name, original):
        def change(folder, key, *content):
            with self.lock:
                self.allowed -= 1
                if self.allowed >= 0:
                    return original(folder, key, *content)
                first, self.struck = not self.struck, True
            if self.fault == "full disk":
                raise OSError(errno.ENOSPC, "No space left on device")
            if first and name == "write":
                location._write_new(folder.path / f"{key}.torn.partial", content[0][:5])
            if first and name == "remove":
                for file in [file for file in (folder.path / key).rglob("*") if file.is_file()][:1]:
                    file.unlink()
            raise Killed

        return change


def bury_the_driver(store):
    for file in (store / layout.LEASES).glob("*[0-9]"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"born": -1}))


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
    monkeypatch.setattr(driver, "FLUSH_SECONDS", 0)
    monkeypatch.setattr(location.os, "fsync", lambda descriptor: None)  # Only a power cut could tell.
    study = coin(length=[10, 50, 100], replicates=12)
    truth = orchestrator.run(study, tmp_path / "undisturbed", client)
    if scenario == "growth":
        orchestrator.run(coin(), tmp_path / "before", client)
    kept = finished_cells(tmp_path / "before", truth)
    for allowed in itertools.count():
        store = tmp_path / str(allowed)
        if scenario == "growth":
            shutil.copytree(tmp_path / "before", store)
        with monkeypatch.context() as patch:
            saboteur = Saboteur(patch, allowed, fault)
            try:
                orchestrator.run(study, store, client)
            except Killed, OSError:
                assert saboteur.struck
        if not saboteur.struck:
            break
        bury_the_driver(store)
        done = finished_cells(store, truth)
        assert done[kept].all()
        if done.any() and orchestrator.open_results(store).status.shape == done.shape:
            orchestrator.resume(store, client, plugins=[coin_file])
        else:
            orchestrator.run(study, store, client)
        same_stores(store, tmp_path / "undisturbed")
        facts = condition(location.locate(store), verify=True)
        assert facts["runs"][-1]["cells_computed"] == done.size - done.sum()
        assert sum(run["cells_computed"] for run in facts["runs"]) == done.size
        assert not facts["damage"]
        assert not [*store.rglob("*.partial"), *store.glob(layout.STAGED)]
    assert allowed > 40
