import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import as_chain, exact, intervals, samplers
from estimators.estimation import Sample, Tuning
from estimators.intervals import Request, confidence_intervals, infer
from estimators.intervals.inversion import pseudo_gap_bounds
from estimators.intervals.published import contraction_radius
from estimators.intervals.rows import matrix_radius

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])
B = 0.5 * np.eye(10) + 0.05


def expected_counts(matrix, length):
    return np.round(length * exact.stationary_law(matrix)[:, None] * matrix).astype(np.int64)


def ends(interval):
    return interval.low, interval.high


def test_the_anytime_intervals_have_their_reference_values():
    counts = expected_counts(A, 1e6)
    found = infer(counts, method="anytime").quantities
    assert intervals.row_radii(counts.sum(axis=1), 0.05).max() == pytest.approx(0.009561, abs=1e-6)
    assert ends(found["pi_min"]) == pytest.approx((0.23407, 0.26594), abs=1e-5)
    assert ends(found["absolute_gap"]) == pytest.approx((0.22016, 0.37985), abs=1e-5)
    assert ends(found["pseudo_spectral_gap"]) == pytest.approx((0.39184, 0.61541), abs=1e-5)
    assert ends(found["mixing_time"]) == (3, 3)
    assert ends(found["average_mixing_time"]) == (2, 2)


def test_hsus_intervals_use_the_row_sum_norm():
    found = infer(expected_counts(A, 1e6), method="hsu").quantities
    assert np.diff(ends(found["pi_min"])) / 2 == pytest.approx(0.017741, abs=1e-6)
    assert np.diff(ends(found["absolute_gap"])) / 2 == pytest.approx(0.089998, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "quantity", "on_a", "on_b"),
    [
        ("wolfer-kontorovich", "pi_min", 1e11, 6e12),
        ("hsu", "pi_min", 1e4, 4e5),
        ("hsu", "absolute_gap", 2e5, 4e6),
        ("anytime", "pi_min", 3e3, 3e4),
        ("anytime", "absolute_gap", 1e5, 4e5),
        ("anytime", "pseudo_spectral_gap", 1e5, 4e5),
        ("anytime", "mixing_time", 2e4, 2e4),
        ("anytime", "average_mixing_time", 2e4, 2e4),
    ],
)
def test_each_interval_stops_being_vacuous_at_its_known_length(method, quantity, on_a, on_b):
    for matrix, length in ((A, on_a), (B, on_b)):
        for factor in (1 / 2.5, 2.5):
            found = infer(expected_counts(matrix, factor * length), method=method, quantities=[quantity])
            assert found.quantities[quantity].vacuous == (factor < 1)


@pytest.mark.parametrize(("matrix", "rows", "contraction", "rate"), [(A, 2e6, 2e5, 0.3), (B, 2e7, 1e6, 0.5)])
def test_the_row_and_contraction_radii_shrink_at_their_known_lengths(matrix, rows, contraction, rate):
    size = len(matrix)
    for factor in (0.5, 2):
        fewest = factor * rows * exact.stationary_law(matrix).min()
        assert (matrix_radius(fewest, size, factor * rows, 0.05 / size) < 0.1) == (factor > 1)
        length = factor * contraction
        tables = np.array([[expected_counts(np.linalg.matrix_power(matrix, s), length / s) for s in range(1, 6)]])
        assert (contraction_radius(tables, length, 0.05) < rate) == (factor > 1)


def test_the_published_pseudo_gap_interval_needs_trillions_of_steps():
    class Expected(Sample):
        def tally(self, skips):
            return np.array([[expected_counts(np.linalg.matrix_power(A, s.lag), self.length / s.lag) for s in skips]])

    request = Request(("pseudo_spectral_gap",), tuning=Tuning(max_lag=3))
    for length, vacuous in ((10**12, True), (10**15, False)):
        counts = expected_counts(A, length)[None]
        sample = Expected(length, counts.sum(-1), lambda c=counts: c, pieces=iter)
        found = confidence_intervals(sample, "wolfer-kontorovich", request)["pseudo_spectral_gap"]
        assert found.vacuous == vacuous
        assert found.low <= 0.51 <= found.high


def test_the_row_radius_holds_at_all_lengths_at_once():
    ones = np.random.default_rng(0).random((1000, 3000)) < 0.5
    lengths = np.arange(1, 3001)
    errors = 2 * np.abs(ones.cumsum(axis=1) / lengths - 0.5)
    assert 0.02 < (errors > intervals.row_radius(lengths, 2, 0.2)).any(axis=1).mean() < 0.2
    assert intervals.row_radius(np.array([0, 10**15]), 2000, 0.05) == pytest.approx([2, 1.68e-6], rel=0.01)


@given(st.integers(0, 999), st.sampled_from([0.2, 1.0]), st.integers(4, 12), st.sampled_from([0, 0.5, 0.97]))
def test_anytime_intervals_hold_the_truth_on_random_chains(seed, concentration, digits, alpha):
    chain = as_chain(f"dirichlet:d=3,concentration={concentration},seed={seed}")
    counts = samplers.sample_counts(chain, 10**digits, replicates=1, seed=seed)[0]
    found, lazy = infer(counts, method="anytime", alpha=alpha, delta=0.001), chain.lazy(alpha)
    truths = {
        "pi_min": exact.stationary_law(chain).min(),
        "pseudo_spectral_gap": exact.pseudo_spectral_gap(lazy).value,
        "mixing_time": exact.mixing_time(lazy),
        "average_mixing_time": exact.average_mixing_time(lazy),
    }
    for name, truth in truths.items():
        assert found.quantities[name].low <= truth <= found.quantities[name].high
    assert ((found.matrix_low <= chain.matrix) & (chain.matrix <= found.matrix_high)).all()


@given(st.integers(0, 999), st.sampled_from([0, 0.9]), st.sets(st.sampled_from([1, 2, 4, 8, 64]), min_size=1))
def test_a_few_powers_bound_the_pseudo_gap(seed, alpha, powers):
    chain, powers = as_chain(f"random-sparse:d=7,degree=2,seed={seed}").lazy(alpha), np.array(sorted(powers))
    root = np.sqrt(exact.stationary_law(chain))
    operator = root[:, None] * chain.matrix / root
    sigmas = np.array([np.linalg.svd(np.linalg.matrix_power(operator, k), compute_uv=False)[1] for k in powers])
    low, high = pseudo_gap_bounds(powers, sigmas - 1e-12, sigmas + 1e-12)
    assert low <= exact.pseudo_spectral_gap(chain).value <= high
