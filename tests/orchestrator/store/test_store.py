import json
import shutil
import time
import warnings

import pytest
import xarray as xr
import zarr

import orchestrator
from estimators import InputError
from orchestrator import UnfinishedError
from orchestrator.store import layout, lease
from orchestrator.store.condition import condition
from orchestrator.store.location import locate

STUDY = {
    "kind": "transition-matrix",
    "chain": ["m1", "cycle:d=3 as a rather long label"],
    "length": [9, 99],
    "replicates": 80,
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory, client):
    path = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "_TILE_CELLS", 160)
        orchestrator.run(STUDY, path, client)
    return path


@pytest.fixture
def store(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def test_plain_xarray_opens_the_whole_study_without_a_warning(whole):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        plain = xr.open_zarr(whole).load()
    xr.testing.assert_identical(plain, orchestrator.open_results(whole))
    assert plain.chain.values.tolist() == ["m1", "a rather long label"]
    assert plain.loss.dims == ("chain", "alpha", "epsilon", "length", "replicate")
    assert plain.risk.dims == plain.risk_low.dims == plain.risk_high.dims == plain.loss.dims[:-1]
    assert plain.sample_complexity_high.dims == ("chain", "alpha", "epsilon", "delta")


@pytest.mark.parametrize("fault", ["flip", "truncate", "delete"])
@pytest.mark.parametrize(
    "chunk", ["loss/c.1.0.0.0.0", "status/c.0.0.0.0.0", "pi_min/c.1", "length/c.0", "risk/c.0.0.0.0"]
)
def test_damage_is_found_and_recomputed(store, whole, client, same_stores, chunk, fault):
    content = bytearray((store / chunk).read_bytes())
    content[len(content) // 2] ^= 1
    (store / chunk).unlink() if fault == "delete" else (store / chunk).write_bytes(
        content[: None if fault == "flip" else 3]
    )
    assert condition(locate(store), verify=True)["damage"]
    if chunk.startswith(("loss", "pi_min")):
        with pytest.raises(UnfinishedError, match="lazychain resume"):
            orchestrator.open_results(store)
    orchestrator.resume(store, client)
    same_stores(store, whole)
    facts = condition(locate(store), verify=True)
    assert not facts["damage"]
    assert facts["runs"][-1]["cells_computed"] == (0 if chunk.startswith(("length", "risk")) else 160)


def test_damaged_inputs_are_restored_by_the_studys_own_command(store, client):
    (store / layout.INPUTS).write_bytes(b"PK")
    with pytest.raises(UnfinishedError, match="own command"):
        orchestrator.resume(store, client)
    orchestrator.run(STUDY, store, client)
    assert not condition(locate(store), verify=True)["damage"]


def test_a_store_survives_another_program_setting_an_attribute(store, whole):
    zarr.open_group(store, use_consolidated=False).attrs["comment"] = "mine"
    xr.testing.assert_equal(orchestrator.open_results(store), orchestrator.open_results(whole))


@pytest.mark.parametrize("name", ["thesis.tex", "zarr.json"])
def test_a_folder_that_is_not_ours_is_refused_and_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not a lazychain store"):
        orchestrator.run(STUDY, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_store_that_lost_its_root_is_not_taken_for_an_empty_one(store):
    (store / "zarr.json").unlink()
    with pytest.raises(InputError, match="has lost"):
        orchestrator.run(STUDY, store)


def test_a_later_format_is_refused(store):
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"]["lazychain_format"] += 1
    (store / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(InputError, match="Upgrade"):
        orchestrator.open_results(store)


def test_a_url_with_credentials_is_refused_without_repeating_them():
    with pytest.raises(InputError, match="no credentials") as refusal:
        locate("s3://key:hunter2@bucket/a.zarr")
    assert "hunter2" not in str(refusal.value)


def test_another_machines_lease_holds_until_it_falls_silent_and_then_fences_its_owner(store, client):
    with lease.hold(locate(store)) as first:
        file = store / layout.LEASES / "1"
        elsewhere = json.loads(file.read_text()) | {"host": "node7", "machine": "node7"}
        file.write_text(json.dumps(elsewhere))
        with pytest.raises(InputError, match="on node7"):
            orchestrator.resume(store, client)
        file.write_text(json.dumps(elsewhere | {"heartbeat": time.time() - lease.EXPIRY_SECONDS}))
        with lease.hold(locate(store)), pytest.raises(UnfinishedError, match="took over"):
            first.check()


@pytest.mark.parametrize("release", ["this", "another"])
def test_a_run_with_nothing_to_do_writes_the_summaries_again_only_after_another_release(store, whole, release):
    if release == "another":
        journal = json.loads((store / layout.JOURNAL).read_text())
        journal["runs"][-1]["versions"]["lazychain source"] = "another"
        (store / layout.JOURNAL).write_text(json.dumps(journal))
        zarr.open_array(store / "risk")[...] = 7
    before = (store / "risk" / "c.0.0.0.0").stat().st_mtime_ns
    xr.testing.assert_identical(orchestrator.open_results(store), orchestrator.open_results(whole))
    xr.testing.assert_identical(orchestrator.resume(store), orchestrator.open_results(whole))
    assert ((store / "risk" / "c.0.0.0.0").stat().st_mtime_ns == before) == (release == "this")
