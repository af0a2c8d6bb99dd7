import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from estimators import InputError, as_chain
from estimators.observed import estimate_chain, read_observations, simulate_pieces
from estimators.observed.gap_information import information_gains
from estimators.observed.timeline import GapPairs

STICKY = "two-state:p=0.1,q=0.2"


def paths(chain, length, runs=1, seed=0):
    return np.vstack([p.states for p in simulate_pieces(as_chain(chain), length, runs=runs, seed=seed, start=0)])


def panel(chain, share, *, length=50, runs=200, seed=0):
    states = paths(chain, length, runs, seed)
    ids, times = np.nonzero(np.random.default_rng(seed).random(states.shape) < share)
    return pd.DataFrame({"id": ids, "time": times, "state": states[ids, times]})


def series(times, states=None):
    return pd.DataFrame({"time": times, "state": np.arange(len(times)) % 2 if states is None else list(states)})


def steps_of(times, **options):
    found = read_observations(series(times), **options)
    pairs = found.pairs_across_gaps()
    return int(found.counts.sum()), np.repeat(pairs.steps, pairs.counts).tolist()


@pytest.mark.parametrize("share", [0.6, 0.4, 0.1])
def test_missed_visits_do_not_bias_the_matrix(share):
    data = panel(STICKY, share, runs=500)
    report = estimate_chain(data, draws=99)
    singles = ((data.time.diff() == 1) & (data.id.diff() == 0)).sum()
    assert (report.counts.sum(), report.pairs_across_gaps) == (singles, len(data) - data.id.nunique() - singles)
    assert report.transition_matrix_low[0, 1] < 0.1 < report.transition_matrix_high[0, 1] < 0.14
    assert report["absolute_gap"].low < 0.3 < report["absolute_gap"].high < 0.4
    broken = estimate_chain(data, gaps="break", draws=99)
    assert (broken.counts.tolist(), broken.pairs_across_gaps) == (report.counts.tolist(), 0)
    widths = [(own.transition_matrix_high - own.transition_matrix_low)[0, 1] for own in (report, broken)]
    assert widths[0] < 0.85 * widths[1]


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds():
    data = panel("birth-death:d=3,up=0.2,down=0.1", 0.4, runs=40)
    rows = data.to_numpy()
    pairs = pd.Series([(b[1] - a[1], a[2], b[2]) for a, b in itertools.pairwise(rows) if a[0] == b[0]]).value_counts()

    def loss(matrix):
        return -sum(n * np.log(np.linalg.matrix_power(matrix, g)[i, j]) for (g, i, j), n in pairs.items())

    def stochastic(roots):
        return roots.reshape(3, 3) ** 2 / (roots.reshape(3, 3) ** 2).sum(axis=1, keepdims=True)

    best = minimize(lambda roots: loss(stochastic(roots)), (np.eye(3) + 0.3).ravel())
    fitted = estimate_chain(data, method="none").transition_matrix
    assert loss(fitted) <= best.fun + 1e-4
    np.testing.assert_allclose(fitted, stochastic(best.x), atol=1e-3)


def test_the_gain_in_information_is_that_of_the_closed_form():
    """With p = q, a pair g apart has changed with chance (1 - λ^g)/2, which tells this much of λ."""
    counts, slow = np.array([[9, 1], [1, 9]]) * 10**7, 0.8
    pairs = GapPairs(np.array([3, 3]), np.array([0, 1]), np.array([0, 1]), np.array([10**8, 10**8]))
    of_lambda = 1 + 9 * slow**4 * (1 - slow**2) / (1 - slow**6)
    of_law = 1 + ((1 - slow**3) / (1 - slow)) ** 2 * (1 - slow**2) / (1 - slow**6)
    gains = information_gains(counts, pairs, seed=0)
    assert gains.overall == pytest.approx(min(of_lambda, of_law), rel=2e-3)
    assert gains.entries[0, 1] == pytest.approx(2 / (1 / of_lambda + 1 / of_law), rel=2e-3)


