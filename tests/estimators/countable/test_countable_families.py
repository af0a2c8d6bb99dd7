import numpy as np
import pytest
from scipy.special import zeta
from scipy.stats import chisquare

from estimators import InputError, exact
from estimators.countable import as_countable
from estimators.estimation import estimate_average_mixing
from estimators.samplers import Stream


def path_of(chain, length, generator=None, start=None):
    generator = Stream(4).states(range(1))[0] if generator is None else generator
    return np.concatenate(list(chain.pieces(length, generator, start)))


def test_the_reflected_walk_has_its_known_beta():
    walk = as_countable("reflected-walk:up=0.3")
    expected = [0.3306, 0.2302, 0.1802, 0.1138, 0.0412, 0.0098]
    assert [walk.beta(s) for s in (1, 2, 3, 5, 10, 20)] == pytest.approx(expected, abs=6e-5)
    assert walk.average_mixing_time() == 2


def test_the_countdown_has_its_known_beta_and_says_where_it_is_unresolved():
    chain = as_countable("countdown:b=2")
    assert [chain.beta(s) for s in (1, 2, 10, 50, 100)] == pytest.approx(
        [0.0579, 0.0273, 0.00215, 1.02e-4, 2.6e-5], 0.02
    )
    assert np.isnan(chain.beta(1000))


def test_the_lazy_countdown_agrees_with_a_finite_cut():
    jumps = np.arange(1.0, 201) ** -5
    matrix = np.eye(200, k=-1)
    matrix[0] = jumps / jumps.sum()
    expected = exact.distance_curves(0.4 * np.eye(200) + 0.6 * matrix, [1, 4, 9]).average
    assert [as_countable("countdown:b=3").lazy(0.4).beta(s) for s in (1, 4, 9)] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "law"),
    [
        ("reflected-walk:up=0.4", (2 / 3) ** np.arange(8) / 3),
        ("countdown:b=0.5", zeta(2.5, np.arange(1, 9)) / zeta(1.5)),
    ],
)
def test_trajectories_start_and_stay_stationary(spec, law):
    chain = as_countable(spec).lazy(0.25)
    paths = np.array([path_of(chain, 12, generator) for generator in Stream(8).states(range(6000))])
    for states in (paths[:, 0], paths[:, -1]):
        assert chisquare(np.bincount(np.minimum(states, 8)), 6000 * np.append(law, 1 - law.sum())).pvalue > 0.005


@pytest.mark.parametrize("spec", ["reflected-walk:up=0.3", "countdown:b=2"])
@pytest.mark.parametrize("estimator", ["plug-in", "skipped", "overlapping"])
def test_beta_is_estimated_without_knowing_the_states(spec, estimator):
    chain = as_countable(spec)
    found = estimate_average_mixing(path_of(chain, 1_200_000), estimator=estimator, max_lag=3)
    assert found.beta == pytest.approx([chain.beta(s) for s in (1, 2, 3)], abs=0.005)


def test_no_state_is_too_far_and_pieces_join():
    assert (path_of(as_countable("countdown"), 2**20 + 5, start=10**12) == 10**12 - np.arange(2**20 + 5)).all()


@pytest.mark.parametrize("spec", ["reflected-walk:up=0.5", "countdown:b=0", "countdown:b=1|2", "cycle:d=3"])
def test_a_bad_spec_is_refused(spec):
    with pytest.raises(InputError):
        as_countable(spec)
