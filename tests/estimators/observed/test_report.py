import json
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binomtest, ks_2samp

from estimators import Chain, InputError, as_chain, lazify
from estimators.intervals import METHODS
from estimators.observed import compare_to_chain, estimate_chain, read_observations, simulate_pieces
from estimators.observed.evidence import lazified_counts


def path_of(chain, length, seed=0):
    return next(simulate_pieces(as_chain(chain), length, runs=1, seed=seed, start=0)).states[0]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (
            "alofi_rain.csv",
            {"column": "rain"},
            {
                "counts": [[362, 126, 60], [136, 90, 68], [50, 79, 124]],
                "stationary": [0.500887, 0.269366, 0.229747],
                "absolute_gap": 0.589385,
                "pseudo_spectral_gap": 0.828486,
                "mixing_time": 2,
            },
        ),
        (
            "holson.csv",
            {},
            {
                "counts": [[6562, 379, 9], [289, 1020, 219], [6, 174, 1342]],
                "absolute_gap": 0.090882,
                "pseudo_spectral_gap": 0.173504,
                "mixing_time": 12,
            },
        ),
        (
            "lambda_virus.fa",
            {},
            {"stationary": [0.254304, 0.234263, 0.264304, 0.247129], "pseudo_spectral_gap": 0.987665},
        ),
        (
            "double_well_dtraj.npy",
            {},
            {"absolute_gap": 0.0033225, "pseudo_spectral_gap": 0.0066094, "mixing_time": 231},
        ),
    ],
)
def test_published_sequences_give_their_known_values(data, name, options, expected):
    document = estimate_chain(data / "sequences" / name, method="none", **options).document()
    for key, value in expected.items():
        found = document[key]["estimate"] if isinstance(document[key], dict) else document[key]
        np.testing.assert_allclose(found, value, rtol=2e-5)


def test_the_phage_genome_is_not_of_first_order(data):
    report = estimate_chain(data / "sequences" / "lambda_virus.fa")
    assert (round(report.order_check.statistic, 1), report.order_check.degrees_of_freedom) == (1422.3, 36)
    assert report.first_order_rejected
    assert any("reject a first-order chain" in note for note in report.notes)


def test_the_double_well_has_its_known_timescales_and_follows_its_matrix(data):
    path, matrix = data / "sequences" / "double_well_dtraj.npy", np.load(data / "matrices" / "double_well_P.npy")
    report = estimate_chain(path, lag=10, sliding=True, method="none")
    np.testing.assert_allclose(report.mixing.implied_timescales[:3], [310.49376926, 8.48302712, 5.02649564], rtol=1e-8)
    assert not compare_to_chain(path, np.linalg.matrix_power(matrix, 10), simulations=99).reject
    assert compare_to_chain(path, matrix).p_value == 0


def test_the_hard_sequences_come_out_exactly(data):
    cases = [case for case in json.loads((data / "hard-cases.json").read_text()) if "sequences" in case]
    assert len(cases) == 5
    for case in cases:
        report, expected = estimate_chain(case["sequences"], states=case.get("states")), case["expected"]
        size = len(report.states)
        assert report.states == tuple(map(str, expected["states"]))
        assert report.counts.tolist() == expected["counts"]
        assert report.rows_without_data == tuple(map(str, expected["rows_without_data"]))
        rows = [[float(Fraction(cell)) for cell in row] if row else [math.nan] * size for row in expected["mle"]]
        np.testing.assert_allclose(report.transition_matrix, rows)
        if "wilson" in expected:
            ends = np.stack([report.transition_matrix_low, report.transition_matrix_high], axis=-1)
            outward, wilson = np.array([-1, 1]), np.array(expected["wilson"], float)
            exact = [[binomtest(k, sum(row)).proportion_ci() for k in row] for row in expected["counts"]]
            assert ((ends - wilson) * outward > -1e-9).all()
            np.testing.assert_allclose(ends, exact, atol=1e-9)
        if "on_visited_states" in expected:
            for name in ("absolute_gap", "pseudo_spectral_gap"):
                assert report.largest_class.quantities[name].estimate == pytest.approx(
                    float(expected["on_visited_states"][name])
                )
        if "p_chi2" in expected:
            check = report.order_check
            assert (check.statistic, check.chi2_p_value) == pytest.approx(
                (float(expected["G_order1_vs_2"]), float(expected["p_chi2"]))
            )
            assert (check.degrees_of_freedom, report.first_order_rejected) == (3, True)


def test_a_state_without_data_leaves_the_whole_chain_unknown():
    report = estimate_chain(list("xyxxyyxyz"))
    assert (report.rows_without_data, report.irreducible) == (("z",), False)
    assert (report.transition_matrix_low[2].max(), report.transition_matrix_high[2].min()) == (0, 1)
    assert all(math.isnan(interval.estimate) for interval in report.mixing.quantities.values())
    assert report.largest_class.states == ("x", "y")


