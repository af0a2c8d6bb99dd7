import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chi2, kstest

from estimators import InputError, as_chain, exact, identity, sample_counts
from estimators.estimation import Sample
from estimators.identity import TESTS, identity_test
from estimators.identity.statistics import likelihood_ratio, log_e_value
from estimators.samplers import Stream

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])
NEAR_A = np.vstack([[0.6, 0.4, 0], A[1:]])


def rejection_rate(method, chain, reference, length, replicates=2000):
    reference, tester = as_chain(reference), TESTS[method]
    null = identity.null_counts(reference, np.array([0]), np.array([length]), simulations=9999, stream=Stream(1))
    calibration = tester.calibrate(tester.statistics(batch, reference) for batch in null)
    by_edge = sample_counts(chain, length, replicates=replicates, seed=2)[:, reference.sources, reference.targets]
    return (tester.p_values(by_edge, reference, calibration) <= 0.05).mean()


@pytest.mark.parametrize("method", TESTS)
@pytest.mark.parametrize(
    ("chain", "length"),
    [(A, 5), (A, 50), (A, 10**12), ("cycle:d=6", 200), (0.98 * np.eye(10) + 0.002, 2000), ([[0.9, 0.1], [0, 1]], 30)],
)
def test_the_level_holds_on_short_periodic_sticky_and_absorbing_chains(method, chain, length):
    rate = rejection_rate(method, chain, chain, length)
    assert rate <= 0.064
    if method == "monte-carlo" and length >= 50:
        assert rate >= 0.036


@pytest.mark.parametrize(
    ("method", "length", "power"),
    [("monte-carlo", 1000, 0.70), ("monte-carlo", 3000, 0.996), ("e-value", 1000, 0.01), ("e-value", 3000, 0.32)],
)
def test_the_power_has_its_known_values(method, length, power):
    assert rejection_rate(method, NEAR_A, A, length) == pytest.approx(power, abs=0.04)


def test_the_per_row_test_has_power_too():
    assert rejection_rate("per-row", NEAR_A, A, 3000) > 0.95


def test_the_e_value_has_mean_one_over_all_paths():
    paths = np.array([(0, *rest) for rest in itertools.product(range(3), repeat=6)])
    chances, chain = A[paths[:, :-1], paths[:, 1:]].prod(axis=1), as_chain(A)
    by_edge = Sample.of_path(paths[chances > 0], 3).counts[:, chain.sources, chain.targets]
    assert chances[chances > 0] @ np.exp(log_e_value(by_edge, chain)) == pytest.approx(1)


def test_statistics_keep_their_digits_at_the_longest_length():
    chain = as_chain("two-state:p=0.25,q=0.5")
    by_edge = sample_counts(chain, 10**15, replicates=500, seed=0).reshape(-1, 4)
    assert kstest(likelihood_ratio(by_edge, chain), chi2(2).cdf).pvalue > 0.01
    with mpmath.workdps(40):
        counts, half = [mpmath.mpf(int(n)) for n in by_edge[0]], mpmath.mpf(0.5)
        prior = sum(mpmath.log(mpmath.beta(a + half, b + half) / mpmath.pi) for a, b in (counts[:2], counts[2:]))
        expected = prior - sum(n * mpmath.log(p) for n, p in zip(counts, chain.probabilities, strict=True))
    assert log_e_value(by_edge, chain)[0] == pytest.approx(float(expected), abs=1e-5)


def test_null_counts_of_many_runs_have_the_mean_and_spread_of_separate_runs():
    chain, starts = as_chain(A), np.array([0, 2] * 20 + [1, 0, 2])
    lengths = np.array([3, 6] * 20 + [1, 400, 900])
    null = np.vstack(list(identity.null_counts(chain, starts, lengths, simulations=4000, stream=Stream(0))))
    separate = sum(
        sample_counts(chain, length, replicates=4000, seed=run, start=int(start))[:, chain.sources, chain.targets]
        for run, (start, length) in enumerate(zip(starts, lengths, strict=True))
    )
    assert (null.sum(axis=1) == (lengths - 1).sum()).all()
    assert (np.abs(null.mean(0) - separate.mean(0)) < 3.5 * separate.std(0) * np.sqrt(2 / 4000)).all()
    assert null.std(0) == pytest.approx(separate.std(0), rel=0.06)


def test_the_level_holds_for_many_short_runs():
    data = sample_counts(A, 4, replicates=30 * 300, seed=3).reshape(300, 30, 3, 3).sum(axis=1)
    runs = {"starts": [0] * 30, "lengths": [4] * 30, "simulations": 39, "delta": 0.1}
    rejections = sum(identity_test(counts, A, seed=seed, **runs).reject for seed, counts in enumerate(data))
    assert binom.ppf(0.005, 300, 0.1) <= rejections <= binom.ppf(0.995, 300, 0.1)


@pytest.mark.parametrize("method", TESTS)
def test_a_forbidden_transition_rejects_outright(method):
    verdict = identity_test([[5, 1, 1], [1, 3, 0], [0, 0, 0]], A, starts=0, method=method)
    assert (verdict.p_value, verdict.reject, verdict.forbidden) == (0, True, [(0, 2)])


def test_closeness_is_certified_by_data_and_not_by_a_failure_to_reject():
    short, long = (sample_counts(A, length, replicates=1, seed=0)[0] for length in (100, 10**6))
    assert not identity_test(short, A, starts=0).reject
    assert not identity_test(short, A, starts=0, epsilon=0.05).certified
    assert identity_test(long, A, starts=0, epsilon=0.05).certified


@given(
    st.sampled_from(["cycle:d=6", "m1", "biased-cycle:d=4,forward=1", "random-sparse:d=9,degree=3", "dirichlet:d=5"]),
    st.floats(0.001, 0.999),
    st.booleans(),
)
def test_generated_alternatives_are_irreducible_and_just_over_epsilon_away(spec, epsilon, every_row):
    chain = as_chain(spec)
    other = identity.perturb(chain, epsilon, every_row=every_row)
    assert epsilon < np.abs(other.matrix - chain.matrix).sum(axis=1).max() < epsilon * (1 + 1e-6)
    assert identity.chain_distance(chain, other) == pytest.approx(epsilon)
    assert exact.is_irreducible(other.matrix)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"starts": 3}, "starts"),
        ({"starts": [0, 1]}, "lengths"),
        ({"starts": 0, "lengths": 5}, "transitions"),
        ({"starts": 0, "simulations": 10}, "simulations"),
        ({"starts": 0, "delta": 1e-12}, "e-value"),
        ({"starts": 0, "method": "chi"}, "unknown test"),
    ],
)
def test_bad_input_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        identity_test([[5, 1, 0], [1, 3, 1], [0, 0, 1]], A, **settings)
