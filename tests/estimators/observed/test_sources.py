import io
import json

import numpy as np
import pandas as pd
import pytest

from estimators import InputError
from estimators.observed import read_observations

RUNS = ["aabbab", "bbaaba", "abbbba"]
COUNTS = [[2, 4], [4, 5]]
LONG = [(run, step, state) for run, states in enumerate(RUNS) for step, state in enumerate(states)]


def lines(header, form, rows=LONG):
    return "\n".join([header, *(form.format(*row) for row in rows)])


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_observations(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.txt", "\n".join(map(" ".join, RUNS)), {}),
        ("a.txt", "\n\n".join(map("\n".join, RUNS)), {}),
        ("a.txt", "\n".join(RUNS), {"layout": "characters"}),
        ("a.txt", "a a b\nb a b NA b b\na a b a\n\na b b b b a", {"layout": "tokens"}),
        ("a.csv", "weather\n" + "\nNA\n".join(map("\n".join, RUNS)), {}),
        ("a.csv", "\n".join(map(",".join, RUNS)), {}),
        ("a.csv", "\n".join(f"p{k}," + ",".join(run) for k, run in enumerate(RUNS)), {}),
        ("a.csv", pd.DataFrame(map(list, RUNS)).to_csv(), {}),
        ("a.csv", pd.DataFrame(map(list, RUNS)).add_prefix("week").iloc[:, ::-1].assign(sex="f").to_csv(), {}),
        ("a.csv", pd.DataFrame(map(list, RUNS)).T.add_prefix("chain").to_csv(index=False), {}),
        ("a.csv", lines("id,time,x", "{},{},{}"), {}),
        ("a.csv", lines("Subject;Date;x", "s{};2024-01-1{};{}", sorted(LONG, key=lambda row: -row[1])), {}),
        ("a.csv", lines("id,time,x", "{},{},{}", LONG[::5] + [row for row in LONG if row not in LONG[::5]]), {}),
        ("a.csv", lines("t,x", "{0}{1},{2}"), {}),
        ("a.csv", lines("mouse,x,y", "{0},{2},{1}"), {"column": "X", "id": "mouse"}),
        ("a.csv", lines("", "{},{},{}"), {"column": "3", "id": "1"}),
        ("a.csv", "x\n" + "\n?\n".join(map("\n".join, RUNS)), {"missing": "?"}),
        ("a.json", json.dumps(list(map(list, RUNS))), {}),
    ],
)
def test_runs_are_found_in_every_layout(read, name, text, options):
    found = read(text, name, **options)
    assert (found.states, found.counts.tolist(), found.run_count) == (("a", "b"), COUNTS, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("sky,wind", "{2},{2}"), '"sky", "wind".*--column'),
        (lines("mouse,x", "m{0},{2}"), "--column"),
        (lines("time,x", "{1},{2}"), "go back and repeat.*--id"),
        ("x,time\na,0.7\nb,0.2\na,1.9\nb,0.4", "does not ascend"),
        ("1\n-1\n-1\n1", "-1 may be a state"),
        ("-2\n-1\n0\n-2\n0", "-1 may be a state"),
        ("-1\n0\n1\n-1\n-1\n1\n0", "-1 may be a state"),
        ("sun\nfog\nSun\nfog\nsun", "--case merge"),
        ("0.13\n0.57\n0.22", "not states"),
        ("t,x\n1,a\n2,a,b,c\n3,b", "line 3: 4 cells"),
        (",a,b\na,0.5,0.5\nb,0.6,0.4", "several columns"),
        ("date,x", "not states"),
        ("NA\nNA", "no observations"),
        ("a,b,a\nb,a,b\n" * 200, "--layout rows"),
    ],
)
def test_what_is_ambiguous_is_asked(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_column_that_may_part_runs_is_asked_about(read):
    for rows in (LONG, sorted(LONG, key=lambda row: row[1])):
        with pytest.raises(InputError, match=r'"mouse".*--id none'):
            read(lines("mouse,t,x", "m{},{},{}", rows), column="x")
    assert read(lines("mouse,x", "m{0},{2}"), column="x", id="none").run_count == 1


def test_options_settle_what_is_a_state(read):
    assert read("1\n-1\n-1\n1", missing="NA").states == ("-1", "1")
    assert read("1\n999\nNA\n2\n1", missing="999").counts.tolist() == [[0, 0], [1, 0]]
    assert read("NA\nEU\nNA\nEU", states="NA,EU,AS").counts.tolist() == [[0, 2, 0], [1, 0, 0], [0, 0, 0]]
    assert read("sun\nfog\nSun\nfog\nsun", case="merge").counts.tolist() == [[0, 2], [2, 0]]
    assert read("s10\ns2\nNone\ns2\ns10").states == ("None", "s2", "s10")
    with pytest.raises(InputError, match='"c", not among the states'):
        read("a\nb\nc\na", states="a,b")


def test_a_first_state_that_never_returns_is_no_header(read):
    for name in ("a.csv", "a.txt"):
        assert read("s\na\nb\na\nb", name).states == ("a", "b", "s")


def test_a_step_without_a_column_breaks_the_run(read):
    assert read("t1,t2,t4,t5\na,a,b,b\nb,b,a,a").counts.tolist() == [[2, 0], [0, 2]]


def test_fasta_records_are_runs_and_unknown_bases_are_gaps(read):
    found = read(">one x\nAC\ngt\nNNAC\n>two\nAC-A\n", "a.fasta")
    assert (found.states, found.run_count) == (tuple("ACGT"), 4)
    assert found.counts.tolist() == [[0, 3, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert "N" in read(">protein\nMKNLLEFNQW\n", "a.fa").states


def test_python_objects_give_the_same_counts():
    grid = np.array(list(map(list, RUNS)))
    gapped = [state for run in RUNS for state in (*run, None)]
    masked = np.ma.masked_equal([{"a": 0, "b": 1, None: 7}[state] for state in gapped], 7)
    frame = pd.read_csv(io.StringIO(lines("id,time,x", "{},{},{}")))
    sources = [grid, list(grid), grid.tolist(), grid == "b", gapped, masked, frame, frame.set_index(["id", "time"])]
    for source in (*sources, pd.Series(gapped), pd.Series(gapped, dtype="category"), pd.Series(gapped, dtype="string")):
        assert read_observations(source).counts.tolist() == COUNTS


def test_files_of_different_forms_are_joined_by_label_and_never_bridged(tmp_path):
    (tmp_path / "a.txt").write_text("10 10 2.0")
    np.save(tmp_path / "b.npy", [2, 2, 10])
    np.savez(tmp_path / "c.npz", [2.0, np.nan, 10.0, 10.0], [1e6, 2.0])
    for order in (1, -1):
        found = read_observations(sorted(tmp_path.iterdir())[::order])
        assert (found.states, found.counts.tolist()) == (("2", "10", "1000000"), [[1, 1, 0], [1, 2, 0], [1, 0, 0]])


def test_a_long_table_gives_the_counts_that_pandas_does(tmp_path):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.tile(np.arange(200), 200), "t": np.repeat(np.arange(200), 200)})
    frame["sky"] = generator.choice(np.array(["sun", "fog, thick", None]), len(frame))
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv")
    expected = pd.crosstab(frame["sky"], frame.groupby("id")["sky"].shift(-1))
    assert read_observations(tmp_path / "a.csv").counts.tolist() == expected.to_numpy().tolist()


def test_measurements_are_refused_as_states():
    with pytest.raises(InputError, match="4,096 distinct"):
        read_observations(np.random.default_rng(0).random(20_000))
