import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import orchestrator
from estimators import InputError
from orchestrator.store import layout
from orchestrator.store.journal import Journal
from orchestrator.store.location import locate
from studies import define

SMALL = {"chain": ["m2"], "alpha": [0.5], "epsilon": [0.1], "delta": [0.1], "length": [100, 10**7], "replicates": 20}
MORE = {
    "chain": ["m2", "cycle:d=5"],
    "alpha": [0, 0.5, 0.7],
    "epsilon": [0.05, 0.1, 0.2],
    "delta": [0.05, 0.1],
    "length": [10, 100, 500, 10**5, 10**7],
    "replicates": 37,
    "estimator": ["empirical", "smoothed"],
}


def run(store, client, **settings):
    results = orchestrator.run(define("transition-matrix", **SMALL | settings), store, client)
    return results, Journal.read(locate(store)).runs[-1]["cells_computed"]


@settings(max_examples=12)
@given(st.sets(st.sampled_from(sorted(MORE)), min_size=1), st.sampled_from([150, 2**18]))
def test_a_grown_store_equals_a_fresh_one_and_computes_only_what_is_new(
    tmp_path_factory, client, same_stores, axes, tile
):
    folder, more = tmp_path_factory.mktemp("growth"), {axis: MORE[axis] for axis in axes}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "_TILE_CELLS", tile)
        patch.setattr(layout, "_TILE_SHARED_CELLS", min(tile, 8))
        small, _ = run(folder / "grown", client)
        grown, computed = run(folder / "grown", client, **more)
    run(folder / "fresh", client, **more)
    same_stores(folder / "grown", folder / "fresh")
    assert computed == grown.status.size - small.status.size


def test_asking_for_less_deletes_nothing(tmp_path, client):
    larger, _ = run(tmp_path, client, **MORE)
    smaller, computed = run(tmp_path, client)
    xr.testing.assert_identical(smaller, larger)
    assert computed == 0


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"seed": 2}, "seed: the store has 0, and this has 2"),
        ({"start": "stationary"}, 'start: the store has the default, and this has "stationary"'),
        ({"chain": {"m2": np.full((3, 3), 1 / 3)}}, 'chain "m2": the store has m2, and this has sha256:'),
        ({"length": "auto", "replicates": None}, "the store has a full grid, and this has a search"),
    ],
)
def test_a_change_to_old_numbers_is_refused_and_touches_nothing(tmp_path, client, change, shown):
    run(tmp_path, client)
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(InputError, match=shown):
        run(tmp_path, client, **change)
    assert files == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


def test_cells_not_yet_read_refuse_a_store_that_has_grown_since(tmp_path, client, monkeypatch):
    monkeypatch.setattr("orchestrator.results._LOADED_BYTES", 0)
    before, _ = run(tmp_path, client)
    run(tmp_path, client, alpha=[0, 0.5])
    with pytest.raises(orchestrator.UnfinishedError, match="Open it again"):
        before.loss.load()
