"""Each stage against a plain statement of its definition."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from estimators.communities import agreement, consensus, costs, mixing
from estimators.communities.leiden import improve
from estimators.communities.network import shuffled_network, singletons, walk_weights
from estimators.communities.poster import poster_partitions
from estimators.graphs import as_graph

SEEDS = st.integers(0, 10**6)


def random_network(seed, *, weighted):
    """A network, and its dense matrix."""
    generator = np.random.default_rng(seed)
    size = generator.integers(4, 14)
    upper = np.triu(generator.random((size, size)) < 0.3, 1) | np.eye(size, k=1, dtype=bool)
    upper = upper * (generator.uniform(0.2, 3, upper.shape) if weighted else 1.0)
    network, positions = shuffled_network(as_graph(upper + upper.T), generator)
    order = np.argsort(positions)
    return network, (upper + upper.T)[np.ix_(order, order)] / upper[upper > 0].mean()


def as_sets(partition):
    return {frozenset(np.flatnonzero(partition == c).tolist()) for c in set(partition)}


def poster_as_defined(matrix, generator):
    cumulative = np.cumsum(matrix * (1 + (matrix @ matrix) ** 3), axis=1)
    clusters, maps, critical, nodes = as_sets(np.arange(len(matrix))), [], 0, np.arange(len(matrix))
    while len(maps) < critical + 100:
        uniform = (generator.bit_generator.random_raw() >> 11) / 2**53
        maps.insert(0, np.argmax(cumulative > uniform * cumulative[:, -1:], axis=1))
        paths = np.array(list(itertools.accumulate(maps, lambda at, step: step[at], initial=nodes))).T
        for landing in set(paths[:, -1]):
            group = {cluster for cluster in clusters if all(paths[node, -1] == landing for node in cluster)}
            union = frozenset().union(*group)
            if len(group) > 1 and len({sum(at in union for at in paths[node]) for node in union}) == 1:
                clusters, critical = clusters - group | {union}, len(maps)
        if critical == len(maps):
            yield critical, clusters
        if len(set(paths[:, -1])) == 1:
            return


@given(SEEDS)
def test_the_posters_critical_times_and_clusters_are_those_of_its_definition(seed):
    network, matrix = random_network(seed, weighted=False)
    found = [(time, as_sets(p)) for time, p, _ in poster_partitions(network, np.random.default_rng(seed))]
    assert found == list(poster_as_defined(matrix, np.random.default_rng(seed)))


@given(SEEDS)
def test_the_walk_weighs_an_edge_by_the_cube_of_its_common_neighbours(seed):
    network, matrix = random_network(seed, weighted=True)
    common = (matrix > 0).astype(int) @ (matrix > 0)
    assert walk_weights(network) == pytest.approx((matrix * (1 + common**3))[matrix > 0])


def test_a_race_moves_each_node_by_its_row_of_the_lazy_walk():
    network, matrix = random_network(5, weighted=True)
    generator, numbers = np.random.default_rng(0), np.repeat(singletons(network.size), consensus.COUPLINGS)
    counts, landings = np.zeros(matrix.shape), np.empty_like(numbers)
    head_starts = consensus._packed(np.log(network.weights))
    for _ in range(2000):
        consensus._look_further_back(network, head_starts, consensus._runners(numbers, generator), numbers, landings)
        np.add.at(counts, (numbers, landings), 1)
    for observed, weights in zip(counts, matrix + np.diag(matrix.max(axis=1)), strict=True):
        expected = weights / weights.sum() * 2000 * consensus.COUPLINGS
        assert stats.chisquare(observed[weights > 0], expected[weights > 0]).pvalue > 1e-4


@given(SEEDS)
def test_modularity_and_j_are_those_of_their_definitions(seed):
    network, matrix = random_network(seed, weighted=True)
    partition = np.random.default_rng(seed).integers(3, size=network.size).astype(np.uint32)
    counts = costs.tally(network, partition)
    assert costs.modularity(counts) == pytest.approx(nx.community.modularity(nx.Graph(matrix), as_sets(partition)))
    assert costs.editing_cost(counts) == np.triu((matrix > 0) != (partition == partition[:, None]), 1).sum()


def test_the_description_length_of_two_bridged_triangles_is_the_worked_one():
    network, positions = shuffled_network(as_graph(nx.barbell_graph(3, 0)), np.random.default_rng(0))
    halves = (np.argsort(positions) // 3).astype(np.uint32)
    inner = 7 * 16 / 81  # Products of degrees sum to 16 in a triangle, and to 81 over all pairs.
    evidence = 6 * math.log(3 / inner) + math.log(1 / (7 - 2 * inner)) + 8 * math.log(8 / 9) - 8 * math.log(8 / 15)
    expected = math.log(20) + math.log(5) + math.log(4) - evidence
    assert costs.description_length(costs.tally(network, halves)) == pytest.approx(expected)


@given(SEEDS, st.sampled_from([0.5, 1.0, 3.0]))
def test_local_moves_never_lower_modularity_and_end_where_no_node_gains(seed, resolution):
    network, matrix = random_network(seed, weighted=True)
    generator, degrees = np.random.default_rng(seed), matrix.sum(axis=1)
    gains = matrix - resolution * np.outer(degrees, degrees) / matrix.sum()
    np.fill_diagonal(gains, 0)
    partitions = [generator.integers(3, size=network.size).astype(np.uint32)]
    for _ in range(6):
        partitions.append(improve(network, partitions[-1], resolution / matrix.sum(), generator))
    assert np.all(np.diff([gains[p == p[:, None]].sum() for p in partitions]) > -1e-9)
    by_community = gains @ np.eye(network.size + 1)[partitions[-1]]
    assert np.all(by_community.max(axis=1) < by_community[range(network.size), partitions[-1]] + 1e-9)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_scores_are_those_of_scikit_learn(pairs):
    truth, found = np.array(pairs).T
    expected = metrics.normalized_mutual_info_score(truth, found), metrics.adjusted_rand_score(truth, found)
    assert agreement([*truth, -1], [*found, 0]) == pytest.approx(expected, abs=1e-12)


def test_scores_and_mixing_are_unknown_without_a_truth():
    graph = as_graph(nx.barbell_graph(3, 0))
    assert mixing(graph, np.arange(6) // 3) == pytest.approx(1 / 7)
    assert np.isnan([mixing(graph, np.full(6, -1)), *agreement([-1, -1], [0, 1])]).all()
