"""What the kinds that estimate one number share: competing estimators, intervals, and their variables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from estimators import estimation, exact, intervals
from estimators.errors import InputError
from estimators.numbers import check_fraction
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, REPLICATE
from studies.protocol import Axis, Option, Variable
from studies.simulation import check_chains, lazy_chain, lazy_counts, start_of

if TYPE_CHECKING:
    import xarray as xr

    from estimators.estimation import Estimator, Problem, Sample, Tuning
    from studies.block import Block
    from studies.study import Study

MAX_PATH_LENGTH = 10**10
MAX_STATES = 2048
_MAX_TABLE_ENTRIES = 2**25
_SLACK = 1e-12

type Table = Mapping[str, Estimator]

BY_ESTIMATOR = ("chain", "alpha", "estimator", "length", "replicate")
BY_TARGET = BY_ESTIMATOR[:3]
_BY_INTERVAL = ("chain", "alpha", "interval", "delta", "length", "replicate")

MAX_LAG = Option(
    "max_lag", "The longest skip, for estimators that skip.", int, 10, lambda lag: estimation.check_max_lag(lag)
)
THRESHOLD = Option(
    "threshold", "The distance ξ that counts as mixed.", float, 0.25, partial(check_fraction, "threshold")
)
DRAWS = Option("draws", "Posterior draws. By default, as `estimate` takes.", int | None, None)
ERROR = Option(
    "error",
    "What ε bounds: the gap's absolute or relative error, or the relative error of 1/gap.",
    Literal["absolute", "relative", "relaxation"],
    "absolute",
)
LAZY_PSEUDO_GAP = Variable("lazy_pseudo_gap", "Pseudo-spectral gap of the lazy chain", ("chain", "alpha"))
LAZY_MIXING_TIME = Variable("lazy_mixing_time", "Mixing time of the lazy chain", ("chain", "alpha"))
ERROR_SCALE = Variable("error_scale", "The error of the gap that a loss of 1 stands for", ("chain", "alpha"))
INTERVAL_VARIABLES = (
    Variable("coverage", "Whether the interval holds the true value", _BY_INTERVAL, "bool", "rate"),
    Variable("width", "Width of the interval", _BY_INTERVAL, summary="spread"),
    Variable("vacuous", "Whether the interval reaches 0, or for a time infinity", _BY_INTERVAL, "bool", "rate"),
)


def inference_axes(estimators: tuple[str, ...], published: tuple[str, ...] = ()) -> tuple[Axis, ...]:
    """The axes of a kind with these estimators, the first by default, and these published intervals."""
    methods = ("anytime", "posterior", *published, "none")
    return (
        CHAIN,
        ALPHA,
        Axis(
            "estimator",
            "Estimators, which see the same trajectories.",
            "shared",
            str,
            estimators[0],
            choices=estimators,
            plugins="estimators",
        ),
        Axis("interval", "Interval methods, judged by coverage and width.", "shared", str, methods[0], choices=methods),
        replace(EPSILON, role="summary"),
        replace(DELTA, role="shared", help="Confidence δ: the chance of a miss, for estimates and intervals alike."),
        LENGTH,
        REPLICATE,
    )


def estimate_variables(estimate: str, loss: str) -> tuple[Variable, ...]:
    """The variables that :func:`compare` computes, with these descriptions of the first two."""
    return (
        Variable("estimate", estimate, BY_ESTIMATOR, summary="mean", optional=True),
        Variable("loss", loss, BY_ESTIMATOR, summary="spread"),
        *INTERVAL_VARIABLES,
    )


def with_own(table: Table, code: Mapping[str, Any], wrap: Callable[[Any], Any] = lambda estimates: estimates) -> Table:
    """A kind's estimators, and the user's own functions from counts to an estimate."""

    def adapted(function: Any) -> Estimator:
        return estimation.Estimator(lambda sample, _: wrap(estimation.apply_own(function, sample.counts)))

    return {
        **table,
        **{key.partition(":")[2]: adapted(own) for key, own in code.items() if key.startswith("estimator:")},
    }


def tuning_of(options: Mapping[str, Any]) -> Tuning:
    return estimation.Tuning(**{name: options[name] for name in ("max_lag", "threshold") if name in options})


def lazy_samples(block: Block, table: Table, quantity: str) -> Iterator[tuple[int, slice, range, Sample]]:
    """Each batch's position among the lengths and among the replicates, its replicates, and its trajectories."""
    tables = _tables(table, quantity, block["estimator"], block["interval"], tuning_of(block.options))
    entries = max(1, tables) * min(block["chain"].size, MAX_STATES) ** 2
    stream, start = block.stream("chain", "alpha"), start_of(block)
    for batch in lazy_counts(block, entries_per_replicate=entries):
        sample = estimation.Sample.of_batch(batch, stream=stream, start=start, method=block["sampler"])
        yield batch.length_index, batch.rows, batch.replicates, sample


