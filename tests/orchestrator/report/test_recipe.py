import re
import shlex
from html import unescape

from orchestrator.report.recipe import inputs_without_path, reproducing_command
from orchestrator.report.sections import report_page
from orchestrator.store.location import locate
from orchestrator.store.merging import merge
from studies import define


def test_the_command_names_files_as_they_were_given_and_read(cli, same_stores):
    (cli.folder / "data").mkdir()
    (cli.folder / "data" / "columns.csv").write_text("0.9,0.3\n0.1,0.7\n")
    (cli.folder / "data" / "est.py").write_text("def f(c, b=1):\n    return (c + b) / (c + b).sum(1)[:, None]\n")
    grid = ["--length", "2, 500", "--replicates", 3, "--estimator", "data/est.py:f:b=1|2", "--workers", 1]
    cli("sweep", "transition-matrix", "--chain", "data/columns.csv as mine", "--transpose", *grid, "--store", "a.zarr")
    command = unescape(re.search(r"lazychain sweep[^<]*", report_page(locate(cli.folder / "a.zarr"), []))[0])
    cli(*shlex.split(command.replace("\\\n", ""))[1:], "--workers", 1)
    same_stores(cli.folder / "a.zarr", cli.folder / "reproduced.zarr")


def test_files_that_were_read_differently_take_a_command_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("0.9,0.3\n0.1,0.7\n")
    (tmp_path / "b.csv").write_text("0.9,0.1\n0.4,0.6\n")
    first = define("transition-matrix", chain=tmp_path / "a.csv", transpose=True)
    both = merge("a.zarr", first, define("transition-matrix", chain="b.csv"))
    one, other = map(shlex.split, reproducing_command(both).split("lazychain")[1:])
    assert {"a.csv", "--transpose", "b.csv"} & set(one) == {"a.csv", "--transpose"}
    assert {"a.csv", "--transpose", "b.csv"} & set(other) == {"b.csv"}
    assert not inputs_without_path(both)
    assert inputs_without_path(define("transition-matrix", chain={"array": [[0.5, 0.5], [0.5, 0.5]]})) == ["array"]
