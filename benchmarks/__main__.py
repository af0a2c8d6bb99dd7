"""Run the benchmarks, and print a Markdown table. Exit with 1 if a target is missed."""

import importlib
import pkgutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

AREAS = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name not in ("__main__", "harness")]


def main(
    areas: Annotated[list[str] | None, typer.Argument(help=f"Among {', '.join(AREAS)}; by default, all.")] = None,
    only: Annotated[str, typer.Option(help="Only the benchmarks whose name holds this text.")] = "",
    rehearse: Annotated[bool, typer.Option("--rehearse", help="Run each once, and report no figure.")] = False,
) -> None:
    missed = 0
    print("| work | measured | target | behind it |\n|---|---|---|---|")
    for area in areas or AREAS:
        with tempfile.TemporaryDirectory() as folder:
            for benchmark in importlib.import_module(f"benchmarks.{area}").benchmarks(Path(folder)):
                if only not in benchmark.name:
                    continue
                if rehearse:
                    benchmark.rehearse()
                    print(f"| {benchmark.name} | ran | | |", flush=True)
                    continue
                value, met, detail = benchmark.measure()
                missed += not met
                figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
                target = f"{'≤' if getattr(benchmark, 'at_most', False) else '≥'} {benchmark.target:,g}"
                print(f"| {benchmark.name} | {figure}{'' if met else ' (missed)'} | {target} | {detail} |", flush=True)
    raise typer.Exit(1 if missed else 0)


typer.run(main)
