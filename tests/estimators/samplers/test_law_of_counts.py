"""Every sampler against the enumerated law of the counts, and against exact moments."""

from collections import Counter, defaultdict

import mpmath
import numpy as np
import pytest
from scipy import stats

from estimators import as_chain, lazify, sample_counts
from estimators.samplers import Stream, choose_route, iter_counts, real_samples, step, strides
from estimators.samplers.bisection import bisect
from estimators.samplers.stacks import pop_stacks

CHAINS = {
    "two states": [[0.7, 0.3], [0.4, 0.6]],
    "zeros": [[0.5, 0.5, 0], [0, 0.2, 0.8], [0.6, 0.4, 0]],
    "periodic": [[0, 0.3, 0, 0.7], [0.5, 0, 0.5, 0], [0, 1, 0, 0], [0.2, 0, 0.8, 0]],
    "reducible": [[0.5, 0.3, 0.2], [0, 0.6, 0.4], [0, 0.9, 0.1]],
    "uneven rows": [[0.1, 0.2, 0.3, 0.15, 0.25], *[[1, 0, 0, 0, 0]] * 4],
}


def enumerated_law(matrix, steps, start=0):
    """The probability of each count matrix, by summing over all paths."""
    matrix = np.asarray(matrix, float)
    size = len(matrix)
    law = {(start, (0,) * size**2): 1.0}
    for _ in range(steps):
        following = defaultdict(float)
        for (state, counts), chance in law.items():
            for target in np.flatnonzero(matrix[state]):
                at = state * size + target
                following[target, (*counts[:at], counts[at] + 1, *counts[at + 1 :])] += chance * matrix[state, target]
        law = following
    return {counts: chance for (_, counts), chance in law.items()}


def fit(draws, law):
    """The p-value of Pearson's test, with rare outcomes pooled. An impossible draw gives 0."""
    seen = Counter(map(tuple, np.reshape(draws, (len(draws), -1)).tolist()))
    if not seen.keys() <= law.keys():
        return 0.0
    expected, observed = np.array([(chance * len(draws), seen[key]) for key, chance in law.items()]).T
    common = expected >= 10
    expected, observed = (np.append(a[common], a[~common].sum()) for a in (expected, observed))
    return stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue


@pytest.mark.parametrize("method", ["step", "leap"])
@pytest.mark.parametrize("length", [4, 7, 9, 14])
@pytest.mark.parametrize("name", CHAINS)
def test_counts_have_the_enumerated_law(name, length, method):
    draws = sample_counts(CHAINS[name], length, replicates=40_000, seed=length, method=method)
    assert fit(draws, enumerated_law(CHAINS[name], length - 1)) > 1e-4


@pytest.mark.parametrize(("single_steps", "most_paths"), [(0, 2**12), (3, 40)])
@pytest.mark.parametrize("name", CHAINS)
def test_strides_have_the_enumerated_law_wherever_they_are_cut(name, single_steps, most_paths, monkeypatch):
    monkeypatch.setattr(step, "_SINGLE_STEPS", single_steps)
    monkeypatch.setattr(strides, "_MOST_PATHS", most_paths)
    for function in ("stride_size", "longest_strides"):  # Without their caches, which other tests share.
        monkeypatch.setattr(step, function, getattr(strides, function).__wrapped__)
        monkeypatch.setattr(strides, function, getattr(step, function))
    chain, lengths = as_chain(CHAINS[name]), [5, 6, 14, 23]
    assert strides.longest_strides(chain).steps > 1
    batches = list(iter_counts(chain, lengths, stream=Stream(name), replicates=range(40_000), method="step"))
    for length in lengths:
        draws = np.concatenate([batch.matrices for batch in batches if batch.length == length])
        assert fit(draws, enumerated_law(CHAINS[name], length - 1)) > 1e-4


def test_the_fit_notices_a_chain_that_is_two_percent_off():
    draws = sample_counts([[0.72, 0.28], [0.4, 0.6]], 9, replicates=40_000, seed=0)
    assert fit(draws, enumerated_law(CHAINS["two states"], 8)) < 1e-6


def test_bisection_has_the_enumerated_law_where_it_draws_binomials():
    chain, replicates = as_chain(CHAINS["two states"]), range(100_000)
    draws = bisect(chain, 150, Stream(1).states(replicates), np.zeros(len(replicates), np.int64))
    assert fit(draws, enumerated_law(chain.matrix, 150)) > 1e-4


@pytest.mark.parametrize("plan", [[0], [3], [6], [12], [10, 4], [15, 9, 2]])
@pytest.mark.parametrize("name", ["two states", "zeros", "periodic", "uneven rows"])
def test_stacks_have_the_enumerated_law_however_tight_the_plan(name, plan):
    """These plans leave so little that settling, finishing and walking in order all occur often."""
    chain, replicates = as_chain(CHAINS[name]), range(100_000)
    last = np.zeros(len(replicates), np.int64)
    draws = chain.to_dense(pop_stacks(chain, 21, plan, Stream(name, *plan).states(replicates), last))
    assert fit(draws, enumerated_law(chain.matrix, 21)) > 1e-4
    balance = draws.sum(axis=1) - draws.sum(axis=2) + np.eye(chain.size, dtype=int)[0]
    assert (balance == np.eye(chain.size)[last]).all()


