"""Chains that other libraries have got wrong, and real matrices with published values."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import coo_array, csr_array

from estimators import exact


def numbers(nested):
    return np.vectorize(lambda text: float(Fraction(text)))(np.array(nested, object))


def hard_case(data, name):
    case = next(case for case in json.loads((data / "hard-cases.json").read_text()) if case["name"] == name)
    expected = case["expected"]
    if "on_visited_states" in expected:
        return numbers([row[:2] + row[3:] for row in expected["mle"] if row]), expected["on_visited_states"]
    matrix = numbers(case["matrix"])
    if "after_row_normalisation" in expected:
        return matrix, expected["after_row_normalisation"]
    if "after_transposition" in expected:
        return matrix.T, expected["after_transposition"]
    if "coo" in case:
        return coo_array((case["coo"]["data"], (case["coo"]["row"], case["coo"]["col"]))), expected
    return csr_array(matrix) if "storage" in case else matrix, expected


@pytest.mark.parametrize(
    "name",
    [
        *("nearly_reducible", "tiny_exit_absorption", "periodic_bipartite", "row_deficit_sampling"),
        *("column_stochastic", "declared_state_never_visited", "sparse_stored_zeros", "sparse_two_states"),
    ],
)
def test_every_expected_value_of_a_hard_case_is_found(data, name):
    matrix, expected = hard_case(data, name)
    report = exact.analyze(matrix)
    closed, time = report["closed_classes"], report["mixing_time"]
    laws = np.zeros((len(closed), len(report["states"])))
    for law, members in zip(laws, closed, strict=True):
        law[list(map(int, members["states"]))] = members["stationary"]
    found = report | {
        "recurrent_classes": [list(map(int, members["states"])) for members in closed],
        "transient": list(map(int, report["transient"])),
        "periods": [members["period"] for members in closed],
        "stationary": laws,
        "multiplicative_reversibilization_gap": report["multiplicative_gap"],
        "implied_timescale": report["implied_timescales"][0],
        "t_mix": "inf" if time == np.inf else pytest.approx(time, rel=1e-10),
        "absorption_by_class": (report["absorption"] or {}).get("probabilities"),
        "mean_steps_to_absorption": (report["absorption"] or {}).get("mean_steps"),
        "tv_before_and_at_t_mix": time == np.inf or exact.distance_curves(matrix, [int(time) - 1, int(time)]).worst,
    }
    for key, value in expected.items():
        if key != "t_mix" and np.array(value).dtype.kind == "U":
            np.testing.assert_allclose(found[key], numbers(value), rtol=1e-11, err_msg=key)
        else:
            assert found[key] == value, key


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            "matrices/double_well_P.npy",
            {"spectral_gap": 3.49162e-4, "pseudo_spectral_gap": 6.98202e-4, "mixing_time": 2227, "pi_min": 2.6935e-11},
        ),
        (
            "matrices/blanden_mobility.csv",
            {
                "stationary": [0.250091, 0.250246, 0.252650, 0.247013],
                "absolute_gap": 0.727138,
                "pseudo_spectral_gap": 0.918815,
            },
        ),
        (
            "matrices/craigsendi_counts.csv",
            {"stationary": [0.834367, 0.076592, 0.089041], "absolute_gap": 0.429843, "mixing_time": 3},
        ),
        ("graphs/karate.gml", {"spectral_gap": 0.132272, "mixing_time": 10}),
        ("graphs/karate.edges", {"spectral_gap": 0.132272, "mixing_time": 10}),
        ("graphs/football.gml", {"spectral_gap": 0.136804, "mixing_time": 8}),
    ],
)
def test_real_chains_have_their_known_values(data, file, expected):
    report = exact.analyze(data / file)
    for key, value in expected.items():
        np.testing.assert_allclose(report[key], value, rtol=1e-5, err_msg=key)


def test_credit_ratings_default_after_their_known_mean_times(data):
    steps = exact.absorption(data / "matrices/JLT.csv").mean_steps
    np.testing.assert_allclose(steps[[0, 6]], [80.095, 14.015], atol=5e-4)