def test_periodic_data_never_mix_and_their_lazy_chain_does():
    report = estimate_chain(path_of("m1", 20_000))
    assert (report.period, report["pseudo_spectral_gap"].estimate, report["mixing_time"].estimate) == (2, 0, math.inf)
    gap = report.lazy.quantities["pseudo_spectral_gap"]
    assert gap.low <= 0.75 <= gap.high < gap.low + 0.1
    assert "0.5-lazy" in report.lazy.describes


@pytest.mark.parametrize("holds", ["random", "mean"])
def test_laziness_changes_the_gaps_and_leaves_the_matrix(holds):
    path = path_of("two-state:p=0.3,q=0.5", 20_000)
    plain, lazy = estimate_chain(path), estimate_chain(path, alpha=0.75, holds=holds)
    assert (lazy.transition_matrix == plain.transition_matrix).all()
    assert lazy["pi_min"].estimate == pytest.approx(plain["pi_min"].estimate)
    assert lazy["absolute_gap"].low <= 0.2 <= lazy["absolute_gap"].high < 0.22
    assert lazy.mixing.describes == "the 0.75-lazy version of the chain"


def test_lazified_counts_have_the_law_of_the_lazified_path():
    path = np.array([0, 1, 0, 0, 1, 0, 1])
    counts = read_observations(path).counts
    ours = [lazified_counts(counts, alpha=0.7, seed=seed)[0, 0] for seed in range(1000)]
    theirs = [np.sum(lazify(path, alpha=0.7, seed=seed) == 0) - counts[0, 1] for seed in range(1000, 2000)]
    assert ks_2samp(ours, theirs).pvalue > 0.01


def test_overlapping_pairs_never_narrow_the_intervals():
    path = path_of("two-state:p=0.02,q=0.03", 20_000)
    skipped, sliding = (estimate_chain(path, lag=10, sliding=sliding) for sliding in (False, True))
    assert (skipped.counts.sum(), sliding.counts.sum()) == (1999, 19_990)
    assert sliding["absolute_gap"].low <= skipped["absolute_gap"].low <= 1 - 0.95**10 <= sliding["absolute_gap"].high


def test_one_state_and_no_transition_are_told_apart():
    assert estimate_chain(["a"] * 5).transition_matrix.tolist() == [[1]]
    with pytest.raises(InputError, match="no transition"):
        estimate_chain(["a", None, "a"])


def test_states_are_matched_to_the_reference_by_label_or_by_declared_order():
    matrix = [[0.9, 0.1], [0.5, 0.5]]
    path = path_of(matrix, 2000)
    words = np.array(["wet", "NA"])[path]
    expected = compare_to_chain(path, matrix).p_value
    assert expected > 0.05
    assert compare_to_chain(words, Chain.from_matrix(matrix, states=["wet", "NA"])).p_value == expected
    assert compare_to_chain(words, matrix, states=["wet", "NA"]).p_value == expected
    assert compare_to_chain(path + 1, matrix).p_value == expected
    assert compare_to_chain(words, matrix, states=["NA", "wet"]).reject
    with pytest.raises(InputError, match="--states"):
        compare_to_chain(np.array(["a", "b"])[path], matrix)


def test_many_short_runs_are_tested_at_the_level():
    chain = as_chain("dirichlet:d=3")
    pieces = [next(simulate_pieces(chain, 4, runs=30, seed=seed, start=np.full(3, 1 / 3))) for seed in range(300)]
    p_values = np.array(
        [compare_to_chain(p.states, chain, simulations=99, seed=k).p_value for k, p in enumerate(pieces)]
    )
    assert (p_values <= 0.05).sum() <= 25
    assert 125 <= (p_values <= 0.5).sum() <= 175


def test_laziness_adds_no_noise_unless_the_interval_needs_a_lazy_trajectory():
    path = path_of("two-state:p=0.3,q=0.5", 20_000)
    gap = estimate_chain(path)["absolute_gap"].estimate
    assert estimate_chain(path, alpha="1/2")["absolute_gap"].estimate == pytest.approx(gap / 2, rel=1e-12)
    published = estimate_chain(path, alpha=0.5, method="hsu")["absolute_gap"]
    assert published == estimate_chain(path, alpha=0.5, method="hsu", holds="random")["absolute_gap"]


def test_too_many_states_for_the_posterior_get_the_anytime_interval(monkeypatch):
    path = path_of("dirichlet:d=3,concentration=9", 50_000)
    monkeypatch.setitem(METHODS, "posterior", replace(METHODS["posterior"], max_states=2))
    report = estimate_chain(path)
    assert (report.method, report["pi_min"].vacuous) == ("anytime", False)
    assert report.mixing.quantities == estimate_chain(path, method="anytime").mixing.quantities


def test_a_level_that_draws_cannot_reach_gets_the_anytime_interval():
    assert estimate_chain(path_of("dirichlet:d=3", 5000), delta=1e-9).method == "anytime"
