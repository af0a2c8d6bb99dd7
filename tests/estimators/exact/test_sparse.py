"""Large sparse chains, against closed forms and dense methods."""

import numpy as np
import pytest
from scipy import sparse

from estimators import as_chain, exact
from estimators.errors import InputError
from estimators.exact.gaps import Gaps
from estimators.exact.reducible import Reducible
from estimators.exact.sparse import Solvers, Sparse

SOLVERS = Solvers(exact.stationary_law, exact.spectral_gap, exact.absolute_gap)


def walk(weights):
    weights = sparse.csr_array(weights)
    return as_chain(sparse.diags_array(1 / weights.sum(axis=1)) @ weights)


def gaps(chain):
    return exact.spectral_gap(chain), exact.absolute_gap(chain), exact.pseudo_spectral_gap(chain).value


def grid(side, seed):
    """Random rates between neighbours, so not reversible."""
    line = sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
    weights = sparse.csr_array(sparse.kronsum(line, line))
    weights.data = np.random.default_rng(seed).uniform(0.5, 1, weights.nnz)
    return walk(weights)


def expanders(size, links, *, reversible):
    """Copies of one expander, each joined to the next by a weak link between their first states."""
    one = as_chain(f"random-sparse:d={size}").sparse
    one = one + one.T if reversible else one
    weights = sparse.block_diag([one] * (len(links) + 1), format="lil")
    for number, (forth, back) in enumerate(links):
        weights[number * size, (number + 1) * size], weights[(number + 1) * size, number * size] = forth, back
    return walk(one), walk(weights)


def test_a_slow_cycle_has_its_closed_form_gaps():
    size = 100_001
    absolute = 2 * np.sin(np.pi / size / 2) ** 2
    expected = 2 * np.sin(np.pi / size) ** 2, absolute, absolute * (2 - absolute)
    np.testing.assert_allclose(gaps(as_chain(f"cycle:d={size}")), expected, rtol=1e-9)


def test_a_slow_biased_cycle_has_its_closed_form_gaps():
    size = 20_000
    spectral = np.sin(np.pi / size) ** 2
    pseudo = spectral * (2 - spectral) - np.sin(2 * np.pi / size) ** 2 / 16
    found = gaps(as_chain(f"biased-cycle:d={size}").lazy(0.5))
    np.testing.assert_allclose(found, (spectral, pseudo / (1 + np.sqrt(1 - pseudo)), pseudo), rtol=1e-8)


@pytest.mark.parametrize("size", [1100, 30_000])
def test_a_law_that_underflows_keeps_its_logarithm_and_its_gap(size):
    chain = as_chain(f"birth-death:d={size},up=0.2,down=0.5")
    np.testing.assert_allclose(exact.log_stationary_law(chain), np.log(0.6) + np.arange(size) * np.log(0.4), 1e-12)
    assert exact.spectral_gap(chain) == pytest.approx(0.7 - 2 * np.sqrt(0.1) * np.cos(np.pi / size), rel=1e-8)


@pytest.mark.parametrize("half", [300, 10_000])
def test_wells_beyond_a_barrier_that_underflows_get_their_true_weights(half):
    """Two mirror images, with jumps of two down each slope, so that the chain is not reversible."""
    slope = sparse.diags_array([0.2, 0.7, 0.001], offsets=[-2, -1, 1], shape=(half, half)).tocsr()
    weights = sparse.block_diag([slope, slope[::-1, ::-1]], format="lil")
    weights[half - 1, half], weights[half, half - 1] = 0.003, 0.001
    weights = weights.tocsr()
    chain = as_chain(weights + sparse.diags_array(1 - weights.sum(axis=1)))
    law = exact.stationary_law(chain)
    assert not exact.is_reversible(chain)
    assert law[half] == 0
    np.testing.assert_allclose(law[::-1][:50] / law[:50], 3, rtol=1e-10)


def test_weakly_linked_expanders_get_their_true_weights():
    one, chain = expanders(6000, [(1e-15, 3e-15), (2e-20, 1e-20)], reversible=False)
    expected = np.kron(np.array([3, 1, 2]) / 6, exact.stationary_law(one))
    np.testing.assert_allclose(exact.stationary_law(chain), expected, rtol=1e-10)


def test_weakly_linked_reversible_expanders_get_their_tiny_gap():
    one, chain = expanders(6000, [(1e-12, 1e-12)], reversible=True)
    assert exact.spectral_gap(chain) == pytest.approx(2e-12 / (2 * one.size), rel=1e-6, abs=0)


