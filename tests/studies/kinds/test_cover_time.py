import itertools
import math

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from estimators import Chain, as_chain, estimation
from studies import define


def exact_cover(matrix, visits, lengths):
    """From each start, the mean cover time and P(T > length), by the chain on (visits so far, state)."""
    size = len(matrix)
    tallies = [t for t in itertools.product(range(visits + 1), repeat=size) if min(t) < visits]
    number = {key: n for n, key in enumerate(itertools.product(tallies, range(size)))}

    def after(tally, state):
        return (*tally[:state], min(visits, tally[state] + 1), *tally[state + 1 :]), state

    moves = sparse.lil_array((len(number), len(number)))
    for (tally, state), row in number.items():
        for target in np.flatnonzero(matrix[state]).tolist():
            if after(tally, target) in number:
                moves[row, number[after(tally, target)]] = matrix[state, target]
    moves, firsts = moves.tocsc(), [number[after((0,) * size, state)] for state in range(size)]
    means = 1 + spsolve(sparse.eye_array(len(number), format="csc") - moves, np.ones(len(number)))[firsts]
    alive, tails = np.ones(len(number)), []
    for _ in range(max(lengths)):
        tails.append(alive[firsts])
        alive = moves @ alive
    return means, np.array(tails)[np.array(lengths) - 1]


def cells(evaluate, chain, **more):
    return evaluate(define("cover-time", chain=chain, **{"visits": 1, "length": 10} | more)).squeeze()


def assert_mean(times, mean):
    assert abs(times.mean() - mean) < 3.5 * times.std() / math.sqrt(times.size)


@pytest.mark.parametrize("spec", ["birth-death:d=8,up=0.6,down=0.2", "birth-death:d=8,up=0.2,down=0.6"])
def test_a_chain_and_its_mirror_image_are_covered_from_their_worst_starts(evaluate, spec):
    means, _ = exact_cover(as_chain(spec).matrix, 1, [1])
    assert means.min() < 40
    assert_mean(cells(evaluate, spec, replicates=400).cover_time, means.max())


def test_the_worst_start_on_a_path_is_its_middle_and_not_the_end_with_the_longest_hitting_time(evaluate):
    path = (np.eye(9, k=1) + np.eye(9, k=-1)) / np.array([1, *[2] * 7, 1])[:, None]
    found = cells(evaluate, path, replicates=4000)
    assert found.start_state == 4
    assert_mean(found.cover_time, 1 + 4 * 4 + 8**2)


def test_the_risk_at_a_length_is_from_the_start_that_is_worst_there(evaluate):
    matrix, lengths = np.array([[0, 0, 1, 0], [0.3, 0.7, 0, 0], [0.4, 0, 0, 0.6], [0, 0.5, 0.5, 0]]), range(3, 25)
    means, tails = exact_cover(matrix, 1, lengths)
    assert (tails.max(axis=1) - tails[:, means.argmax()]).max() > 0.03
    found = cells(evaluate, matrix, length=lengths, replicates=50_000)
    assert found.start_state == means.argmax()
    np.testing.assert_allclose(found.uncovered.mean("replicate"), tails.max(axis=1), atol=0.008)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([1, 2]), st.permutations(range(4)))
def test_the_starts_are_as_bad_as_the_worst_in_any_order_of_the_states(seed, visits, order):
    matrix, lengths = as_chain(f"random-sparse:d=4,degree=2,seed={seed}").matrix[order][:, order], [5, 10, 20, 40, 80]
    means, tails = exact_cover(matrix, visits, lengths)
    worst = estimation.worst_starts(as_chain(matrix), visits)
    assert means[worst.for_mean] > 0.99 * means.max()
    for length, chances in zip(lengths, tails, strict=True):
        assert chances[worst.for_length(length)] > chances.max() - 0.015


@pytest.mark.parametrize(("spec", "far"), [("two-state:p=0.01,q=0.1", 0), ("two-state:p=0.1,q=0.01", 1)])
def test_for_many_visits_the_worst_start_is_far_from_the_rarest_state(spec, far):
    assert estimation.worst_starts(as_chain(spec), 10**9).for_mean == far


def test_the_worst_start_gives_the_numbers_of_naming_that_state(evaluate):
    worst, named = (cells(evaluate, "two-state:p=0.1,q=0.01", start=start, replicates=9) for start in (None, "1"))
    xr.testing.assert_identical(worst, named)


@pytest.mark.parametrize(("start", "position"), [(None, 0), ("worst", 1)])
def test_the_first_edition_starts_at_the_first_state_or_at_a_label(evaluate, start, position):
    chain = Chain.from_matrix([[0.9, 0.1, 0], [0.5, 0, 0.5], [0.01, 0, 0.99]], states=["best", "worst", "other"])
    study = define("cover-time", chain=chain, start=start, visits=1, replicates=2)
    assert evaluate(study.in_edition(1)).start_state == position
    assert evaluate(study).start_state == 2


def test_the_bound_for_a_periodic_chain_takes_the_gap_of_its_half_lazy_version(evaluate):
    study = define("cover-time", chain="cycle:d=4", visits=10, replicates=1)
    assert study.kind.conclude(evaluate(study))["cover_time_mean_theory"].item() == pytest.approx(
        136 / 3
    )  # 16/3 to mix, 40 to visit.
