"""How the orchestrator scales: in workers, in cells, and in tasks a second."""

import json
import time
from functools import cache, partial

import numpy as np

import orchestrator
from benchmarks.harness import Figure, best_seconds, command, peak_megabytes, seconds, sweep
from orchestrator.execution import backlog
from orchestrator.store.journal import Journal
from orchestrator.store.location import locate
from studies import Axis, Kind, Variable, define
from studies.axes import REPLICATE

MINUTE = ["transition-matrix", "--chain", "dirichlet:d=10|30", "--alpha", "0,0.5", "--length", "1e3:1e9:7"]
MINUTE += ["--replicates", "55000"]
HUGE = ["transition-matrix", "--chain", "dirichlet:d=3,seed=1..5", "--alpha", "0,0.5", "--epsilon", "0.01:0.5:10"]
HUGE += ["--length", "10:100:10", "--replicates", "1e5"]


def noise(block):
    return {"value": block.stream().uniforms(block.replicates)}


NOISE = Kind(
    name="noise",
    help="Cells that cost next to nothing.",
    axes=(Axis("group", "A number.", "single", int, "0"), REPLICATE),
    variables=(Variable("value", "A uniform draw", ("group", "replicate")),),
    compute=noise,
    answer=("replicates_done",),
)


@cache
def minute_study(folder, workers):
    started = time.perf_counter()
    store = sweep(*MINUTE, "--workers", workers, folder=folder)
    return time.perf_counter() - started, Journal.read(locate(store)).runs[-1]


def busy_share(folder):
    wall, run = minute_study(folder, 2)
    return run["busy_seconds"] / run["worker_seconds"], f"{run['tasks']} tasks in a study of {wall:.0f} s"


def speed_up(folder):
    one, two = minute_study(folder, 1)[0], minute_study(folder, 2)[0]
    return one / two, f"{one:.1f} s against {two:.1f} s, whole commands"


def forecast_error(folder):
    forecast = json.loads(command("sweep", *MINUTE, "--workers", 2, "--dry-run", "--format", "json", folder=folder))
    wall = minute_study(folder, 2)[0]
    return abs(forecast["wall_seconds"] / wall - 1), f"{forecast['wall_seconds']:.0f} s forecast, {wall:.0f} s taken"


@cache
def huge_study(folder):
    started = time.perf_counter()
    peak = peak_megabytes("sweep", *HUGE, "--store", "huge.zarr", folder=folder)
    return peak, f"the whole study took {time.perf_counter() - started:.0f} s"


def planning(folder):
    first_cells = partial(peak_megabytes, "sweep", *HUGE, "--time-limit", "0.01s", folder=folder, status=1)
    return seconds(first_cells), "the whole command, stopped before its first task"


def cells_a_file(folder):
    huge_study(folder)
    files = sum(1 for _ in (folder / "huge.zarr").rglob("*"))
    return 1e8 / files, f"{files:,} files and folders"


def status_delay(folder):
    huge_study(folder)
    tiny = sweep("transition-matrix", "--chain", "m2", "--replicates", 1, folder=folder)
    small, large = (best_seconds(partial(command, "status", store, folder=folder)) for store in (tiny, "huge.zarr"))
    return large - small, f"{large:.2f} s against {small:.2f} s"


@cache
def ceiling(folder, task_cells, cells):
    """Tasks and cells a second. The scheduler and both workers share this process, so it is a floor."""
    usual, backlog.MAX_TASK_CELLS = backlog.MAX_TASK_CELLS, task_cells
    try:
        orchestrator.run(define(NOISE, group=np.arange(20), replicates=cells // 20), folder / str(cells), workers=2)
    finally:
        backlog.MAX_TASK_CELLS = usual
    run = Journal.read(locate(folder / str(cells))).runs[-1]
    return np.array([run["tasks"], cells]) / (run["worker_seconds"] / 2)


def cores_fed(folder):
    tasks = ceiling(folder, 10, 20_000)[0]
    return tasks * backlog.task_seconds(10**6), f"{tasks:.0f} trivial tasks a second, and tasks of 30 s"


def benchmarks(folder):
    yield Figure("share of time that workers compute", partial(busy_share, folder), 0.95)
    yield Figure("two workers over one", partial(speed_up, folder), 1.85)
    yield Figure("relative error of --dry-run", partial(forecast_error, folder), 0.3, at_most=True)
    yield Figure("1e8 cells: seconds to plan", partial(planning, folder), 5, at_most=True)
    yield Figure("1e8 cells: driver's peak MB", partial(huge_study, folder), 1000, at_most=True)
    yield Figure("1e8 cells: cells a file", partial(cells_a_file, folder), 10_000)
    yield Figure("1e8 cells: extra seconds for status", partial(status_delay, folder), 1, at_most=True)
    yield Figure("cores that a driver can feed", partial(cores_fed, folder), 2000)
    yield Figure("cells that a driver stores a second", lambda: (ceiling(folder, 2**19, 10**8)[1], "one variable"), 1e6)
