import networkx as nx
import pytest


@pytest.fixture
def club(tmp_path):
    """Two cliques of six whose members alternate, with a loop and an isolated node."""
    network = nx.relabel_nodes(nx.barbell_graph(6, 0), lambda node: f"n{5 * node % 12}")
    nx.set_node_attributes(network, {f"n{5 * node % 12}": node // 6 for node in range(12)}, "side")
    network.add_edge("n0", "n0")
    network.add_node("=alone")
    nx.write_gml(network, tmp_path / "club.gml")
    return network


def test_json_has_the_membership_the_critical_times_and_the_scores(cli, club):
    result = cli.json("communities", "club.gml", "--truth", "side", "--seed", 3)
    pairs = {(side, result["membership"][node]) for node, side in club.nodes(data="side")}
    assert len(pairs) == result["communities"] == 3
    assert result["nmi"] == result["adjusted_rand"] == 1
    assert result["cost"] == min(critical["cost"] for critical in result["critical_times"])


def test_the_table_comes_with_how_the_graph_was_treated(cli, club):
    result = cli("communities", "club.gml", "--method", "poster", "--cost", "J")
    assert all(title in result.stdout for title in ("Membership", "Critical times (cost: J)", "least cost"))
    assert all(note in result.stderr for note in ("Weights: none", "undirected", "Loops: 1 left out", "Components: 2"))


def test_csv_has_a_row_for_each_node_and_no_formula(cli, club):
    lines = cli("communities", "club.gml", "--format", "csv").stdout.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("node,community", "'=alone,2", 14)


def test_an_unknown_truth_is_bad_input(cli, club):
    assert '"side"' in cli("communities", "club.gml", "--truth", "team", status=2).stderr
