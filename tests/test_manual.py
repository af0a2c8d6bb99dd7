"""The manual's commands run as printed, page by page in an empty folder, and print what the page shows.

A block marked ``sh`` or ``python`` is run, and one marked ``file=NAME`` is saved under that name. A block marked
``text output`` is the standard output of the block before it, in which a line ``...`` stands for lines left out.
"""

import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from studies import load_study
from studies.registry import examples

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "README.md", *sorted((ROOT / "docs" / "guides").glob("*.md"))]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+)| (output))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
MEASUREMENT = re.compile(r"\d[\d.,]* (?:ms|s|min|h|d|[kMGT]iB)\b(?: \d+ (?:s|min|h)\b)?")
DECIMAL = re.compile(r"-?[\d,]+\.\d+(?:e[-+]\d+)?")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def words(line):
    """A line without what depends on the machine: times, sizes, and so the widths of columns."""
    return re.sub(r"-{2,}", "--", MEASUREMENT.sub("measured", line)).split()


def same_word(shown, printed):
    if DECIMAL.fullmatch(shown) and DECIMAL.fullmatch(printed):  # The last digits may depend on the CPU.
        return math.isclose(float(shown.replace(",", "")), float(printed.replace(",", "")), rel_tol=1e-3)
    return shown == printed


def same_line(shown, printed):
    expected, found = words(shown), words(printed)
    return len(expected) == len(found) and all(map(same_word, expected, found, strict=True))


def shows(shown, printed):
    """Whether the lines shown are the lines printed, but for those that ``...`` stands for."""
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(shows(shown[1:], printed[cut:]) for cut in range(1, len(printed) + 1))
    return bool(printed) and same_line(shown[0], printed[0]) and shows(shown[1:], printed[1:])


def run_block(language, text, folder):
    program = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    installed = re.sub(r"^.*pip install \. && ", "", text, flags=re.MULTILINE)
    result = subprocess.run([*program, "-c", installed], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{text}\n{result.stderr}"
    assert "Warning:" not in result.stderr
    return result.stdout


def links(page):
    """The file and the anchor of each link or picture on a page."""
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    found = re.findall(r"(?:\]\(|<img src=\")(?!http)([^)#\s\"]*)#?([^)\s\"]*)[)\"]", prose)
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in found]


@each_page
def test_the_commands_of_a_page_run_and_print_what_it_shows(page, tmp_path):
    printed = ""
    for language, file, output, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif output:
            assert shows(text.splitlines(), printed.splitlines()), f"The page shows\n{text}\nin place of\n{printed}"
        elif language in ("sh", "python") and "pytest" not in text and "-m benchmarks" not in text:
            printed = run_block(language, text, tmp_path)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_shows_output(page):
    assert any(output for _, _, output, _ in BLOCK.findall(page.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("shown", "matches"),
    [
        (["risk 0.123457", "found 6,132", "time 2 min"], True),
        (["...", "found 6,132", "..."], True),
        (["risk 0.124", "..."], False),
        (["...", "found 6,133", "..."], False),
        (["...", "lost 6,132", "..."], False),
        (["risk 0.123456", "time 8.8 s"], False),
        (["risk 0.123456", "found 6,132"], False),
        (["...", "found 6,132", "risk 0.123456", "..."], False),
    ],
)
def test_shown_output_may_differ_only_in_last_digits_times_and_marked_cuts(shown, matches):
    assert shows(shown, ["risk   0.123456", "found  6,132", "time   8.8 s"]) == matches


@each_page
def test_the_links_of_a_page_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{file}#{anchor}"


def test_every_page_and_figure_has_a_link_from_another_page():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert {file.resolve() for file in [*PAGES[1:], *(ROOT / "docs" / "figures").iterdir()]} <= linked


@pytest.mark.parametrize("name", examples())
def test_every_shipped_example_is_a_study_whose_last_cells_compute(name):
    study = load_study(name)
    last = {axis.name: len(study.axes[axis.name]) - 1 for axis in study.kind.axes if axis.role == "single"}
    values = study.block(**last, replicate=range(1)).compute()
    assert values.keys() == {variable.name for variable in study.kind.variables}
