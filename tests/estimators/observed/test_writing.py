import numpy as np
import pytest

from estimators import Chain, sample_counts
from estimators.observed import read_observations, simulate_pieces, write_array, write_lines


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("suffix", ["npy", "csv", "txt"])
@pytest.mark.parametrize("labels", [None, ("5", "20", "7"), ('a, "b"', "état long", "state"), ("x;y", "# z", "0.5")])
def test_what_is_written_reads_back(tmp_path, labels, suffix, runs):
    chain, path = Chain.from_matrix(np.full((3, 3), 1 / 3), states=labels), tmp_path / f"a.{suffix}"
    pieces = simulate_pieces(chain, 50, runs=runs, seed=1, start=1)
    with path.open("wb") as file:
        if suffix == "npy":
            write_array(file, pieces, chain, runs=runs, length=50)
        else:
            write_lines(file, pieces, chain, runs=runs, separator="," if suffix == "csv" else None)
    expected = sample_counts(chain, 50, replicates=runs, seed=1, start=1, method="step").sum(axis=0)
    assert (read_observations(path).counts_over(chain.states) == expected).all()
