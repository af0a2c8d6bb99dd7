import base64
import io
import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from PIL import Image

import orchestrator
from orchestrator import plotting
from orchestrator.cli.saving import save_picture
from orchestrator.plotting.style import new_picture
from orchestrator.report.recipe import reproducing_command
from orchestrator.report.sections import report_page
from orchestrator.store.definition import describe
from orchestrator.store.location import locate
from studies import define

NAME = "<b>x</b> $a_1"


@pytest.fixture(scope="module")
def store(tmp_path_factory, client):
    path = tmp_path_factory.mktemp("pictures") / "study.zarr"
    settings = {"alpha": [0, 0.5], "epsilon": [0.03, 0.1], "length": "1e2:1e7:21", "replicates": 200, "seed": 3}
    orchestrator.run(define("transition-matrix", chain=f"m2 as {NAME}", **settings), path, client=client)
    return path


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_plot_replaces_a_file_only_when_forced(cli, store, tmp_path):
    (tmp_path / "study-risk.png").write_text("mine")
    for output in ([], ["--output", "study-risk.png"]):
        assert "--force" in cli("plot", store, *output, status=2).stderr
    assert (tmp_path / "study-risk.png").read_text() == "mine"
    assert "Wrote study-risk.png." in cli("plot", store, "--output", "study-risk.png", "--force").stderr
    Image.open(tmp_path / "study-risk.png").verify()
    cli("plot", store, "-o", "a.svg", "--x", "alpha", "--color", "epsilon", "--where", "epsilon=0.1")
    assert "Laziness α" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_a_picture_has_the_format_of_its_name_and_the_same_bytes_each_time(tmp_path, suffix, start):
    path = tmp_path / f"a.{suffix}"
    save_picture(new_picture(1, 1), path)
    first = path.read_bytes()
    save_picture(new_picture(1, 1), path, force=True)
    assert path.read_bytes() == first
    assert first.startswith(start)


def test_the_python_function_returns_a_matplotlib_figure(store):
    picture = plotting.plot(store, "complexity", where="alpha=0.5")
    expected = orchestrator.open_results(store).sample_complexity.sel(alpha=0.5).values.ravel()
    assert picture.axes[0].lines[0].get_ydata().tolist() == expected.tolist()
    picture.savefig(io.BytesIO(), format="pdf")


def test_query_fits_the_square_law(cli, store):
    laws = cli.json("query", store, "--fit")
    rows = {row["factor"]: row for row in laws["exponents"]}
    assert -3 < rows["epsilon"]["low"] <= -2 <= rows["epsilon"]["high"] < -1
    assert rows["states"]["exponent"] is None
    results = orchestrator.open_results(store)
    assert laws["constant"][0]["c"] == (results.sample_complexity / results.sample_complexity_theory).max()
    assert [row["best_alpha"] for row in laws["best_alpha"]] == [0, 0]


def test_the_report_stands_alone_and_its_command_reproduces_the_study(cli, store, tmp_path, same_stores):
    cli("report", store)
    text = (tmp_path / "study.html").read_text()
    page = Page(text)
    assert NAME in page.texts
    assert not page.tags & {"b", "script", "link"}
    assert str(store.parent) not in text
    pictures = [base64.b64decode(link.partition(",")[2]).decode() for link in page.links if link[0] != "#"]
    assert len(pictures) == 4
    assert all("&lt;b&gt;x&lt;/b&gt; $a_1" in picture for picture in pictures)
    (command,) = (text for text in page.texts if text.startswith("lazychain sweep"))
    cli(*shlex.split(command.replace("\\\n", ""))[1:], "--workers", 1)
    same_stores(store, tmp_path / "reproduced.zarr")


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("transition-matrix", {"chain": ["dirichlet:d=3|4", "m2 as it's"], "length": "auto", "precision": 0.2}),
        ("transition-matrix", {"chain": "m2", "replicates": "auto", "estimator": "own.py:mine,smoothed"}),
        ("slow-mixing", {"source": "linear", "depth": "auto,1", "decay": "1,0.5"}),
        ("statistical-window", {"chain": "cycle:d=5", "centre": 0.1}),
        ("identity-test", {"chain": "m2", "alternative": "every-row"}),
        ("communities", {"graph": ["sbm", "sbm:seed=2"], "cost": "j"}),
    ],
)
def test_the_command_defines_the_same_study(kind, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(
        "def mine(counts):\n    return (counts + 1) / (counts + 1).sum(-1, keepdims=True)\n"
    )
    study = define(kind, **settings)
    _, _, name, *words, _, _ = shlex.split(reproducing_command(study).replace("\\\n", ""))
    typed = {}
    for option, value in zip(words[::2], words[1::2], strict=True):
        key = option[2:].replace("-", "_")
        typed[key] = [*typed.get(key, []), value] if key in study.inputs else value
    assert describe(define(name, **typed)) == describe(study)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_chromium_shows_the_name_as_text(store, tmp_path):
    (tmp_path / "page.html").write_text(report_page(locate(store), ["alpha=0", "epsilon=0.1"]))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    page = Page(subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout)
    assert NAME in page.texts
    assert "b" not in page.tags


def test_commands_for_ones_own_data_take_plot(cli, tmp_path):
    (tmp_path / "run.txt").write_text("a b b a a a b a b b " * 20)
    assert cli.json("analyze", "m2", "--plot", "a.svg")["irreducible"]
    cli("estimate", "run.txt", "--order", 2, "--plot", "b.svg")
    cli("communities", "sbm", "--plot", "d.svg")
    assert "least cost" in (tmp_path / "d.svg").read_text()
    assert "Eigenvalues" in (tmp_path / "a.svg").read_text()
    assert "Order 2" in (tmp_path / "b.svg").read_text()
    refused = cli("estimate", "run.txt", "--plot", "c.jpg", status=2)
    assert ".png or .svg or .pdf" in refused.stderr
    assert not refused.stdout
