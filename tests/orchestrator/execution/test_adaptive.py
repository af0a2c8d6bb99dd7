import math

import numpy as np
import xarray as xr

import orchestrator
from orchestrator.store.condition import condition
from orchestrator.store.location import locate

SEARCH = {"scale": [100], "length": "auto", "replicates": None, "precision": 0.1, "delta": [0.2]}
ANSWER = [f"sample_complexity{end}" for end in ("", "_low", "_high", "_verdict")]


def test_a_search_brackets_the_exact_answer_and_extends_like_a_grid(tmp_path, coin, client):
    larger = coin(**SEARCH | {"scale": [100, 10**6], "epsilon": [0.1, 0.02], "delta": [0.1, 0.2]})
    fresh = orchestrator.run(larger, tmp_path / "fresh", client)
    truth = -np.log(fresh.delta) * fresh.scale / fresh.epsilon
    assert ((fresh.sample_complexity_low < truth) & (truth <= fresh.sample_complexity_high)).all()
    assert (fresh.sample_complexity_high / fresh.sample_complexity_low <= 1.1**2).all()
    orchestrator.run(coin(**SEARCH), tmp_path / "grown", client)
    xr.testing.assert_identical(orchestrator.run(larger, tmp_path / "grown", client), fresh)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "grown")[ANSWER].load(), fresh[ANSWER])
    facts = condition(locate(tmp_path / "grown"), verify=True)
    assert facts["state"] == "complete"
    assert facts["cells_done"] == facts["cells_total"] == sum(run["cells_computed"] for run in facts["runs"])


def test_a_stopped_search_resumes_to_the_same_cells(tmp_path, coin, coin_file, client):
    study = coin(**SEARCH | {"pause": 0.001})
    partial = orchestrator.run(study, tmp_path / "stopped", client, time_limit_seconds=0.7)
    assert partial.sample_complexity_verdict.item() == "incomplete"
    assert math.isnan(partial.sample_complexity.item())
    assert condition(locate(tmp_path / "stopped"), verify=False)["state"] == "unfinished"
    resumed = orchestrator.resume(tmp_path / "stopped", client, plugins=[coin_file])
    xr.testing.assert_identical(resumed, orchestrator.run(study, tmp_path / "whole", client))


def test_auto_replicates_stop_at_the_stated_error_and_are_a_prefix_of_the_grids(tmp_path, coin, client):
    settings = {"scale": 10, "length": [70, 300, 5000], "delta": 0.1}
    results = orchestrator.run(coin(**settings, replicates="auto", mc_error=0.02), tmp_path / "a", client).squeeze()
    assert results.replicates_done.values.tolist() == [1024, 256, 128]
    assert (np.sqrt(results.risk * (1 - results.risk) / results.replicates_done) <= 0.02).all()
    grid = orchestrator.run(coin(**settings, replicates=1024), tmp_path / "b", client).squeeze()
    assert ((results.loss == grid.loss) == (results.status == 1)).all()
