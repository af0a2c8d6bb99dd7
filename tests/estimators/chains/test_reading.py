import json

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from estimators import InputError, as_chain, exact
from estimators.chains import Reading

P = np.array([[0.5, 0.25, 0.25], [0.1, 0.9, 0.0], [0.2, 0.2, 0.6]])
ABC, NUMBERED = ("a", "b", "c"), ("0", "1", "2")


@pytest.fixture
def read(tmp_path):
    def read(text, name="m.csv", **reading):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return as_chain(tmp_path / name, Reading(**reading))

    return read


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (".5,.25,.25\n.1,.9,0\n.2,.2,.6", NUMBERED),
        ("# saved\n5e-01 2.5e-01 2.5e-01\n1e-01 9e-01 0e+00\n2e-01 2e-01 6e-01", NUMBERED),
        ("a,b,c\n.5,.25,.25\n.1,.9,0\n.2,.2,.6", ABC),
        ("a,.5,.25,.25\nb,.1,.9,0\nc,.2,.2,.6", ABC),
        ("1,2,3\n.5,.25,.25\n.1,.9,0\n.2,.2,.6", ("1", "2", "3")),
        (",0,1,2\n0,.5,.25,.25\n1,.1,.9,0\n2,.2,.2,.6", NUMBERED),
        (",30,10,20\n10,.25,.5,.25\n20,0,.1,.9\n30,.6,.2,.2", ("10", "20", "30")),
        ("from\\to,C,A,B\na,.25,.5,.25\nb,0,.1,.9\nc,.6,.2,.2", ABC),
        (",to_c,to_a,to_b\nfrom_a,.25,.5,.25\nfrom_b,0,.1,.9\nfrom_c,.6,.2,.2", ("from_a", "from_b", "from_c")),
        ('"a" "b" "c"\n"a" .5 .25 .25\n"b" .1 .9 0\n"c" .2 .2 .6', ABC),
        ('"","V1","V2","V3"\n"1",.5,.25,.25\n"2",.1,.9,0\n"3",.2,.2,.6', ("1", "2", "3")),
        ("\ta\tb\tc\na\t1/2\t1/4\t1/4\nb\t1/10\t9/10\t0\nc\t1/5\t1/5\t3/5", ABC),
        (";a;b;c\na;0,5;0,25;0,25\nb;0,1;0,9;0\nc;0,2;0,2;0,6", ABC),
        (",a,b,c\na,50%,25%,25%\nb,10%,90%,-\nc,20%,20%,60%", ABC),
        ("50,25,25\n10,90,0\n20,20,60", NUMBERED),
        (',a,b,c\na,"2,000","1,000","1,000"\nb,1,9,0\nc,1,1,3', ABC),
        (",a,b,c,All\na,2,1,1,4\nb,1,9,0,10\nc,1,1,3,5\nAll,4,11,4,19", ABC),
        ("Mobility\n\n,a,b,c,notes\na,.5,.25,.25,ok\n\nb,.1,.9,,\nc,.2,.2,.6,\n,,,,", ABC),
        ("to,from,n\na,a,2\nb,a,1\nc,a,1\na,b,1\nb,b,9\na,c,1\nb,c,1\nc,c,3", ABC),
    ],
)
def test_a_matrix_is_read_as_people_write_it(read, text, states):
    chain = read(text)
    assert (chain.name, chain.states) == ("m.csv", states)
    np.testing.assert_allclose(chain.matrix, P, atol=1e-15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2,1/4,0\n1/2,1/4,0\n0,1/2,1", "columns sum to 1.*--transpose"),
        (".33,.5,.1\n.33,.25,.1\n.33,.25,.8", "--transpose"),
        ("50,25\n50,75", "columns sum to 100"),
        (".5,.5\n0,0", 'nothing leaves "1".*--zero-rows'),
        (",A,B,D\nA,.9,.05,.05\nB,.1,.8,.1", 'nothing leaves "D"'),
        (",a,b\na,.5,.468\nb,.5,.5", 'row "a" sums to 0.968.*--normalize'),
        ("0.5000,0.4900\n0.3000,0.7000", "sums to 0.99,"),
        (".5,.3,.1\n.1,.8,.1\n.3,.3,.4", "sums to 0.9,"),
        ("50,25,15\n10,90,0\n20,20,60", "sums to 90,"),
        (",a,b\na,3,\nb,1,1", "--normalize"),
        ("-1,1\n2,-2", "negative.*continuous time"),
        (",a,b\na,.5,half\nb,.5,.5", 'row "a", column "b" is "half"'),
        (",a,b\na,1/0,1\nb,.5,.5", "not a number"),
        (",a,b\na,.5,.5\na,.5,.5", '2 rows are labelled "a"'),
        (",a,x\na,.5,.5\nb,.5,.5", 'row "b" has no column'),
        (".5,.5\n.5,.5\n.1,.9", "not square"),
        ("0 1\n1 2\n2 0\n2 3", "--edge-list"),
        (";a;b\na;1,500;2\nb;1;1", "decimals or thousands"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_way_out(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_each_option_settles_its_case_and_is_reported(read):
    for text, option, expected in [
        (".5,.25\n.5,.75", {"transpose": True}, [[0.5, 0.5], [0.25, 0.75]]),
        (".2,.2\n.1,.3", {"normalize": True}, [[0.5, 0.5], [0.25, 0.75]]),
        (".1,.9\n0,0", {"zero_rows": "absorbing"}, [[0.1, 0.9], [0, 1]]),
        ("1,9\n0,0", {"zero_rows": "uniform"}, [[0.1, 0.9], [0.5, 0.5]]),
    ]:
        chain = read(text, **option)
        np.testing.assert_allclose(chain.matrix, expected)
        assert "as asked" in chain.notes[-1]


@given(st.integers(2, 9), st.integers(3, 8), st.sampled_from("fg"), st.integers(0, 99))
def test_rounded_rows_are_rescaled_and_reported(size, digits, style, seed):
    matrix = np.random.default_rng(seed).dirichlet(np.full(size, 3.0), size)
    rounded = np.array([[float(f"{value:.{digits}{style}}") for value in row] for row in matrix])
    chain = as_chain(rounded)
    np.testing.assert_allclose(chain.matrix, rounded / rounded.sum(axis=1, keepdims=True), rtol=1e-12)
    assert bool(chain.notes) == (np.abs(rounded.sum(axis=1) - 1).max() > 1e-9)


def test_fractions_keep_their_smallest_entries(read):
    chain = read("999999999999999999/1000000000000000000,1/1000000000000000000\n333333/1000000,666666/1000000")
    np.testing.assert_allclose(chain.matrix, [[1, 1e-18], [1 / 3, 2 / 3]], rtol=1e-15)


def test_every_file_format_gives_the_same_chain(tmp_path):
    frame = pd.DataFrame(P, ABC, ABC)
    np.save(tmp_path / "a.npy", P)
    np.save(tmp_path / "single.npy", P.astype(np.float32))
    scipy.sparse.save_npz(tmp_path / "sparse.npz", scipy.sparse.csr_array(P))
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.coo_array(P))
    (tmp_path / "a.json").write_text(json.dumps(P.tolist()))
    bare = set(tmp_path.iterdir())
    np.savez(tmp_path / "b.npz", P=P, other=np.eye(3), states=ABC)
    frame.to_excel(tmp_path / "b.xlsx", startrow=2, startcol=1)
    frame.to_json(tmp_path / "split.json", orient="split")
    frame.to_json(tmp_path / "index.json", orient="index")
    (tmp_path / "b.json").write_text(json.dumps({"states": ABC, "matrix": P.tolist()}))
    for path in tmp_path.iterdir():
        chain = as_chain(path)
        assert chain.states == (NUMBERED if path in bare else ABC)
        np.testing.assert_allclose(chain.matrix, P, atol=1e-7)


def test_one_of_several_sheets_must_be_named(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in (("old", np.eye(3)), ("new", P)):
        sheet = book.create_sheet(title)
        for row in rows.tolist():
            sheet.append(row)
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(InputError, match=r"old, new.*--matrix-name"):
        as_chain(tmp_path / "m.xlsx")
    assert as_chain(tmp_path / "m.xlsx", Reading(matrix_name="new")) == as_chain(P)


def test_python_objects_give_the_same_chain():
    frame = pd.DataFrame(P, ABC, ABC)
    stored_zeros = scipy.sparse.coo_array((P.ravel(), np.indices(P.shape).reshape(2, -1)))
    arcs = nx.from_pandas_adjacency(frame * 20, nx.DiGraph)
    for source in (P.tolist(), stored_zeros, frame[["c", "a", "b"]], frame.reset_index(), frame.to_dict("index"), arcs):
        chain = as_chain(source)
        assert chain.edges == 8
        np.testing.assert_allclose(chain.matrix, P, atol=1e-15)


def test_a_crosstab_with_a_state_never_entered_is_aligned():
    table = pd.crosstab(pd.Series(list("sabab")), pd.Series(list("ababb")))
    chain = as_chain(table, Reading(normalize=True))
    assert chain.states == ("a", "b", "s")
    assert chain.matrix.tolist() == [[0, 1, 0], [0.5, 0.5, 0], [1, 0, 0]]


def test_a_graph_is_read_as_its_random_walk(read, tmp_path):
    nx.write_graphml(nx.path_graph(3), tmp_path / "g.graphml")
    walks = [read("0 1\n1 2", "g.edges"), read("source,target\n0,1\n1,2"), read("0,1\n1,2", edge_list=True)]
    assert {*walks, as_chain(tmp_path / "g.graphml")} == {as_chain("path:d=3")}


def test_a_missing_file_is_not_taken_for_a_family():
    with pytest.raises(InputError, match=r"d=3\.csv: No such file|absent\.csv: No such file"):
        as_chain("runs/d=3.csv")


@pytest.mark.parametrize(
    ("name", "law", "note"),
    [
        ("blanden_mobility.csv", [0.250091, 0.250246, 0.252650, 0.247013], "0.99 to 1.01"),
        ("craigsendi_counts.csv", [0.834367, 0.076592, 0.089041], "counts"),
        ("JLT.csv", [0] * 7 + [1], "rounded"),
    ],
)
def test_published_matrices_have_their_known_laws(data, name, law, note):
    chain = as_chain(data / "matrices" / name)
    np.testing.assert_allclose(exact.stationary_law(chain), law, atol=1e-6)
    assert note in chain.notes[0]


def test_published_graphs_have_their_known_gaps(data):
    for name, gap in (("karate.edges", 0.132272), ("karate.gml", 0.132272), ("football.gml", 0.136804)):
        assert exact.spectral_gap(data / "graphs" / name) == pytest.approx(gap, abs=1e-6)
