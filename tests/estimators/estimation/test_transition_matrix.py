import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, as_chain, estimate_matrix, estimation, sample_counts


def test_the_estimate_matches_a_hand_computation():
    # Row 0 pulls back to (-0.2, 1.2), which projects to (0, 1). Row 1 is unseen, so uniform: (1, 0) pulled back.
    estimate = estimate_matrix([[4, 6], [0, 0]], alpha=0.5, epsilon=0.4)
    np.testing.assert_allclose(estimate, [[0.05, 0.95], [0.95, 0.05]])
    np.testing.assert_allclose(estimate_matrix([[7, 3], [1, 9]], alpha=0.5), [[0.4, 0.6], [0.2, 0.8]])


def test_uniform_is_mixed_in_only_as_asked():
    counts = [[0, 5], [5, 0]]
    assert estimate_matrix(counts).tolist() == estimate_matrix(counts, epsilon=0.2, mix=0).tolist() == [[0, 1], [1, 0]]
    np.testing.assert_allclose(estimate_matrix(counts, epsilon=0.2, mix=1), [[0.1, 0.9], [0.9, 0.1]])
    with pytest.raises(InputError, match="give epsilon"):
        estimate_matrix(counts, mix=0.25)
    with pytest.raises(InputError, match="from 0 to 1"):
        estimate_matrix(counts, epsilon=0.1, mix=-1)


@given(st.integers(0, 999), st.floats(0, 0.99), st.floats(0.01, 0.99), st.sampled_from([0, 0.25, 0.45]))
def test_the_extension_meets_the_condition_of_theorem_1_1(seed, alpha, epsilon, mix):
    chain, layout = as_chain(f"random-sparse:d=5,degree=3,seed={seed}"), estimation.RowLayout.dense(5)
    problem, extension = estimation.transition_matrix_problem(layout), estimation.lazy_matrix_extension(alpha, layout)
    extension = estimation.mixing_in_uniform(extension, mix, layout)
    target = problem.parameter(extension.transform(chain))
    others = np.random.default_rng(seed).dirichlet(np.full(5, 0.3), (50, 5))
    shares = np.minimum(1, 0.999 * extension.accuracy(epsilon) / problem.distance(others, target))
    pulled = extension.pull_back(extension.prepare(target + shares[:, None, None] * (others - target)), epsilon)
    assert (problem.distance(pulled, problem.parameter(chain)) < epsilon).all()
    assert (pulled > 0 if mix else pulled >= 0).all()
    np.testing.assert_allclose(pulled.sum(axis=-1), 1)


@pytest.mark.parametrize("spec", ["cycle:d=9", "barbell:d=8,bridge=2", "dirichlet:d=4", "complete:d=4"])
@pytest.mark.parametrize("alpha", [0, 0.7])
@pytest.mark.parametrize("length", [5, 5000])
def test_the_narrow_layout_gives_the_dense_loss(spec, alpha, length):
    chain = as_chain(spec)
    lazy = chain.lazy(alpha)
    counts, layout = sample_counts(lazy, length, replicates=20, seed=1), estimation.RowLayout.of(lazy)
    empirical = estimation.empirical_matrix(layout.arrange(counts[:, lazy.sources, lazy.targets]), layout)
    extension = estimation.mixing_in_uniform(estimation.lazy_matrix_extension(alpha, layout), 0.25, layout)
    narrow = extension.pull_back(extension.prepare(empirical), 0.2)
    dense = np.abs(estimate_matrix(counts, alpha=alpha, epsilon=0.2) - chain.matrix).sum(axis=-1).max(axis=-1)
    np.testing.assert_allclose(estimation.row_distance(narrow, layout.matrix(chain)), dense, atol=1e-14)
