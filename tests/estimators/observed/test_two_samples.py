import json

import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency

from estimators import InputError, as_chain, exact
from estimators.chains import Reading
from estimators.observed import compare_to_chain, estimate_chain, simulate_pieces
from orchestrator.cli.output import strict


def path_of(chain, length, seed=0):
    return next(simulate_pieces(as_chain(chain), length, runs=1, seed=seed, start=0)).states[0]


@pytest.fixture
def saved(tmp_path):
    def save(data, without=(), **options):
        document = strict(estimate_chain(data, method="none", **options).document())
        (tmp_path / "e.json").write_text(json.dumps({key: document[key] for key in document.keys() - set(without)}))
        return tmp_path / "e.json"

    return save


def test_large_samples_give_the_textbook_g_test(saved):
    first, second = (path_of("dirichlet:d=3,concentration=5", 5000, seed) for seed in (1, 2))
    result = compare_to_chain(first, saved(second), simulations=4999)
    rows = zip(result.counts, result.reference.counts, strict=True)
    statistic = sum(chi2_contingency(pair, lambda_="log-likelihood").statistic for pair in rows)
    assert result.verdict.statistic == pytest.approx(statistic)
    assert result.p_value == pytest.approx(chi2.sf(statistic, 6), abs=0.03)


@pytest.mark.parametrize(
    ("chain", "length"),
    [("dirichlet:d=3", 1000), ("dirichlet:d=12", 150), ("biased-cycle:d=50,forward=0.1,stay=0.9", 500)],
)
def test_samples_of_one_chain_are_rejected_at_the_level(chain, length):
    rejected = 0
    for seed in range(60):
        reference = estimate_chain(path_of(chain, length, 2 * seed), method="none")
        result = compare_to_chain(path_of(chain, length, 2 * seed + 1), reference, delta=0.1, simulations=39, seed=seed)
        rejected += result.reject
    assert rejected <= 11


@pytest.mark.parametrize("method", ["monte-carlo", "per-row", "e-value"])
def test_another_chain_is_rejected_and_its_distance_bounded(saved, method):
    reference = saved(path_of("two-state:p=0.1,q=0.3", 5000))
    other = compare_to_chain(path_of("two-state:p=0.2,q=0.3", 5000, 1), reference, method=method, epsilon=0.1)
    assert (other.reject, other.verdict.certified) == (True, False)
    assert 0.2 < other.verdict.distance_bound < 0.6
    assert not compare_to_chain(path_of("two-state:p=0.1,q=0.3", 5000, 1), reference, method=method).reject


def test_what_a_small_sample_missed_is_not_forbidden(saved):
    reference, data = saved(list("aabbaabbaaz")), list("aabbaabbaabyaab")
    result = compare_to_chain(data, reference)
    assert (result.states, result.reject, result.verdict.forbidden) == (tuple("abzy"), False, [])
    with pytest.raises(InputError, match="--zero-rows"):
        compare_to_chain(data, reference, exact=True)
    assert as_chain(reference, Reading(zero_rows="absorbing")).matrix[2].tolist() == [0, 0, 1]


def test_counts_are_a_sample_unless_they_are_shares_or_declared_exact():
    data = path_of("two-state:p=0.2,q=0.5", 5000)
    assert not compare_to_chain(data, [[7, 3], [3, 3]]).reject
    assert compare_to_chain(data, [[7, 3], [3, 3]], exact=True).reject
    assert compare_to_chain(data, [[7, 3], [5, 5]]).reject
    assert not compare_to_chain(data, [[8 * 10**11, 2 * 10**11], [10**11, 10**11]]).reject


@pytest.mark.parametrize("sliding", [False, True])
def test_the_lag_is_kept(saved, sliding):
    data = path_of("two-state:p=0.01,q=0.01", 100_000)
    reference = saved(data, lag=10, sliding=sliding)
    assert exact.analyze(reference)["implied_timescales"][0] == pytest.approx(-1 / np.log(0.98), rel=0.1)
    result = compare_to_chain(data, reference)
    assert (result.lag, result.reference_transitions, result.p_value) == (10, 9999, 1)
    assert compare_to_chain(data, reference, lag=1).reject


def test_overlapping_pairs_are_never_taken_for_a_sample(saved):
    data = path_of("two-state:p=0.1,q=0.1", 1000)
    with pytest.raises(InputError, match="--exact"):
        compare_to_chain(data, saved(data, without=["skipped_counts"], lag=5, sliding=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"counts": [[1]]}, "a row and a column"), ({"counts": [[1, -1], [1, 1]]}, "whole"), ({"lag": 0}, "lag")],
)
def test_a_damaged_estimate_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        as_chain(estimate_chain(list("abbab"), method="none").document() | change)
