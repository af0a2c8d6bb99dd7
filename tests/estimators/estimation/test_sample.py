import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from estimators import InputError, as_chain, samplers
from estimators.estimation import Sample
from estimators.estimation.sample import Skip


def pair_counts(firsts, seconds, size):
    counts = np.zeros((size, size), int)
    np.add.at(counts, (firsts, seconds), 1)
    return counts


def simulated(chain, length, replicates, method):
    stream = samplers.Stream(3)
    (batch,) = samplers.iter_counts(
        as_chain(chain), [length], stream=stream, replicates=range(replicates), method=method
    )
    sample = Sample.of_batch(batch, stream=stream, method=method)
    return batch, np.hstack(list(sample.pieces()))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(1, 7), st.integers(0, 9), st.integers(1, 9))
def test_tallies_are_those_of_slices_however_the_path_is_cut(path, lag, offset, cut):
    path = np.array(path, np.int32)
    pieces = [path[None, at : at + cut].copy() for at in range(0, len(path), cut)]
    sample = Sample.of_pieces(lambda: iter(pieces), replicates=1, length=len(path), states=4)
    skipped = path[offset::lag]
    assert (sample.tally([Skip(lag, offset, 0)])[0, 0] == pair_counts(skipped[:-1], skipped[1:], 4)).all()
    assert (sample.overlapping([lag])[0, 0] == pair_counts(path[:-lag], path[lag:], 4)).all()
    assert (sample.visits[0] == np.bincount(path, minlength=4)).all()


@pytest.mark.parametrize("method", ["step", "leap"])
@pytest.mark.parametrize("chain", ["dirichlet:d=4", "cycle:d=6", "random-sparse:d=30,degree=2"])
@pytest.mark.parametrize("length", [1, 2, 9, 10_000])
def test_the_trajectory_of_a_batch_has_exactly_its_counts(chain, length, method):
    batch, paths = simulated(chain, length, 11, method)
    assert paths.shape == (11, length)
    assert (paths[:, -1] == batch.last).all()
    assert (Sample.of_path(paths, batch.chain.size).counts == batch.matrices).all()


def test_unfolded_trajectories_have_the_law_of_the_chain():
    matrix = np.array([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5], [0.4, 0.3, 0.3]])
    seen = Counter(map(tuple, simulated(matrix, 6, 14_000, "leap")[1].tolist()))
    paths = [(0, *rest) for rest in itertools.product(range(3), repeat=5)]
    expected = [14_000 * matrix[path[:-1], path[1:]].prod() for path in paths]
    assert chisquare([seen[path] for path in paths], expected).pvalue > 0.01


@pytest.mark.parametrize("path", [[], [0.5, 1.0], [0, -1], ["a", "b"]])
def test_a_path_that_is_not_numbered_states_is_refused(path):
    with pytest.raises(InputError, match="numbered from 0"):
        Sample.of_path(path)


def test_counts_alone_cannot_be_skipped():
    with pytest.raises(InputError, match="trajectory itself"):
        Sample.of_counts([[1, 2], [2, 1]]).skipped([2])


def test_an_unfolded_trajectory_keeps_the_law_of_the_chain_across_many_deals():
    matrix = np.array([[0.9, 0.09, 0.01], [0.2, 0.3, 0.5], [0.4, 0.3, 0.3]])
    paths = simulated(matrix, 6001, 300, "leap")[1]
    for part in (paths[:, :500], paths[:, 2700:3200], paths[:, -500:]):
        triples = np.zeros((3, 3, 3))
        np.add.at(triples, (part[:, :-2], part[:, 1:-1], part[:, 2:]), 1)
        expected = triples.sum(axis=-1, keepdims=True) * matrix
        assert chisquare(triples.ravel(), expected.ravel(), ddof=8).pvalue > 0.003
    # Hands that mirrored the counts too evenly would leave too little noise in a stretch.
    rare = ((paths[:, :1500] == 0) & (paths[:, 1:1501] == 2)).sum(axis=1)
    assert rare.var() / rare.mean() == pytest.approx(1, abs=0.25)
