import numpy as np
import pytest
from scipy import stats

from estimators import InputError
from estimators.graphs import as_graph, known_communities, load_graphs


def test_a_block_model_has_its_two_densities():
    graph = as_graph("sbm:blocks=3,size=200,p=0.3,q=0.05")
    truth = known_communities(graph, "community")
    counts = np.bincount(3 * truth[graph.sources] + truth[graph.targets]).reshape(3, 3)
    for a, b in zip(*np.triu_indices(3), strict=True):
        draw = (counts[a, a] // 2, 200 * 199 // 2, 0.3) if a == b else (counts[a, b], 200 * 200, 0.05)
        assert stats.binomtest(*draw).pvalue > 0.001


@pytest.mark.parametrize("spec", ["sbm", "lfr:n=400", "lfr-networkx:n=400"])
def test_the_numbering_of_nodes_says_nothing_of_their_communities(spec):
    graph = as_graph(spec)
    truth = known_communities(graph, "community")
    assert np.mean(truth[1:] == truth[:-1]) < 0.3
    assert graph.loops == 0


def test_a_spec_names_a_graph_for_each_seed():
    first, second = load_graphs("sbm:seed=0|1")
    assert first.digest == as_graph("sbm").digest != second.digest


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sbm:p=2", "p and q"),
        ("sbm:size=1e6", "limit"),
        ("lfr:n=60", "n must be at least"),
        ("lfr:n=1000,max_size=30", "max_size must exceed"),
        ("lfr:n=1000,tau1=1.1,degree=3", "degree must be at least"),
        ("lrf:n=1000", 'Did you mean "lfr"'),
    ],
)
def test_an_impossible_graph_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        as_graph(spec)


@pytest.mark.parametrize("mu", [0, 0.1, 0.3, 0.6, 1])
@pytest.mark.parametrize("sizes", [(20, 100), (10, 51)])
def test_an_lfr_graph_has_the_mixing_the_degrees_and_the_sizes_asked_for(mu, sizes):
    graph = as_graph(f"lfr:n=1000,mu={mu},min_size={sizes[0]},max_size={sizes[1]}")
    truth, degrees = known_communities(graph, "community"), np.diff(graph.row_starts)
    leaving = np.bincount(graph.sources, truth[graph.sources] != truth[graph.targets])
    assert leaving.sum() / degrees.sum() == pytest.approx(mu, abs=0.005)
    assert np.quantile(np.abs(leaving - mu * degrees), 0.95) <= 1
    assert degrees.mean() == pytest.approx(20, abs=1)
    assert degrees.max() <= 50
    assert sizes[0] <= np.bincount(truth).min() <= np.bincount(truth).max() <= sizes[1]


def test_lfr_degrees_and_sizes_follow_their_power_laws():
    graph = as_graph("lfr:n=20000,tau1=2,tau2=1.2")
    degrees, sizes = np.diff(graph.row_starts), np.bincount(known_communities(graph, "community"))
    for values, edges, exponent in ((degrees, [14, 18, 25, 35, 51], 2), (sizes, [20, 30, 45, 70, 101], 1.2)):
        seen = np.histogram(values, edges)[0]
        law = np.add.reduceat(np.arange(edges[0], edges[-1]) ** -float(exponent), np.array(edges[:-1]) - edges[0])
        assert stats.chisquare(seen, seen.sum() * law / law.sum()).pvalue > 0.001
