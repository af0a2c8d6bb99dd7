from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, memory


def by_slicing(runs, depth):
    words = (tuple(run[at : at + depth + 1]) for run in runs for at in range(len(run) - depth))
    return Counter(word for word in words if min(word) >= 0)


def as_counter(counts):
    places = [counts.symbols**age for age in range(counts.depth, -1, -1)]
    words = (tuple(word // place % counts.symbols for place in places) for word in counts.words.tolist())
    return Counter(dict(zip(words, counts.counts.tolist(), strict=True)))


def test_the_posters_example_gives_three_quarters():
    counts = memory.count_contexts([int(bit) for bit in "00" + "1101010100"], 2, 2)
    assert memory.context_labels(counts.contexts, "01", 2) == ["00", "01", "10", "11"]
    assert counts.rows().tolist() == [[0, 1], [3, 1], [1, 3], [1, 0]]
    assert counts.transitions()[2].tolist() == [1 / 4, 3 / 4]


@given(st.lists(st.lists(st.integers(-1, 2), max_size=60), max_size=5), st.sampled_from([0, 1, 2, 9, 25]))
def test_counts_match_slicing_across_runs_and_gaps(runs, depth):
    counts = memory.count_contexts([np.array(run, int) for run in runs], 3, depth)
    assert as_counter(counts) == by_slicing(runs, depth)
    assert counts.rows().sum(axis=1).tolist() == counts.visits.tolist()


@given(st.lists(st.lists(st.integers(-1, 2), max_size=12), max_size=12), st.sampled_from([0, 1, 3, 9]))
def test_a_recording_counts_the_same_however_it_is_cut_into_chunks(chunks, depth):
    whole = [symbol for chunk in chunks for symbol in chunk]
    recording = memory.Recording(lambda: (np.array(chunk, np.int16) for chunk in chunks), len(whole))
    assert as_counter(memory.count_contexts(recording, 3, depth)) == by_slicing([whole], depth)
    assert recording.head(7).tolist() == whole[:7]


def test_long_and_short_runs_stay_apart():
    runs = [np.ones(size, np.uint8) for size in (3, 5000, 5000, 2, 4, 6000)]
    assert memory.count_contexts(runs, 2, 2).total == sum(len(run) - 2 for run in runs)


@pytest.mark.parametrize(("symbols", "depth"), [(2, 3), (2, 24), (2, 61), (1000, 2)])
def test_no_word_is_lost_where_a_long_run_is_cut_into_pieces(symbols, depth):
    run = np.random.default_rng(0).integers(symbols, size=600_000)
    codes = sum(run[age : len(run) - depth + age] * symbols ** (depth - age) for age in range(depth + 1))
    words, repeats = np.unique(codes, return_counts=True)
    counts = memory.count_contexts(run, symbols, depth)
    assert np.array_equal(counts.words, words)
    assert np.array_equal(counts.counts, repeats)


def test_many_short_runs_are_not_joined():
    runs = np.random.default_rng(1).integers(2, size=(40_000, 8), dtype=np.uint8)
    assert as_counter(memory.count_contexts(runs, 2, 5)) == by_slicing(runs.tolist(), 5)


def test_shortening_counts_the_same_symbols_after_shorter_contexts():
    run = np.random.default_rng(2).integers(3, size=500)
    assert as_counter(memory.count_contexts(run, 3, 6).shortened(2)) == by_slicing([run[4:].tolist()], 2)


def test_long_labels_are_parted_by_spaces():
    assert memory.context_labels(np.array([1]), ["dry", "wet"], 2) == ["dry wet"]


@pytest.mark.parametrize(
    ("run", "depth", "cause"),
    [([0, 2, 1], 1, "outside an alphabet"), ([0.5, 1.0], 1, "whole numbers"), ([0, 1], 62, "between 0 and 61")],
)
def test_bad_input_is_refused(run, depth, cause):
    with pytest.raises(InputError, match=cause):
        memory.count_contexts(np.array(run), 2, depth)
