import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import as_chain, exact
from estimators.errors import InputError

A = [[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]]
B = 0.5 * np.eye(10) + 0.05


def scanned_pseudo_gap(matrix):
    root = np.sqrt(exact.stationary_law(matrix))
    step = root[:, None] * matrix / root - np.outer(root, root)
    power, terms, best = step, [], 0
    while len(terms) * best < 1:
        terms.append((1 - np.linalg.norm(power, 2) ** 2) / (len(terms) + 1))
        power, best = power @ step, max(best, terms[-1])
    return best, int(np.argmax(terms)) + 1


def noisy_cycle(size, noise):
    """Deterministic but for one state, so that the first terms are all 0."""
    matrix = np.roll(np.eye(size), 1, axis=1)
    matrix[0, :2] = noise, 1 - noise
    return matrix


def weakly_linked(size, link, seed):
    matrix = as_chain(f"random-sparse:d={size},degree=2,seed={seed}").matrix
    both = np.kron(np.eye(2), matrix)
    both[0, -1] = both[-2, 1] = link
    return both / both.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("chain", "pi_min", "absolute", "pseudo", "k", "mixing", "average"),
    [(A, 0.25, 0.3, 0.51, 1, 3, 2), (B, 0.1, 0.5, 0.75, 1, 2, 2), ("shift-register:d=8", 0.125, 1, 1 / 3, 3, 3, 3)],
)
def test_hand_solved_chains_come_out_right(chain, pi_min, absolute, pseudo, k, mixing, average):
    gap = exact.pseudo_spectral_gap(chain)
    found = exact.stationary_law(chain).min(), exact.absolute_gap(chain), gap.value
    assert found == pytest.approx((pi_min, absolute, pseudo), rel=1e-13)
    assert (gap.k, exact.mixing_time(chain), exact.average_mixing_time(chain)) == (k, mixing, average)


def test_curves_match_the_closed_form_for_two_states():
    p, q, times = 1e-3, 1e-2, np.array([0, 1, 5, 117, 10_000])
    curves = exact.distance_curves(f"two-state:p={p},q={q}", times)
    np.testing.assert_allclose(curves.worst, q / (p + q) * (1 - p - q) ** times, rtol=1e-10)
    np.testing.assert_allclose(curves.average, 2 * p * q / (p + q) ** 2 * (1 - p - q) ** times, rtol=1e-10)
    np.testing.assert_allclose(curves.chi_square, q / p * (1 - p - q) ** (2 * times), rtol=1e-10)


def test_an_exact_tie_with_the_threshold_counts_as_mixed():
    assert exact.mixing_time(as_chain("m1").lazy(0.5)) == 1


@pytest.mark.parametrize(
    "matrix",
    [
        *(noisy_cycle(size, noise) for size, noise in [(5, 0.01), (12, 0.3), (40, 0.5)]),
        *(weakly_linked(size, link, seed) for size, link, seed in [(4, 1e-3, 0), (7, 0.01, 1), (20, 0.05, 2)]),
        weakly_linked(70, 0.5, 3),
        as_chain("shift-register:d=256").lazy(0.5).matrix,
        as_chain("biased-cycle:d=41").matrix,
    ],
)
def test_the_search_finds_the_pseudo_gap_that_a_scan_of_every_k_finds(matrix):
    gap, (value, k) = exact.pseudo_spectral_gap(matrix), scanned_pseudo_gap(matrix)
    assert gap.value == pytest.approx(value, rel=1e-9)
    assert gap.k == k


@given(st.integers(3, 9), st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.95]))
def test_random_sparse_chains_match_brute_force(size, seed, alpha):
    chain = as_chain(f"random-sparse:d={size},degree=2,seed={seed}").lazy(alpha)
    if exact.period(chain) == 1 and exact.absolute_gap(chain) > 1e-3:
        assert exact.pseudo_spectral_gap(chain).value == pytest.approx(scanned_pseudo_gap(chain.matrix)[0], rel=1e-9)
        power, time = chain.matrix, 1
        while np.abs(power - exact.stationary_law(chain)).sum(axis=1).max() > 0.5:
            power, time = power @ chain.matrix, time + 1
        assert exact.mixing_time(chain) == time


def test_a_periodic_chain_has_no_absolute_gap_and_never_mixes():
    chain = "random-periodic:d=9,period=3"
    assert (exact.period(chain), exact.absolute_gap(chain), exact.pseudo_spectral_gap(chain).value) == (3, 0, 0)
    assert exact.mixing_time(chain) == exact.average_mixing_time(chain) == np.inf
    assert exact.mixing_time(chain, 0.7) < 10
    assert exact.spectral_gap(chain) > 0.5
    assert np.isinf(exact.implied_timescales(chain)).tolist() == [True] * 2 + [False] * 6


