"""Run the benchmarks, print a Markdown table, and rank the gaps. Exit with 1 if a target is missed."""

import importlib
import pkgutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.harness import Result

_MODULES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
AREAS = [name for name in _MODULES if name not in ("__main__", "floors", "harness", "ladder")]
HEADER = "| Work | Measured | Target | Behind it |\n|---|---|---|---|"


def main(
    areas: Annotated[list[str] | None, typer.Argument(help=f"Among {', '.join(AREAS)}; by default, all.")] = None,
    only: Annotated[str, typer.Option(help="Only the benchmarks whose name holds this text.")] = "",
    rehearse: Annotated[bool, typer.Option("--rehearse", help="Run each once, and report no figure.")] = False,
) -> None:
    gaps: list[Result] = []
    print(HEADER)
    for benchmark in _chosen(areas or AREAS, only):
        if rehearse:
            benchmark.rehearse()
            print(f"| {benchmark.name} | ran | | |", flush=True)
            continue
        for result in benchmark.measure():
            print(result.row(), flush=True)
            if result.shortfall > 1:
                gaps.append(result)
    if gaps:
        print(f"\nThe gaps, worst first:\n\n{HEADER}")
        print("\n".join(gap.row() for gap in sorted(gaps, key=lambda gap: -gap.shortfall)))
    raise typer.Exit(1 if gaps else 0)


def _chosen(areas: list[str], only: str) -> Iterator[Any]:
    for area in areas:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks = importlib.import_module(f"benchmarks.{area}").benchmarks(Path(folder))
            yield from (benchmark for benchmark in benchmarks if only in benchmark.name)


typer.run(main)