def judge_intervals(block: Block, sample: Sample, replicates: range, quantity: str, truth: float) -> dict[str, Any]:
    """The interval variables of one batch, shaped ``(interval, delta, replicates)``."""
    request = intervals.Request(
        (quantity,),
        tuning=tuning_of(block.options),
        draws=block["draws"],
        stream=block.stream().child("posterior", sample.length),
        first=replicates.start,
    )
    found = [
        intervals.confidence_intervals(sample, method, replace(request, delta=float(delta)))[quantity]
        for method in block["interval"]
        for delta in block["delta"]
    ]
    low, high, vacuous = np.moveaxis(np.array(found), 1, 0).reshape(3, len(block["interval"]), len(block["delta"]), -1)
    covered = (low <= truth * (1 + _SLACK)) & (truth * (1 - _SLACK) <= high)
    return {"coverage": covered, "width": high - low, "vacuous": vacuous}


def compare(block: Block, problem: Problem, table: Table, quantity: str) -> dict[str, Any]:
    """Run the block's estimators and intervals on the same trajectories, against the lazy chain's value."""
    lazy, tuning, table = lazy_chain(block), tuning_of(block.options), with_own(table, block.code)
    chosen, truth = [table[name] for name in block["estimator"]], problem.parameter(lazy)
    targets = [truth if own.target is None else own.target(lazy) for own in chosen]
    require_resolved(lazy.name, truth, *targets)
    values = {name: block.empty(name) for name in ("estimate", "loss", "coverage", "width", "vacuous")}
    for length, rows, replicates, sample in lazy_samples(block, table, quantity):
        for index, (own, target) in enumerate(zip(chosen, targets, strict=True)):
            values["estimate"][index, length, rows] = estimate = own.estimate(sample, tuning)
            loss = problem.distance(estimate, target)
            values["loss"][index, length, rows] = np.where(np.isnan(estimate), np.inf, loss)
        for name, judged in judge_intervals(block, sample, replicates, quantity, truth).items():
            values[name][..., length, rows] = judged
    chain = block["chain"]
    return values | {"target": targets, "states": chain.size, "pi_min": exact.stationary_law(chain).min()}


def require_resolved(name: str, *truths: float) -> None:
    """Without the true value, every replicate would count as a miss."""
    if np.isnan(truths).any():
        raise InputError(f"{name} mixes too slowly for the true value to be computed, so no error can be measured.")


def check_inference(table: Callable[[], Table], quantity: str) -> Callable[[Study], None]:
    """The check of a kind. ``table`` is a function so that declaring a kind compiles nothing."""

    def check(study: Study) -> None:
        check_chains(study)
        tables = check_lengths_and_draws(study, table(), quantity)
        needs_matrix = quantity != "pi_min" or list(study.axes["estimator"]) != ["frequency"]
        for chain in study.objects("chain"):
            if needs_matrix:
                check_states(chain, tables)

    return check


def check_states(chain: Any, tables: int) -> None:
    if chain.size > MAX_STATES:
        raise InputError(f"{chain.name} has {chain.size:,} states; these estimators take at most {MAX_STATES:,}.")
    if tables * chain.size**2 > _MAX_TABLE_ENTRIES:
        raise InputError(f"{chain.name} is too large for {tables:,} tables of skipped counts. Lower max_lag.")


def check_lengths_and_draws(study: Study, table: Table, quantity: str) -> int:
    """Refuse a length that cannot be walked, and too few draws. Return the most tables of skipped counts needed."""
    table = with_own(table, study.code)
    tables = _tables(table, quantity, study.axes["estimator"], study.axes["interval"], tuning_of(study.options))
    if tables and study.axes["length"][-1] > MAX_PATH_LENGTH:
        quick = ", ".join(name for name, own in table.items() if own.tables is None)
        raise InputError(
            f"estimators and intervals that skip walk the whole trajectory, so its length is limited to "
            f"{MAX_PATH_LENGTH:.0e}. These take any length: {quick}."
        )
    if "posterior" in study.axes["interval"]:
        intervals.draws_for(study.axes["delta"][0], 1, study.options["draws"])
    return tables


def _tables(table: Table, quantity: str, estimators: Any, methods: Any, tuning: Tuning) -> int:
    sizes = [count(tuning) for name in estimators if (count := table[name].tables) is not None]
    if any(quantity in intervals.METHODS[method].from_path for method in methods):
        sizes.append(tuning.max_lag * (tuning.max_lag + 1) // 2)
    return max(sizes, default=0)


def gap_theory(results: xr.Dataset, gap: xr.DataArray, *, scale: Any) -> dict[str, xr.DataArray]:
    """The length at which Hsu et al.'s bound on a gap's error falls to ε times ``scale``."""
    import xarray as xr

    given = {"states": results.states, "pi_min": results.pi_min, "gap": gap}
    given |= {"accuracy": results.epsilon * scale, "delta": results.delta}
    # It iterates, and each operation on labelled arrays would align them again.
    length = xr.apply_ufunc(
        lambda *arrays: estimation.gap_sample_complexity(**dict(zip(given, arrays, strict=True))),
        *given.values(),
        keep_attrs=False,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name="Hsu et al.'s length, with C = 1")}
