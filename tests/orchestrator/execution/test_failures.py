import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

import orchestrator
from orchestrator.execution.pieces import cover
from orchestrator.store.condition import condition
from orchestrator.store.location import locate
from studies.registry import find_kind


@given(arrays(bool, (2, 1, 2, 3, 5)))
def test_pieces_cover_each_wanted_cell_once_and_no_idle_replicate(wanted):
    kind = find_kind("transition-matrix").having(())
    box = {axis: slice(10, 10 + size) for axis, size in zip(kind.dims, wanted.shape, strict=True)}
    covered = np.zeros(wanted.shape, int)
    for piece in cover(kind, box, wanted):
        covered[np.ix_(*(np.array(along) - 10 for along in piece.positions))] += 1
    assert (covered[wanted] == 1).all()
    assert (covered.any(axis=(2, 3)) == wanted.any(axis=(2, 3))).all()


def test_a_cell_that_raises_fails_alone_is_counted_and_can_be_retried(tmp_path, coin, coin_file, client, same_stores):
    curse, store = tmp_path / "curse", tmp_path / "store"
    study = coin(trouble=str(curse), replicates=50)
    orchestrator.run(study, tmp_path / "clean", client)
    curse.touch()
    results = orchestrator.run(study, store, client)
    assert np.argwhere(results.status.values != 1).tolist() == [[1, 0, 1, 5]]
    assert results.replicates_failed.sum() == 1
    assert results.sample_complexity_verdict.sel(scale=13).item().endswith("so far")
    (error,) = condition(locate(store), verify=False)["errors"]
    assert error["message"] == "ArithmeticError: unlucky"
    assert error["first_cell"] == {"scale": 13, "epsilon": 0.1, "length": 100, "replicate": 5}
    curse.unlink()
    assert (orchestrator.resume(store, client, plugins=[coin_file]).status == 2).sum() == 1
    orchestrator.resume(store, client, plugins=[coin_file], retry_failed=True)
    same_stores(store, tmp_path / "clean")


def test_a_study_whose_first_tasks_all_fail_stops_early(tmp_path, coin, client):
    with pytest.raises(orchestrator.UnfinishedError, match=r"all failed.*broken"):
        orchestrator.run(coin(trouble="always", replicates=1e6), tmp_path, client)
    facts = condition(locate(tmp_path), verify=False)
    assert 0 < facts["cells_failed"] < facts["cells_pending"]
