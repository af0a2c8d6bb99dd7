import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from estimators import as_chain, exact
from estimators.exact import paths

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


@pytest.mark.parametrize("spec", ["dirichlet:d=30", "cycle:d=12", "barbell:d=14", "birth-death:d=40,up=1e-6"])
def test_paths_give_the_same_bits_compiled_or_not(spec, monkeypatch):
    flows = exact.edge_measure(exact.additive_reversibilization(spec)).toarray()
    found = set()
    for pairs in (0, np.inf):
        monkeypatch.setattr(paths, "_UNCOMPILED_PAIRS", pairs)
        found.add(paths.path_constants(flows + flows.T, 2 * flows.sum(axis=1)))
    assert len(found) == 1


def test_equally_short_paths_share_the_load():
    assert exact.geometric_constants("complete:d=60").odd_paths <= 3 * 3 * 59 * SLACK


def test_a_sweep_finds_the_bridge_of_a_barbell_but_claims_no_lower_bound():
    assert exact.geometric_constants("barbell:d=40").conductance == pytest.approx(1 / (20 * 19 + 1))
    assert next(bound for bound in exact.gap_bounds("barbell:d=40") if bound.name == "cheeger").low is None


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
def test_reversals_are_what_their_definitions_say(chain):
    law, matrix = exact.stationary_law(chain), chain.matrix
    backwards = matrix.T * law / law[:, None]
    np.testing.assert_allclose(exact.edge_measure(chain).toarray(), law[:, None] * matrix)
    np.testing.assert_allclose(exact.time_reversal(chain).matrix, backwards)
    np.testing.assert_allclose(exact.multiplicative_reversibilization(chain).matrix, backwards @ matrix)
    additive = exact.additive_reversibilization(chain)
    np.testing.assert_allclose(additive.matrix, (matrix + backwards) / 2)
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
