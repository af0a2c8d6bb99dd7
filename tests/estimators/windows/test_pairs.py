import numpy as np
import pytest

from estimators import Chain, InputError, windows

WEATHER = Chain.from_matrix([[0.5, 0.5, 0], [0.25, 0.5, 0.25], [0, 0.5, 0.5]], states=["sun", "cloud", "rain"])


def read(tmp_path, text, chain=WEATHER):
    (tmp_path / "pair.csv").write_text(text)
    pair = windows.pose(chain, tmp_path / "pair.csv").pair
    return np.array([pair.first, pair.second])


@pytest.mark.parametrize(
    "text",
    [
        "state,a,b\nsun,0.6,0.25\ncloud,0.4,0.75\n",
        "0.6,0.25\n0.4,0.75\n0,0\n",
        "0.6 0.4 0\n0.25 0.75 0\n",
        "before,after\n0.6,0.25\n0.4,0.75\n0,0\n",
        ",rain,cloud,sun\nmu,0,0.4,0.6\nnu,0,0.75,0.25\n",
        "sun,cloud,rain\n0.6,0.4,0\n0.25,0.75,0\n",
        "Two forecasts\n\nState;A;B\nCLOUD;0,4;0,75\nSun;0,6;0,25\nTotal;1;1\n",
        "state,a,b,remarks\n,share,share,\nsun,0.6,0.25,checked\ncloud,0.4,0.75,\n",
        "a,b,state\n60%,25%,sun\n40%,75%,cloud\n",
        "state,a,b\nsun,3/5,1/4\ncloud,2/5,3/4\nrain,,\n",
    ],
)
def test_a_pair_is_read_however_it_is_laid_out(tmp_path, text):
    assert read(tmp_path, text) == pytest.approx(np.array([[0.6, 0.4, 0], [0.25, 0.75, 0]]))


@pytest.mark.parametrize("text", ["state,a,b\n2,1,0\n1,0,1\n", "2,1\n1,0\n0,1\n", "2,1,0\n1,0,1\n"])
def test_whole_numbers_can_label_states(tmp_path, text):
    assert read(tmp_path, text, "cycle:d=4").tolist() == [[0, 0, 1, 0], [0, 1, 0, 0]]


def test_a_pair_is_read_from_an_array_file(tmp_path):
    np.save(tmp_path / "pair.npy", np.eye(3)[:, :2])
    assert windows.pose(WEATHER, tmp_path / "pair.npy").pair.difference.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("state,a,b\nsun,0.6,0.5\ncloud,0.2,0.5\n", r'"a" sum to 0\.8'),
        ("state,a,b\nsun,1.5,0.5\ncloud,-0.5,0.5\n", "negative"),
        ("state,a,b\nsun,0.5,0.5\nfog,0.5,0.5\n", 'unknown state.*"fog"'),
        ("state,a,b\nsun,0.5,0.5\nSun,0.5,0.5\n", "listed twice"),
        ("0.5,0.5\n0.5,0.5\n", "2 entries"),
        ("0.2\n0.3\n0.4\n0.1\n", "two laws"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("eigenvector:index=1", "at least 2"),
        ("eigenvector:index=4", "3 eigenvectors"),
        ("slowest:strength=2", "strength"),
        ("extremes", "names 2 pairs"),
        ("slow", 'Did you mean "slowest"'),
        ("laws:a=0.5,0.4,0,b=1,0,0", "sums to 0.9"),
    ],
)
def test_a_bad_spec_is_refused(pair, cause):
    with pytest.raises(InputError, match=cause):
        windows.pose(WEATHER, pair)


@pytest.mark.parametrize("pair", ["slowest", "fastest"])
@pytest.mark.parametrize("chain", ["birth-death:d=10,up=0.1,down=0.6", "ehrenfest:n=30", "barbell:d=13,bridge=3"])
def test_an_extreme_pair_is_never_faint_and_fades_along_its_mode(chain, pair):
    problem = windows.pose(chain, pair, alpha=0.1)
    start, matrix = np.array([problem.pair.first, problem.pair.second]), problem.chain.lazy(0.1).matrix
    assert start.min() >= 0
    assert start.sum(axis=1) == pytest.approx(1)
    assert np.abs(start[0] - start[1]).sum() / 2 > 0.045
    later, laws = start @ np.linalg.matrix_power(matrix, 3), problem.at(3)
    assert np.array([laws.first, laws.second]) == pytest.approx(later, abs=1e-12)
    assert later[0] - later[1] == pytest.approx(problem.lasting_eigenvalue**3 * (start[0] - start[1]), abs=1e-10)


def test_an_extreme_pair_within_an_eigenspace_does_not_depend_on_the_order_of_the_states():
    leaves = np.array([0.6, 0.25, 0.1, 0.05])
    star = np.block([[0, leaves], [np.ones((4, 1)), np.zeros((4, 4))]])
    one, other = (windows.pose(matrix, "fastest").log_distance(0) for matrix in (star, star[::-1, ::-1]))
    assert one == pytest.approx(other)
