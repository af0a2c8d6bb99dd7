import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import as_chain, estimate_matrix, estimation, sample_counts


def test_the_estimate_matches_a_hand_computation():
    # Row 0 pulls back to (-0.2, 1.2), which projects to (0, 1). Row 1 is unseen, so uniform: (1, 0) pulled back.
    estimate = estimate_matrix([[4, 6], [0, 0]], alpha=0.5, epsilon=0.4)
    np.testing.assert_allclose(estimate, [[0.05, 0.95], [0.95, 0.05]])
    np.testing.assert_allclose(estimate_matrix([[7, 3], [1, 9]], alpha=0.5), [[0.4, 0.6], [0.2, 0.8]])


@given(st.integers(0, 999), st.floats(0, 0.99), st.floats(0.01, 0.99))
def test_the_extension_meets_the_condition_of_theorem_1_1(seed, alpha, epsilon):
    chain, layout = as_chain(f"random-sparse:d=5,degree=3,seed={seed}"), estimation.RowLayout.dense(5)
    problem, extension = estimation.transition_matrix_problem(layout), estimation.lazy_matrix_extension(alpha, layout)
    target = problem.parameter(extension.transform(chain))
    others = np.random.default_rng(seed).dirichlet(np.full(5, 0.3), (50, 5))
    shares = np.minimum(1, 0.999 * extension.accuracy(epsilon) / problem.distance(others, target))
    pulled = extension.pull_back(extension.prepare(target + shares[:, None, None] * (others - target)), epsilon)
    assert (problem.distance(pulled, problem.parameter(chain)) < epsilon).all()
    assert (pulled > 0).all()
    np.testing.assert_allclose(pulled.sum(axis=-1), 1)


@pytest.mark.parametrize("spec", ["cycle:d=9", "barbell:d=8,bridge=2", "dirichlet:d=4", "complete:d=4"])
@pytest.mark.parametrize("alpha", [0, 0.7])
@pytest.mark.parametrize("length", [5, 5000])
def test_the_narrow_layout_gives_the_dense_loss(spec, alpha, length):
    chain = as_chain(spec)
    lazy = chain.lazy(alpha)
    counts, layout = sample_counts(lazy, length, replicates=20, seed=1), estimation.RowLayout.of(lazy)
    empirical = estimation.empirical_matrix(layout.arrange(counts[:, lazy.sources, lazy.targets]), layout)
    extension = estimation.lazy_matrix_extension(alpha, layout)
    narrow = extension.pull_back(extension.prepare(empirical), 0.2)
    dense = np.abs(estimate_matrix(counts, alpha=alpha, epsilon=0.2) - chain.matrix).sum(axis=-1).max(axis=-1)
    np.testing.assert_allclose(estimation.row_distance(narrow, layout.matrix(chain)), dense, atol=1e-14)
