from itertools import groupby
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from estimators import as_chain, samplers
from estimators.observed import check_order, read_observations, simulate_pieces, sources


def pair_counts(runs, lag=1):
    counts = np.zeros((5, 5), int)
    for run in runs:
        np.add.at(counts, (np.array(run[:-lag], int), np.array(run[lag:], int)), 1)
    return counts.tolist()


@given(st.lists(st.integers(-1, 4), max_size=80), st.integers(1, 4), st.integers(1, 9))
def test_counts_are_those_of_the_runs_wherever_chunks_end(values, lag, chunk):
    values = [*values, 0]
    runs = [list(run) for present, run in groupby(values, lambda value: value >= 0) if present]
    with mock.patch.multiple(sources, CHUNK=chunk, _WINDOW_BYTES=100):
        found = read_observations(np.array(values), states=range(5))
        assert found.counts.tolist() == pair_counts(runs)
        assert found.sliding_counts(lag).tolist() == pair_counts(runs, lag)
        assert found.skipped(lag).counts.tolist() == pair_counts([run[::lag] for run in runs])
        assert np.concatenate(list(found.positions())).tolist() == [*values, -1]
        assert found.run_starts()[1].tolist() == list(map(len, runs))
        assert found.run_starts()[0].tolist() == [run[0] for run in runs]
        assert check_order(found).triples == sum(max(len(run) - 2, 0) for run in runs)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">i4", "u8", "f4"])
def test_a_file_of_any_number_type_is_counted_across_windows(tmp_path, dtype):
    values = np.sort(np.random.default_rng(0).integers(0, 250, (40, 8000)), axis=0).ravel()
    np.save(tmp_path / "a.npy", values.astype(dtype))
    with mock.patch.object(sources, "_WINDOW_BYTES", 1):
        counts = read_observations(tmp_path / "a.npy").counts
    assert (counts == np.bincount(values[:-1] * 250 + values[1:], minlength=250**2).reshape(250, 250)).all()


def test_the_order_statistic_sums_scipys_over_the_middle_states():
    path = np.random.default_rng(0).integers(0, 4, 3000)
    triples = np.zeros((4, 4, 4))
    np.add.at(triples, (path[1:-1], path[:-2], path[2:]), 1)
    expected = sum(chi2_contingency(table, lambda_="log-likelihood").statistic for table in triples)
    check = check_order(read_observations(path))
    assert (check.statistic, check.degrees_of_freedom) == (pytest.approx(expected), 36)
    assert check.p_value == pytest.approx(check.chi2_p_value, abs=0.02)


def test_the_order_check_keeps_its_level_where_the_chi_squared_law_does_not():
    (piece,) = simulate_pieces(as_chain("dirichlet:d=8,concentration=9"), 900, runs=100, seed=0, start=0)
    checks = [check_order(read_observations(path)) for path in piece.states]
    assert sum(check.p_value <= 0.05 for check in checks) <= 10
    assert 35 <= sum(check.p_value <= 0.5 for check in checks) <= 65
    assert sum(check.chi2_p_value <= 0.05 for check in checks) >= 25


def test_simulated_runs_are_the_ones_that_the_step_sampler_counts():
    chain, length = as_chain("dirichlet:d=3"), 300_000
    path = np.hstack([piece.states for piece in simulate_pieces(chain, length, runs=1, seed=4, start=0)])[0]
    expected = samplers.sample_counts(chain, length, replicates=1, seed=4, method="step")[0]
    assert (read_observations(path).counts == expected).all()