def test_two_tiny_gaps_are_right_or_unresolved():
    one, chain = expanders(5000, [(1e-16, 1e-16), (1e-16, 1e-16)], reversible=True)
    gap = exact.spectral_gap(chain)
    assert np.isnan(gap) or gap == pytest.approx(1e-16 / (2 * one.size), rel=1e-5, abs=0)


def test_a_large_grid_is_stationary_under_its_law():
    chain = grid(100, seed=0)
    law = exact.stationary_law(chain)
    np.testing.assert_allclose(law @ chain.sparse, law, rtol=1e-12)


@pytest.mark.parametrize(
    "chain",
    [
        as_chain("random-sparse:d=400"),
        as_chain("random-sparse:d=400,degree=3").lazy(0.5),
        expanders(200, [(1, 1)], reversible=True)[1],
        as_chain("hypercube:n=8"),
        as_chain("shift-register:d=256").lazy(0.5),
        grid(12, seed=1),
    ],
    ids=lambda chain: chain.name,
)
def test_sparse_methods_agree_with_dense_ones(chain):
    ours, dense = Sparse(chain, SOLVERS), Gaps(chain.matrix[None])
    np.testing.assert_allclose(ours.law, dense.law[0], rtol=1e-11)
    for name in ("reversible", "spectral_gap", "absolute_gap", "multiplicative_gap"):
        assert getattr(ours, name) == pytest.approx(getattr(dense, name)[0], rel=1e-6), name
    assert (ours.pseudo_gap.value, ours.pseudo_gap.k) == pytest.approx((*dense.pseudo_gap.value, *dense.pseudo_gap.k))


@pytest.mark.parametrize("transient", [50, 1300])
def test_a_reducible_chain_has_the_gap_of_its_slowest_class(transient):
    leaking, closed = as_chain(f"random-sparse:d={transient}").sparse, as_chain("random-sparse:d=30").sparse
    chain = as_chain(sparse.block_array([[0.99 * leaking, np.full((transient, 30), 0.01 / 30)], [None, closed]]))
    found = Reducible(chain, SOLVERS)
    assert (found.spectral_gap, found.absolute_gap) == pytest.approx((0.01, 0.01), rel=1e-7)
    np.testing.assert_array_equal(found.law, np.r_[np.zeros(transient), exact.stationary_law(closed)])
    assert not found.reversible


def test_separate_reversible_classes_are_reversible_and_have_no_gap():
    chain = as_chain(sparse.block_diag([as_chain(spec).sparse for spec in ("path:d=3000", "cycle:d=3001")]))
    assert exact.is_reversible(chain)
    assert (exact.structure(chain).periods, gaps(chain), exact.mixing_time(chain)) == ([2, 1], (0, 0, 0), np.inf)


def test_past_the_limit_a_mixing_time_is_unknown_unless_infinite_and_curves_are_refused():
    assert np.isnan(exact.mixing_time("cycle:d=5001"))
    assert exact.mixing_time("cycle:d=5000") == np.inf
    with pytest.raises(InputError, match="limit for distances"):
        exact.distance_curves("cycle:d=5000", [1])


def test_a_long_ruin_with_drift_has_its_closed_form_gap():
    size = 5000
    weights = sparse.diags_array([0.5, 0.2, 0.3], offsets=[-1, 0, 1], shape=(size + 1, size + 1), format="lil")
    weights[0, 1], weights[size, 0] = 0, 0.3
    gap = 0.8 - 2 * np.sqrt(0.15) * np.cos(np.pi / (size + 1))
    assert exact.spectral_gap(walk(weights)) == pytest.approx(gap, rel=1e-8)


def test_a_hidden_jordan_block_gives_no_false_gap():
    """A run of successes: every eigenvalue but 1 is 0, yet rounding moves them nearly to 0.9."""
    weights = sparse.diags_array([0.9], offsets=[1], shape=(400, 400), format="lil")
    weights[:, 0], weights[-1, -1] = 0.1, 0.9
    for gap in (Sparse(walk(weights), SOLVERS).absolute_gap, exact.absolute_gap(walk(weights))):
        assert np.isnan(gap) or gap == pytest.approx(1)


@pytest.mark.parametrize("link", [1e-14, 1e-22, 1e-40])
def test_two_long_paths_with_a_weak_link_never_get_a_wrong_gap(link):
    weights = np.ones(19_999)
    weights[9999] = link
    gap = exact.spectral_gap(walk(sparse.diags_array([weights, weights], offsets=[-1, 1])))
    assert gap == pytest.approx(link / 9999, rel=1e-6, abs=0) or (np.isnan(gap) and link < 1e-14)
