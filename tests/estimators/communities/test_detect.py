import itertools
import random
from typing import get_args

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from estimators import InputError
from estimators.communities import baselines, find_communities
from estimators.communities.names import CostName, Method
from estimators.graphs import as_graph

METHODS = get_args(Method)


def shuffled(network, seed=0):
    """The same graph, with nodes renamed and listed in random order. ``was`` keeps the old names."""
    source, result = random.Random(seed), type(network)()
    names = dict(zip(network, source.sample(range(len(network)), len(network)), strict=True))
    result.add_nodes_from((names[node], network.nodes[node] | {"was": node}) for node in sorted(network, key=names.get))
    result.add_edges_from((names[a], names[b], data) for a, b, data in network.edges(data=True))
    return result


def median(graphs, truth, score, **options):
    found = (find_communities(graph, seed=seed, **options) for seed, graph in enumerate(graphs))
    return np.median([getattr(result.agreement(truth), score) for result in found])


@pytest.mark.parametrize("cost", ["j", None])
def test_the_posters_method_recovers_five_dense_blocks(cost):
    graphs = [f"sbm:blocks=5,size=40,p=0.65,q=0.05,seed={seed}" for seed in range(31)]
    assert median(graphs, "community", "adjusted_rand", method="poster", cost=cost) >= 0.95


def test_j_misses_sparse_blocks_that_the_default_cost_finds():
    graphs = [f"sbm:p=0.3,q=0.03,seed={seed}" for seed in range(5)]
    assert median(graphs, "community", "adjusted_rand", cost="j") < 0.3
    assert median(graphs, "community", "adjusted_rand") > 0.95


@pytest.mark.parametrize("name", ["karate", "football"])
def test_every_run_is_as_good_as_louvains_median_on_real_graphs(data, name):
    graphs = [shuffled(nx.read_gml(data / f"graphs/{name}.gml"), seed) for seed in range(11)]
    louvain = median(graphs, "gt", "nmi", method="louvain")
    assert min(find_communities(graph).agreement("gt").nmi for graph in graphs) >= louvain > 0.55


@pytest.mark.parametrize(("name", "nmi"), [("karate", 0.836), ("football", 0.924)])
def test_spectral_partitioning_has_its_known_scores(data, name, nmi):
    found = find_communities(shuffled(nx.read_gml(data / f"graphs/{name}.gml")), method="spectral")
    assert found.agreement("gt").nmi == pytest.approx(nmi, abs=0.002)


def test_the_walks_alone_recover_a_large_lfr_graph_and_local_moves_finish_it():
    graph = as_graph("lfr:n=10000,mu=0.45")
    walks, both = (find_communities(graph, method=method) for method in ("walks", "consensus"))
    assert 0.95 < walks.agreement("community").nmi < both.agreement("community").nmi
    assert np.array_equal(both.partition_at(both.best_time), walks.partition)


def test_spectral_partitioning_of_a_large_graph_takes_a_number_of_groups():
    found = find_communities("sbm:blocks=3,size=400,p=0.05,q=0.002", method="spectral", groups=3)
    assert found.agreement("community").nmi == 1


def test_a_ring_of_cliques_is_resolved_past_the_limit_of_modularity():
    ring = shuffled(nx.ring_of_cliques(40, 5))
    cliques = [was // 5 for _, was in ring.nodes(data="was")]
    assert find_communities(ring).agreement(cliques).nmi == 1
    assert find_communities(ring, cost="modularity").count < 30


def test_a_graph_without_structure_gets_a_warning():
    assert any("chance" in note for note in find_communities("sbm:blocks=1,size=200,p=0.05").notes)
    assert not any("chance" in note for note in find_communities("sbm:p=0.3,q=0.03").notes)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_a_files_lines_changes_nothing(method):
    network, reordered = shuffled(nx.les_miserables_graph()), nx.Graph()
    reordered.add_edges_from(random.Random(1).sample(list(network.edges(data=True)), network.number_of_edges()))
    assert find_communities(network, method=method).membership == find_communities(reordered, method=method).membership


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_weights_count_whatever_their_unit(scale):
    sides = np.random.default_rng(0).permutation(30) % 3
    found = find_communities(scale * np.where(sides == sides[:, None], 5.0, 1.0))
    assert found.agreement(sides).nmi == 1
    assert "Loops: 30 left out." in found.notes


@pytest.mark.parametrize("method", ["poster", "consensus"])
def test_partitions_at_critical_times_are_nested_and_have_the_reported_figures(method):
    network = shuffled(nx.karate_club_graph())
    found, nodes = find_communities(network, method=method), np.array(network)
    partitions = [found.partition_at(critical.time) for critical in found.critical_times]
    assert len(partitions) > 2
    for finer, coarser in itertools.pairwise([found.partition_at(0), *partitions]):
        assert len(set(zip(finer, coarser, strict=True))) == finer.max() + 1 > coarser.max() + 1
    for critical, partition in zip(found.critical_times, partitions, strict=True):
        groups = [nodes[partition == number] for number in range(critical.communities)]
        assert critical.modularity == pytest.approx(nx.community.modularity(network, groups))
    assert found.cost <= min(critical.cost for critical in found.critical_times)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))), st.sampled_from(get_args(CostName)))
