"""Stiff, slow, nearly reducible and nearly periodic chains, against 120-digit arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import exact


class Precise:
    """The chain that the entries off the diagonal define."""

    def __init__(self, matrix):
        self.size = size = len(matrix)
        self.matrix = mp.matrix(matrix.tolist())
        for i in range(size):
            largest = int(matrix[i].argmax())
            self.matrix[i, largest] += 1 - sum(self.matrix[i, :])
        system = self.matrix.T - mp.eye(size)
        system[0, :] = mp.ones(1, size)
        self.law = mp.lu_solve(system, mp.eye(size)[:, 0])
        self.values = sorted(mp.eig(self.matrix, right=False), key=lambda value: abs(value - 1))[1:]
        root = mp.diag([mp.sqrt(p) for p in self.law])
        self.balanced = root * self.matrix * root**-1

    def term(self, k):
        power = self.balanced**k
        return float((1 - sorted(mp.eigsy(power.T * power, eigvals_only=True))[-2]) / k)

    def distances(self, time):
        power = self.matrix ** int(time)
        rows = [sum(abs(power[i, j] - self.law[j]) for j in range(self.size)) / 2 for i in range(self.size)]
        return max(rows), sum(row * p for row, p in zip(rows, self.law, strict=True))

    def hitting_times(self, target):
        others = [i for i in range(self.size) if i != target]
        system = mp.matrix([[(i == j) - self.matrix[i, j] for j in others] for i in others])
        return np.insert(np.array(mp.lu_solve(system, mp.ones(len(others), 1)).tolist(), float), target, 0)


@pytest.fixture(autouse=True, scope="module")
def digits():
    with mp.workdps(120):
        yield


def hard_matrix(kind, size, decades, seed):
    random = np.random.default_rng(seed)
    weights, states, small = random.uniform(0.1, 1, (size, size)), np.arange(size), 10.0**-decades
    if kind == "stiff":
        weights *= small ** random.uniform(size=(size, size))
    elif kind == "reversible":
        weights *= small ** random.uniform(size=(size, size))
        weights *= weights.T
    elif kind == "nearly reducible":
        weights[states[:, None] % 2 != states % 2] *= small
    elif kind == "nearly periodic":
        weights[(states[:, None] + 1) % 3 != states % 3] *= small
    elif kind == "sticky":
        weights[~np.eye(size, dtype=bool)] *= small
    return weights / weights.sum(axis=1, keepdims=True)


KINDS = ("stiff", "reversible", "nearly reducible", "nearly periodic", "sticky")
hard_matrices = st.builds(
    hard_matrix, st.sampled_from(KINDS), st.integers(3, 5), st.sampled_from([1, 3, 6, 9, 13, 20]), st.integers(0, 999)
)


@given(hard_matrices)
def test_laws_gaps_and_hitting_times_have_small_relative_errors(matrix):
    truth = Precise(matrix)
    np.testing.assert_allclose(exact.stationary_law(matrix), np.array(list(truth.law), float), rtol=1e-13)
    np.testing.assert_allclose(exact.spectral_gap(matrix), float(1 - max(map(mp.re, truth.values))), rtol=1e-9)
    np.testing.assert_allclose(exact.absolute_gap(matrix), float(1 - max(map(abs, truth.values))), rtol=1e-9)
    np.testing.assert_allclose(exact.multiplicative_gap(matrix), truth.term(1), rtol=1e-9)
    np.testing.assert_allclose(exact.hitting_times(matrix)[:, 1], truth.hitting_times(1), rtol=1e-13)
    np.testing.assert_allclose(exact.hitting_times(matrix, 0), truth.hitting_times(0), rtol=1e-13)
    kemeny = float(mp.re(sum(1 / (1 - value) for value in truth.values)))
    np.testing.assert_allclose(exact.kemeny_constant(matrix), kemeny, rtol=1e-13)
    timescales = np.sort([float(-1 / mp.log(abs(value))) for value in truth.values])[::-1]
    np.testing.assert_allclose(exact.implied_timescales(matrix)[timescales > 0.1], timescales[timescales > 0.1], 1e-8)


@settings(max_examples=25)
@given(hard_matrices)
def test_the_pseudo_gap_is_attained_at_its_k_and_beats_every_other(matrix):
    truth, gap = Precise(matrix), exact.pseudo_spectral_gap(matrix)
    np.testing.assert_allclose(gap.value, truth.term(gap.k), rtol=1e-9)
    rivals = {2, 3, 4, 6, 10**3, 10**6, 10**9, *(max(int(gap.k * factor), 1) for factor in (0.1, 0.9, 1.1, 10))}
    assert max(map(truth.term, {*rivals, gap.k + 1})) <= gap.value * (1 + 1e-8)
    assert gap.value <= gap.high <= gap.value * 1.001


@settings(max_examples=25)
@given(hard_matrices, st.sampled_from([0.25, 0.01, 1e-20]))
def test_mixing_times_are_the_first_within_the_threshold(matrix, threshold):
    truth = Precise(matrix)
    for average, time in enumerate(exact.mixing_times(matrix, [(threshold, False), (threshold, True)])):
        margin = int(time * 1e-9)
        assert truth.distances(int(time) + margin)[average] <= threshold
        assert time == 1 or truth.distances(int(time) - margin - 1)[average] > threshold


@pytest.mark.parametrize("kind", KINDS)
def test_curves_are_accurate_at_early_and_at_very_late_times(kind):
    matrix = hard_matrix(kind, 4, 9, seed=1)
    truth, mixing = Precise(matrix), int(exact.mixing_time(matrix))
    times = [0, 1, 7, mixing, 20 * mixing + 1]
    curves = exact.distance_curves(matrix, times)
    expected = np.array([truth.distances(time) for time in times], float)
    np.testing.assert_allclose(np.transpose([curves.worst, curves.average]), expected, rtol=1e-6, atol=1e-90)


def test_a_gap_of_1e_minus_200_is_resolved():
    matrix = [[1, 1e-200], [3e-200, 1]]
    assert exact.spectral_gap(matrix) == pytest.approx(4e-200, rel=1e-10, abs=0)
    assert exact.mixing_time(matrix) == pytest.approx(np.log(3) / 4e-200, rel=1e-10)


def test_a_gap_near_underflow_is_unresolved():
    matrix = [[1, 1e-305], [1e-305, 1]]
    assert np.isnan([exact.spectral_gap(matrix), exact.mixing_time(matrix)]).all()
    assert exact.stationary_law(matrix) == pytest.approx([0.5, 0.5], rel=1e-15)
