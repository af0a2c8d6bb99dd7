"""What ``sweep``, ``run`` and ``resume`` have in common: run, show the answer, and say what to do next."""

import math
import re
import shlex
import time
from typing import TYPE_CHECKING

import typer

from estimators.display import duration, show
from estimators.errors import InputError
from orchestrator.cli.output import note, one_row, print_result
from orchestrator.cli.run_options import Running
from orchestrator.errors import UnfinishedError
from orchestrator.execution.stop import Stop

if TYPE_CHECKING:
    from orchestrator.running import RunResult
    from orchestrator.store.journal import Journal
    from studies.study import Study

_ANSWER_ROWS = 60
_MOST_NOTES = 10


def launch(study: Study | None, store: str, running: Running) -> None:
    """Run ``study``, or without one the study that the store holds."""
    started, stop = time.monotonic(), Stop(_seconds(running.time_limit))
    from orchestrator.cli.progress import progress_display
    from orchestrator.clusters.choice import ClusterChoice
    from orchestrator.running import execute
    from orchestrator.runs import forecast_run
    from orchestrator.store.location import locate

    location = locate(store)
    choice = ClusterChoice(None, running.workers, running.scheduler, running.cluster, running.dashboard, quiet=True)
    if study is not None:
        _show_repairs(study)
    if running.dry_run:
        cost = forecast_run(study, location, choice, retry_failed=running.retry_failed, plugins=running.plugin or ())
        print_result(cost, running.format, document=vars(cost), tidy=one_row(vars(cost)))
        return
    resume = _resume_command(study, store, running)
    try:
        with progress_display() as watch:
            result = execute(
                study,
                location,
                choice,
                stop,
                retry_failed=running.retry_failed,
                plugins=running.plugin or (),
                watch=watch,
            )
    except UnfinishedError as error:
        raise UnfinishedError(f"{error}\nWhat is finished is stored. To go on: {resume}") from None
    except OSError as error:
        again = f"run: {resume}" if study is None else "run this command again."
        raise UnfinishedError(
            f"{store}: {error.strerror or error}. What was stored is safe. When that is mended, {again}"
        ) from None
    if result.journal is not None:
        _show_answer(result, result.journal, store, running, time.monotonic() - started)
    if result.journal is None:
        note(f"Stopped ({result.outcome}) while stored cells were being checked. To go on, run this command again.")
    elif result.outcome == "failed cells":
        note(f"To see a traceback: lazychain replay {shlex.quote(store)}\nTo try again: {resume} --retry-failed")
    elif result.outcome != "complete":
        note(f"Stopped ({result.outcome}). What is finished is stored. To go on: {resume}")
    raise typer.Exit({"complete": 0, "interrupted": 130}.get(result.outcome, 1))


def _show_answer(result: RunResult, journal: Journal, store: str, running: Running, seconds: float) -> None:
    from orchestrator.cli.variables import print_variables
    from orchestrator.selection import with_companions

    run = journal.runs[-1]
    note(
        f"{result.cells.done:,} of {result.cells.total:,} cells are done in {store}: "
        f"{run['cells_computed']:,} computed in {duration(seconds)}, {run['cells_reused']:,} reused."
    )
    if result.cells.failed:
        note(f"{result.cells.failed:,} cells failed:")
        for error in journal.errors[:3]:
            note(f"  {show(error['message'])}")
    if result.outcome in ("complete", "failed cells"):
        kind, results = result.results.store.study.kind, result.results
        print_variables(
            results, with_companions(results.variables, kind.answer), running.format, most_rows=_ANSWER_ROWS
        )
    if result.outcome == "complete":
        path, next_variable = shlex.quote(store), "risk" if kind.risk else kind.answer[0]
        steps = (
            f"plot {path}",
            f"query {path} {next_variable}",
            f"query {path} --variables",
            f"export {path} --output cells.csv",
        )
        note("Next:" + "".join(f"\n  lazychain {step}" for step in steps))


def _show_repairs(study: Study) -> None:
    notes = [(v.label, text) for values in study.inputs.values() for v in values for text in v.details.get("notes", ())]
    for label, text in notes[:_MOST_NOTES]:
        note(show(text if text.startswith(label) else f"{label}: {text}"))
    if len(notes) > _MOST_NOTES:
        note(f"... and {len(notes) - _MOST_NOTES:,} more such notes.")


def _resume_command(study: Study | None, store: str, running: Running) -> str:
    given = {key: getattr(running, key) for key in ("workers", "scheduler", "cluster")}
    options = [word for key, value in given.items() if value is not None for word in (f"--{key}", str(value))]
    files = [code.origin for code in study.code.values() if code.origin.endswith(".py")] if study else []
    options += [word for file in dict.fromkeys(map(str, running.plugin or files)) for word in ("--plugin", file)]
    return shlex.join(["lazychain", "resume", store, *options])


def _seconds(text: str | None) -> float | None:
    if text is None:
        return None
    from dask.utils import parse_timedelta

    seconds: float
    try:
        if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
            seconds = sum(
                int(part or 0) * unit for part, unit in zip(clock.groups(), (86400, 3600, 60, 1), strict=True)
            )
        else:
            seconds = parse_timedelta(re.sub(r"(?i)mins?$", "m", text))
    except ValueError, KeyError, IndexError, StopIteration:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise InputError(f'time limit "{text}" is not a positive time. Write 90s, 45m, 12h, 2d or HH:MM:SS.')
    return seconds
