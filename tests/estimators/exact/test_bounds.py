import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from estimators import as_chain, exact

A = [[0.7, 0.3, 0], [0.15, 0.7, 0.15], [0, 0.3, 0.7]]
SLACK = 1 + 1e-9


@st.composite
def chains(draw):
    size = draw(st.sampled_from([2, 3, 4, 7, 12, 30, 70]))
    degree = draw(st.sampled_from([2, size]))
    weights = as_chain(f"random-sparse:d={size},degree={degree},seed={draw(st.integers(0, 10**6))}").matrix
    weights = (weights + weights.T if draw(st.booleans()) else weights) ** draw(st.sampled_from([1, 4]))
    return as_chain(weights / weights.sum(axis=1, keepdims=True)).lazy(draw(st.sampled_from([0, 0, 0.5])))


def test_the_constants_of_hand_solved_chains_are_found():
    found = exact.geometric_constants(A)
    assert (found.poincare, found.odd_paths, found.conductance) == pytest.approx((10 / 3, 10 / 7, 0.3))
    found = exact.geometric_constants("cycle:d=5")
    assert (found.poincare, found.poincare_by_edges, found.conductance) == pytest.approx((2, 2, 0.5))
    assert exact.geometric_constants("cycle:d=6").odd_paths == np.inf
    assert exact.geometric_constants("complete:d=60").poincare == pytest.approx(59 / 60)


@pytest.mark.parametrize(("size", "degree", "power"), [(9, 9, 1), (14, 3, 6), (60, 60, 1), (60, 60, 8), (90, 3, 2)])
def test_the_paths_are_those_that_a_full_search_finds(size, degree, power):
    weights = as_chain(f"random-sparse:d={size},degree={degree},seed=3").matrix ** power
    np.fill_diagonal(flows := weights + weights.T, np.arange(size) % 3 * weights.max() / 3)
    flows /= flows.sum()
    law, lengths = flows.sum(axis=1), np.divide(1, flows, out=np.zeros_like(flows), where=flows > 0)

    def edges(parents, source, end):
        return [] if end == source else [*edges(parents, source, parents[end]), (parents[end] % size, end % size)]

    by_length, by_edges, odd = np.zeros((3, size, size))
    distances, parents = dijkstra(csr_array(lengths), return_predecessors=True)
    for source, end in np.ndindex(size, size):
        for edge in (path := edges(parents[source], source, end)):
            by_length[edge] += distances[source, end] * law[source] * law[end]
            by_edges[edge] += len(path) * law[source] * law[end] * lengths[edge]
    distances, parents = dijkstra(csr_array(np.kron([[0, 1], [1, 0]], lengths)), return_predecessors=True)
    for state in range(size):
        for edge in edges(parents[state], state, state + size):
            odd[edge] += distances[state, state + size] * law[state]
    found = exact.geometric_constants(flows / law[:, None])
    assert (found.poincare, found.poincare_by_edges) == pytest.approx((by_length.max(), by_edges.max()), rel=1e-5)
    # A closed path may be run either way round.
    assert (odd + odd.T).max() / 2 / SLACK <= found.odd_paths <= (odd + odd.T).max() * SLACK


def test_equally_short_paths_share_the_load():
    assert exact.geometric_constants("complete:d=60").odd_paths <= 3 * 3 * 59 * SLACK


def test_a_sweep_finds_the_bridge_of_a_barbell_but_claims_no_lower_bound():
    assert exact.geometric_constants("barbell:d=40").conductance == pytest.approx(1 / (20 * 19 + 1))
    assert next(bound for bound in exact.gap_bounds("barbell:d=40") if bound.name == "cheeger").low is None


def test_the_bounds_on_gaps_and_mixing_times_have_their_worked_values():
    """A has the law (¼, ½, ¼) and the eigenvalues 1, 0.7 and 0.4."""
    found = {bound.name: (bound.low, bound.truth, bound.high) for bound in exact.gap_bounds(A) + exact.mixing_bounds(A)}
    worked = {
        "dirichlet": (None, 0.3, 0.3),
        "poincare": (0.3, 0.3, None),
        "cheeger": (0.045, 0.3, 0.6),
        "odd-paths": (1.4, 1.4, None),
        "relaxation": (1.61734, 3, 9.24196),
        "pseudo-spectral": (0.98039, 3, 7.39723),
    }
    for name, values in worked.items():
        assert found[name] == pytest.approx(values, abs=1e-5), name


def test_the_bounds_on_distances_have_their_worked_values():
    """From its first state, A has χ² = 3, 1.14 and 0.5058 at times 0, 1 and 2."""
    worked = {"eigenvalue": 0.245, "chi-square": 0.3556, "first-step": 0.3737, "cheeger": 0.78984}
    worked |= dict.fromkeys(("spectral", "pseudo-spectral", "poincare"), 0.42435)
    found = {name: exact.distance_bound(A, [2], name)[0] for name in exact.DISTANCE_BOUNDS}
    assert found == pytest.approx(worked, abs=1e-5)
    assert exact.chi_square_bound(A, [0, 1, 2]) == pytest.approx([3, 1.47, 0.7203])


