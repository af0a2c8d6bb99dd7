"""Writing timings into the manual and the README, between markers such as ``<!-- speed -->``."""

import platform
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import psutil
from llvmlite import binding

from benchmarks.timing import Row, Timing

HEADER = "| Name | Work | Peer | Ours | The peer's | Ratio | Target |\n|---|---|---|--:|--:|--:|--:|"
_HEADLINE_HEADER = "| Work | Against | Times faster |\n|---|---|--:|"
_PACKAGES = ("lazychain", "numpy", "numba", "quantecon", "deeptime", "networkx", "igraph", "pandas", "xarray")


def line(timing: Timing) -> str:
    row, peer, target = timing.row, f"{_rounded(timing.peer_seconds)} s", f"{timing.row.target:,g}"
    if row.peer_size is not None:
        peer += " †"
    if timing.missed:
        target += ", missed"
    ours, ratio = f"{_rounded(timing.our_seconds)} s", f"**{_rounded(timing.ratio, digits=2)}**"
    return _cells(f"`{row.name}`", row.description, row.peer_name, ours, peer, ratio, target)


def record(root: Path, timing: Timing, tables: dict[str, list[Row]]) -> None:
    """Put one timing into its tables, and leave the other rows' figures as they are."""
    row, manual = timing.row, root / "docs" / "benchmarks.md"
    for marker, rows in tables.items():
        if row in rows:
            _update_table(manual, marker, HEADER, [f"`{other.name}`" for other in rows], line(timing))
    _replace(manual, "machine", _machine())
    if row.headline:
        peer = row.peer_name
        if row.peer_size is not None:
            peer += ", extrapolated from a part of the work"
        keys = [other.description for rows in tables.values() for other in rows if other.headline]
        headline = _cells(row.description, peer, _rounded(timing.ratio, digits=2))
        _update_table(root / "README.md", "speed", _HEADLINE_HEADER, keys, headline)


def _update_table(page: Path, marker: str, header: str, keys: Sequence[str], new_line: str) -> None:
    """A line's key is its first cell. Lines come in the order of ``keys``, and those with other keys go."""
    found = _between(marker).search(page.read_text(encoding="utf-8"))
    old_lines = found[0].splitlines() if found else []
    lines = {text.split("|")[1].strip(): text for text in [*old_lines, new_line] if text.startswith("|")}
    _replace(page, marker, "\n".join([header, *(lines[key] for key in keys if key in lines)]))


def _replace(page: Path, marker: str, content: str) -> None:
    block = f"<!-- {marker} -->\n\n{content}\n\n<!-- /{marker} -->"
    text, count = _between(marker).subn(lambda _: block, page.read_text(encoding="utf-8"))
    if count:
        page.write_text(text, encoding="utf-8")
    else:
        print(
            f"{page} lacks the markers <!-- {marker} --> and <!-- /{marker} -->, so it is unchanged.", file=sys.stderr
        )


def _between(marker: str) -> re.Pattern[str]:
    return re.compile(f"<!-- {marker} -->.*?<!-- /{marker} -->", re.DOTALL)


def _machine() -> str:
    processor = f"{psutil.cpu_count()} cores ({platform.machine()}, {binding.get_host_cpu_name()})"
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return (
        f"The latest run had {processor}, {platform.system()} and Python {platform.python_version()}.\n"
        f"Its packages were {versions}."
    )


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _rounded(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,.12g}"
