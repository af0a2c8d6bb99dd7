import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from estimators import InputError, as_chain, estimation, exact, samplers
from estimators.estimation import Sample, Tuning, estimate_average_mixing, pair_beta

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])


@given(st.lists(st.integers(0, 4), min_size=8, max_size=50), st.integers(1, 6), st.booleans(), st.integers(1, 9))
def test_dense_and_sparse_beta_equal_the_definition(path, lag, overlapping, cut):
    path, stride = np.array(path, np.int32), 1 if overlapping else lag
    joint = np.zeros((5, 5))
    np.add.at(joint, (path[:-lag:stride], path[lag::stride]), 1)
    joint /= joint.sum()
    expected = np.abs(joint - np.outer(joint.sum(1), joint.sum(1))).sum() / 2
    pieces = [path[None, at : at + cut].copy() for at in range(0, len(path), cut)]
    for states in (5, 1000):
        sample = Sample.of_pieces(lambda: iter(pieces), replicates=1, length=len(path), states=states)
        assert pair_beta(sample, [1, lag], overlapping=overlapping)[0, 1] == pytest.approx(expected, abs=1e-12)


def test_the_three_forms_of_beta_have_their_known_errors():
    stream, start = samplers.Stream(2), exact.stationary_law(A)
    (batch,) = samplers.iter_counts(as_chain(A), [10**4], stream=stream, replicates=range(300), start=start)
    sample, truth = Sample.of_batch(batch, stream=stream, start=start), exact.distance_curves(A, [10]).average
    errors = {
        name: np.abs(own.estimate(sample, Tuning(max_lag=10)).beta[:, 9] - truth).mean()
        for name, own in estimation.AVERAGE_MIXING_ESTIMATORS.items()
    }
    assert errors == pytest.approx({"skipped": 0.0184, "overlapping": 0.0056, "plug-in": 0.0007}, rel=0.2)


def test_independent_states_give_the_noise_floor_and_are_flagged_near_it():
    path = np.random.default_rng(0).integers(30, size=10**5 + 1)
    found = estimate_average_mixing(path, estimator="skipped", max_lag=1)
    assert found.noise_floor == pytest.approx(0.0378, abs=1e-4)
    assert found.beta[0] == pytest.approx(0.037, abs=0.003)
    assert (found.time, found.censored, found.near_floor) == (1, False, False)
    assert estimate_average_mixing(path, estimator="skipped", threshold=0.05).near_floor


def test_a_censored_time_is_unknown_and_the_plug_in_reaches_past_the_last_lag():
    path = np.repeat(np.tile(["wet", "dry"], 20), 500)
    assert estimate_average_mixing(path, estimator="overlapping").time == pytest.approx(125, abs=4)
    found = estimate_average_mixing(path, estimator="overlapping", max_lag=16)
    assert found.censored
    assert np.isnan(found.time)
    assert estimate_average_mixing(path).time == pytest.approx(np.log(2) * 250, rel=0.05)


@pytest.mark.parametrize("path", [[1], [1.0, np.nan, 2.0], ["a", None, "b"], [[0, 1], [1, 0]]])
def test_a_broken_trajectory_is_refused(path):
    with pytest.raises(InputError, match="trajectory"):
        estimate_average_mixing(path)


@pytest.mark.parametrize(("blocks", "lag", "epsilon"), [(100, 12, 0.3), (200, 16, 0.2)])
def test_yus_bound_holds_for_the_exact_tail_of_a_two_state_chain(blocks, lag, epsilon):
    flip, length = 0.3, blocks * lag
    law = np.zeros((2, length + 1))  # By state, and by the number of ones so far.
    law[0, 0] = law[1, 1] = 0.5
    for _ in range(length - 1):
        law = np.array([[1 - flip, flip], [flip, 1 - flip]]) @ law
        law[1] = np.roll(law[1], 1)
    tail = law[:, 2 * np.arange(length + 1) / length - 1 > epsilon].sum()
    bound = estimation.yu_bound(blocks=blocks, beta=0.4**lag / 2, epsilon=epsilon)
    assert binom.sf(length * (1 + epsilon) / 2, length, 0.5) < tail < bound < 0.3


def test_the_implied_length_brings_both_bounds_below_delta_and_grows_with_the_flip_time():
    lengths = []
    for flip in (1e-2, 1e-4):
        chain = as_chain(f"two-state:p={flip},q={flip}")
        length = estimation.deviation_length(
            lambda xi, c=chain: exact.average_mixing_time(c, xi), epsilon=0.1, delta=0.05
        )
        beta = exact.distance_curves(chain, [length / 1754]).average[0]
        assert 0.049 < estimation.yu_bound(blocks=1754, beta=beta, epsilon=0.1) <= 0.05
        assert estimation.uniform_bound(blocks=1754, beta=beta, deviation=0.35, rademacher=0.125) <= 0.05
        lengths.append(length)
    assert lengths[1] / lengths[0] == pytest.approx(100, rel=0.02)
    assert estimation.deviation_length(estimation.polynomial_mixing_time(1, 2), epsilon=0.1, delta=0.05) == 1754 * 375
    assert estimation.uniform_bound(blocks=1754, beta=0, deviation=0.2, rademacher=0.125) == 1
    with pytest.raises(InputError, match="even"):
        estimation.yu_bound(blocks=3, beta=0, epsilon=0.1)
