import pytest

from benchmarks import timing
from benchmarks.timing import Row
from estimators import as_chain, exact


def row_with_costs(monkeypatch, ours, peer, **settings):
    """A row whose work returns the seconds that it is to be charged."""
    monkeypatch.setattr(timing, "seconds", lambda work: work())
    sides = {"ours": lambda size: lambda: ours(size), "peer": lambda size: lambda: peer(size)}
    return Row(name="row", work="work", peer_name="peer", target=2, size=1000, **sides, **settings)


def test_an_extrapolation_counts_start_up_once(monkeypatch):
    row = row_with_costs(monkeypatch, float, lambda size: 3 + size / 2, smallest=2, peer_size=8)
    assert row.peer_seconds() == pytest.approx(503)


def test_a_peer_that_does_not_grow_is_not_extrapolated(monkeypatch):
    with pytest.raises(RuntimeError, match="no longer on more work"):
        row_with_costs(monkeypatch, float, lambda _: 3, peer_size=8).peer_seconds()


@pytest.mark.parametrize("runs", [1, 2])
def test_the_run_that_compiles_does_not_count(monkeypatch, runs):
    costs = iter([60, 4])
    assert row_with_costs(monkeypatch, lambda _: next(costs), float, runs=runs).our_seconds() == 4


def test_a_timed_run_finds_no_earlier_result():
    chain, found = as_chain("dirichlet:d=4"), []
    before = exact.structure(chain)
    assert exact.structure(chain) is before
    timing.seconds(lambda: found.append(exact.structure(chain)))
    assert found[0] is not before