@pytest.mark.parametrize(("chain", "singles"), [(STICKY, 0.4), ("two-state:p=0.5,q=0.5", 0.02)])
def test_intervals_hold_their_level_even_where_the_likelihood_has_two_peaks(chain, singles):
    truth, missed = as_chain(chain).matrix[0, 1], 0
    for seed in range(60):
        times = np.cumsum(np.where(np.random.default_rng(seed).random(2000) < singles, 1, 2))
        states = np.full(4001, np.nan)
        states[times] = paths(chain, 4001, seed=seed)[0, times]
        report = estimate_chain(states, gaps="missed", draws=19, delta=0.1)
        missed += not report.transition_matrix_low[0, 1] <= truth <= report.transition_matrix_high[0, 1]
    assert missed <= 9


def test_without_a_single_step_there_is_an_estimate_and_no_interval():
    times = np.cumsum(np.random.default_rng(0).integers(2, 4, 4000))
    report = estimate_chain(series(times, paths(STICKY, 12_001)[0, times]))
    assert (report.counts.sum(), report["mixing_time"].vacuous) == (0, True)
    np.testing.assert_allclose(report.transition_matrix, as_chain(STICKY).matrix, atol=0.02)


def test_no_hidden_path_leaves_a_final_state_or_enters_an_unseen_one():
    data = panel([[0.9, 0.1, 0], [0, 0.8, 0.2], [0, 0, 1]], 0.4, runs=1000)
    data = data[(data.state != 2) | (data.state.diff() != 0)]
    report = estimate_chain(data, states="0..3")
    assert report.rows_without_data == ("2", "3")
    assert (report.transition_matrix[1, 0], report.transition_matrix[:2, 3].max()) == (0, 0)
    np.testing.assert_allclose(report.transition_matrix[:2, :3], [[0.9, 0.1, 0], [0, 0.8, 0.2]], atol=0.02)


def test_gaps_in_which_the_chain_stood_still_are_found_out():
    times = np.cumsum(np.random.default_rng(0).geometric(0.4, 5000))
    data = series(times, paths(STICKY, 5000)[0])
    report = estimate_chain(data, draws=99)
    assert report.pairs_across_gaps == 0
    assert report.transition_matrix_low[0, 1] < 0.1 < report.transition_matrix_high[0, 1]
    assert estimate_chain(data, gaps="ignore", method="none").counts.sum() == 4999


def test_thin_counts_are_not_mistaken_for_gaps_of_another_chain():
    data = panel("dirichlet:d=50", 0.4, runs=250)
    assert estimate_chain(data, method="none").pairs_across_gaps > 2500


def test_every_layout_with_times_gives_one_fit():
    long = panel(STICKY, 0.4, length=12)
    wide = long.pivot(index="id", columns="time", values="state")
    marked = wide.stack().rename("state").reset_index()
    expected = estimate_chain(long, method="none").transition_matrix
    for data, options in ((wide.add_prefix("t"), {}), (marked, {}), (wide.to_numpy(), {"gaps": "missed"})):
        np.testing.assert_allclose(estimate_chain(data, method="none", **options).transition_matrix, expected)


def days(dates, form="%Y-%m-%d"):
    return pd.DatetimeIndex(dates).strftime(form)


WEEKDAYS = pd.bdate_range("2024-01-01", periods=100)


