import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import mmwrite

from estimators import InputError
from estimators.graphs import GraphReading, as_graph, known_communities, read_graph

TRIANGLE = {("a", "b"): 1.5, ("b", "c"): 2.0, ("a", "c"): 1.0}
PATH = {("1", "2"): 1.0, ("2", "3"): 1.0, ("3", "4"): 1.0}


def edges(graph):
    triples = zip(graph.sources, graph.targets, graph.weights, strict=True)
    found = {(graph.labels[a], graph.labels[b]): weight for a, b, weight in triples}
    return found if graph.directed else {(a, b): weight for (a, b), weight in found.items() if a <= b}


@pytest.fixture
def read(tmp_path):
    def read(text, name="graph.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_graph(tmp_path / name, GraphReading(**options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "a b 1.5\nb c 2\nc a 1",
        "\ufeffSource,Target,Weight\r\na,b,1.5\r\n\r\nb,c,2\r\nc,a,1\r\n",
        "Ties of 2024\n\nfrom;to;weight\na;b;1,5\nb;c;2\nc;a;1\n;;\n",
        "weight\tnote\ttarget\tsource\n1.5\tx\tb\ta\n2\t\tc\tb\n1\ty\ta\tc\n",
        ",left,right,weight\n0,a,b,1.5\n1,b,c,2\n2,c,a,1\n",
        "% sym weighted\n% 3 3 3\na b 1.5 100\nb c 2 101\n# late\nc a 1 102\n",
        "a b {'weight': 1.5}\nb c {'weight': 2, 'kind': 'x'}\nc a {}\n",
        "a b 1.5\nb a 1.5\nb c 2\nc b 2\nc a 1\n",
        "a b 1\na b 0.5\nb c 2\nc a 1\n",
    ],
)
def test_weighted_lists_as_people_save_them_are_one_graph(read, text):
    assert edges(read(text)) == TRIANGLE


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 4\n",
        "# A path\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t4\n",
        "left,right\n3,4\n1.0,2.0\n2,3\n",
        "A small path\n1  2\n 2 3\n3 4\n2 1\n1 2\n",
        "source,target,year\n1,2,1999\n2,3,2001\n3,4,2003\n",
    ],
)
def test_unweighted_lists_as_people_save_them_are_one_graph(read, text):
    graph = read(text)
    assert (edges(graph), graph.labels) == (PATH, ("1", "2", "3", "4"))


def test_names_of_columns_are_told_from_names_of_nodes(read):
    assert read("gene1,gene2\nx,y\ny,z\n").labels == ("x", "y", "z")
    assert read("u,v\nv,w\nw,u\n").edges == 3
    doubtful = "person,friend\nx,y\ny,z\nz,x\n"
    assert "--edge-header" in read(doubtful).notes[0]
    assert read(doubtful, edge_header=True).labels == ("x", "y", "z")


