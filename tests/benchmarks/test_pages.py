from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import pages
from benchmarks.rows import TABLES
from benchmarks.timing import Row, Timing

FIRST = Row(name="first", work="{size} steps", ours=print, peer=print, peer_name="NumPy", target=2, size=1000)
SECOND = replace(FIRST, name="second", work="{size} leaps", peer_size=10, headline=True)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "docs").mkdir()
    manual = "Before.\n<!-- machine -->\n<!-- /machine -->\n<!-- table -->\n| `gone` | 1 |\n<!-- /table -->\nAfter.\n"
    (tmp_path / "docs/benchmarks.md").write_text(manual)
    (tmp_path / "README.md").write_text("Before.\n<!-- speed -->\n<!-- /speed -->\n")
    return tmp_path


def test_a_timing_replaces_its_own_line_alone(root):
    for timing in (Timing(SECOND, 0.5, 61_728), Timing(FIRST, 1, 9), Timing(FIRST, 2.5, 1)):
        pages.record(root, timing, {"table": [FIRST, SECOND]})
    text = (root / "docs/benchmarks.md").read_text(encoding="utf-8")
    assert [line for line in text.splitlines() if line.startswith("| `")] == [
        "| `first` | 1,000 steps | NumPy | 2.5 s | 1 s | **0.4** | 2, missed |",
        "| `second` | 1,000 leaps | NumPy | 0.5 s | 61,700 s † | **120,000** | 2 |",
    ]
    assert text.startswith("Before.\n")
    assert text.endswith("<!-- /table -->\nAfter.\n")
    assert "quantecon" in text


def test_the_readme_has_the_headlines_and_says_which_are_extrapolated(root):
    for row in (FIRST, SECOND):
        pages.record(root, Timing(row, 2, 50), {"table": [FIRST, SECOND]})
    text = (root / "README.md").read_text(encoding="utf-8")
    assert "| 1,000 leaps | NumPy, extrapolated from a part of the work | 25 |" in text
    assert "steps" not in text


def test_the_manual_has_a_place_for_every_table():
    text = (Path(pages.__file__).parents[1] / "docs/benchmarks.md").read_text(encoding="utf-8")
    for marker in ["machine", *TABLES]:
        assert text.index(f"<!-- {marker} -->") < text.index(f"<!-- /{marker} -->")
