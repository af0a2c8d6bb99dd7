import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from estimators import as_chain, estimation, exact, samplers
from estimators.estimation import PSEUDO_GAP_ESTIMATORS, Sample, Tuning, gaps
from estimators.estimation.gaps import dilated_gap, offset_skips, skipped_gap_of
from estimators.estimation.mixing import contraction, contraction_rate_of, contraction_time

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])
B = 0.5 * np.eye(10) + 0.05


def sample_of(chain, length, replicates=8):
    stream = samplers.Stream(1)
    (batch,) = samplers.iter_counts(as_chain(chain), [length], stream=stream, replicates=range(replicates))
    return Sample.of_batch(batch, stream=stream)


def second_singular_value(path, size):
    table = np.full((size, size), 1 / size)
    np.add.at(table, (path[:-1], path[1:]), 1)
    return np.linalg.svd(table / np.sqrt(np.outer(table.sum(1), table.sum(1))), compute_uv=False)[1]


@pytest.mark.parametrize(
    ("chain", "truth", "amplified"),
    [
        (A, 0.51, 0.51),
        ("shift-register:d=8", 1 / 3, 0.25),
        ("biased-cycle:d=5,forward=0.1,stay=0.9", 0.1244, 0.102),
        ("two-state:p=0.005,q=0.005", 0.0199, 0.0148),
    ],
)
def test_pseudo_gap_estimators_converge_except_the_amplified_one(chain, truth, amplified):
    sample = sample_of(chain, 10**5)
    means = {name: own.estimate(sample, Tuning()).mean() for name, own in PSEUDO_GAP_ESTIMATORS.items()}
    expected = {"plug-in": truth, "skipped": truth, "amplified": amplified, "dilation": dilated_gap(as_chain(chain))}
    assert means == pytest.approx(expected, rel=0.04)
    assert expected["dilation"] <= truth * 1.001 <= 2.002 * expected["dilation"]


@pytest.mark.parametrize("chain", ["shift-register:d=8", "biased-cycle:d=5,forward=0.1,stay=0.9"])
def test_skipping_estimators_equal_their_definitions(chain):
    sample = sample_of(chain, 3000, replicates=1)
    path, size = np.hstack(list(sample.pieces()))[0], sample.size

    def base(points, lags, power):
        return max((1 - second_singular_value(points[::k], size) ** power) / k for k in range(1, lags + 1))

    gaps = ((base(path[:: 2**p], 16, 2), 2**p) for p in range(6))
    expected = {
        "skipped": max(
            np.mean([1 - second_singular_value(path[r + k - 1 :: k], size) ** 2 for r in range(k)]) / k
            for k in range(1, 11)
        ),
        "dilation": base(path, 10, 1),
        "amplified": next(gap / stride for gap, stride in gaps if gap > 3 / 8),
    }
    for name, value in expected.items():
        assert PSEUDO_GAP_ESTIMATORS[name].estimate(sample, Tuning())[0] == pytest.approx(value, rel=1e-9)


def test_skipping_by_the_period_does_not_fake_mixing():
    sample = sample_of("cycle:d=4", 5000)
    for name in ("plug-in", "skipped", "dilation"):
        assert PSEUDO_GAP_ESTIMATORS[name].estimate(sample, Tuning()).max() < 0.005
    assert np.isnan(PSEUDO_GAP_ESTIMATORS["amplified"].estimate(sample, Tuning())).all()
    assert np.isinf(estimation.MIXING_TIME_ESTIMATORS["contraction"].estimate(sample, Tuning())).all()


@pytest.mark.parametrize(("chain", "rate", "time"), [(A, 0.3, 3), (B, 0.5, 2), ("shift-register:d=8", 1 / 3, 3)])
def test_mixing_estimators_reach_the_mixing_time_and_the_contraction_time(chain, rate, time):
    sample, table = sample_of(chain, 2 * 10**5), estimation.MIXING_TIME_ESTIMATORS
    assert contraction_time(as_chain(chain)) == pytest.approx(1 / rate)
    assert table["contraction"].estimate(sample, Tuning()) == pytest.approx(1 / rate, rel=0.06)
    assert (table["plug-in"].estimate(sample, Tuning()) == time).all()


@pytest.mark.parametrize(("chain", "pi_min", "gap"), [(A, 0.25, 0.3), (B, 0.1, 0.5), ("m1", 0.25, 0)])
def test_count_estimators_are_accurate_at_a_trillion_steps(chain, pi_min, gap):
    sample = sample_of(chain, 10**12)
    for own in estimation.PI_MIN_ESTIMATORS.values():
        assert own.estimate(sample, Tuning()) == pytest.approx(pi_min, rel=1e-4)
    for own in estimation.ABSOLUTE_GAP_ESTIMATORS.values():
        assert own.estimate(sample, Tuning()) == pytest.approx(gap, abs=1e-4)


def test_least_frequency_counts_the_last_state_and_is_zero_while_one_is_unseen():
    estimate = estimation.PI_MIN_ESTIMATORS["frequency"].estimate
    assert estimate(Sample.of_path([0, 0, 0, 1]), Tuning()) == 0.25
    assert estimate(Sample.of_path([0, 0, 0, 1], states=3), Tuning()) == 0


@given(arrays(np.int64, (3, 4, 4), elements=st.integers(0, 3)))
def test_the_fitted_matrix_is_irreducible_and_is_the_likeliest_where_that_is(counts):
    for own, fitted in zip(counts, estimation.fitted_matrix(counts), strict=True):
        assert exact.is_irreducible(fitted)
        linked = np.linalg.matrix_power(own + np.eye(4), 4).all()
        weights = own if linked else own + 0.25
        assert fitted == pytest.approx(weights / weights.sum(axis=1, keepdims=True))
        assert estimation.contraction_coefficient(fitted) == pytest.approx(pdist(fitted, "cityblock").max() / 2)


@pytest.mark.parametrize("length", [60, 200_000])
@pytest.mark.parametrize("chain", ["dirichlet:d=4", B, A, "shift-register:d=8", "barbell:d=8"])
def test_leaving_out_the_lags_that_cannot_win_changes_no_estimate(chain, length):
    sample, tuning = sample_of(chain, length), Tuning()
    tables = sample.skipped(range(1, 11))
    by_lag = (1 - gaps.second_singular_value(tables)) / np.arange(1, 11)
    assert (PSEUDO_GAP_ESTIMATORS["dilation"].estimate(sample, tuning) == by_lag.max(axis=1)).all()
    every_lag = skipped_gap_of(sample.tally(offset_skips(10)), 10)
    assert (PSEUDO_GAP_ESTIMATORS["skipped"].estimate(sample, tuning) == every_lag).all()
    assert 1 / contraction(sample, tuning) == pytest.approx(contraction_rate_of(tables), rel=1e-15)
