"""Stores of format 1, kept as release 0.1.0 wrote them. Every later release must open them whole, and go on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import orchestrator
from estimators import InputError
from orchestrator.store.condition import condition
from orchestrator.store.location import locate
from studies import define
from studies.registry import kind_names
from tests.orchestrator.store.write_format_1 import STUDIES, settings


@pytest.fixture
def store(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "old.zarr")
    return tmp_path / "old.zarr"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def cells(store):
    """A store's cells, as plain xarray reads them, and of a search the part that it may have reached."""
    dataset = xr.open_zarr(store, chunks=None)
    declared = json.loads(dataset.attrs["definition"])["declaration"]["variables"]
    dataset = dataset[["status", *(variable["name"] for variable in declared)]].reset_coords(drop=True).drop_attrs()
    return (dataset.rename(method="algorithm") if "method" in dataset.dims else dataset).load()


def assert_agree(new, old, **tolerance):
    """Wherever both have finished a cell."""
    new, old = xr.align(new, old)
    both = (new.status == 1) & (old.status == 1)
    assert both.any()
    for name in old.data_vars:
        mask = both.any([axis for axis in both.dims if axis not in old[name].dims])
        xr.testing.assert_allclose(new[name].where(mask), old[name].where(mask), **tolerance)


def test_every_kind_of_the_release_has_its_stores():
    assert len({settings(name)["kind"] for name in STUDIES} & set(kind_names())) == 14


@pytest.mark.parametrize("ending", ["finished", "unfinished"])
@pytest.mark.parametrize("name", STUDIES)
def test_reading_gives_the_same_cells_and_changes_nothing(released, name, ending):
    store = released(f"{name}.{ending}.zarr")
    before, plain, results = contents(store), cells(store), orchestrator.open_results(store)
    assert_agree(results, plain, rtol=0, atol=0)
    assert (results.status == 1).sum() == (plain.status == 1).sum()
    facts = condition(locate(store), verify=True)
    assert (facts["state"], facts["damage"]) == ("complete" if ending == "finished" else "unfinished", [])
    assert contents(store) == before


@pytest.mark.parametrize("name", STUDIES)
def test_a_store_resumes_under_the_definition_that_it_was_started_with(released, name, client):
    store, whole = released(f"{name}.unfinished.zarr"), cells(released(f"{name}.finished.zarr"))
    before = cells(store)
    orchestrator.resume(store, client, plugins=[store.with_name("mine.py")])
    after = cells(store)
    assert (after.status == 1).sum() > (before.status == 1).sum()
    assert ((after.status == 1) | (before.status != 1)).all()
    assert_agree(after, before, rtol=0, atol=0)
    assert_agree(after, whole, rtol=1e-7, atol=1e-10)  # Its last bits depend on the CPU.
    facts = condition(locate(store), verify=True)
    assert (facts["state"], facts["damage"]) == ("complete", [])
    assert xr.open_zarr(store).attrs["lazychain_format"] == 2


@pytest.mark.parametrize("name", [name for name in STUDIES if "search" not in name])
def test_the_command_that_made_a_store_still_finds_nothing_to_do(released, name, client, monkeypatch):
    store = released(f"{name}.finished.zarr")
    monkeypatch.chdir(store.parent)
    before = cells(store)
    orchestrator.run(settings(name), store, client)
    xr.testing.assert_identical(cells(store), before)


def test_a_value_that_format_1_did_not_hash_is_checked_by_computing_again(released, client):
    store = released("transition-matrix.plugin.unfinished.zarr")
    store.with_name("helper.py").write_text("PRIOR = 0.75\n")
    before = cells(store)
    with pytest.raises(InputError, match="no longer gives the numbers"):
        orchestrator.resume(store, client, plugins=[store.with_name("mine.py")])
    xr.testing.assert_identical(cells(store), before)


@pytest.mark.parametrize(("name", "variable"), [("transition-matrix", "loss"), ("cover-time", "uncovered")])
def test_a_copy_with_new_status_over_old_values_is_mended_and_not_migrated_as_it_is(released, client, name, variable):
    torn, whole = released(f"{name}.finished.zarr"), cells(released(f"{name}.finished.zarr"))
    shutil.copytree(released(f"{name}.unfinished.zarr") / variable, torn / variable, dirs_exist_ok=True)
    with pytest.raises(orchestrator.UnfinishedError, match="lazychain resume"):
        orchestrator.open_results(torn)
    orchestrator.resume(torn, client)
    xr.testing.assert_allclose(cells(torn), whole)


@pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")
def test_a_users_variable_and_consolidated_metadata_survive_the_migration(released, client):
    store = released("communities.unfinished.zarr")
    dataset = xr.open_zarr(store)
    mine = dataset.status.isel(replicate=0, drop=True).load()
    xr.Dataset({"mine": mine}, attrs=dataset.attrs).to_zarr(store, mode="a")
    zarr.consolidate_metadata(store)
    assert not condition(locate(store), verify=True)["damage"]
    orchestrator.resume(store, client)
    np.testing.assert_array_equal(xr.open_zarr(store).mine, mine)
    assert "method" not in xr.open_zarr(store, consolidated=False).variables


def test_a_growth_that_the_release_had_staged_is_the_store(released, client):
    store, staged = released("transition-matrix.unfinished.zarr"), released("transition-matrix.finished.zarr")
    whole = cells(staged)
    shutil.move(staged, store / "_lazychain" / "staged")
    (store / "zarr.json").unlink()
    shutil.rmtree(store / "loss")
    assert_agree(orchestrator.open_results(store), whole, rtol=0, atol=0)
    orchestrator.resume(store, client)
    xr.testing.assert_identical(cells(store), whole)
    assert not (store / "_lazychain" / "staged").exists()


def test_it_opens_whole(store):
    results, plain = orchestrator.open_results(store), xr.open_zarr(store).load()
    kept = [name for name in plain.data_vars if not name.startswith("sample_complexity")]
    xr.testing.assert_allclose(results[kept], plain[kept])
    assert results.chain.values.tolist() == ["m1", "weather"]
    np.testing.assert_allclose(results.pi_min, [1 / 4, 1 / 6])
    facts = condition(locate(store), verify=True)
    assert (facts["cells_done"], facts["damage"]) == (2 * 2 * 3 * 80, [])


def test_it_grows_from_its_own_copy_of_the_chains_and_keeps_every_number(store, client):
    before = orchestrator.open_results(store)
    more = {"kind": "transition-matrix", "chain": "m1", "length": 100, "replicates": 90, "seed": 1}
    after = orchestrator.run(more, store, client)
    assert after.status.all()
    xr.testing.assert_equal(after.loss.isel(replicate=slice(80)), before.loss)


def test_a_changed_default_of_an_axis_does_not_reach_an_old_store():
    study = define("identity-test", chain="m2")
    assert [value.label for value in study.in_edition(1).inputs["alternative"]] == ["rarest-row"]
    assert study.axes["alternative"].tolist() == ["hardest"]
