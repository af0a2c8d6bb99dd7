import io
import logging

import numpy as np
import pytest

from estimators import Chain, InputError, read_observations, sample_counts, simulate

TURN = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("suffix", [None, "npy", "csv", "txt"])
@pytest.mark.parametrize("labels", [None, ("5", "20", "7"), ('a, "b"', "état long", "state"), ("x;y", "# z", "0.5")])
def test_what_is_returned_or_written_reads_back(tmp_path, labels, suffix, runs):
    chain, path = Chain.from_matrix(np.full((3, 3), 1 / 3), states=labels), suffix and tmp_path / f"a.{suffix}"
    states = simulate(chain, 50, runs=runs, seed=1, start=chain.states[1], output=path)
    expected = sample_counts(chain, 50, replicates=runs, seed=1, start=1, method="step").sum(axis=0)
    assert (read_observations(path or states).counts_over(chain.states) == expected).all()


def test_the_start_and_the_result_are_labels():
    assert simulate(Chain.from_matrix(TURN, states=[1, 2, 3]), 4, start=1).tolist() == [1, 2, 3, 1]
    assert simulate(Chain.from_matrix(TURN, states="abc"), 2, runs=2, start="c").tolist() == [["c", "a"]] * 2


def test_runs_longer_than_a_piece_are_joined_in_order():
    states = simulate(TURN, 2**18 + 5, runs=2)
    assert (states == np.arange(2**18 + 5) % 3).all()


def test_the_chain_is_read_with_keywords_and_its_repairs_are_logged(caplog):
    assert simulate(TURN, 3, transpose=True).tolist() == [0, 2, 1]
    with caplog.at_level(logging.WARNING, "lazychain"):
        assert simulate([[0, 1], [0, 0]], 3, zero_rows="absorbing").tolist() == [0, 1, 1]
    assert "absorbing" in caplog.text


def test_an_open_file_gets_a_label_a_line():
    file = io.BytesIO()
    simulate(TURN, 2, runs=2, output=file)
    assert file.getvalue() == b"0\n1\n\n0\n1\n"


def test_perfect_samples_have_the_stationary_law():
    samples = simulate(Chain.from_matrix([[0.9, 0.1], [0.3, 0.7]], states=["dry", "wet"]), perfect=4000)
    assert samples.shape == (4000,)
    assert np.mean(samples == "wet") == pytest.approx(0.25, abs=0.025)


def test_a_file_is_replaced_only_by_force(tmp_path):
    (path := tmp_path / "a.txt").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        simulate(TURN, 2, output=path)
    simulate(TURN, 2, output=str(path), force=True)
    assert path.read_text() == "0\n1\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --length"),
        ({"length": 5, "perfect": 5}, "give --length"),
        ({"perfect": 5, "runs": 2}, "neither --start nor --runs"),
        ({"length": 1e12}, "output="),
        ({"length": 5, "normalise": True}, 'Did you mean "normalize"'),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate(TURN, **options)
