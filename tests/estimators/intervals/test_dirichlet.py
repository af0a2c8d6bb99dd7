import numpy as np
import pytest
from scipy.stats import beta, kstest, norm

from estimators.intervals.dirichlet import dirichlet_rows
from estimators.samplers import Stream


def draw(counts, weight, draws):
    return dirichlet_rows(np.array(counts), np.full(len(counts), weight), draws, Stream(0).states(range(1))[0])


@pytest.mark.parametrize(("first", "second", "weight"), [(1, 3, 0.2), (0, 1, 1), (40, 7, 1), (10**14, 3 * 10**14, 1)])
def test_an_entry_has_its_beta_law_into_the_tails(first, second, weight):
    law = beta(weight * (first + 0.5), weight * (second + 0.5))
    entries = draw([[first, second]] * 2, weight, 200_000)[:, :, 0].ravel()
    if first > 10**9:
        law = norm(law.mean(), law.std())
    assert kstest(entries[:50_000], law.cdf).pvalue > 0.005
    for tail in (entries < law.ppf(1e-4), entries > law.ppf(1 - 1e-4)):
        assert 20 < tail.sum() < 62


def test_unseen_entries_share_their_weight_as_a_dirichlet_does():
    matrices = draw(2 * np.eye(5, dtype=int), 1.0, 20_000)
    assert matrices.sum(axis=-1) == pytest.approx(1)
    points = np.array([1e-6, 1e-3, 0.05, 0.3])
    for entries, shape in ((matrices[:, 1, 3], 0.2), (matrices[:, 2, :2].sum(axis=1), 0.4)):
        assert (entries[:, None] < points).mean(axis=0) == pytest.approx(beta(shape, 3 - shape).cdf(points), abs=0.01)
