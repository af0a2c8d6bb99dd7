"""The command line of the benchmarks."""

import contextlib
import importlib
import json
import logging
import pkgutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

import estimators
from benchmarks import areas, pages
from benchmarks.rows import TABLES
from benchmarks.timing import Row, Timing

ROOT = Path(__file__).resolve().parents[1]
AREAS = [module.name for module in pkgutil.iter_modules(areas.__path__)]
ROWS = [row for rows in TABLES.values() for row in rows]


def main(
    area: Annotated[str | None, typer.Argument(help=f"A long run in place of the rows: {', '.join(AREAS)}.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Only names that hold this text. Repeat it for more.")] = None,
    ours: Annotated[bool, typer.Option("--ours", help="Time no peer, write no page, and print JSON.")] = False,
    rehearse: Annotated[bool, typer.Option("--rehearse", help="Run each row once, tiny, and time nothing.")] = False,
) -> None:
    """Time lazychain beside its peers, and write the tables of docs/benchmarks.md and README.md.

    The exit status is 1 if a row fails or a target is missed.
    """
    if area is not None and area not in AREAS:
        raise typer.BadParameter(f'there is no area "{area}". The areas are {", ".join(AREAS)}; --only chooses rows.')
    if area is not None and (ours or rehearse):
        raise typer.BadParameter("--ours and --rehearse are for the rows, not for an area.")
    print(f"Measuring the lazychain in {Path(estimators.__file__).parents[1]}.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if area is not None:
            passed = areas.report(_chosen(importlib.import_module(f"benchmarks.areas.{area}").figures(), only))
        elif rehearse:
            passed = _rehearse(_chosen(ROWS, only), with_peers=not ours)
        elif ours:
            passed = _time_ours(_chosen(ROWS, only))
        else:
            passed = _time_both(_chosen(ROWS, only))
    raise typer.Exit(0 if passed else 1)


def _chosen[Named: (Row, areas.Figure)](items: Iterable[Named], only: list[str] | None) -> list[Named]:
    chosen = [item for item in items if not only or any(text in item.name for text in only)]
    if not chosen:
        raise typer.BadParameter(f"no name holds {' or '.join(only or ())}.", param_hint="--only")
    return chosen


def _each[Result](rows: list[Row], action: Callable[[Row], Result]) -> dict[str, Result | None]:
    """The result of each row by name, or ``None`` where it failed. The other rows are still worth their minutes."""
    results: dict[str, Result | None] = {}
    for row in rows:
        try:
            results[row.name] = action(row)
        except Exception:
            print(f"{row.name} failed:\n{traceback.format_exc()}", file=sys.stderr)
            results[row.name] = None
    return results


def _rehearse(rows: list[Row], *, with_peers: bool) -> bool:
    def run(row: Row) -> bool:
        row.ours(row.smallest)()
        if with_peers:
            row.peer(row.smallest)()
        print(f"{row.name} ran.", flush=True)
        return True

    logging.disable(logging.WARNING)  # Every tiny study warns that its replicates are too few.
    return all(_each(rows, run).values())


def _time_ours(rows: list[Row]) -> bool:
    seconds = _each(rows, Row.our_seconds)
    print(json.dumps(seconds, indent=2))
    return None not in seconds.values()


def _time_both(rows: list[Row]) -> bool:
    def measure(row: Row) -> Timing:
        timing = Timing(row, row.our_seconds(), row.peer_seconds())
        print(pages.line(timing), flush=True)
        pages.record(ROOT, timing, TABLES)
        return timing

    print(pages.HEADER)
    timings = _each(rows, measure).values()
    missed = [timing for timing in timings if timing and timing.missed]
    if missed:
        missed.sort(key=lambda timing: timing.ratio / timing.row.target)
        print(f"\nMissed, worst first: {', '.join(timing.row.name for timing in missed)}.")
    return all(timings) and not missed


if __name__ == "__main__":
    typer.run(main)
