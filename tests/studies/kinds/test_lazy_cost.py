import numpy as np
import pytest
import xarray as xr

from estimators.errors import InputError
from studies import define, load_study
from studies.kinds.lazy_cost import conclude


@pytest.fixture(scope="module")
def example(evaluate):
    return evaluate(load_study("lazy-counterexamples")).squeeze()


def test_gaps_of_0_and_1_both_become_three_quarters(example):
    np.testing.assert_allclose(example.pseudo_gap[:2], [0, 1], atol=1e-14)
    np.testing.assert_allclose(example.lazy_pseudo_gap[:2], [0.75, 0.75])


def test_the_shift_register_breaks_inequality_3_and_nothing_else(example):
    register = example.sel(chain="shift-register:d=64")
    assert (register.pseudo_gap, register.pseudo_k) == (pytest.approx(1 / 6), 6)
    assert register.lazy_pseudo_gap.item() == pytest.approx(0.0811, abs=5e-5)
    assert register.ratio.sel(claim="corollary-4.7").isnull()
    summary = xr.Dataset(conclude(example))
    assert summary.claim[summary.violations > 0].values.tolist() == ["inequality-3"]
    assert summary.worst_chain.sel(claim="inequality-3") == "shift-register:d=64"


def test_the_bounds_are_their_formulas(example):
    """M₂ has every gap 1, and mixes in one step."""
    expected = {
        "theorem-1.4": 0.5,
        "corollary-4.7": 0.5,
        "conjecture-4.6": (1 - 1 / np.e) / 6,
        "remark-4.9": 0.5,
        "lemma-4.5": 8 * np.log(8),
        "lemma-4.5-quarter": 20,
    }
    np.testing.assert_allclose(example.bound.sel(chain="m2", claim=list(expected)), list(expected.values()))


def test_chains_that_are_unfinished_are_left_out_of_the_worst(example):
    summary = conclude(example.where(example.chain == "shift-register:d=64"))
    assert summary["worst_chain"].sel(claim=["theorem-1.4", "corollary-4.7"]).values.tolist() == [
        "shift-register:d=64",
        "",
    ]
    assert summary["worst_ratio"].sel(claim="corollary-4.7").isnull()


def test_a_cell_does_not_depend_on_the_rest_of_the_grid(evaluate):
    chains = ["random-sparse:d=6,degree=2", "cycle:d=4", "birth-death:d=70"]
    study = define("lazy-cost", chain=chains, alpha="0,0.5,0.999", epsilon="0.1,0.25", claim="lemma-4.5,inequality-3")
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_a_reducible_chain_is_refused():
    with pytest.raises(InputError, match="reducible"):
        define("lazy-cost", chain=np.eye(2))