def test_weights_can_be_chosen_or_dropped(read):
    text = "source,target,calls\na,b,1.5\nb,c,2\nc,a,1\n"
    assert '"calls"' in read(text).notes[0]
    assert edges(read(text, weight="Calls")) == TRIANGLE
    assert not read("a b 1.5\nb c 2\n", unweighted=True).weighted


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a b 1\nb a 2\n", {}),
        ("a b\nb c\n", {"directed": True}),
        ("# Directed graph: web.txt\n1 2\n2 3\n", {}),
        ("Source,Target,Type\na,b,Directed\nb,c,Directed\n", {}),
    ],
)
def test_a_list_is_directed_when_it_or_the_user_says_so(read, text, options):
    graph = read(text, **options)
    assert graph.directed
    assert len(graph.targets) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1\nb c -2\n", '"b" to "c" has weight -2'),
        ("a b 1\nb c\nc d 1\n", "line 2"),
        ("1 2\n2 3 4 5\n3 4\n", "line 2"),
        ("a,b,1\nb,c,much\n", 'line 2: the weight "much"'),
        ("a;b;1,500\nb;c;2\n", "decimals or thousands"),
        ("1,2\n2,NA\n", "line 2: a node's number is missing"),
        ("0 1 1\n1 0 1\n1 1 0\n", "matrix"),
        ("5 10\n" + "".join(f"{a} {b}\n" for a in range(5) for b in range(a)), "counts the nodes and edges"),
        ("source,target\n", "no edges"),
        ("digraph G {\na -> b\n}\n", "not read"),
        ("graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
        ("<graphml><graph>", "GraphML"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("last", ["7,8,2.5", "007,8,2.5", "-7,10000000000,2.5", "x,8,2.5"])
def test_a_long_list_is_read_like_a_short_one(read, last):
    rows = [(node, node + 1, node % 7 + 0.5) for node in range(10, 4000)]
    graph = read("source,target,weight\n" + "".join("{},{},{}\n".format(*row) for row in rows) + last)
    rows.append(last.split(","))
    assert edges(graph) == {tuple(sorted(map(str, row[:2]))): float(row[2]) for row in rows}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(("write", "name"), [(nx.write_gml, "g.gml"), (nx.write_graphml, "g.xml")])
def test_gml_and_graphml_keep_names_weights_direction_and_attributes(tmp_path, kind, write, name):
    network = kind()
    network.add_weighted_edges_from((*pair, weight) for pair, weight in TRIANGLE.items())
    network.add_node("Zoë", side="left")
    write(network, tmp_path / name)
    graph = read_graph(tmp_path / name)
    assert (edges(graph), graph.directed) == (TRIANGLE, network.is_directed())
    assert known_communities(graph, "side").tolist() == [-1, -1, -1, 0]
    assert graph.labels[3] == "Zoë"


def test_repeated_gml_edges_count_once_unless_it_is_a_multigraph(read):
    body = "node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] edge [ source 2 target 1 ] ]"
    assert edges(read(f"graph [ {body}", "g.gml")) == {("1", "2"): 1}
    assert edges(read(f"graph [ multigraph 1 {body}", "g.gml")) == {("1", "2"): 2}


def test_pajek_and_matrix_files_are_read(read, tmp_path):
    assert edges(read('*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2 1.5\n2 3 2\n1 3 1\n', "g.net")) == TRIANGLE
    matrix = nx.to_scipy_sparse_array(nx.path_graph(4))
    mmwrite(tmp_path / "g.mtx", matrix)
    np.save(tmp_path / "g.npy", matrix.toarray())
    assert edges(read_graph(tmp_path / "g.mtx")) == PATH
    assert read_graph(tmp_path / "g.npy").edges == 3


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3)), min_size=1), st.booleans())
def test_the_adjacency_is_that_of_networkx(triples, directed):
    network = nx.MultiDiGraph() if directed else nx.MultiGraph()
    network.add_weighted_edges_from(triples)
    assert np.array_equal(as_graph(network).adjacency.toarray(), nx.to_numpy_array(network))


@pytest.mark.parametrize(
    "text",
    [
        "1 x\n2 x\n3 y\n4 y\n",
        "community,age,node\nx,30,2\nx,31,1\ny,30,3\ny,9,4\n",
        "x\nx\ny\ny\n",
        "group\n5\n5\n2\n2",
    ],
)
def test_known_communities_as_people_save_them_are_the_same(read, tmp_path, text):
    (tmp_path / "truth.txt").write_text(text)
    assert known_communities(read("3 4\n1 2\n2 3\n"), tmp_path / "truth.txt").tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [("0 x\n1 x\n2 y\n3 y\n", "name their nodes differently"), ("1 x\n2 x\n1 y\n", "second community")],
)
def test_known_communities_that_do_not_fit_are_refused(read, tmp_path, text, message):
    (tmp_path / "truth.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        known_communities(read("1 2\n2 3\n3 4\n"), tmp_path / "truth.txt")


def test_the_two_karate_files_hold_one_graph(data):
    assert edges(read_graph(data / "graphs/karate.gml")) == edges(read_graph(data / "graphs/karate.edges"))


def test_a_matrix_market_file_past_the_limit_is_refused_by_its_header(read):
    with pytest.raises(InputError, match="nodes; the limit"):
        read("%%MatrixMarket matrix coordinate real general\n100000000000 100000000000 1\n1 2 1\n", "g.mtx")
