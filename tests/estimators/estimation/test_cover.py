import numpy as np
import pytest
from scipy.stats import ks_2samp, kstest, nbinom

from estimators import as_chain, samplers
from estimators.estimation import cover_times, stepped_visits


def times(chain, visits, replicates):
    return cover_times(as_chain(chain), visits, stream=samplers.Stream(5), replicates=range(replicates))


@pytest.mark.parametrize(("chain", "mean"), [("cycle:d=8", 1 + 28), (np.full((6, 6), 1 / 6), 14.7)])
def test_mean_cover_times_are_those_of_the_cycle_and_the_coupon_collector(chain, mean):
    found = times(chain, 1, 20_000)
    assert abs(found.mean() - mean) < 3 * found.std() / np.sqrt(len(found))


@pytest.mark.parametrize("visits", [1, 7, 10**5, 10**11])
def test_a_rotation_is_covered_in_exactly_d_times_k(visits):
    assert (times("biased-cycle:d=5,forward=1", visits, 3) == 5 * visits).all()


@pytest.mark.parametrize("visits", [10**5, 10**10])
def test_leaping_keeps_the_negative_binomial_law_of_a_rare_state(visits):
    waits = times([[0.8, 0.2], [0.8, 0.2]], visits, 1000) - 1 - visits
    assert kstest(waits, nbinom(visits, 0.2).cdf).pvalue > 0.01


def test_leapt_cover_times_match_those_read_off_trajectories():
    chain, visits = as_chain("cycle:d=3"), 4000
    assert stepped_visits(chain, visits) < 3 * visits / 2
    paths = samplers.walkers(chain, stream=samplers.Stream(9), replicates=range(500)).path(13_000)
    paths = np.hstack([np.zeros((500, 1), int), paths])
    direct = [max(np.flatnonzero(path == state)[visits - 1] for state in range(3)) + 1 for path in paths]
    assert ks_2samp(times(chain, visits, 2000), direct).pvalue > 0.01
