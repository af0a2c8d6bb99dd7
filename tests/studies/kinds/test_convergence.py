import numpy as np
import pytest
import xarray as xr

from estimators.errors import InputError
from studies import define, load_study


def test_two_states_follow_their_closed_form(evaluate):
    results = evaluate(define("convergence", chain="two-state:p=0.001,q=0.01", alpha=[0, 0.5], time="0,1,100,10000"))
    decay = (1 - 0.011 * (1 - results.alpha)) ** results.time
    np.testing.assert_allclose(results.distance[0], decay / 1.1, rtol=1e-10)
    np.testing.assert_allclose(results.average_distance[0], decay * 20 / 121, rtol=1e-10)
    np.testing.assert_allclose(results.chi_square, results.chi_square_bound, rtol=1e-10)
    assert (results.mixing_time[0, 0, 0], results.average_mixing_time[0, 0, 0]) == (117, 1)


def test_the_example_lies_between_all_its_bounds(evaluate):
    results = evaluate(load_study("convergence"))
    lower, upper = results.distance_bound.sel(bound="eigenvalue"), results.distance_bound.drop_sel(bound="eigenvalue")
    assert (lower <= results.distance * (1 + 1e-9)).all()
    assert not (upper < results.distance * (1 - 1e-9)).any()
    assert upper.sel(chain=["birth-death:d=12", "barbell:d=12"]).notnull().all()
    for name in ("relaxation", "pseudo_spectral"):
        assert (results[f"{name}_lower"] <= results.mixing_time).all()
        assert not (results[f"{name}_upper"] < results.mixing_time).any()


def test_a_cell_does_not_depend_on_the_rest_of_the_grid(evaluate):
    chains = ["dirichlet:d=4", "cycle:d=4", [[0.5, 0.5], [0, 1]]]
    study = define("convergence", chain=chains, epsilon="0.1,0.25", time="0,3,6,7,1e9", bound="spectral,cheeger")
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chain": np.eye(2)}, "reducible"),
        ({"chain": "cycle:d=5000"}, "limit"),
        ({"chain": "m1", "time": -1}, "at least 0"),
    ],
)
def test_what_has_no_distances_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        define("convergence", **settings)
