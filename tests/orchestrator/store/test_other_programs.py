"""What xarray, zarr and ``cp`` do to a store, and what they see of it."""

import contextlib
import itertools
import shutil

import numpy as np
import pytest
import xarray as xr
import zarr

import orchestrator
from orchestrator.execution import driver
from orchestrator.execution.writer import Writer
from orchestrator.store import chunks, layout
from orchestrator.store.condition import condition
from orchestrator.store.location import locate

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")
STUDY = {"kind": "transition-matrix", "chain": "m2", "alpha": [0.3, 0.5], "length": [20, 200], "replicates": 12}
LARGER = STUDY | {"alpha": [0, 0.3, 0.4, 0.5], "replicates": 20}


def damage(store):
    return condition(locate(store), verify=True)["damage"]


@pytest.fixture
def store(tmp_path, client):
    orchestrator.run(STUDY, tmp_path / "s", client)
    return tmp_path / "s"


@pytest.mark.parametrize("whole", [False, True], ids=["the variables alone", "the whole dataset"])
def test_a_users_variables_break_nothing_and_are_kept_through_growth(store, tmp_path, client, whole):
    before = xr.open_zarr(store).load()
    mine = xr.Dataset(
        {
            "twice": 2 * before.loss,
            "copied": before.risk,
            "count": (before.loss > 0.2).sum("replicate"),
            "flag": before.alpha > 0.4,
            "word": ("alpha", ["some", "half"]),
            "own_axis": (("alpha", "k"), [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]),
            "apart": ("k", [7, 8, 9]),
        },
        attrs={"comment": "mine"},
    )
    (before.assign(mine).assign_attrs(mine.attrs) if whole else mine).to_zarr(store, mode="a")
    mine.to_zarr(store, group="notes")
    assert not damage(store)
    xr.testing.assert_equal(orchestrator.open_results(store), before)
    orchestrator.resume(store, client)
    assert condition(locate(store), verify=False)["runs"][-1]["cells_computed"] == 0
    for study in (LARGER, LARGER | {"length": [10, 20, 200]}):
        orchestrator.run(study, store, client)
        after = xr.open_zarr(store).load()
        for name in mine.drop_vars("word").data_vars:
            xr.testing.assert_equal(after[name], mine[name].astype(float).reindex_like(after[name]))
        assert after.word.values.tolist() == ["", "some", "", "half"]
        assert after.attrs["comment"] == "mine"
    xr.testing.assert_equal(after.drop_vars(mine.data_vars), orchestrator.run(study, tmp_path / "fresh", client))
    xr.testing.assert_equal(xr.open_zarr(store, group="notes").load(), mine)
    assert not damage(store)


def test_consolidating_the_metadata_breaks_nothing(store, tmp_path, client, same_stores):
    zarr.consolidate_metadata(store)
    assert not damage(store)
    orchestrator.resume(store, client)
    zarr.consolidate_metadata(store)
    orchestrator.run(LARGER, store, client)
    orchestrator.run(LARGER, tmp_path / "fresh", client)
    same_stores(store, tmp_path / "fresh")


@pytest.mark.parametrize("name", ["loss", "risk", "alpha"])
def test_values_that_another_program_has_changed_are_not_believed(store, client, name):
    before = xr.open_zarr(store).load()
    zarr.open_array(store / name)[...] = 0.125
    assert damage(store)
    with contextlib.suppress(orchestrator.UnfinishedError):
        xr.testing.assert_identical(orchestrator.open_results(store), before)
    orchestrator.resume(store, client)
    xr.testing.assert_identical(xr.open_zarr(store).load(), before)


@pytest.mark.parametrize("tile", [24, 2**18])
def test_a_dataset_opened_before_growth_gives_its_old_values_or_fails(tmp_path, client, monkeypatch, tile):
    monkeypatch.setattr(layout, "_TILE_CELLS", tile)
    store, opened = tmp_path / "s", []
    steps = [{}, {"alpha": 0.1}, {"estimator": "smoothed"}, {"length": 10, "replicates": 13}, {"alpha": 0}]
    for step in steps:
        orchestrator.run(STUDY | step, store, client)
        if not step:
            (xr.open_zarr(store).loss * 2).rename("mine").to_zarr(store, mode="a")
        for lazy, loaded in opened:
            for name, position in itertools.product(loaded.data_vars, range(loaded.sizes["alpha"])):
                part = {"alpha": position} if "alpha" in loaded[name].dims else {}
                try:
                    values = lazy[name][part].compute()
                except Exception:
                    continue
                xr.testing.assert_identical(values, loaded[name][part])
        opened.append((xr.open_zarr(store, chunks=None), xr.open_zarr(store).load()))


def test_no_generation_decodes_the_chunks_of_another():
    made = [chunks.whole_array("a", ("x",), np.arange(50.0), {}, generation) for generation in range(20)]
    for (document, _), (other, files) in itertools.product(made, made):
        assert chunks.is_sound(document, files["a/c.0"]) == (document is other)


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory, client, coin):
    """A store early in its run, late in it, and finished."""
    folder, flush, taken = tmp_path_factory.mktemp("snapshots"), Writer.flush, []

    def flush_and_copy(writer):
        if writer.cells_held:
            flush(writer)
            ignored = shutil.ignore_patterns("drafts")
            taken.append(shutil.copytree(folder / "s", folder / str(len(taken)), ignore=ignored))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(driver, "FLUSH_SECONDS", 0)
        patch.setattr(layout, "_TILE_CELLS", 120)
        patch.setattr(Writer, "flush", flush_and_copy)
        orchestrator.run(coin(replicates=90, pause=0.004), folder / "s", client)
    assert len(taken) > 2
    return {"early": taken[0], "late": taken[len(taken) // 2], "finished": folder / "s"}


@pytest.mark.parametrize(
    "ages",
    list(itertools.product(["early", "late", "finished"], repeat=3)),
    ids=lambda ages: "{} values, {} status, {} rest".format(*ages),
)
def test_a_copy_whose_files_are_of_different_ages_is_right_or_refused_and_then_mended(
    snapshots, tmp_path, client, coin_file, same_stores, ages
):
    copy, truth = tmp_path / "copy", xr.open_zarr(snapshots["finished"]).load()
    shutil.copytree(snapshots[ages[2]], copy)
    for name, age in {"loss": ages[0], "twice": ages[0], "status": ages[1]}.items():
        shutil.rmtree(copy / name)
        shutil.copytree(snapshots[age] / name, copy / name)
    plain = xr.open_zarr(copy).load()
    if ((plain.status == 1) & (plain.loss != truth.loss)).any():
        assert damage(copy)
        with pytest.raises(orchestrator.UnfinishedError, match="lazychain resume"):
            orchestrator.open_results(copy)
    with contextlib.suppress(orchestrator.UnfinishedError):
        found = orchestrator.open_results(copy)
        np.testing.assert_array_equal(found.replicates_done, (found.status == 1).sum("replicate"))
    orchestrator.resume(copy, client, plugins=[coin_file])
    same_stores(copy, snapshots["finished"])
    assert not damage(copy)


@pytest.mark.parametrize("part", ["loss", "status", "alpha", "_lazychain"])
def test_a_copy_taken_across_a_growth_is_mended(store, tmp_path, client, same_stores, part):
    copy = shutil.copytree(store, tmp_path / "copy")
    orchestrator.run(STUDY | {"alpha": 0}, store, client)
    shutil.copytree(store / part, copy / part, dirs_exist_ok=True)
    assert damage(copy)
    orchestrator.run(STUDY | {"alpha": [0, 0.3, 0.5]}, copy, client)
    same_stores(copy, store)
