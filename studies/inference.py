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
from studies.figures import INTERVAL_FIGURES
from studies.lags import Lags
from studies.protocol import Axis, Option, Variable
from studies.simulation import lazy_chain, lazy_counts, start_of

if TYPE_CHECKING:
    import xarray as xr

    from estimators.estimation import Estimator, Problem, Sample
    from studies.block import Block

MAX_STATES = 2048
_SLACK = 1e-12

type Table = Mapping[str, Estimator]

BY_ESTIMATOR = ("chain", "alpha", "estimator", "length", "replicate")
BY_TARGET = BY_ESTIMATOR[:3]
_BY_INTERVAL = ("chain", "alpha", "interval", "delta", "length", "replicate")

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
    Variable("coverage", "Whether the interval holds the true value", _BY_INTERVAL, "bool", "rate", optional=True),
    Variable("width", "Width of the interval", _BY_INTERVAL, summary="spread"),
    Variable("vacuous", "Whether the interval reaches 0, or for a time infinity", _BY_INTERVAL, "bool", "rate"),
    Variable(
        "informative_coverage",
        "Whether the interval holds the true value, where it is not vacuous",
        _BY_INTERVAL,
        "bool",
        "rate",
        optional=True,
    ),
)
THEORY_GAP = Variable(
    "theory_gap", "The gap in the theory: the lazy chain's, or if it is periodic the ½-lazy one's", ("chain", "alpha")
)
_COVERAGE = next(figure for figure in INTERVAL_FIGURES if figure.name == "coverage")
FIGURES = (
    *INTERVAL_FIGURES,
    replace(
        _COVERAGE,
        name="informative-coverage",
        caption="How often each interval holds the true value, among those that are not vacuous.",
        variable="informative_coverage_rate",
        label="Coverage where not vacuous",
    ),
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


def lazy_samples(block: Block, lags: Lags) -> Iterator[tuple[int, slice, range, Sample]]:
    """Each batch's position among the lengths and among the replicates, its replicates, and its trajectories."""
    tables = lags.tables(block["estimator"], block["interval"])
    entries = max(1, tables) * min(block["chain"].size, MAX_STATES) ** 2
    stream, start = block.stream("chain", "alpha"), start_of(block)
    unfolding = estimation.StepwiseUnfolding if block.edition == 1 else estimation.Unfolding
    for batch in lazy_counts(block, entries_per_replicate=entries):
        sample = estimation.Sample.of_batch(
            batch, stream=stream, start=start, method=block["sampler"], unfolding=unfolding
        )
        yield batch.length_index, batch.rows, batch.replicates, sample


def judge_intervals(block: Block, lags: Lags, sample: Sample, replicates: range, truth: float) -> dict[str, np.ndarray]:
    """The interval variables of one batch, shaped ``(interval, delta, replicates)``."""
    request = intervals.Request(
        (lags.quantity,),
        draws=block["draws"],
        stream=block.stream().child("posterior", sample.length),
        first=replicates.start,
        bottlenecks=block.edition > 1,
    )
    found = []
    for method in block["interval"]:
        tuned = replace(request, tuning=lags.of_interval(method))
        for delta in block["delta"]:
            own = intervals.confidence_intervals(sample, method, replace(tuned, delta=float(delta)))
            found.append(own[lags.quantity])
    low, high, vacuous = np.moveaxis(np.array(found), 1, 0).reshape(3, len(block["interval"]), len(block["delta"]), -1)
    covered = ((low <= truth * (1 + _SLACK)) & (truth * (1 - _SLACK) <= high)).astype(np.int8)
    covered[[sample.size > intervals.METHODS[method].max_states for method in block["interval"]]] = no_coverage(block)
    informative = np.where(vacuous, -1, covered)
    return {"coverage": covered, "width": high - low, "vacuous": vacuous, "informative_coverage": informative}


def no_coverage(block: Block) -> int:
    """What is stored as the coverage where no interval exists: undefined, but 1 in stores of release 0.1.0."""
    return 1 if block.edition == 1 else -1


def known_coverage(results: xr.Dataset) -> dict[str, xr.DataArray]:
    """Blank the rates that a store of release 0.1.0 has where no interval exists."""
    if "informative_coverage_rate" in results:
        return {}
    limits = results.interval.copy(data=[intervals.METHODS[method].max_states for method in results.interval.values])
    names = ("coverage_rate", "coverage_rate_low", "coverage_rate_high")
    return {name: results[name].where(results.states <= limits) for name in names}


def compare(block: Block, problem: Problem, table: Table, quantity: str) -> dict[str, Any]:
    """Run the block's estimators and intervals on the same trajectories, against the lazy chain's value."""
    lazy, table = lazy_chain(block), with_own(table, block.code)
    lags = Lags(quantity, table, block.options, lazy)
    chosen, truth = [table[name] for name in block["estimator"]], problem.parameter(lazy)
    targets = [truth if own.target is None else own.target(lazy) for own in chosen]
    require_resolved(lazy.name, truth, *targets)
    tunings = [lags.of_estimator(name) for name in block["estimator"]]
    values = {own.name: block.empty(own.name) for own in block.kind.variables if "replicate" in own.axes}
    for length, rows, replicates, sample in lazy_samples(block, lags):
        for index, (own, target, tuning) in enumerate(zip(chosen, targets, tunings, strict=True)):
            values["estimate"][index, length, rows] = estimate = own.estimate(sample, tuning)
            loss = problem.distance(estimate, target)
            values["loss"][index, length, rows] = np.where(np.isnan(estimate), np.inf, loss)
        for name, judged in judge_intervals(block, lags, sample, replicates, truth).items():
            values[name][..., length, rows] = judged
    chain = block["chain"]
    values["last_lag"] = np.array(lags.last_lags(block["estimator"]))
    return values | {"target": targets, "states": chain.size, "pi_min": exact.stationary_law(chain).min()}


def require_resolved(name: str, *truths: float) -> None:
    """Without the true value, every replicate would count as a miss."""
    if np.isnan(truths).any():
        raise InputError(f"{name} mixes too slowly for the true value to be computed, so no error can be measured.")


def theory_scale(results: xr.Dataset, name: str, own: xr.DataArray) -> tuple[xr.DataArray, str]:
    """The variable that the theory takes for the lazy chain's ``own`` gap or time, and words that say so if need be."""
    used = results.get(name, own)
    periodic = bool(((used != own) & used.notnull()).any())
    return used, ", from the ½-lazy chain where periodic" if periodic else ""


def gap_theory(results: xr.Dataset, gap: xr.DataArray, *, scale: xr.DataArray) -> dict[str, xr.DataArray]:
    """The length at which Hsu et al.'s bound on a gap's error falls to ε times ``scale``.

    A scale of 0 is a periodic chain's relative error. Its estimate is exact once the run has seen the period,
    so ε plays no part, and the law is that of covering the chain.
    """
    import xarray as xr

    gap, remark = theory_scale(results, THEORY_GAP.name, gap)
    given = {"states": results.states, "pi_min": results.pi_min, "gap": gap}
    given |= {"accuracy": (results.epsilon * scale).where(scale != 0, 1), "delta": results.delta}
    # It iterates, and each operation on labelled arrays would align them again.
    length = xr.apply_ufunc(
        lambda *arrays: estimation.gap_sample_complexity(**dict(zip(given, arrays, strict=True))),
        *given.values(),
        keep_attrs=False,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name=f"Hsu et al.'s length, with C = 1{remark}")}
