import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, as_chain, lazify, sample_counts
from estimators.samplers import Stream, iter_counts, step, walkers

SPECS = st.sampled_from(["dirichlet:d=5", "cycle:d=6", "barbell:d=40,bridge=30", "random-sparse:d=30,degree=3", "m1"])
METHODS = st.sampled_from(["auto", "step", "leap"])


def counts_by_length(chain, lengths, replicates, method):
    found = np.zeros((len(lengths), len(replicates), chain.edges), int)
    for batch in iter_counts(chain, lengths, stream=Stream(4), replicates=replicates, method=method):
        found[batch.length_index, batch.rows] = batch.by_edge
    return found


@given(SPECS, st.integers(1, 30_000), st.integers(0, 2), METHODS)
def test_counts_are_those_of_some_path_of_the_chain(spec, length, start, method):
    chain = as_chain(spec)
    (batch,) = iter_counts(chain, [length], stream=Stream(0), replicates=range(5), start=start, method=method)
    counts, unit = batch.matrices, np.eye(chain.size, dtype=int)
    assert (counts.sum(axis=(1, 2)) == length - 1).all()
    assert not counts[:, chain.matrix == 0].any()
    assert (counts.sum(axis=1) + unit[start] == batch.visits).all()
    assert (counts.sum(axis=2) + unit[batch.last] == batch.visits).all()


@given(SPECS, st.lists(st.integers(1, 30_000), min_size=2, max_size=4), st.integers(0, 35), METHODS)
def test_a_cell_does_not_depend_on_the_other_lengths_or_replicates(spec, lengths, replicate, method):
    chain = as_chain(spec)
    alone = counts_by_length(chain, lengths[:1], range(replicate, replicate + 1), method)
    assert (counts_by_length(chain, lengths, range(37), method)[0, replicate] == alone[0, 0]).all()


@pytest.mark.parametrize("spec", ["m2", "cycle:d=9", "dirichlet:d=7", "dirichlet:d=140", "barbell:d=40,bridge=30"])
def test_stepped_counts_are_those_of_the_walkers_paths(spec, monkeypatch):
    monkeypatch.setattr(step, "_MAX_STRIDES_A_CALL", 2100)
    chain = as_chain(spec)
    walk = walkers(chain, stream=Stream(9), replicates=range(19))
    paths = np.hstack(
        [walk.states[:, None].copy(), walk.path(13), walk.path(0), walk.path(4090), walk.path(1), walk.path(70_895)]
    )
    expected = [np.bincount(chain.size * path[:-1] + path[1:], minlength=chain.size**2) for path in paths]
    counts = sample_counts(chain, 75_000, replicates=19, seed=9, method="step")
    assert (counts.reshape(19, -1) == expected).all()


def test_a_large_sparse_chain_stays_sparse():
    counts = sample_counts(as_chain("random-sparse:d=50000").sparse, 1e4, replicates=3, seed=0)
    assert counts.shape == (3, 50_000, 50_000)
    assert np.bincount(counts.coords[0], counts.data).tolist() == [9_999] * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"length": 0}, "length must lie"),
        ({"length": 2.5}, "whole number"),
        ({"length": 1e16}, "length must lie"),
        ({"replicates": 1e15}, "replicates must lie"),
        ({"start": 3}, "start must be"),
        ({"start": "x"}, "unknown state"),
        ({"start": [0.5, 0.4, 0]}, "sum to 1"),
        ({"method": "lep"}, 'Did you mean "leap"'),
        ({"matrix": "cycle:d=5000", "method": "leap"}, "leap is limited"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    with pytest.raises(InputError, match=cause):
        sample_counts(**{"matrix": "m2", "length": 10, "replicates": 1, "seed": 0} | change)


def test_lazifying_keeps_labels_and_order_and_refuses_to_invent_data():
    lazy = lazify(["a", "b", "c"], alpha=0.8, seed=1)
    assert list(dict.fromkeys(lazy)) == ["a", "b", "c"]
    assert len(lazy) > 3
    with pytest.raises(InputError, match="last"):
        lazify([0, 1], alpha=0, seed=1, length=3)


@pytest.mark.parametrize("source", ["two-state:p=0.2,q=0.3", [[0.8, 0.2], [0.3, 0.7]]])
@pytest.mark.parametrize("start", [1, "1", "stationary"])
def test_batches_take_whatever_sample_counts_takes(source, start):
    whole = sample_counts(source, 1e6, replicates=5, seed=3, start=start)
    for lengths, stream, replicates in (([1e6], Stream(3), range(5)), (1e6, 3, 5)):
        (batch,) = iter_counts(source, lengths, stream=stream, replicates=replicates, start=start)
        assert (batch.matrices == whole).all()


@pytest.mark.parametrize(("settings", "cause"), [({"start": 2}, "from 0 to 1"), ({"replicates": -1}, "at least 0")])
def test_batches_refuse_a_bad_start_or_number_of_replicates(settings, cause):
    with pytest.raises(InputError, match=cause):
        next(iter_counts("two-state:p=0.2,q=0.3", [10], **{"stream": 0, "replicates": 1} | settings))
