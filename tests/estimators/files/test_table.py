import numpy as np
import pytest

from estimators import InputError, files

CLEAN = [["day", "sky"], ["1", "light rain"], ["2", "sun"], ["3", "sun"]]


@pytest.mark.parametrize(
    "text",
    [
        "day,sky\n1,light rain\n2,sun\n3,sun",
        "\ufeffday;sky\r\n1;light rain\r\n2;sun\r\n3;sun\r\n;\r\n\r\n",
        "day\tsky\r1\tlight rain\r2\tsun\r3\tsun\r",
        '"day", "sky"\n1, "light rain"\n2, sun \n3, sun\n',
        'day sky\n1 "light rain"\n2 sun\n3 sun\n',
        "sep=;\nday;sky\n1;light rain\n2;sun\n3;sun\n",
        "Weather log\n\nday,sky\n1,light rain\n2,sun\n3,sun\n",
        "Exported by,a b\nUnits:,none\n\nday,sky\n1,light rain\n2,sun\n3,sun\n",
        "# a comment\n```csv\nday,sky\n1,light rain\n2,sun\n3,sun\n```\n",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    assert files.read_table(tmp_path / "t.txt").rows == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), ("a,b".encode("utf-16"), "not UTF-8"), (b'a,b\n"c,d\ne,f\n', "line 2: a quote")],
)
def test_a_damaged_file_is_refused_with_its_fault(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        files.read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("ragged", [False, True])
def test_the_columns_of_a_long_file_are_those_of_its_rows(tmp_path, ragged):
    lines = [f'{k}, {"ab"[k % 3 == 0]},"x, {k % 5}"' for k in range(500)] + ["", "500,a" if ragged else "500,a,"]
    (tmp_path / "t.csv").write_text("Title\n\n" + "\n".join(lines))
    top, whole = (files.read_table(tmp_path / "t.csv", characters=size) for size in (1000, -1))
    assert (top.complete, whole.complete) == (False, True)
    for table in (top, whole):
        (second, third), first = files.read_columns(table, 3, [1, 2], 0)
        assert [second.values[code] for code in second.codes] == [*("ab"[k % 3 == 0] for k in range(500)), "a"]
        assert [third.values[code] for code in third.codes] == [*(f"x, {k % 5}" for k in range(500)), ""]
        assert first.astype(int).tolist() == list(range(501))


@pytest.mark.parametrize("distinct", [3, 70_000])
def test_labels_keep_their_codes_from_block_to_block_of_a_long_file(tmp_path, distinct):
    """Later blocks meet the labels in another order. None of them means a missing value."""
    names = ["NA", "", "null", *(f"a long label, é {k}" for k in range(distinct))]
    labels = [names[k] for k in np.random.default_rng(0).integers(len(names), size=200_000)]
    (tmp_path / "t.csv").write_text("".join(f"1;{label}\n" for label in labels))
    (column,), _ = files.read_columns(files.read_table(tmp_path / "t.csv", separator=";", characters=2000), 2, [1])
    assert [column.values[code] for code in column.codes] == labels
    assert column.values == list(dict.fromkeys(labels))


def test_a_long_file_with_late_bytes_that_are_not_text_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,b\n" * 10**5 + b"a,\xff\n")
    with pytest.raises(InputError, match="not UTF-8"):
        files.read_columns(files.read_table(tmp_path / "t.csv", characters=1000), 2, [0, 1])


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    np.savez(tmp_path / "a.npz", np.array([{}], object))
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match="pickled"):
            files.read_arrays(tmp_path / name)


def test_whole_numbers_have_one_label_and_other_text_keeps_its_own():
    assert {files.as_label(value) for value in (3, 3.0, " 3.00", "3.000e+00", b"3", "３")} == {"3"}
    assert [files.as_label(text) for text in ("03", "1e5", "1.50", "6+")] == ["03", "1e5", "1.50", "6+"]


def test_whatever_a_parser_raises_on_a_damaged_file_is_bad_input(tmp_path):
    (tmp_path / "a.mtx").write_text(f"%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 {10**30}\n")
    with pytest.raises(InputError, match="cannot be read as Matrix Market"):
        files.read_market(tmp_path / "a.mtx", lambda *_: None)