def test_no_community_spans_components_in_any_small_graph(method, arcs, cost):
    network = nx.empty_graph(10, nx.DiGraph)
    network.add_edges_from(arcs)
    found = find_communities(network, method=method, cost=cost)
    parts = [set(found.partition[list(nodes)]) for nodes in nx.weakly_connected_components(network)]
    assert sum(map(len, parts)) == found.count
    assert np.all(np.diff(np.bincount(found.partition)) <= 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "leiden"}, "unknown method"), ({"cost": "q"}, "unknown cost"), ({"groups": 2}, "only the spectral")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        find_communities("sbm", **options)


def test_spectral_partitioning_finds_more_than_64_groups(monkeypatch):
    graph = as_graph("sbm:blocks=100,size=8,p=1,q=0.003")
    assert find_communities(graph, method="spectral").agreement("community").nmi == 1
    assert find_communities(graph, method="spectral", max_groups=30).count <= 30
    monkeypatch.setattr(baselines, "_MOST_WORK", 800 * 70**2)
    with pytest.raises(InputError, match="more than 70 communities"):
        find_communities(graph, method="spectral")


@pytest.mark.parametrize("method", ["consensus", "moves", "spectral"])
def test_a_graph_of_nearest_neighbours_is_not_cut_into_patches(method):
    generator, classes = np.random.default_rng(0), np.arange(900) % 9
    points = generator.normal(size=(900, 2)) + 5 * np.column_stack(np.divmod(classes, 3))
    graph = nx.empty_graph(900)
    graph.add_edges_from(
        (node, other) for node, near in enumerate(KDTree(points).query(points, 9)[1]) for other in near[1:]
    )
    found, patches = (find_communities(graph, method=method, cost=cost) for cost in (None, "description"))
    louvain = find_communities(graph, method="louvain")
    assert found.agreement(classes).nmi > louvain.agreement(classes).nmi - 0.02 > patches.agreement(classes).nmi
    assert found.membership == find_communities(graph, method=method, cost="modularity").membership
    assert "geometric" in found.notes[-1]


@pytest.mark.parametrize(
    "graph", ["sbm:p=0.4,q=0.15", "lfr:n=1000,mu=0.6", nx.relaxed_caveman_graph(60, 8, 0.2, seed=1)]
)
def test_planted_communities_are_not_taken_for_geometry(graph):
    assert find_communities(graph).cost_name == "description"


def test_a_few_triangles_are_not_taken_for_geometry():
    graphs = (f"sbm:blocks=2,size=500,p=0.012,q=0.002,seed={seed}" for seed in range(40))
    assert not any("geometric" in find_communities(graph).notes[-1] for graph in graphs)
    assert find_communities(nx.karate_club_graph(), method="spectral").count == 2


def test_a_file_is_read_by_keywords_and_scored_against_a_partial_truth(tmp_path):
    edges = [f"{a},{b},1,{9 if a // 4 == b // 4 else 1}" for a in range(8) for b in range(a)]
    (tmp_path / "g.csv").write_text("\n".join(["source,target,weight,calls", *edges]))
    found = find_communities(tmp_path / "g.csv", weight="calls", truth={node: node // 4 for node in range(7)})
    assert found.scores == (1, 1)
    assert "no known community (1)" in repr(found)
    assert found.document()["nmi"] == 1
    assert all("adjusted_rand" in row for row in found.document()["critical_times"])
    assert find_communities(tmp_path / "g.csv").scores is None
    with pytest.raises(InputError, match='Did you mean "weight"'):
        find_communities(tmp_path / "g.csv", wieght="calls")
