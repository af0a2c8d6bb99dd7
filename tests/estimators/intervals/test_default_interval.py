import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binom, binomtest

from estimators import InputError, as_chain, exact, sample_counts
from estimators.estimation import Sample
from estimators.intervals import METHODS, Request, confidence_intervals, infer
from estimators.intervals.bottlenecks import crossings
from estimators.intervals.inference import reversibility_p_value
from estimators.intervals.posterior import schatten_norm
from estimators.intervals.rows import binomial_entries

A = np.array([[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]])
B = 0.5 * np.eye(10) + 0.05
BRIDGE = np.array([[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]])
CLIQUES = np.kron(np.eye(2), np.ones((6, 6)))
CLIQUES[5, 6] = CLIQUES[6, 5] = 0.036
CLIQUES /= CLIQUES.sum(axis=1, keepdims=True)


def posterior_of(chain, length, quantities, replicates, **settings):
    counts = sample_counts(chain, length, replicates=replicates, seed=7)
    sample = Sample(length, counts.sum(axis=-1), lambda: counts)
    return confidence_intervals(sample, "posterior", Request(tuple(quantities), draws=99, **settings))


@pytest.mark.parametrize(
    ("chain", "length", "informative"),
    [
        pytest.param(B, 10**4, True, id="symmetric"),
        pytest.param("cycle:d=6", 2000, True, id="periodic"),
        pytest.param("two-state:p=0.005,q=0.005", 10**4, True, id="sticky"),
        pytest.param("random-sparse:d=8,degree=3", 10**4, True, id="sparse"),
        pytest.param("two-state:p=0.005,q=0.005", 300, False, id="barely moving"),
        pytest.param("two-state:p=0.002,q=0.5", 2000, False, id="barely visited"),
        pytest.param(A, 10**12, True, id="very long"),
    ],
)
def test_the_default_interval_reaches_its_level(chain, length, informative):
    chain, replicates = as_chain(chain), 120
    truths = {
        "pi_min": exact.stationary_law(chain).min(),
        "pseudo_spectral_gap": exact.pseudo_spectral_gap(chain).value,
        "mixing_time": exact.mixing_time(chain),
        "average_mixing_time": exact.average_mixing_time(chain),
    } | ({"absolute_gap": exact.absolute_gap(chain)} if exact.is_reversible(chain) else {})
    found = posterior_of(chain, length, truths, replicates)
    for name, truth in truths.items():
        covered = (found[name].low <= truth * (1 + 1e-12)) & (truth * (1 - 1e-12) <= found[name].high)
        assert covered.sum() >= binom.ppf(0.005, replicates, 0.95), name
    if informative:
        assert np.median(found["pi_min"].low) > truths["pi_min"] / 3
        assert np.median(found["pseudo_spectral_gap"].high - found["pseudo_spectral_gap"].low) < 0.2


@pytest.mark.parametrize(("matrix", "pi_min", "gap"), [(A, 0.021, 0.025), (B, 0.015, 0.052)])
def test_half_widths_are_those_of_the_norm_ball(matrix, pi_min, gap):
    found = infer(np.round(1e4 * exact.stationary_law(matrix)[:, None] * matrix)).quantities
    assert found["pi_min"].estimate - found["pi_min"].low == pytest.approx(pi_min, rel=0.1)
    assert (found["absolute_gap"].high - found["absolute_gap"].low) / 2 == pytest.approx(gap, rel=0.1)
    assert found["relaxation_time"].high == 1 / found["absolute_gap"].low


def test_intervals_widen_as_a_state_gets_rarer_and_decline_once_it_is_never_left():
    results = [infer([[5000, 5000, n], [5000, 5000, 0], [n, 0, n]]) for n in (1000, 30, 2, 0)]
    ratios = [own.quantities["pi_min"].high / own.quantities["pi_min"].low for own in results[:3]]
    assert ratios[0] < 1.3 < ratios[1] < 5 < ratios[2]
    assert "only 2 times" in results[2].notes[0]
    declined = results[3]
    assert declined.fit == "smoothed"
    assert all(interval.vacuous for interval in declined.quantities.values())
    assert np.isnan(declined.matrix[2]).all()
    assert (declined.matrix_high[2] - declined.matrix_low[2] == 1).all()