@pytest.mark.parametrize("alpha", [0, 0.3, 0.999999])
def test_the_jordan_blocks_of_a_shift_register_do_not_scatter_its_eigenvalues(alpha):
    chain = as_chain("shift-register:d=64").lazy(alpha)
    assert exact.absolute_gap(chain) == pytest.approx(1 - alpha, abs=1e-14)
    np.testing.assert_allclose(exact.eigenvalues(chain), [1] + [alpha] * 63, atol=1e-14)
    np.testing.assert_allclose(exact.implied_timescales(chain), -1 / np.log(alpha) if alpha else 0)
    with pytest.raises(InputError, match="cannot be diagonalised"):
        exact.perron_frobenius(chain)


def test_an_eigenvalue_that_rounding_scatters_is_unresolved():
    """The deviation from the uniform matrix is nilpotent, in a basis that hides it."""
    basis = np.linalg.qr(np.c_[np.ones(12), np.random.default_rng(0).normal(size=(12, 11))])[0][:, 1:]
    matrix = 1 / 12 + 0.05 * basis @ np.eye(11, k=1) @ basis.T
    assert np.isnan([exact.absolute_gap(matrix), exact.spectral_gap(matrix), exact.implied_timescales(matrix)[0]]).all()
    assert np.isnan(exact.eigenvalues(matrix)[1:]).all()
    assert exact.pseudo_spectral_gap(matrix).value == pytest.approx(1 - 0.05**2)


def test_drift_does_not_spoil_the_gaps_of_transient_states():
    size, up, down = 200, 0.1, 0.6
    matrix = up * np.eye(size + 1, k=1) + down * np.eye(size + 1, k=-1) + 0.3 * np.eye(size + 1)
    matrix[0], matrix[-1, 0] = np.eye(size + 1)[0], up
    gap = up + down - 2 * np.sqrt(up * down) * np.cos(np.pi / (size + 1))
    assert (exact.spectral_gap(matrix), exact.absolute_gap(matrix)) == pytest.approx((gap, gap), rel=1e-10)


@pytest.mark.parametrize("chain", [A, np.array([[0, 6, 6], [4, 3, 5], [8, 3, 1]]) / 12, "cycle:d=6", "dirichlet:d=7"])
def test_the_decomposition_gives_every_power(chain):
    found, matrix = exact.perron_frobenius(chain), as_chain(chain).matrix
    for n in (0, 1, 5):
        power = found.right * found.values**n @ found.left
        np.testing.assert_allclose(power, np.linalg.matrix_power(matrix, n), atol=1e-13)
    np.testing.assert_allclose(np.abs(found.values), np.abs(exact.eigenvalues(chain)), atol=1e-13)


def test_the_three_by_three_example_has_its_known_eigenvalues():
    matrix = np.array([[0, 6, 6], [4, 3, 5], [8, 3, 1]]) / 12
    np.testing.assert_allclose(exact.eigenvalues(matrix), [1, -1 / 2, -1 / 6], atol=1e-14)
    assert exact.second_eigenvalue_modulus(matrix) == pytest.approx(0.5)
    assert not exact.is_reversible(matrix)


@pytest.mark.parametrize("threshold", [0, 1, -0.1, np.nan])
def test_a_threshold_outside_the_unit_interval_is_refused(threshold):
    with pytest.raises(InputError, match="threshold"):
        exact.mixing_time(A, threshold)


@pytest.mark.parametrize("link", [1, 1e-9])
def test_a_large_full_array_has_the_gaps_of_its_two_halves(link):
    """Each half leaves at one rate, so the slow eigenvalue is that of a chain on two states."""
    inside = as_chain("dirichlet:d=150").matrix
    matrix = np.kron([[1 - link / 50, link / 50], [link / 25, 1 - link / 25]], inside)
    gap = 3 * link / 50
    assert (exact.spectral_gap(matrix), exact.absolute_gap(matrix)) == pytest.approx((gap, gap), rel=1e-8, abs=0)
    assert exact.pseudo_spectral_gap(matrix).value == pytest.approx(gap * (2 - gap), rel=1e-8, abs=0)
    assert np.isfinite(exact.eigenvalues(matrix)).all()
    np.testing.assert_array_equal(exact.stationary_law(matrix), exact.stationary_law(as_chain(matrix)))


def test_the_search_picks_the_right_tooth_of_a_saw():
    """The terms peak once in each lap of the cycle, at nearly the same height. A scan gave the highest."""
    gap = exact.pseudo_spectral_gap(noisy_cycle(200, 0.5))
    assert (gap.value, gap.k) == (pytest.approx(9.669915682e-06, rel=1e-8), 403)
