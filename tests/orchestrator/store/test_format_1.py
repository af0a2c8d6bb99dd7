"""A store of format 1, kept as it was written. Every later release must open it whole, and go on with it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import orchestrator
from orchestrator.store.condition import condition
from orchestrator.store.location import locate


@pytest.fixture
def store(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "old.zarr")
    return tmp_path / "old.zarr"


def test_it_opens_whole(store):
    results = orchestrator.open_results(store)
    xr.testing.assert_allclose(results, xr.open_zarr(store).load())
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
