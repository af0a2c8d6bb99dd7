import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from estimators import Chain, InputError, as_chain, exact
from estimators.chains import FAMILIES, load_chains
from estimators.specs import expand_spec


@pytest.mark.parametrize(
    ("spec", "eigenvalues"),
    [
        ("cycle:d=7", np.cos(2 * np.pi * np.arange(7) / 7)),
        ("cycle:d=2", [1, -1]),
        ("biased-cycle:d=3,forward=0.5,stay=0.5", (1 + np.exp(2j * np.pi * np.arange(3) / 3)) / 2),
        ("path:d=6", np.cos(np.pi * np.arange(6) / 5)),
        ("two-state:p=0.1,q=0.3", [1, 0.6]),
        ("birth-death:d=5,up=0.2,down=0.45", [1, *(0.35 + 0.6 * np.cos(np.pi * np.arange(1, 5) / 5))]),
        ("complete:d=5", [1, *[-0.25] * 4]),
        ("bipartite-clique:d=7", [1, -1, 0, 0, 0, 0, 0]),
        ("hypercube:n=3", [1, *[1 / 3, -1 / 3] * 3, -1]),
        ("ehrenfest:n=4", [1, 0.5, 0, -0.5, -1]),
        ("pachinko:beta=0.4,0.3,0.2,0.1", [1, 0.8, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1]),
        ("m1", [1, 0, -1]),
        ("m2", [1, 0, 0]),
    ],
)
def test_families_have_their_known_spectra(spec, eigenvalues):
    np.testing.assert_allclose(np.poly(as_chain(spec).matrix), np.poly(eigenvalues), atol=1e-12)


def test_the_shift_register_mixes_in_exactly_its_number_of_bits():
    matrix = as_chain("shift-register:d=16").matrix
    assert (np.linalg.matrix_power(matrix, 4) == 1 / 16).all()
    assert (np.linalg.matrix_power(matrix, 3) == 0).any()


def test_the_barbell_has_two_cliques_and_a_path():
    assert np.diff(as_chain("barbell:d=10,bridge=2").row_starts).tolist() == [3, 3, 3, 4, 2, 2, 4, 3, 3, 3]


@given(st.integers(2, 30), st.integers(1, 30), st.integers(0, 99))
def test_random_families_are_irreducible_with_the_degree_or_period_asked_for(d, k, seed):
    k = min(k, d)
    thin = as_chain(f"random-sparse:d={d},degree={k},seed={seed}")
    periodic = as_chain(f"random-periodic:d={d},period={k},seed={seed}")
    assert (np.diff(thin.row_starts) == k).all()
    assert exact.is_irreducible(thin)
    assert exact.is_irreducible(periodic)
    assert exact.period(periodic) == k


def test_rounding_leaves_no_false_edge():
    assert as_chain("biased-cycle:d=5,forward=0.7,stay=0.3").edges == 10


def test_a_spec_names_every_combination_and_has_one_identity_however_it_is_written():
    names = [chain.name for chain in load_chains("dirichlet:seed=1..2,d=3|4")]
    assert names == [f"dirichlet:d={d},seed={seed}" for d in (3, 4) for seed in (1, 2)]
    assert as_chain(" Biased_Cycle: D=8.0, forward=3/4").identity == as_chain("biased-cycle:d=8").identity


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("cycel:d=8", 'Did you mean "cycle"'),
        ("cycle", '"d" is missing'),
        ("cycle:n=8", 'unknown parameter "n"'),
        ("cycle:d=8,16", r"key=a\|b"),
        ("cycle:d=2.5", "not a whole number"),
        ("cycle:d=1", "at least 2"),
        ("cycle:d=1e12", "the limit is"),
        ("dirichlet:d=1e5", "the limit is"),
        ("hypercube:n=1e9", "at most"),
        ("dirichlet:d=3,seed=0..1e9", "at most"),
        ("dirichlet:d=500,seed=1..10000", "entries in all"),
        ("two-state:p=1.5,q=0.1", r"p must lie in \[0, 1\]"),
        ("birth-death:d=4,up=0.7,down=0.7", "at most 1"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_chains(spec)


_VALUES = st.sampled_from(["0", "1", "2", "3", "8", "-1", "0.5", "1e30", "1e999", "nan", "1/0", "2..4", "3|5", "", "x"])
_KEYS = st.sampled_from(["d", "n", "p", "q", "seed", "beta", "degree", "period", "bridge", "stay", "concentration"])


@settings(max_examples=400)
@given(
    st.sampled_from(list(FAMILIES)),
    st.lists(st.builds("{}={}".format, _KEYS, _VALUES) | st.text(max_size=5), max_size=3),
)
def test_any_spec_gives_stochastic_matrices_or_an_input_error(family, items):
    with contextlib.suppress(InputError):
        for spec in expand_spec(f"{family}:{','.join(items)}", FAMILIES):
            assert np.allclose(Chain.from_matrix(spec.build()).matrix.sum(axis=1), 1)
            assert expand_spec(spec.canonical, FAMILIES)[0].canonical == spec.canonical


@given(st.sampled_from(["cycle:d=5", "m2", "birth-death:d=6", "random-sparse:d=9,degree=2"]), st.floats(0, 0.999))
def test_the_lazy_chain_is_the_mixture_with_the_identity(spec, alpha):
    chain = as_chain(spec)
    np.testing.assert_allclose(
        chain.lazy(alpha).matrix, alpha * np.eye(chain.size) + (1 - alpha) * chain.matrix, atol=1e-14
    )


def test_dense_and_sparse_forms_are_one_chain_and_rebuilding_changes_no_bit():
    chain = as_chain("dirichlet:d=20")
    assert Chain.from_matrix(chain.matrix) == Chain.from_matrix(sparse.coo_array(chain.matrix)) == chain


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1.2, -0.2], [0.5, 0.5]], 'row "0", column "1" is negative'),
        ([[math.nan, 1], [0.5, 0.5]], "not a finite number"),
        ([[0.5, 0.5], [0.5, 0.4]], 'row "1" sums to 0.9'),
        ([[0.5, 0.5]], "square"),
        ([["a"]], "not a matrix of numbers"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(matrix, cause):
    with pytest.raises(InputError, match=cause):
        Chain.from_matrix(matrix)
