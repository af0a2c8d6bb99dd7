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


@pytest.mark.parametrize("spec", ["sbm", "lfr:n=400"])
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
        ("lrf:n=1000", 'Did you mean "lfr"'),
    ],
)
def test_an_impossible_graph_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        as_graph(spec)