@pytest.mark.parametrize(
    ("times", "options", "expected"),
    [
        ([0, 1, 5, 7, 10], {}, (1, [2, 3, 4])),
        ([10, 15, 30, 40], {}, (1, [2, 3])),
        ([0.1, 0.2, 0.5, 0.7], {}, (1, [2, 3])),
        ([0, 2, 5, 7, 10], {}, (0, [2, 2, 3, 3])),
        ([0, 29, 61, 90, 152, 181, 270], {}, (4, [2, 3])),
        ([*range(0, 2000, 10), 1991], {}, (199, [])),
        ([0, 2, 4, 8], {"step": 1}, (0, [2, 2, 4])),
        ([0, 0.3, 1.1, 2.9, 4.2], {"step": "1"}, (2, [2])),
        (days(WEEKDAYS), {}, (99, [])),
        (days(WEEKDAYS, "%Y%m%d"), {}, (99, [])),
        (days(WEEKDAYS[3:7]), {}, (3, [])),
        (days(WEEKDAYS - pd.Timedelta(days=1)), {}, (99, [])),
        (days(WEEKDAYS.delete([14, 50])), {}, (97, [])),
        (days(WEEKDAYS.delete([14, 50])), {"gaps": "missed"}, (95, [2, 2])),
        (days(WEEKDAYS.delete(range(20, 40))), {}, (78, [21])),
        (days(WEEKDAYS[np.arange(100) % 3 > 0]), {}, (33, [2] * 32)),
        (days(WEEKDAYS[:10]), {"step": "1d"}, (8, [3])),
        (days(["2024-01-05", "2024-01-06", "2024-01-09", "2024-01-11"]), {}, (1, [2, 3])),
        (days(["2023-01-31", "2023-02-28", "2023-05-31", "2033-05-31"]), {}, (1, [3, 120])),
        (["202311", "202312", "202401", "202403"], {}, (2, [2])),
        (["2024-01-01T10:00", "2024-01-01T10:15", "2024-01-01T11:00", "2024-01-01T11:30"], {}, (1, [2, 3])),
    ],
)
def test_times_become_steps(times, options, expected):
    assert steps_of(times, **options) == expected


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"])
def test_gaps_are_found_however_dates_are_written(form):
    assert steps_of(days(["2024-01-12", "2024-01-13", "2024-01-16", "2024-01-18"], form)) == (1, [2, 3])


def test_dates_that_could_be_either_way_round_are_not_guessed():
    found = read_observations(series(["01/02/2024", "01/03/2024", "01/06/2024"]))
    assert (found.counts.sum(), "only one way" in found.notes[-1]) == (2, True)


def test_times_without_a_grid_say_what_was_assumed_and_have_an_option_for_each_reading():
    data = series([0.0, 0.37, 2.9, 3.05, 5.61], "abbab")
    found = read_observations(data)
    assert found.counts.sum() == 4
    assert all(text in found.notes[-1] for text in ("no grid", "--gaps ignore", "--step", "--gaps hold"))
    assert not any("grid" in note for note in read_observations(data, gaps="ignore").notes)
    assert read_observations(data, step=1, gaps="hold").counts.tolist() == [[1, 1], [1, 2]]  # b b b a a b


def test_a_held_state_is_read_at_the_end_of_each_calendar_year():
    rows = [(1, "2000-03-01", "a"), (1, "2000-12-31", "b"), (1, "2002-01-01", "a"), (2, "2001-06-01", "b")]
    found = read_observations(pd.DataFrame(rows, columns=["id", "date", "state"]), step="1y", gaps="hold")
    assert found.counts.tolist() == [[0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (series([0, 0.37, 2.9, 3.05]), {"gaps": "missed"}, "no grid"),
        (series([0, 1, 2, 3]), {"gaps": "hold"}, "needs --step"),
        (series([0, 1, 2, 3]), {"step": "1d"}, "without a unit"),
        (series([0, 1, 2, 3]), {"step": 0}, "positive"),
        (series([0, 1, 2, 3]), {"step": 1e-20}, "too short"),
        (series([0, 1, 2, 3]), {"step": 1e-9, "gaps": "hold"}, "longer --step"),
        (series([0, 1, None, 3]), {"step": 1}, "every row"),
        (series(days(WEEKDAYS)), {"step": 1}, "needs a unit"),
        (list("abab"), {"step": 1}, "needs times"),
    ],
)
def test_a_reading_that_cannot_apply_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        read_observations(data, **options)


@given(st.lists(st.sampled_from([0, 1, None]), max_size=40), st.integers(1, 4))
def test_lags_count_steps_and_not_rows(tail, lag):
    states = [0, *tail]
    found = read_observations(states, gaps="missed", states="0,1")
    sliding, skipped = np.zeros((2, 2, 2), int)
    for time, (a, b) in enumerate(zip(states, states[lag:], strict=False)):
        if a is not None and b is not None:
            sliding[a, b] += 1
            skipped[a, b] += time % lag == 0
    assert found.sliding_counts(lag).tolist() == sliding.tolist()
    if found.pairs_across_gaps().counts.any() or None not in states:
        assert found.skipped(lag).counts.tolist() == skipped.tolist()
