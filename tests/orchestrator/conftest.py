import time
from pathlib import Path

import pytest
import xarray as xr

from orchestrator.clusters.local import thread_pool
from orchestrator.store import layout
from orchestrator.store.location import locate
from orchestrator.store.store import Store
from studies import define

COIN = str(Path(__file__).with_name("coin.py"))


@pytest.fixture(scope="session")
def coin_file():
    return COIN


@pytest.fixture(scope="session")
def coin():
    """Defines a small study of the kind in coin.py."""
    return lambda **settings: define(COIN, **{"scale": [1, 13], "length": [10, 100], "replicates": 8} | settings)


@pytest.fixture(scope="module")
def client():
    with thread_pool(2, dashboard=False) as pool:
        yield pool.client


@pytest.fixture(scope="session")
def same_stores():
    """Asserts that plain xarray finds the same dataset in two stores, bit for bit."""
    return lambda *stores: xr.testing.assert_identical(*(xr.open_zarr(store, chunks=None).load() for store in stores))


def _wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


@pytest.fixture(scope="session")
def wait_for():
    return _wait_for


@pytest.fixture(scope="session")
def wait_for_cells():
    """Waits until a store that is being written has more than so many finished cells."""

    def done(path):
        return (path / layout.MANIFEST).exists() and Store.open(locate(path)).count_cells()[0]

    return lambda path, beyond=0: _wait_for(lambda: done(path) > beyond and done(path))
