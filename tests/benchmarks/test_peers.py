"""A ratio means something only while the peer computes what lazychain does."""

import numpy as np
import pandas as pd
import pytest

import lazychain
from benchmarks.peers import matrix_quantecon, studies_numpy
from benchmarks.processes import peer_script


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_the_sweep_script_draws_the_same_losses(alpha):
    chain, replicates = lazychain.as_chain("dirichlet:d=4"), 2000
    study = lazychain.define("transition-matrix", chain=chain, alpha=alpha, length=10**4, replicates=replicates)
    ours = study.block(chain=0, alpha=0).compute()["loss"].ravel()
    theirs = matrix_quantecon.losses(chain.matrix, alpha, [10**4], replicates, seed=0).ravel()
    assert abs(theirs.mean() - ours.mean()) < 4 * ours.std() * np.sqrt(2 / replicates)


def test_the_convergence_script_finds_the_same_distances():
    chain = lazychain.as_chain("birth-death:d=20")
    study = lazychain.define("convergence", chain=chain, alpha=0.5, time="1:2048:12")
    _, distances = studies_numpy.convergence(chain.matrix, alpha=0.5)
    np.testing.assert_allclose(distances, study.block(chain=0, alpha=0).compute()["distance"], atol=1e-10)


def test_the_export_script_writes_the_same_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lazychain.run({"kind": "transition-matrix", "chain": "m2", "length": 100, "replicates": 80}, "m2.zarr", workers=1)
    lazychain.export("m2.zarr", "ours.csv")
    peer_script("results_xarray", "export-csv", "m2.zarr")
    pd.testing.assert_frame_equal(pd.read_csv("peer.csv"), pd.read_csv("ours.csv"), check_like=True, check_dtype=False)
