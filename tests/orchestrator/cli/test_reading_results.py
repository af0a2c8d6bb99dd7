import io
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import orchestrator
from estimators import InputError
from orchestrator.results import Results
from orchestrator.store.location import locate
from studies import define

CHAINS = ["m1", "two-state:p=0.2,q=0.3", "m2 as =SUM(A1)"]
STUDY = define(
    "transition-matrix", chain=CHAINS, alpha="0,0.5", epsilon="0.01:0.1:3", length="1e2:1e6:5", replicates=90, mix=0.25
)


@pytest.fixture(scope="module")
def store(tmp_path_factory, client):
    path = tmp_path_factory.mktemp("store")
    orchestrator.run(STUDY, path, client)
    return path


@pytest.mark.parametrize(
    ("conditions", "axis", "kept"),
    [
        (["alpha=1/2"], "alpha", [0.5]),
        (["length=1e3..1e5"], "length", [1e3, 1e4, 1e5]),
        (["length>1e3", "LENGTH != 1e5"], "length", [1e4, 1e6]),
        (["length=100,1e5.."], "length", [100, 1e5, 1e6]),
        (["epsilon=0.0316228"], "epsilon", [0.0316227766016838]),
        (["chain=two-state:p=0.2,q=0.3"], "chain", CHAINS[1:2]),
        (["chain=m1,two*"], "chain", CHAINS[:2]),
        (["replicate<2"], "replicate", [0, 1]),
    ],
)
def test_any_axis_is_filtered_by_value_or_range(store, conditions, axis, kept):
    assert Results.open(locate(store)).where(conditions).axes[axis].tolist() == kept


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("alpha=0.4", "It has 0.0, 0.5"),
        ("alfa=0", "alpha"),
        ("chain>1", "names"),
        ("alpha", "not a condition"),
        ("length>1e9", "no value"),
    ],
)
def test_a_condition_that_selects_nothing_says_why(store, condition, cause):
    with pytest.raises(InputError, match=cause):
        Results.open(locate(store)).where([condition])


def test_json_is_strict_and_has_the_stored_numbers(cli, store):
    rows = cli.json("query", store, "sample_complexity", "--where", "chain=m1", "--where", "alpha=0")
    expected = xr.open_zarr(store).sample_complexity.sel(chain="m1", alpha=0).values.ravel()
    assert [row["sample_complexity"] for row in rows] == expected.tolist()
    assert cli.json("sweep", "convergence", "--chain", "m1", "--workers", 1)[0]["mixing_time"] == "inf"
    censored = cli.json("query", store, "--where", "alpha=0.5", "--where", "epsilon=0.01", "--where", "chain=m1")
    assert all(
        (row["sample_complexity"] is None) == (row["sample_complexity_verdict"] != "bracketed") for row in censored
    )


def test_csv_keeps_a_label_that_looks_like_a_formula_as_text(cli, store):
    table = pd.read_csv(io.StringIO(cli("query", store, "pi_min", "--format", "csv").stdout))
    assert table.chain.tolist() == [*CHAINS[:2], "'=SUM(A1)"]
    np.testing.assert_allclose(table.pi_min, [0.25, 0.4, 0.2])


def test_exports_hold_every_cell_and_replace_no_file_unasked(cli, store):
    plain = xr.open_zarr(store).load()
    for name in ("a.csv", "a.parquet"):
        cli("export", store, "--output", name)
    for table in (
        pd.read_csv(cli.folder / "a.csv"),
        pd.read_parquet(cli.folder / "a.parquet"),
    ):
        np.testing.assert_allclose(table.loss, plain.loss.values.ravel(), rtol=1e-13)
        assert list(table)[:5] == list(plain.loss.dims)
    assert pd.read_csv(cli.folder / "a.csv").chain.iloc[-1] == "'=SUM(A1)"
    assert "--force" in cli("export", store, "risk", "--output", "a.csv", status=2).stderr
    assert sorted(file.name for file in cli.folder.iterdir()) == ["a.csv", "a.parquet"]


def test_netcdf_holds_everything(cli, store):
    pytest.importorskip("h5py")
    cli("export", store, "--output", "a.nc")
    xr.testing.assert_equal(xr.load_dataset(cli.folder / "a.nc"), xr.open_zarr(store).load())


def test_list_names_kinds_families_and_examples(cli):
    listed = {key: [item["name"] for item in items] for key, items in cli.json("list").items()}
    assert "transition-matrix" in listed["kinds"]
    assert "cycle:d=D" in listed["families"]
    assert "quickstart" in listed["examples"]


@pytest.mark.parametrize("harm", [lambda chunk: chunk.unlink(), lambda chunk: chunk.write_bytes(b"rubbish")])
def test_a_summary_that_is_lost_is_derived_again_and_never_read_as_zeros(store, tmp_path, harm):
    copy = shutil.copytree(store, tmp_path / "copy")
    harm(copy / "risk" / "c.0.0.0.0")
    xr.testing.assert_identical(orchestrator.open_results(copy), orchestrator.open_results(store))


def test_a_narrowed_export_of_summaries_has_xarrays_rows_with_unknowns_and_verdicts(cli, store):
    conditions = "--where", "epsilon=0.01,0.1", "--where", "chain=m1|=SUM*"
    cli("export", store, "sample_complexity", *conditions, "--output", "a.parquet")
    table = pd.read_parquet(cli.folder / "a.parquet")
    plain = xr.open_zarr(store, chunks=None).isel(epsilon=[0, 2], chain=[0, 2])[list(table)[4:]]
    expected = plain.reset_coords(drop=True).to_dataframe(list(table)[:4]).reset_index()
    assert table.sample_complexity.isna().any()
    assert table.sample_complexity_verdict.nunique() > 1
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


def test_a_table_shows_the_word_that_a_number_stands_for(cli):
    settings = "--source", "linear:memory=2", "--depth", "auto,1", "--length", 100, "--replicates", 2
    cli("sweep", "slow-mixing", *settings, "--store", "s.zarr")
    table = cli("query", "s.zarr", "replicates_done").stdout.splitlines()
    column = table[0].split().index("depth")
    assert {line.split()[column] for line in table[2:]} == {"auto", "1"}
