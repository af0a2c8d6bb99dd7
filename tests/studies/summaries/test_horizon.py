from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from estimators import as_chain
from studies import define
from studies.declaration import declaration, inert_kind
from studies.protocol import Input
from studies.summaries.horizon import horizon_at, longest_affordable
from studies.summaries.time_scale import time_scale

STICKY, FIRST = "two-state:p=1e-4,q=1e-3", {"chain": 0, "alpha": 0}
LULL = "birth-death:d=10,up=0.1,down=0.6"
LULL_KIND = str(Path(__file__).with_name("lull.py"))


@pytest.mark.parametrize(
    ("chain", "alpha", "expected"),
    [
        (STICKY, 0, 1e4),
        (STICKY, 0.9, 1e5),
        ("cycle:d=8", 0, 16),
        ("cycle:d=8", 1e-6, 5e5),
        ([[1e-5, 1 - 1e-5], [1, 0]], 0, 1e5),
        ([[0.5, 0.5 - 1e-9, 1e-9], [0.25, 0.25, 0.5], [0.5, 0.25, 0.25]], 0, 5),
        ([[0.999, 0.001], [0, 1]], 0, 1000),
    ],
    ids=["wait", "lazy", "periodic", "barely lazy", "near period", "a rare move that nothing needs", "reducible"],
)
def test_the_time_scale_is_the_longest_wait_or_the_relaxation_time(chain, alpha, expected):
    assert time_scale(as_chain(chain), alpha) == pytest.approx(expected, rel=1e-4)


def test_a_large_chains_time_scale_is_near_its_longest_wait():
    assert 1 <= time_scale(as_chain("cycle:d=2000"), 0) / 1000**2 <= 2
    assert time_scale(as_chain("birth-death:d=300,up=0.4,down=0.5"), 0.5) > 1.25**299


def test_every_chain_that_a_cell_depends_on_counts():
    test = define("identity-test", chain="two-state:p=0.5,q=0.5", alternative=STICKY)
    assert horizon_at(test, FIRST | {"alternative": 0}) == 4e4
    assert horizon_at(define("slow-mixing", source="regimes:escape=1e-6"), {"source": 0}) >= 4e6
    deep = define("slow-mixing", source="linear:memory=1,floor=0.5", depth=[1, 8])
    assert [horizon_at(deep, {"source": 0, "depth": at}) for at in range(2)] == [8, 2100]


def test_a_store_without_its_code_knows_its_horizon_and_one_without_its_inputs_does_not():
    study = define("pi-min", chain=STICKY)
    assert horizon_at(replace(study, kind=inert_kind("lull", declaration(study.kind))), FIRST) == 4e4
    assert horizon_at(replace(study, inputs={"chain": (Input("a", "b"),)}), FIRST) == np.inf


@pytest.mark.parametrize(
    ("kind", "settings", "cheap"),
    [
        ("pseudo-gap", {}, True),
        ("pseudo-gap", {"estimator": "plug-in,skipped"}, False),
        ("transition-matrix", {"sampler": "step"}, False),
        ("transition-matrix", {"chain": "cycle:d=3000"}, False),
        ("average-mixing", {"chain": "countdown"}, False),
    ],
)
def test_looking_far_is_affordable_only_where_cells_leap(kind, settings, cheap):
    study = define(kind, **{"chain": LULL} | settings)
    assert (longest_affordable(study, FIRST, 4 ** np.arange(20), 1e8) > 1e8) == cheap


def test_a_users_kind_is_searched_to_its_horizon_unless_that_may_cost_too_much(solve):
    results = solve(define(LULL_KIND, chain={"near": STICKY, "far": LULL}, length="auto")).squeeze()
    assert results.sample_complexity_verdict.values.tolist() == ["found", "unconfirmed"]
    assert (results.sample_complexity_low < 20_000).all()
    assert results.sample_complexity_high[0] >= 20_000
    assert results.sample_complexity_high[1].isnull()


@pytest.mark.parametrize(
    ("length", "verdict"),
    [([10, 100, 1000], "unconfirmed"), ([100, 1e4, 3e4], "unconfirmed"), ([100, 1e4, 4e4], "bracketed")],
)
def test_a_grid_that_ends_before_the_horizon_calls_no_length_enough(solve, length, verdict):
    results = solve(define(LULL_KIND, chain=STICKY, length=length, replicates=100)).squeeze()
    assert (results.sample_complexity_verdict.item(), results.horizon.item()) == (verdict, 4e4)
    assert results.sample_complexity.isnull() == results.sample_complexity_high.isnull() == (verdict == "unconfirmed")