def test_a_periodic_chain_gets_no_mixing_time_but_its_lazy_version_does():
    counts = sample_counts("cycle:d=8", 10**6, replicates=1, seed=0)[0]
    assert infer(counts).quantities["mixing_time"].estimate == np.inf
    lazy = infer(counts, alpha=0.5).quantities["mixing_time"]
    assert lazy.low <= exact.mixing_time(as_chain("cycle:d=8").lazy(0.5)) <= lazy.high <= lazy.low + 1


def test_the_absolute_gap_gets_no_interval_where_reversibility_is_rejected():
    found = infer(sample_counts("biased-cycle:d=5", 10**4, replicates=1, seed=0)[0])
    assert found.quantities["absolute_gap"].vacuous
    assert "reversible" in found.notes[0]
    assert not found.quantities["pseudo_spectral_gap"].vacuous


def test_the_reversibility_test_keeps_its_level_when_runs_all_start_in_one_state():
    runs = sample_counts("complete:d=4", 6, replicates=200 * 300, seed=1).reshape(300, 200, 4, 4).sum(axis=1)
    assert binomtest(sum(reversibility_p_value(counts) < 0.1 for counts in runs), 300, 0.1).pvalue > 0.01


def test_the_schatten_norm_is_a_little_above_the_spectral_norm():
    matrices = np.random.default_rng(0).normal(size=(20, 30, 30)) * np.logspace(-30, 3, 20)[:, None, None]
    ratios = schatten_norm(matrices) / np.linalg.norm(matrices, 2, axis=(1, 2))
    assert 1 <= ratios.min() <= ratios.max() < 1.1


@pytest.mark.parametrize(
    ("chain", "length"),
    [
        pytest.param(BRIDGE, 1000, id="one crossing"),
        pytest.param(BRIDGE, 2000, id="two crossings"),
        pytest.param(CLIQUES, 2000, id="cliques"),
        pytest.param(as_chain("cycle:d=6").lazy(0.001), 300, id="nearly periodic"),
    ],
)
def test_the_default_interval_reaches_its_level_where_a_few_events_decide(chain, length):
    truths = {
        "pi_min": exact.stationary_law(chain).min(),
        "mixing_time": exact.mixing_time(chain),
        "average_mixing_time": exact.average_mixing_time(chain),
    }
    for name, (low, high, _) in posterior_of(chain, length, truths, 200).items():
        assert np.mean((low <= truths[name]) & (truths[name] <= high)) >= 0.94, name


def test_the_intervals_that_say_something_across_a_bridge_reach_the_level_too():
    low, high, vacuous = posterior_of(BRIDGE, 5000, ["average_mixing_time"], 400)["average_mixing_time"]
    assert (~vacuous).sum() > 60
    assert np.mean((low <= 347) & (high >= 347), where=~vacuous) >= 0.94


@pytest.mark.parametrize("chain", [A, B])
def test_allowing_for_bottlenecks_hardly_widens_an_easy_chain(chain):
    names = ["pi_min", "absolute_gap", "pseudo_spectral_gap"]
    wary, blind = (posterior_of(chain, 1000, names, 20, bottlenecks=own) for own in (True, False))
    for name in names:
        assert np.mean(wary[name].high - wary[name].low) < 1.1 * np.mean(blind[name].high - blind[name].low)


def test_crossings_count_the_passages_of_a_bridge_and_the_breaks_of_a_period():
    bridge = crossings(np.array([[900, 900, 0, 0], [900, 900, 3, 0], [0, 2, 10**13, 900], [0, 0, 900, 900]]))
    assert bridge[[1, 2], [2, 1]] == pytest.approx(5, rel=0.02)
    assert bridge[0, 1] > 900
    assert crossings(np.array([[2, 5000], [5000, 1]]))[0, 0] == pytest.approx(3, rel=0.02)
    assert "bottleneck" in infer(np.round(500 * BRIDGE)).notes[0]


def test_the_default_method_is_anytime_where_draws_cannot_serve():
    assert infer([[9, 1], [1, 9]]).method == "posterior"
    assert infer([[9, 1], [1, 9]], delta=1e-9).method == "anytime"
    large = infer(np.full((513, 513), 10**9), quantities=["pi_min"])
    assert large.method == "anytime"
    assert 0 < large.quantities["pi_min"].low < 1 / 513


