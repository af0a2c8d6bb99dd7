"""How a study scales: in workers, in cells, in length, and in tasks a second."""

import json
import math
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np

import lazychain
from benchmarks.areas import Figure, Measured
from benchmarks.processes import command, new_store, options, peak_megabytes, sweep
from benchmarks.rows.inputs import trajectory_file
from benchmarks.timing import best_seconds, seconds
from estimators import absolute_gap
from estimators.arrays import FloatArray
from orchestrator.execution import backlog
from studies.axes import REPLICATE
from studies.block import Block

KIND = "transition-matrix"
MINUTE = {"chain": "dirichlet:d=10|30", "alpha": "0,0.5", "length": "1e3:1e9:7", "replicates": 55_000}
HUGE = {
    "chain": "dirichlet:d=3,seed=1..5",
    "alpha": "0,0.5",
    "epsilon": "0.01:0.5:10",
    "length": "10:100:10",
    "replicates": 10**5,
}


def noise(block: Block) -> dict[str, FloatArray]:
    return {"value": block.stream().uniforms(block.replicates)}


NOISE = lazychain.Kind(
    name="noise",
    help="Cells that cost next to nothing.",
    axes=(lazychain.Axis("group", "A number.", "single", int, "0"), REPLICATE),
    variables=(lazychain.Variable("value", "A uniform draw", ("group", "replicate")),),
    compute=noise,
    answer=("replicates_done",),
)


@cache
def minute_study(workers: int) -> tuple[float, str]:
    """Its seconds, and its store."""
    started = time.perf_counter()
    store = sweep(KIND, MINUTE | {"workers": workers})
    return time.perf_counter() - started, store


def busy_share() -> Measured:
    wall, store = minute_study(2)
    run = lazychain.status(store).runs[-1]
    return run["busy_seconds"] / run["worker_seconds"], f"{run['tasks']} tasks in a study of {wall:.0f} s"


def speed_up() -> Measured:
    one, two = minute_study(1)[0], minute_study(2)[0]
    return one / two, f"{one:.1f} s against {two:.1f} s, whole commands"


def forecast_error() -> Measured:
    forecast = json.loads(command("sweep", KIND, *options(MINUTE), "--workers", 2, "--dry-run", "--format", "json"))
    wall = minute_study(2)[0]
    return abs(forecast["wall_seconds"] / wall - 1), f"{forecast['wall_seconds']:.0f} s forecast, {wall:.0f} s taken"


@cache
def huge_study() -> Measured:
    started = time.perf_counter()
    peak = peak_megabytes("sweep", KIND, *options(HUGE), "--store", "huge.zarr")
    return peak, f"the whole study took {time.perf_counter() - started:.0f} s"


def planning() -> Measured:
    first_cells = partial(peak_megabytes, "sweep", KIND, *options(HUGE), "--time-limit", "0.01s", status=1)
    return seconds(first_cells), "the whole command, stopped before its first task"


def cells_a_file() -> Measured:
    huge_study()
    files = sum(1 for _ in Path("huge.zarr").rglob("*"))
    return lazychain.status("huge.zarr").cells_total / files, f"{files:,} files and folders"


def status_delay() -> Measured:
    huge_study()
    tiny = sweep(KIND, {"chain": "m2", "replicates": 1})
    small, large = (min(seconds(partial(command, "status", store)) for _ in range(3)) for store in (tiny, "huge.zarr"))
    return large - small, f"{large:.2f} s against {small:.2f} s"


