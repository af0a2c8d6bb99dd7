import json
import shutil
import warnings
from dataclasses import replace

import pytest
import xarray as xr
import zarr

import orchestrator
from estimators import InputError
from orchestrator import UnfinishedError
from orchestrator.store import layout, seals
from orchestrator.store.condition import condition
from orchestrator.store.location import locate
from studies import Variable
from studies.kinds import transition_matrix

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
    sealed = chunk.startswith("status") and fault != "delete"  # The seal knows which cells were done.
    assert facts["runs"][-1]["cells_computed"] == (0 if sealed or chunk.startswith(("length", "risk")) else 160)


def test_damaged_inputs_are_restored_by_the_studys_own_command(store, client):
    next(store.rglob(layout.INPUTS)).write_bytes(b"PK")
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


def test_a_store_that_lost_its_manifest_is_not_taken_for_an_empty_one(store):
    (store / layout.MANIFEST).unlink()
    with pytest.raises(InputError, match="has lost"):
        orchestrator.run(STUDY, store)


@pytest.mark.parametrize("file", ["zarr.json", "loss/zarr.json"])
def test_zarrs_own_metadata_is_restored(store, whole, same_stores, file):
    (store / file).unlink()
    assert condition(locate(store), verify=True)["damage"]
    orchestrator.resume(store)
    same_stores(store, whole)
    assert not condition(locate(store), verify=True)["damage"]


def test_a_later_format_is_refused(store):
    (store / layout.MANIFEST).write_text('{"format": 3}')
    with pytest.raises(InputError, match="Upgrade"):
        orchestrator.open_results(store)


def test_a_url_with_credentials_is_refused_without_repeating_them():
    with pytest.raises(InputError, match="no credentials") as refusal:
        locate("s3://key:hunter2@bucket/a.zarr")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("error", [RuntimeError("can't start new thread"), ValueError("?"), OSError("timed out")])
def test_an_error_in_reading_whole_chunks_is_not_damage(store, whole, client, same_stores, monkeypatch, error):
    def fail(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(zarr.core.indexing.OIndex, "__getitem__", fail)
        with pytest.raises(UnfinishedError, match="is whole, but could not be read"):
            orchestrator.resume(store, client)
    same_stores(store, whole)


def test_a_kind_that_gains_a_variable_opens_and_grows_its_older_stores(store, whole, client, monkeypatch):
    kind = transition_matrix.KIND
    gained = replace(
        kind,
        variables=(*kind.variables, Variable("later", "A later variable", ("chain",))),
        compute=lambda block: kind.compute(block) | {"later": block.empty("later") * 0},
    )
    before = orchestrator.open_results(whole)
    monkeypatch.setattr(transition_matrix, "KIND", gained)
    xr.testing.assert_identical(orchestrator.open_results(store), before)
    grown = orchestrator.run(STUDY | {"replicates": 90}, store, client)
    assert grown.status.all()
    assert list(grown.data_vars) == list(before.data_vars)


@pytest.mark.parametrize("release", ["this", "another"])
def test_a_run_with_nothing_to_do_writes_the_summaries_again_only_after_another_release(store, whole, release):
    if release == "another":
        file = next(store.rglob(layout.SUMMARIES))
        record, risk = json.loads(file.read_text()), zarr.open_array(store / "risk")
        risk[...] = 7
        record["release"]["lazychain source"], record["checksums"]["risk"] = "another", seals.checksum(risk[...])
        file.write_text(json.dumps(record))
    before = (store / "risk" / "c.0.0.0.0").stat().st_mtime_ns
    xr.testing.assert_identical(orchestrator.open_results(store), orchestrator.open_results(whole))
    xr.testing.assert_identical(orchestrator.resume(store), orchestrator.open_results(whole))
    assert ((store / "risk" / "c.0.0.0.0").stat().st_mtime_ns == before) == (release == "this")
