import networkx as nx
import numpy as np
import pytest

from estimators import InputError
from orchestrator.selection import positions
from studies import define, load_study


def test_a_cell_depends_on_neither_its_block_nor_the_grid(evaluate):
    study = define("communities", graph=["sbm:size=12,p=0.5,q=0.1", "lfr:n=200"], replicates=2)
    results = evaluate(study)
    assert results.identical(evaluate(study, cell_by_cell=True))
    alone = evaluate(define("communities", graph="lfr:n=200", method="poster", replicates=2))
    assert alone.identical(results.sel(graph=["lfr:n=200"], algorithm=["poster"]))


def test_each_replicate_has_a_new_graph_unless_the_spec_has_a_seed(evaluate):
    results = evaluate(define("communities", graph=["sbm", "sbm:seed=0"], method="consensus", replicates=6))
    assert [len(set(row)) for row in results.mixing.values] == [6, 1]
    assert results.mixing.values == pytest.approx(np.full((2, 6), 8 / (8 + 39 * 0.65)), abs=0.02)
    assert (results.nmi == 1).all()


def test_a_file_is_scored_against_the_truth_beside_it_and_otherwise_not_at_all(evaluate, tmp_path):
    for name in ("known", "unknown"):
        nx.write_edgelist(
            nx.relabel_nodes(nx.barbell_graph(5, 0), lambda node: 3 * node % 10), tmp_path / f"{name}.edges"
        )
    (tmp_path / "known.clusters").write_text("".join(f"{3 * node % 10} {node // 5}\n" for node in range(10)))
    study = define("communities", graph=[tmp_path / "known.edges", tmp_path / "unknown.edges"], replicates=1)
    results = evaluate(study).sel(algorithm="consensus", replicate=0)
    np.testing.assert_allclose([results.nmi, results.mixing], [[1, np.nan], [1 / 21, np.nan]])
    assert results.modularity.values == pytest.approx([20 / 21 - 0.5] * 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": nx.karate_club_graph(), "truth": "clubs"}, 'Did you mean "club"'),
        ({"graph": "sbm", "method": "poster", "algorithm": "walks"}, "another name"),
        ({"graph": "lfr:n=1e6"}, "limit for poster"),
        ({"graph": "lfr:n=160,min_size=100"}, "cannot build"),
    ],
)
def test_an_impossible_study_is_refused_before_it_runs(settings, message):
    with pytest.raises(InputError, match=message):
        define("communities", **settings)


@pytest.mark.parametrize("name", ["communities", "community-stages"])
def test_the_examples_are_valid(name):
    assert load_study(name).kind.name == "communities"


def test_a_condition_may_call_the_algorithm_its_method():
    study = define("communities", graph="sbm")
    assert positions(study.axes, study.kind, ["method=poster"])["algorithm"].tolist() == [1]


def test_the_first_edition_keeps_its_graphs_its_cost_and_its_most_groups(evaluate):
    def both(graph, algorithm, name):
        study = define("communities", graph=graph, algorithm=algorithm, replicates=1)
        return [evaluate(study.in_edition(edition))[name].item() for edition in (1, 2)]

    assert both("lfr:n=400", "walks", "mixing") == pytest.approx([0.46, 0.3], abs=0.03)
    capped, whole = both("sbm:blocks=70,size=8,p=1,q=0.005", "spectral", "communities")
    assert capped <= 64 < whole == 70
    patches, coarser = both(nx.random_geometric_graph(600, 0.08, seed=0), "consensus", "communities")
    assert patches > 1.5 * coarser