def ceiling(task_cells: int, cells: int) -> tuple[float, float]:
    """Tasks and cells a second. The driver shares its cores with two workers, so it could do more."""
    store = new_store()
    with mock.patch.object(backlog, "MAX_TASK_CELLS", task_cells):
        lazychain.run(lazychain.define(NOISE, group=np.arange(20), replicates=cells // 20), store, workers=2)
    run = lazychain.status(store).runs[-1]
    wall = run["worker_seconds"] / 2
    return run["tasks"] / wall, cells / wall


def cores_fed() -> Measured:
    tasks, longest = ceiling(10, 20_000)[0], backlog.task_seconds(10**6)
    return tasks * longest, f"{tasks:.0f} trivial tasks a second, and tasks of {longest:g} s"


def memory_by_length() -> Measured:
    def peak(length: str) -> float:
        settings = {"chain": "dirichlet:d=10", "alpha": 0.5, "length": length, "store": new_store()}
        return peak_megabytes("sweep", KIND, *options(settings))

    peak("1e4,1e12")  # Compiling takes memory too.
    short, long = peak("1e4"), peak("1e12")
    return long / short, f"{long:.0f} MB against {short:.0f} MB"


def memory_by_observations(few: int = 10**7) -> Measured:
    files = [trajectory_file("dirichlet:d=10", length, ".npy") for length in (few, 10 * few)]
    command("estimate", files[0])  # Compiling takes memory too.
    short, long = (peak_megabytes("estimate", file) for file in files)
    return long / short, f"{long:.0f} MB against {short:.0f} MB"


def law_and_gaps(spec: str) -> Measured:
    chain = lazychain.as_chain(spec)

    def compute() -> None:
        lazychain.stationary_law(chain)
        gaps = lazychain.spectral_gap(chain), absolute_gap(chain), lazychain.pseudo_spectral_gap(chain).value
        if any(map(math.isnan, gaps)):
            raise RuntimeError(f"a gap of {spec} was not found.")

    return seconds(compute), "seconds"


def worst_sampler_choice() -> Measured:
    """Over the lengths where step and leap cross, the most that auto costs beyond the better one."""

    def cost(spec: str, length: int, method: str) -> float:
        settings = {"replicates": int(np.clip(3e6 / length, 16, 1000)), "seed": 1, "method": method}
        return best_seconds(lambda size: partial(lazychain.sample_counts, spec, size, **settings), length)

    worst = (0.0, "")
    specs = ["dirichlet:d=3", "dirichlet:d=12", "dirichlet:d=60", "cycle:d=40", "barbell:d=24", "birth-death:d=25"]
    for spec in [*specs, "random-sparse:d=300,degree=5", "two-state:p=1e-6,q=1e-5"]:
        for length in (10 ** np.arange(2.5, 6.6, 0.5)).astype(int):
            step, leap, auto = (cost(spec, length, method) for method in ("step", "leap", "auto"))
            worst = max(worst, (auto / min(step, leap), f"worst at {spec}, length {length:,}"))
    return worst


def figures() -> Iterator[Figure]:
    yield Figure("share of time that workers compute", busy_share, 0.95)
    yield Figure("two workers over one", speed_up, 1.85)
    yield Figure("relative error of --dry-run", forecast_error, 0.3, at_most=True)
    yield Figure("1e8 cells: seconds to plan", planning, 5, at_most=True)
    yield Figure("1e8 cells: driver's peak MB", huge_study, 1000, at_most=True)
    yield Figure("1e8 cells: cells a file", cells_a_file, 10_000)
    yield Figure("1e8 cells: extra seconds for status", status_delay, 1, at_most=True)
    yield Figure("cores that a driver can feed", cores_fed, 2000)
    yield Figure("cells that a driver stores a second", lambda: (ceiling(2**19, 10**8)[1], "one variable"), 1e6)
    yield Figure("peak memory of a sweep, length 1e12 over 1e4", memory_by_length, 1.1, at_most=True)
    yield Figure("peak memory of estimate, 1e8 observations over 1e7", memory_by_observations, 1.1, at_most=True)
    for spec in ("cycle:d=100001", "birth-death:d=100000", "random-sparse:d=100000"):
        yield Figure(f"law and three gaps of {spec}", partial(law_and_gaps, spec), 60, at_most=True)
    yield Figure("the auto sampler over the better of step and leap", worst_sampler_choice, 1.5, at_most=True)
