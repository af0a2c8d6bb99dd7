"""Every kind of study on the panel of hard chains, under its defaults. Each answer must be right or unknown.

The truths here are computed by brute force, with NumPy alone.
"""

import numpy as np
import pytest
from scipy import stats

import estimators
from studies import define
from studies.registry import kind_names

DELTA, EPSILON = 0.05, 0.1
KINDS = set()


def covers(*kinds):
    KINDS.update(kinds)
    return lambda test: test


def law(matrix):
    """By the matrix-tree theorem."""
    rates, states = np.diag(matrix.sum(axis=1)) - matrix, np.arange(len(matrix))
    weights = np.array([np.linalg.det(rates[np.ix_(states != x, states != x)]) for x in states])
    return weights / weights.sum()


def absolute_gap(matrix):
    return 1 - np.sort(np.abs(np.linalg.eigvals(matrix)))[-2]


def pseudo_gap(matrix):
    root = np.sqrt(law(matrix))
    centred = root[:, None] * matrix / root - np.outer(root, root)
    return max((1 - np.linalg.norm(np.linalg.matrix_power(centred, k), 2) ** 2) / k for k in range(1, 60))


def distances(matrix, time):
    return np.abs(np.linalg.matrix_power(matrix, time) - law(matrix)).sum(axis=1) / 2


def first_time(is_late):
    """The least time from which a condition holds."""
    low, high = 0, 2**30
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_late(middle) else (middle, high)
    return high


def mixing_time(matrix):
    return first_time(lambda time: distances(matrix, time).max() <= 0.25 + 1e-12)


def average_mixing_time(matrix):
    return first_time(lambda time: law(matrix) @ distances(matrix, time) <= 0.25 + 1e-12)


def is_reversible(matrix):
    flows = law(matrix)[:, None] * matrix
    return np.allclose(flows, flows.T, rtol=1e-6, atol=0)


def answer(results):
    """The estimate and its bounds, NaN where unknown."""
    return (results[f"sample_complexity{end}"].item() for end in ("", "_low", "_high"))


def check_complexity(results, risk_at, *, replicates=None):
    """``risk_at`` gives the true risk at some lengths, or a rate over so many replicates of its own."""
    slack = 0 if replicates is None else 3.5 * np.sqrt(DELTA / replicates)
    estimate, low, high = answer(results)
    assert np.isfinite(estimate) == (results.sample_complexity_verdict.item() in ("bracketed", "found"))
    if np.isfinite(low):
        assert risk_at([low])[0] >= DELTA - slack
    if np.isfinite(high):
        assert max(risk_at(high * 6.0 ** np.arange(7))) < DELTA + slack
    if np.isfinite(estimate):
        shorter, longer = risk_at([estimate / 1.25, estimate * 1.25])
        assert longer - slack < DELTA <= shorter + slack


def by_chain(results, chains):
    return ((matrix, results.sel(chain=name).squeeze()) for name, matrix in chains.items())


def simulated(matrix, misses):
    """The rate of a function of counts, over 600 trajectories from the first state."""
    return lambda lengths: [
        misses(estimators.sample_counts(matrix, round(length), replicates=600, seed=7)).mean() for length in lengths
    ]


def rerun(solve, kind, **settings):
    """The kind's own risk, on other trajectories and at lengths that its answer did not rest on."""

    def risk_at(lengths):
        study = define(kind, length=np.round(lengths).tolist(), replicates=200, seed=7, **settings)
        return solve(study).risk.values.ravel()

    return risk_at


@covers("transition-matrix")
def test_transition_matrix(solve, hard_chains):
    for matrix, results in by_chain(solve(define("transition-matrix", chain=hard_chains)), hard_chains):

        def misses(counts, matrix=matrix):
            visits = counts.sum(axis=-1, keepdims=True)
            rows = np.where(visits > 0, counts / np.maximum(visits, 1), 1 / len(matrix))
            return np.abs(rows - matrix).sum(axis=-1).max(axis=-1) >= EPSILON

        check_complexity(results, simulated(matrix, misses), replicates=600)


