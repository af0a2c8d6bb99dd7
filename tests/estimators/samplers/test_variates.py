import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from estimators import Chain
from estimators.samplers import Stream
from estimators.samplers.alias import alias_tables, edge_of
from estimators.samplers.variates import binomial, word


@numba.njit
def binomials(generator, trials, weight, other, count):
    return [binomial(generator, trials, weight, other) for _ in range(count)]


def test_the_generator_is_numpys_sfc64():
    state = Stream(7).states(range(1))[0]
    theirs = np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": state.copy()}}
    assert [word(state) for _ in range(100)] == theirs.random_raw(100).tolist()


def test_a_replicates_state_depends_on_its_number_and_the_key_alone():
    stream = Stream(1, "cycle:d=8", 0.5)
    assert (stream.states(range(100))[40:43] == stream.states(range(40, 43))).all()
    assert (Stream(1, 0.0).states(range(2)) == Stream(np.int64(1), 0).states(range(2))).all()
    assert not (stream.states(range(3))[:, :3] == stream.child("x").states(range(3))[:, :3]).any()


@pytest.mark.parametrize(
    ("trials", "p"),
    [
        (1, 0.3),
        (19, 0.5),
        (21, 0.5),
        (40, 0.75),
        (200, 0.06),
        (10**4, 0.3),
        (10**12, 4e-12),
        (10**12, 2e-11),
        (10**15, 0.4),
    ],
)
def test_binomial_draws_have_the_binomial_law(trials, p):
    draws = np.array(binomials(Stream(trials).states(range(1))[0], trials, p, 1 - p, 400_000))
    cuts = np.unique(np.floor(trials * p + np.sqrt(trials * p * (1 - p)) * np.linspace(-3.5, 3.5, 57)))
    cuts = cuts[(cuts >= 0) & (cuts < trials)]
    expected = np.diff([0, *stats.binom.cdf(cuts, trials, p), 1]) * len(draws)
    assert stats.chisquare(np.bincount(np.searchsorted(cuts, draws), minlength=len(expected)), expected).pvalue > 1e-4
    if trials > 1000 and p > 0.1:
        assert stats.chisquare(np.bincount(draws % 16)).pvalue > 1e-4  # No lattice is left by rounding.


def test_a_complement_too_small_for_one_minus_p_is_still_drawn():
    misses = 10**15 - np.array(binomials(Stream(0).states(range(1))[0], 10**15, 1.0, 1e-17, 100_000))
    assert misses.mean() == pytest.approx(0.01, rel=0.15)


@given(st.lists(st.sampled_from([0, 0, 1e-15, 1e-6, 0.1, 1, 3, 7]), min_size=2, max_size=20).filter(any))
def test_alias_tables_give_each_edge_its_probability(weights):
    matrix = np.eye(len(weights))
    matrix[0] = np.array(weights) / sum(weights)
    chain = Chain.from_matrix(matrix)
    tables = alias_tables(chain)
    shift, words = int(tables.entries[0]) & 63, np.zeros(chain.edges, object)
    for slot, (threshold, *outcomes) in enumerate(tables.slots.reshape(-1, 3)[: 2 ** (64 - shift)]):
        below = int(threshold) - (slot << shift)
        for outcome, share in zip(outcomes, (below, 2**shift - below), strict=True):
            words[edge_of(outcome)] += share
    own = slice(chain.row_starts[1])
    assert sum(words[own]) == 2**64
    np.testing.assert_allclose((words[own] / 2**64).astype(float), chain.probabilities[own], rtol=1e-9, atol=2e-19)
