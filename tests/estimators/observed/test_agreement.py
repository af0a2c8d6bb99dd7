import itertools
import math

import numpy as np
import pytest
from scipy.stats import binom

from estimators import as_chain
from estimators.observed import check_agreement, estimate_chain, read_observations, simulate_pieces, sources
from estimators.observed.agreement import _count_halves
from estimators.observed.contingency import log_evidence

BRIDGE = [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]]
MORTAL = [[0.9, 0.08, 0.02], [0.1, 0.8, 0.1], [0, 0, 1]]


def paths(chain, length, runs=1, seed=0):
    return np.vstack([p.states for p in simulate_pieces(as_chain(chain), length, runs=runs, seed=seed, start=0)])


def stuck(length, *, modes):
    """Runs among two states each, of which state 1 is in both modes."""
    return np.random.default_rng(0).integers(0, 2, (len(modes), length)) + np.array(modes)[:, None]


def test_a_run_that_never_crosses_speaks_only_of_the_states_seen():
    report = estimate_chain(stuck(500, modes=[0])[0])
    assert "on the 2 states seen" in report.heading(report.mixing)
    assert any("No trajectory can rule out more states" in note for note in report.notes)


@pytest.mark.parametrize(
    ("data", "which"),
    [
        (stuck(60, modes=[0, 1]), "runs"),
        (stuck(3000, modes=[0, 1]), "runs"),
        (stuck(300, modes=[0] * 99 + [1]), "runs"),
        (stuck(6, modes=[0] * 500 + [1] * 500), "runs"),
        (np.array([np.zeros(3000, int), np.arange(3000) // 2 % 2]), "runs"),
        (np.vstack([paths(f"two-state:p={p},q=0.1", 10_000) for p in (0.1, 0.14)]), "runs"),
        (stuck(1000, modes=[0, 1]).ravel(), "halves"),
        (stuck(1000, modes=[0, 1, 1, 0]).reshape(2, -1), "halves"),
        (stuck(4, modes=[0, 1] * 500).reshape(500, -1), "halves"),
    ],
)
def test_data_that_disagree_get_no_interval(data, which):
    report = estimate_chain(data, layout="rows")
    assert getattr(report.agreement, f"{which}_p_value") < 1e-3
    assert report.document()["agreement"]["reject"]
    assert which in report.intervals_withheld
    assert all(interval.vacuous for interval in report.mixing.quantities.values())
    assert (report.transition_matrix_low.max(), report.transition_matrix_high.min()) == (0, 1)


def test_hidden_modes_that_alternate_get_no_interval_unless_a_chain_is_assumed():
    data = stuck(200, modes=[0, 1] * 20).ravel()
    report = estimate_chain(data)
    assert (report.runs_disagree, report["mixing_time"].high) == (False, math.inf)
    assert "first-order" in report.intervals_withheld
    assert estimate_chain(data, assume_markov=True)["mixing_time"].high < 5


@pytest.mark.parametrize(
    ("chain", "length", "runs"),
    [(BRIDGE, 1000, 4), ("two-state:p=0.01,q=0.02", 300, 100), (MORTAL, 200, 10), (MORTAL, 100, 300)],
)
def test_one_chain_raises_few_false_alarms(chain, length, runs):
    p_values = []
    for seed in range(100):
        states = paths(chain, length, runs, seed)
        if chain is MORTAL:  # The record ends at death.
            states[:, 1:][states[:, :-1] == 2] = -1
        p_values.append(list(vars(check_agreement(read_observations(states, missing="-1"), seed=seed)).values()))
    assert (np.array(p_values) <= 0.05).sum(axis=0).max() <= 10
    assert (np.array(p_values) <= 0.002).sum() <= 1


@pytest.mark.parametrize("chance", [0.01, 0.3, 0.5])
def test_the_e_value_has_a_mean_of_at_most_one(chance):
    a, b = np.array(list(itertools.product(range(31), range(8)))).T
    evidence = log_evidence(np.stack([a, 30 - a], axis=1), np.stack([b, 7 - b], axis=1))
    means = [(binom.pmf(a, 30, p) * binom.pmf(b, 7, p)) @ np.exp(evidence) for p in (chance, (a + b) / 37)]
    assert means[0] < 1 == pytest.approx(means[1])


def test_halves_are_counted_across_chunks(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 7)
    runs = [paths("dirichlet:d=3", length, seed=length)[0] for length in (41, 1, 14, 30)]
    edges = np.divmod(np.arange(9), 3)
    counted = _count_halves(read_observations(runs), edges[0] + 1, edges[1] + 1)
    cells = [3 * run[:-1] + run[1:] for run in runs if len(run) > 1]
    expected = [[np.bincount(half, minlength=9) for half in np.split(own, [len(own) // 2])] for own in cells]
    np.testing.assert_array_equal(counted, expected)