@pytest.mark.parametrize("visits", [1, 3, 10, 40, 300])
def test_an_entry_is_covered_at_every_probability_however_few_the_visits(visits):
    hits, chances = np.arange(visits + 1), np.linspace(0, 1, 2001)[:, None]
    low, high = (end[:, 0] for end in binomial_entries(np.stack([hits, visits - hits], axis=1), 0.05))
    assert 0.95 <= (binom.pmf(hits, visits, chances) * ((low <= chances) & (chances <= high))).sum(axis=1).min() < 0.99


def test_entries_are_covered_along_a_chain_that_seldom_moves():
    matrix = np.array([[0.9985, 0.0015], [0.5, 0.5]])
    low, high = binomial_entries(sample_counts(matrix, 100, replicates=4000, seed=0), 0.05)
    assert ((low <= matrix) & (matrix <= high)).mean(axis=0).min() >= 0.95


@pytest.mark.parametrize("hits", [1, 999, 1000, 10**6])
@pytest.mark.parametrize("visits", [2 * 10**6, 10**10, 10**14])
def test_each_end_of_an_entry_leaves_its_tail_at_any_count(hits, visits):
    found = infer([[visits - hits, hits], [1, 1]], method="none")
    assert binom.sf(hits - 1, visits, found.matrix_low[0, 1]) == pytest.approx(0.025, rel=1e-3)
    assert binom.cdf(hits, visits, found.matrix_high[0, 1]) == pytest.approx(0.025, rel=1e-3)
    assert found.matrix_high[0, 0] == pytest.approx(1 - found.matrix_low[0, 1], abs=1e-15)


def test_a_slow_chain_with_rare_states_gets_useful_intervals(data):
    path = np.unique(np.load(data / "sequences" / "double_well_dtraj.npy"), return_inverse=True)[1]
    found = infer(Sample.of_path(path).counts[0]).quantities
    assert found["absolute_gap"].estimate == pytest.approx(0.0033225, rel=1e-4)
    assert found["pseudo_spectral_gap"].estimate == pytest.approx(0.0066094, rel=1e-4)
    assert found["mixing_time"].estimate == 231
    truth = 1 - (1 - 3.49162e-4) ** 10
    assert truth / 2 < found["absolute_gap"].low < truth < found["absolute_gap"].high < 1.5 * truth
    assert 100 < found["mixing_time"].low < 223 < found["mixing_time"].high < 1000


@pytest.mark.parametrize(
    ("counts", "settings", "cause"),
    [
        ([[1, 2, 3]], {}, "square"),
        ([[0.5, 0.5], [0.5, 0.5]], {}, "whole numbers"),
        ([[np.nan, 1], [1, 1]], {}, "whole numbers"),
        ([[0, 0], [0, 0]], {}, "no transition"),
        ([[1, 1], [1, 1]], {"delta": 1}, "delta"),
        ([[1, 1], [1, 1]], {"delta": 1e-9, "method": "posterior"}, "anytime"),
        ([[1, 1], [1, 1]], {"draws": 5}, "draws"),
        ([[1, 1], [1, 1]], {"method": "bayes"}, "interval method"),
        ([[1, 1], [1, 1]], {"quantities": ["gap"]}, "quantity"),
    ],
)
def test_bad_input_names_its_cause(counts, settings, cause):
    with pytest.raises(InputError, match=cause):
        infer(counts, **settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@given(
    st.integers(1, 4).flatmap(lambda d: arrays(np.int64, (d, d), elements=st.sampled_from([0, 1, 3, 500, 10**13]))),
    st.sampled_from([0, 0.5]),
    st.sampled_from([0.01, 0.25, 0.9]),
)
def test_any_counts_give_ordered_intervals_within_range(method, counts, alpha, threshold):
    counts[0, -1] += 1
    found = infer(counts, method=method, alpha=alpha, threshold=threshold, draws=19)
    for name, own in found.quantities.items():
        least, most = (1, np.inf) if name.endswith("time") else (0, 1)
        assert least - 1e-9 <= own.low <= own.high <= most + 1e-9
        assert np.isnan(own.estimate) or own.low <= own.estimate <= own.high
    assert (found.matrix_low <= found.matrix_high).all()
