"""Each value is worked out by hand."""

from math import e, exp, inf

import numpy as np
import pytest

from estimators.estimation import Sample
from estimators.intervals import Request, confidence_intervals, infer, row_radii, row_radius
from estimators.intervals.published import contraction_radius, hsu_entry_radii
from estimators.intervals.rows import binomial_entries, matrix_radius, peeling_level

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])
FLOWS = np.diag([0.25, 0.5, 0.25])


def test_the_anytime_radius_of_a_row():
    # Three states have 3 subsets up to complement, so with 99 visits ln(√100 · 3/δ) = 8, and √(2 · 100 · 8) = 40.
    assert row_radius(np.array([99, 1, 0]), 3, 30 * exp(-8)) == pytest.approx([40 / 99, 2, 2])
    # The three rows share δ, and smoothing adds 2/100.
    assert row_radii(np.array([99, 99, 0]), 90 * exp(-8)) == pytest.approx([0.4240404, 0.4240404, 2])


def test_the_published_radii_of_the_matrix_and_of_the_contraction_rate():
    # Near t = 6, ln(2000/t) = 5.8 makes 7 slices, so τ = ln(3 · 7/0.05) = ln 420. The radius is 4τ√(2/200).
    assert peeling_level(3, 1000, e, 0.05) == pytest.approx(6.040255)
    assert matrix_radius(np.array(200), 2, 1000, 0.05) == pytest.approx(2.416102)
    # Two states and two lags share δ. At lag 2, ln(1000/t) = 5.1 makes 7 slices too, and 4τ√(2/8)/2 = τ is the larger.
    tables = np.array([[[[100, 100], [100, 699]], [[4, 4], [4, 487]]]])
    assert contraction_radius(tables, 1000, 0.2) == pytest.approx([6.040255])


def test_hsus_radius_of_an_entry():
    # log₁.₁(402/t) = 40.08 makes 42 slices, so τ = ln(8 · 42/0.05) = 8.81284, x = 0.048471 and √x = 0.220160.
    # Then (0.220160 + √(0.048471 + 0.220160 + 0.117505))² = (0.220160 + 0.621398)².
    radii = hsu_entry_radii(np.array([[50, 50], [0, 0]]), 201, 0.05)
    assert radii.ravel() == pytest.approx([0.70822, 0.70822, inf, inf], abs=1e-5)


def test_hsus_interval_for_the_mixing_time():
    # With γ* = 0.3 ± 0.09 and π* ≥ 0.23226: (1/0.39 - 1) ln 2 = 1.08, and ln(4/0.23226)/0.21 = 13.55.
    found = infer(np.rint(1e6 * FLOWS @ A), method="hsu").quantities["mixing_time"]
    assert (found.low, found.high) == (2, 14)


def test_wolfer_and_kontorovichs_radii():
    # A fair coin, 1e14 steps: 32 slices give τ = ln 3840 = 8.25323, and a row's error is 4τ · 2e-7 = 6.60258e-6.
    # Then b = 192 ln 4 times that = 1.75740e-3, c = b/(1 - 2b) = 1.76360e-3, and u + 2c + c² = 3.53965e-3.
    found = infer(np.full((2, 2), 2.5e13), method="wolfer-kontorovich").quantities
    assert 0.5 - found["pi_min"].low == pytest.approx(1.75740e-3, rel=1e-5)
    assert 1 - found["absolute_gap"].low == pytest.approx(3.53965e-3, rel=1e-5)


def test_the_contraction_interval_of_an_endless_trajectory():
    class Expected(Sample):
        def skipped(self, lags):
            return np.array([[1e15 / s * FLOWS @ np.linalg.matrix_power(A, s) for s in lags]]).astype(np.int64)

    # Only the truncation at 10 lags is left, so the rate is 0.3 ± 0.1: 0.5/0.4 = 1.25, and (1 + ln 4)/0.2 = 11.93.
    sample = Expected(10**15, np.ones((1, 3), np.int64), count=None, pieces=iter)
    found = confidence_intervals(sample, "contraction", Request(("mixing_time",)))["mixing_time"]
    assert (found.low, found.high) == (2, 12)


def test_the_intervals_of_entries_from_two_trials():
    # One hit in two: (1 - p)² = 0.975 at the lower end. None in two: (1 - p)² = 0.025 at the upper end.
    low, high = binomial_entries(np.array([[1, 1], [0, 2]]), 0.05)
    assert low.ravel() == pytest.approx([0.012579, 0.012579, 0, 0.158114], abs=1e-6)
    assert high.ravel() == pytest.approx([0.987421, 0.987421, 0.841886, 1], abs=1e-6)
