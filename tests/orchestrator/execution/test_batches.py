from dataclasses import replace

import pytest
import xarray as xr

import orchestrator
from studies import define
from studies.registry import find_kind


def test_chains_computed_together_have_the_bits_of_chains_computed_alone(tmp_path, client, evaluate):
    chains = ["dirichlet:d=3|6,concentration=0.1,seed=1..60", "cycle:d=3|6|70", "two-state:p=1e-9|0.5,q=1e-7"]
    chains += ["random-sparse:d=6,degree=2,seed=1..60", "birth-death:d=6,up=1e-6|0.3", "biased-cycle:d=3,forward=0.999"]
    study = define("lazy-cost", chain=chains, epsilon=[0.1, 0.25])
    alone = evaluate(study)
    xr.testing.assert_equal(orchestrator.run(study, tmp_path, client)[list(alone)].reset_coords(drop=True), alone)


def test_a_fault_in_computing_together_is_not_hidden(tmp_path, client):
    def broken(blocks):
        raise ArithmeticError("only in a batch")

    study = define(replace(find_kind("lazy-cost"), compute_many=broken), chain="cycle:d=3|5")
    with pytest.raises(orchestrator.UnfinishedError, match="only in a batch"):
        orchestrator.run(study, tmp_path, client)
