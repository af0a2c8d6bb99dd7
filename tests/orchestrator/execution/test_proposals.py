"""A kind that climbs to the chain whose stationary law is even, by proposing one chain after another."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import orchestrator
from estimators import InputError
from orchestrator import running
from orchestrator.report.recipe import reproducing_command
from orchestrator.store.condition import condition
from orchestrator.store.location import locate
from orchestrator.store.store import Store
from studies import Kind, Risk, Variable, define
from studies.axes import CHAIN, DELTA, EPSILON, LENGTH, REPLICATE


def compute(block):
    p, q = block["chain"].matrix[[0, 1], [1, 0]]
    loss = np.broadcast_to(1 / block["length"][:, None], block.shape("loss"))
    return {"evenness": min(p, q) / (p + q), "loss": loss}


def propose(results):
    best = results.p.values[results.evenness.values.argmax()]
    return {"chain": [f"two-state:p={best + 0.125},q=0.375"]}


KIND = Kind(
    name="climb",
    help="The most even chain.",
    axes=(CHAIN, EPSILON, DELTA, LENGTH, REPLICATE),
    variables=(Variable("evenness", "", ("chain",)), Variable("loss", "", ("chain", "length", "replicate"))),
    compute=compute,
    propose=propose,
    risk=Risk(independent=True),
    answer=("evenness",),
)
FIRST = "two-state:p=0.125,q=0.375"
GRID = {"length": [5, 20], "replicates": 80}
SEARCH = {"length": "auto:8:12", "delta": 0.5}


@pytest.mark.parametrize("settings", [GRID, SEARCH], ids=["grid", "search"])
def test_the_store_grows_until_nothing_new_is_proposed(tmp_path, client, settings):
    results = orchestrator.run(define(KIND, chain=FIRST, **settings), tmp_path / "s", client)
    assert results.p.values.tolist() == [0.125, 0.25, 0.375, 0.5]
    assert results.evenness.values == pytest.approx([1 / 4, 2 / 5, 1 / 2, 3 / 7])
    assert (results.sample_complexity_high >= 11).all()
    facts = condition(locate(tmp_path / "s"), verify=True)
    assert (facts["state"], facts["damage"]) == ("complete", [])
    assert facts["cells_done"] == facts["runs"][0]["cells_computed"]
    assert reproducing_command(Store.open(locate(tmp_path / "s")).whole_study()).count("--chain") == 1


@pytest.mark.parametrize("grown", [False, True], ids=["before growing", "after growing"])
def test_a_run_that_dies_between_rounds_is_unfinished_and_resumes_to_the_same_store(
    tmp_path, client, same_stores, monkeypatch, grown
):
    study, rebuild = define(KIND, chain=FIRST, **GRID), running.growth.rebuild

    def dying(*arguments):
        if grown:
            rebuild(*arguments)
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(running.growth, "rebuild", dying)
        with pytest.raises(MemoryError):
            orchestrator.run(study, tmp_path / "broken", client)
    assert condition(locate(tmp_path / "broken"), verify=True)["state"] == "unfinished"
    resumed = orchestrator.run(study, tmp_path / "broken", client)
    xr.testing.assert_identical(resumed, orchestrator.run(study, tmp_path / "whole", client))
    same_stores(tmp_path / "broken", tmp_path / "whole")


@pytest.mark.parametrize(
    ("proposal", "cause"),
    [({"length": [7]}, "not an axis of objects"), ({"chain": {FIRST: "m2"}}, "proposes another chain labelled")],
)
def test_a_proposal_that_the_store_cannot_take_is_refused(tmp_path, client, proposal, cause):
    study = define(replace(KIND, propose=lambda results: proposal), chain=FIRST, **GRID)
    with pytest.raises(InputError, match=cause):
        orchestrator.run(study, tmp_path / "s", client)
