import numpy as np
import pytest

from estimators import InputError
from studies import define, load_study


def test_two_walks_meet_after_the_geometric_time_of_theory(evaluate):
    results = evaluate(define("cftp", chain="two-state:p=0.1,q=0.3", alpha=[0, 0.5], replicates=100_000))
    p, q = np.outer([0.1, 0.3], 1 - results.alpha)
    assert results.coalescence_time.mean("replicate").squeeze().values == pytest.approx(
        1 / (p + q - 2 * p * q), rel=0.01
    )
    assert results.mixing_time.values.tolist() == [[3, 5]]


def test_a_periodic_chain_never_coalesces_until_it_is_lazy(evaluate):
    times = evaluate(define("cftp", chain="cycle:d=6", alpha=[0, 0.5], replicates=5)).coalescence_time
    assert np.isinf(times.sel(alpha=0)).all()
    assert np.isfinite(times.sel(alpha=0.5)).all()


def test_a_time_past_the_cap_is_unknown(evaluate):
    whole, capped = (evaluate(define("cftp", chain="cycle:d=7", replicates=50, max_look_back=c)) for c in (10**6, 15))
    assert capped.coalescence_time.equals(whole.coalescence_time.where(whole.coalescence_time <= 15))
    assert 0 < capped.coalesced.mean() < 1


def test_a_cell_does_not_depend_on_its_block(evaluate):
    study = define(
        "cftp", chain=["birth-death:d=5", "dirichlet:d=4"], alpha=[0, 0.5], coupling="independent,shared", replicates=4
    )
    assert evaluate(study).identical(evaluate(study, cell_by_cell=True))


def test_a_reducible_chain_is_refused():
    with pytest.raises(InputError, match="reducible"):
        define("cftp", chain=np.eye(2))


def test_the_example_is_valid():
    assert load_study("cftp").kind.name == "cftp"
