"""The parameters of inputs, as coordinates."""

import numpy as np
import pytest
import xarray as xr

import orchestrator
from studies import define
from studies.parameters import coordinates, spec_parameters

TINY = {"length": 10, "replicates": 2}


def parameters(dataset):
    return {name: dataset[name].values.tolist() for name in dataset.coords if name not in dataset.dims}


def test_they_are_coordinates_with_or_without_lazychain_and_growing_equals_starting_afresh(tmp_path, client):
    chains = ["m2", "cycle:d=4|5", "two-state:p=0.1,q=0.3 as sticky"]
    orchestrator.run(define("transition-matrix", chain=chains[:2], **TINY), tmp_path / "grown", client)
    for name in ("grown", "fresh"):
        results = orchestrator.run(define("transition-matrix", chain=chains, **TINY), tmp_path / name, client)
    expected = {"d": [np.nan, 4, 5, np.nan], "p": [np.nan] * 3 + [0.1], "q": [np.nan] * 3 + [0.3]}
    plain = xr.open_zarr(tmp_path / "grown", chunks=None).load()
    for dataset in (results, plain, orchestrator.open_results(tmp_path / "grown")):
        np.testing.assert_equal(parameters(dataset), expected)
        assert dataset.loss.where(dataset.d > 4, drop=True).chain.values.tolist() == ["cycle:d=5"]
    xr.testing.assert_identical(plain, xr.open_zarr(tmp_path / "fresh", chunks=None).load())


def test_a_users_family_keeps_its_parameters_under_a_label_and_hides_no_name(tmp_path, client):
    (tmp_path / "f.py").write_text("def f(alpha, risk, style='a'):\n    return [[alpha, 1 - alpha], [0.5, 0.5]]\n")
    chains = [f"{tmp_path}/f.py:f:alpha=0.25,risk=2,style=b as mine", "m2"]
    orchestrator.run(define("transition-matrix", chain=chains, **TINY), tmp_path / "s", client)
    for dataset in (orchestrator.open_results(tmp_path / "s"), xr.open_zarr(tmp_path / "s")):
        expected = {"chain_alpha": [0.25, np.nan], "chain_risk": [2, np.nan], "style": ["b", ""]}
        np.testing.assert_equal(parameters(dataset), expected)


@pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")
def test_they_survive_a_users_variable_that_was_written_with_them(tmp_path, client):
    store = tmp_path / "s"
    orchestrator.run(define("transition-matrix", chain="cycle:d=4", **TINY), store, client)
    xr.open_zarr(store).loss.max("replicate").rename("worst").to_zarr(store, mode="a")
    assert parameters(xr.open_zarr(store)) == {"d": [4]}
    orchestrator.run(define("transition-matrix", chain="cycle:d=5", **TINY), store, client)
    assert parameters(xr.open_zarr(store).worst) == {"d": [4, 5]}


def test_a_released_store_has_them_at_once_and_plain_xarray_sees_them_after_a_resume(released, client):
    store = released("transition-matrix.finished.zarr")
    np.testing.assert_equal(parameters(orchestrator.open_results(store)), {"d": [np.nan, 4]})
    orchestrator.resume(store, client)
    np.testing.assert_equal(parameters(xr.open_zarr(store)), {"d": [np.nan, 4]})


def test_a_spec_gives_numbers_texts_and_truth_values_and_other_labels_give_nothing():
    found = spec_parameters("f:n=1e-05,law=0.2,0.8,kind=ring,lazy=True,cap=None")
    assert found == {"n": 1e-5, "law": "0.2,0.8", "kind": "ring", "lazy": 1}
    assert not any(map(spec_parameters, ["m1", "sha256:0f", "data/a:b=1.csv"]))


def test_a_later_axis_of_objects_puts_its_name_first():
    found = coordinates({"chain": [{"d": 3, "pair_d": 1}], "pair": [{"d": 2}, {"d": "many"}]}, taken=())
    assert {c.name: c.values.tolist() for c in found} == {"d": [3], "pair_d": [1], "pair_pair_d": ["2", "many"]}