@covers("pi-min")
def test_pi_min(solve, hard_chains):
    for matrix, results in by_chain(solve(define("pi-min", chain=hard_chains)), hard_chains):
        least = law(matrix).min()

        def misses(counts, least=least):
            visits = counts.sum(axis=-1)
            return np.abs(visits.min(axis=-1) / visits.sum(axis=-1) / least - 1) >= EPSILON

        assert results.pi_min == pytest.approx(least, rel=1e-5)
        assert not (results.coverage_rate_high < 1 - DELTA).any()
        check_complexity(results, simulated(matrix, misses), replicates=600)


@covers("spectral-gap", "pseudo-gap", "mixing-time", "average-mixing")
@pytest.mark.parametrize(
    ("kind", "variable", "truth"),
    [
        ("spectral-gap", "lazy_absolute_gap", absolute_gap),
        ("pseudo-gap", "lazy_pseudo_gap", pseudo_gap),
        ("mixing-time", "lazy_mixing_time", mixing_time),
        ("average-mixing", "lazy_average_mixing_time", average_mixing_time),
    ],
)
def test_gaps_and_mixing_times(solve, hard_chains, kind, variable, truth):
    """Intervals do not enter a sample complexity, and would take most of the time."""
    chains = {name: matrix for name, matrix in hard_chains.items() if kind != "spectral-gap" or is_reversible(matrix)}
    for matrix, results in by_chain(solve(define(kind, chain=chains, interval="none")), chains):
        assert results[variable] == pytest.approx(truth(matrix), rel=1e-4)
        check_complexity(results, rerun(solve, kind, chain=matrix, interval="none"), replicates=200)


def test_a_search_sees_through_the_lull_of_a_sticky_chain(solve, hard_chains):
    """Its risk is near 0 up to 100 steps. Plain simulation puts the last crossing near 150,000."""
    study = define("average-mixing", chain=hard_chains["sticky"], length="auto", precision=0.2, interval="none")
    _, low, high = answer(solve(study))
    assert 1e5 < low < 1.5e5 < high < 2.3e5


def uncovered(matrix, length):
    """From the worst start, by inclusion and exclusion over the sets of states that are missed."""
    size = len(matrix)
    chance = np.zeros(size)
    for code in range(1, 2**size - 1):
        kept = np.flatnonzero(code >> np.arange(size) & 1)
        staying = np.linalg.matrix_power(matrix[np.ix_(kept, kept)], round(length) - 1).sum(axis=1)
        chance[kept] -= (-1) ** (size - len(kept)) * staying
    return chance.max()


@covers("cover-time")
def test_cover_time(solve, hard_chains):
    """A replicate on the two slowest chains takes millions of steps."""
    chains = {name: matrix for name, matrix in hard_chains.items() if not name.startswith(("lull", "trap"))}
    for matrix, results in by_chain(solve(define("cover-time", chain=chains, visits=1)), chains):
        check_complexity(results, lambda lengths, matrix=matrix: [uncovered(matrix, length) for length in lengths])


@covers("identity-test")
def test_identity_test(solve, hard_chains):
    """No test is quicker than the divergence allows, from whichever row is moved by ε."""
    chains = {name: matrix for name, matrix in hard_chains.items() if name.startswith("rare row")}
    answers = []
    for matrix, results in by_chain(solve(define("identity-test", chain=chains, replicates=256)), chains):
        estimate, _, high = answer(results)
        for row, (up, down) in enumerate(np.argsort(-matrix, axis=1)[:, 1::-1]):
            moved = matrix[row, [up, down]] + [EPSILON / 2, -EPSILON / 2]
            rate = law(matrix)[row] * np.sum(moved * np.log(moved / matrix[row, [up, down]]))
            assert not high < stats.entropy([DELTA, 1 - DELTA], [1 - DELTA, DELTA]) / rate
        answers.append(estimate)
    assert min(answers) > 0.8 * 5500, "moving the last row to 0, 0.55, 0.45 needs 5,500"


