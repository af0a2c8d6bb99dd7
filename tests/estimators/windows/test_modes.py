import numpy as np
import pytest

from estimators import InputError, as_chain, windows


def test_the_pachinko_walk_has_table_1():
    modes = windows.modes_of("pachinko")
    quarters, pairs = np.kron(np.eye(2), [1, 1, -1, -1]) / 2**2.5, np.kron(np.eye(4), [1, -1]) / 4
    assert modes.eigenvalues == pytest.approx([1, 0.8, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1])
    assert modes.eigenvectors() == pytest.approx(
        np.vstack([np.ones(8) / 8, np.repeat([1, -1], 4) / 8, quarters, pairs])
    )
    assert np.exp(modes.log_window([0, 1, 2])) == pytest.approx([1, 64, 64**2])


@pytest.mark.parametrize("spec", ["birth-death:d=7", "barbell:d=10,bridge=2", "hypercube:n=4"])
def test_left_eigenvectors_are_orthonormal_over_pi(spec):
    modes = windows.modes_of(spec, 0.3)
    vectors = modes.eigenvectors()
    assert vectors @ as_chain(spec).lazy(0.3).matrix == pytest.approx(modes.eigenvalues[:, None] * vectors, abs=1e-12)
    assert vectors / modes.stationary @ vectors.T == pytest.approx(np.eye(len(vectors)), abs=1e-12)


def test_the_cycle_has_sines_as_well_as_cosines():
    angles = 2 * np.pi * np.arange(8) / 8
    expected = np.sqrt(2) / 8 * np.array([np.cos(angles), np.sin(angles)])
    assert windows.modes_of("cycle:d=8").eigenvectors()[1:3] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("d", "slowest", "fastest"),
    [(9, np.cos(np.pi / 9), np.sin(np.pi / 18)), (10, 1, np.sin(np.pi / 10)), (12, 1, 0), (400, 1, 0)],
)
def test_the_cycles_extreme_eigenvalues_depend_on_d_modulo_4(d, slowest, fastest):
    modes = windows.modes_of(f"cycle:d={d}")
    found = np.abs(modes.eigenvalues[[modes.slowest, modes.fastest]])
    assert found == pytest.approx([slowest, fastest], rel=1e-12, abs=0)


def test_the_window_is_infinite_on_the_bipartite_clique_and_undefined_where_all_is_forgotten():
    assert windows.modes_of("bipartite-clique:d=8").log_window([0, 1]).tolist() == [0, np.inf]
    assert np.isnan(windows.modes_of("m2").log_window(1))


def test_laziness_widens_the_window_until_it_is_infinite():
    widths = [windows.modes_of("cycle:d=6", alpha).log_window(1) for alpha in (0, 0.2, 0.3, 1 / 3)]
    assert np.exp(widths) == pytest.approx([4, 9, 169, np.inf])


def test_a_very_slow_mode_is_kept_apart_from_the_stationary_law():
    modes = windows.modes_of("two-state:p=1e-17,q=3e-17")
    assert modes.eigenvectors() == pytest.approx(np.array([[0.75, 0.25], [3**0.5 / 4, -(3**0.5) / 4]]))


def test_the_extremal_pairs_start_equally_far_apart():
    modes = windows.modes_of("birth-death:d=6")
    pairs = windows.extremal_pairs(modes, 0.4)
    slow, fast = (np.sum(pair.difference**2 / modes.stationary) for pair in pairs)
    assert slow == pytest.approx(fast)
    assert max(np.abs(pair.first / modes.stationary - 1).max() for pair in pairs) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("chain", "cause"), [("biased-cycle:d=5", "not reversible"), ("cycle:d=5000", "4,096"), (np.eye(2), "reducible")]
)
def test_a_chain_without_modes_is_refused(chain, cause):
    with pytest.raises(InputError, match=cause):
        windows.modes_of(chain)