@pytest.mark.parametrize(
    ("name", "truth", "bound"),
    [
        ("theorem-1.4", 0.2775, 0.255),
        ("corollary-4.7", 0.2775, 0.255),
        ("inequality-3", 0.2775, 0.255),
        ("conjecture-4.6", 0.2775, 0.070236),
        ("remark-4.9", 0.15, 0.15),
        ("lemma-4.5", 6, 20),
        ("lemma-4.5-quarter", 6, 36),
    ],
)
def test_the_claims_on_lazy_chains_have_their_worked_values(name, truth, bound):
    """The ½-lazy A has the eigenvalues 0.85 and 0.7, d(5) = 0.264 and d(6) = 0.218. A itself is within ⅛ at 5."""
    found = exact.lazy_cost(A, 0.5).claim(name)
    assert (found[0].item(), found[1].item()) == pytest.approx((truth, bound), abs=1e-6)


def test_the_reversals_of_a_one_way_triangle_are_the_worked_ones():
    chain = [[0, 1, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]]  # Its law is (1, 2, 2) / 5.
    np.testing.assert_allclose(5 * exact.edge_measure(chain).toarray(), [[0, 1, 0], [0, 1, 1], [1, 0, 1]])
    np.testing.assert_allclose(2 * exact.time_reversal(chain).matrix, [[0, 0, 2], [1, 1, 0], [0, 1, 1]])
    np.testing.assert_allclose(4 * exact.additive_reversibilization(chain).matrix, [[0, 2, 2], [1, 2, 1], [1, 1, 2]])
    there_and_back = exact.multiplicative_reversibilization(chain).matrix
    np.testing.assert_allclose(4 * there_and_back, [[2, 0, 2], [0, 3, 1], [1, 1, 2]])


@given(chains(), st.sampled_from([0.6, 0.25, 0.01]))
def test_every_bound_on_gaps_and_mixing_times_holds(chain, threshold):
    for bound in exact.gap_bounds(chain) + exact.mixing_bounds(chain, threshold):
        assert bound.low is None or bound.low <= bound.truth * SLACK, bound
        assert bound.high is None or bound.truth <= bound.high * SLACK, bound


@given(chains())
def test_every_bound_on_distances_holds(chain):
    times = [1, 2, 3, 10, 50]
    curves = exact.distance_curves(chain, times)
    assert np.all(curves.average <= curves.worst * SLACK)
    assert np.all(curves.chi_square <= exact.chi_square_bound(chain, times) * SLACK + 1e-25)
    assert np.all(exact.distance_bound(chain, times, "eigenvalue") <= curves.worst * SLACK + 1e-14)
    applies = exact.DISTANCE_BOUNDS[1 : 5 if not exact.is_reversible(chain) else 7 if chain.size <= 18 else 6]
    for name in applies:
        assert np.all(curves.worst <= exact.distance_bound(chain, times, name) * SLACK + 1e-14), name


@given(chains())
def test_the_reversal_gives_each_path_the_chance_that_the_chain_gives_it_backwards(chain):
    law, back = exact.stationary_law(chain), exact.time_reversal(chain).matrix
    forwards, backwards = (np.einsum("i,ij,jk->ijk", law, step, step) for step in (chain.matrix, back))
    np.testing.assert_allclose(backwards, forwards.T)
    np.testing.assert_allclose(exact.edge_measure(chain).toarray(), forwards.sum(axis=2))
    np.testing.assert_allclose(exact.multiplicative_reversibilization(chain).matrix, back @ chain.matrix)
    additive = exact.additive_reversibilization(chain)
    np.testing.assert_allclose(additive.matrix, (chain.matrix + back) / 2)
    assert exact.is_reversible(additive)


def test_the_second_eigenfunction_attains_the_gap_in_the_dirichlet_form():
    assert exact.dirichlet_form(A, [1, 0, -1]) / exact.variance(A, [1, 0, -1]) == pytest.approx(0.3)


@given(chains())
def test_the_claims_on_lazy_chains_hold_where_they_apply(chain):
    cost = exact.lazy_cost(chain, [0.1, 0.9], [0.25, 0.01])
    for name in set(exact.LAZY_CLAIMS) - {"inequality-3", "corollary-4.7"}:
        assert np.all(cost.claim(name)[2] <= 1 + 1e-6), name
    ratio = cost.claim("corollary-4.7")[2]
    assert np.all(ratio <= SLACK) if exact.pseudo_spectral_gap(chain).k == 1 else np.isnan(ratio).all()