@covers("statistical-window")
def test_statistical_window(solve, hard_chains):
    chains = {name: matrix for name, matrix in hard_chains.items() if is_reversible(matrix)}
    whole = solve(define("statistical-window", chain=chains, time=[0, 2]))
    assert (whole.sample_complexity.sel(time=0) < 2000).all(), "a default pair is faint"
    assert not (whole.sample_complexity_high < whole.hellinger_necessary).any()
    assert not (whole.sample_complexity_low > whole.hellinger_sufficient).any()
    for matrix, results in by_chain(whole.sel(pair="slowest"), chains):
        assert abs(results.eigenvalue) == pytest.approx(1 - absolute_gap(matrix), abs=1e-9)
        assert results.log_distance.diff("time") == pytest.approx(4 * np.log(1 - absolute_gap(matrix)), abs=1e-6)
    names = [name for name in chains if "mirrored" not in name]
    one, other = (whole.log_exponent.sel(chain=[name + end for name in names]).values for end in ("", ", mirrored"))
    assert one == pytest.approx(other, abs=1e-6)


@covers("slow-mixing")
@pytest.mark.parametrize("source", ["linear:memory=6,rho=1,floor=0.002", "regimes:escape=1e-6,memory=1"])
def test_slow_mixing(solve, source):
    """By symmetry each source spends half its time in each of two modes, and a short sample sees one."""
    results = solve(define("slow-mixing", source=source, replicates=200))
    assert not (results.covered_rate_high < 1 - DELTA).any()
    assert not results.sample_complexity_high.sel(quantity="stationary") < 10 * results.mixing_time
    assert not (results.sample_complexity_high < results.mixing_time).all()


@covers("convergence")
def test_convergence(solve, hard_chains):
    for matrix, results in by_chain(solve(define("convergence", chain=hard_chains)), hard_chains):
        worst = np.array([distances(matrix, time).max() for time in results.time.values])
        assert results.distance.values == pytest.approx(worst, abs=1e-7)
        assert results.mixing_time == pytest.approx(mixing_time(matrix), rel=1e-4)
        assert not (results.distance_bound.drop_sel(bound="eigenvalue") < results.distance - 1e-7).any()
        assert not (results.relaxation_upper < results.mixing_time) | (results.relaxation_lower > results.mixing_time)


@covers("lazy-cost")
def test_lazy_cost(solve, hard_chains):
    for matrix, results in by_chain(solve(define("lazy-cost", chain=hard_chains)), hard_chains):
        for alpha in results.alpha.values:
            lazy, found = alpha * np.eye(len(matrix)) + (1 - alpha) * matrix, results.sel(alpha=alpha)
            assert found.lazy_absolute_gap == pytest.approx(absolute_gap(lazy), rel=1e-5)
            assert found.lazy_mixing_time == pytest.approx(mixing_time(lazy), rel=1e-4)


@covers("cftp")
def test_cftp(solve, hard_chains):
    """Walks that have all met by time t put every start within that chance of π."""
    for matrix, results in by_chain(solve(define("cftp", chain=hard_chains, replicates=40)), hard_chains):
        assert results.mixing_time == pytest.approx(mixing_time(matrix), rel=1e-4)
        assert results.coalesced_rate == 1 or not np.isfinite(results.coalescence_time_mean)
        assert not results.coalescence_time_quantile.sel(quantile=0.99) < mixing_time(matrix)


@covers("communities")
def test_communities(solve):
    """Of c equal cliques that no edge joins, the modularity is 1 - 1/c."""
    for blocks in (2, 70):
        results = solve(define("communities", graph=f"sbm:blocks={blocks},size=5,p=1,q=0", replicates=1))
        found = results.sel(algorithm=["consensus", "spectral", "louvain"])
        assert (found.communities_mean == blocks).all()
        assert found.modularity_mean.values == pytest.approx(1 - 1 / blocks)


def test_every_kind_is_on_the_panel():
    assert set(kind_names()) == KINDS
