"""The manual's commands run as printed, page by page in an empty folder, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from studies import load_study
from studies.registry import examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@each_page
def test_the_commands_of_a_page_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, file, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language in ("sh", "python") and "pytest" not in text and "-m benchmarks" not in text:
            program = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
            installed = re.sub(r"^.*pip install \. && ", "", text, flags=re.MULTILINE)
            result = subprocess.run(
                [*program, "-c", installed], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, f"{text}\n{result.stderr}"
            assert "Warning:" not in result.stderr


@each_page
def test_the_links_of_a_page_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", examples())
def test_every_shipped_example_is_a_study_whose_last_cells_compute(name):
    study = load_study(name)
    last = {axis.name: len(study.axes[axis.name]) - 1 for axis in study.kind.axes if axis.role == "single"}
    values = study.block(**last, replicate=range(1)).compute()
    assert values.keys() == {variable.name for variable in study.kind.variables}