def exact_moments(matrix, weights, steps):
    """Mean and variance of the weighted sum of the counts, from the powers of a tilted matrix at 60 digits."""
    with mpmath.workdps(60):
        size = len(matrix)
        tilted = mpmath.zeros(3 * size)
        for i, j in np.ndindex(size, size):
            chance = mpmath.mpf(matrix[i, j]) / mpmath.fsum(matrix[i])
            for row, column in zip(*np.triu_indices(3), strict=True):
                order = int(column - row)
                tilted[int(row) * size + i, int(column) * size + j] = (
                    chance * int(weights[i, j]) ** order / mpmath.factorial(order)
                )
        first_row = (tilted**steps)[0, :]
        mean, half_square = (mpmath.fsum(first_row[k * size + j] for j in range(size)) for k in (1, 2))
        return float(mean), float(2 * half_square - mean**2)


@pytest.mark.parametrize(
    ("spec", "length", "route"),
    [
        ("dirichlet:d=4", 10_001, "step"),
        ("birth-death:d=4,up=0.02,down=0.05", 40_002, "step"),
        ("dirichlet:d=4", 3_000, "stacks"),
        ("dirichlet:d=4", 10**12, "stacks"),
        ("dirichlet:d=4", 10**12, "bisection"),
        ("cycle:d=4", 10**9 + 7, "stacks"),
        ("random-periodic:d=5,period=3", 10**12 + 1, "stacks"),
        ("random-periodic:d=5,period=3", 10**12 + 1, "bisection"),
        ("birth-death:d=4,up=0.2,down=0.5", 10**15, "stacks"),
        ("two-state:p=1e-9,q=3e-9", 10**12, "bisection"),
        ("birth-death:d=4,up=0.002,down=0.5", 10**12 - 1, "bisection"),
    ],
)
def test_counts_have_the_exact_mean_and_variance(spec, length, route, monkeypatch):
    monkeypatch.setattr("estimators.samplers.counts.choose_route", lambda *_: route)
    chain, replicates = as_chain(spec), 20_000
    counts = sample_counts(chain, length, replicates=replicates, seed=3)
    assert (counts.sum(axis=(1, 2)) == length - 1).all()
    for weights in np.random.default_rng(0).integers(0, 4, (2, chain.size, chain.size)):
        mean, variance = exact_moments(chain.matrix, weights, length - 1)
        scores = ((counts * weights).sum(axis=(1, 2)) - mean) / np.sqrt(variance)
        assert abs(scores.mean()) < 4 / np.sqrt(replicates)
        assert abs(scores.var() - 1) < 4 * np.sqrt(2 / replicates)


def test_a_stationary_start_gives_the_mixture_of_the_laws():
    matrix, law = CHAINS["two states"], defaultdict(float)
    for start, weight in enumerate([4 / 7, 3 / 7]):
        for counts, chance in enumerated_law(matrix, 3, start).items():
            law[counts] += weight * chance
    assert fit(sample_counts(matrix, 4, replicates=40_000, seed=1, start="stationary"), law) > 1e-4


def test_lazifying_a_trajectory_has_the_law_of_the_lazy_chain():
    matrix, generator = np.array(CHAINS["zeros"]), np.random.default_rng(5)
    paths = np.zeros((6_000, 6), int)
    for time in range(1, 6):
        paths[:, time] = (generator.random((len(paths), 1)) > matrix.cumsum(axis=1)[paths[:, time - 1]]).sum(axis=1)
    lazy = np.array([lazify(path, alpha=0.4, seed=seed, length=6) for seed, path in enumerate(paths)])
    draws = np.array([np.bincount(3 * path[:-1] + path[1:], minlength=9) for path in lazy])
    assert fit(draws, enumerated_law(0.4 * np.eye(3) + 0.6 * matrix, 5)) > 1e-4
    assert fit(draws, enumerated_law(0.5 * np.eye(3) + 0.5 * matrix, 5)) < 1e-6


@pytest.mark.parametrize("length", [12, 10**9])
def test_real_samples_are_one_more_than_a_binomial(length):
    chain, stream = as_chain(CHAINS["zeros"]), Stream(2)
    batches = iter_counts(chain.lazy(0.3), [length], stream=stream, replicates=range(20_000))
    used = np.concatenate([real_samples(chain, batch, alpha=0.3, stream=stream) for batch in batches])
    law = stats.binom(length - 1, 0.7)
    spread = law.cdf(used - 2) + np.random.default_rng(0).random(len(used)) * law.pmf(used - 1)
    assert stats.kstest(spread, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    ("spec", "length", "route"),
    [
        ("dirichlet:d=10", 100, "step"),
        ("dirichlet:d=10", 10**9, "stacks"),
        ("two-state:p=1e-9,q=3e-9", 10**12, "bisection"),
        ("two-state:p=0,q=0.5", 10**12, "bisection"),
        ("cycle:d=5000", 10**9, "step"),
    ],
)
def test_auto_steps_short_runs_and_bisects_slow_or_reducible_chains(spec, length, route):
    assert choose_route(as_chain(spec), length, "auto") == route
