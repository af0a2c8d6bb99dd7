"""What the kinds that estimate one number share: competing estimators, intervals, and their variables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from estimators import estimation, intervals, samplers
from estimators.errors import InputError
from estimators.numbers import check_fraction
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, REPLICATE
from studies.figures import INTERVAL_FIGURES
from studies.lags import IntervalMethod, Lags
from studies.protocol import Axis, BuiltIn, Kind, Option, Risk, Values, Variable
from studies.simulation import Design, chain_facts, lazy_chain, lazy_counts
from studies.theory import THEORY_GAP, theory_scale

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

    from estimators.arrays import IntArray
    from estimators.estimation import Estimator, Problem, Sample
    from studies.block import Block

MAX_STATES = 2048
_SLACK = 1e-12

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
    built_in=lambda: estimation.ERRORS,
)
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
_COVERAGE = next(figure for figure in INTERVAL_FIGURES if figure.name == "coverage")
_FIGURES = (
    *INTERVAL_FIGURES,
    replace(
        _COVERAGE,
        name="informative-coverage",
        caption="How often each interval holds the true value, among those that are not vacuous.",
        variable="informative_coverage_rate",
        label="Coverage where not vacuous",
    ),
)
inference_kind = partial(Kind, risk=Risk(), answer=("sample_complexity",), figures=_FIGURES, grain=16)
"""Declares a kind that estimates one number."""


def from_counts(function: Callable[[IntArray], ArrayLike]) -> Estimator:
    """An estimator from the user's function of the counts."""
    return estimation.Estimator(lambda sample, _: estimation.apply_user_estimator(function, sample.counts))


def _interval_methods(quantity: str) -> dict[str, IntervalMethod]:
    def find(name: str, sample: Sample, request: intervals.Request) -> intervals.Intervals:
        return intervals.confidence_intervals(sample, name, request)[quantity]

    return {
        name: IntervalMethod(partial(find, name), m.max_states, m.tables if quantity in m.from_path else None)
        for name, m in intervals.METHODS.items()
    }


def inference_axes(
    quantity: str,
    estimators: tuple[str, ...],
    built_in: BuiltIn,
    *,
    published: tuple[str, ...] = (),
    adapt: Callable[[Callable[[IntArray], ArrayLike]], Estimator] = from_counts,
) -> tuple[Axis, ...]:
    """The axes of a kind with these estimators of a quantity, the first by default, and these published intervals."""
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
            built_in=built_in,
            adapt=adapt,
        ),
        Axis(
            "interval",
            "Interval methods, judged by coverage and width.",
            "shared",
            str,
            methods[0],
            choices=methods,
            built_in=partial(_interval_methods, quantity),
        ),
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


def lazy_samples(block: Block, lags: Lags) -> Iterator[tuple[int, slice, range, Sample]]:
    """Each batch's position among the lengths and among the replicates, its replicates, and its trajectories."""
    entries = max(1, lags.tables()) * min(block["chain"].size, MAX_STATES) ** 2
    stream, design = block.stream("chain", "alpha"), Design.of(block)
    unfolding = estimation.StepwiseUnfolding if block.edition == 1 else estimation.Unfolding
    for batch in lazy_counts(block, design=design, entries_per_replicate=entries):
        assert isinstance(batch, samplers.CountBatch)  # Only one run's counts can be unfolded into a path.
        sample = estimation.Sample.of_batch(
            batch, stream=stream, start=design.start, method=design.sampler, unfolding=unfolding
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
    for name, method in lags.intervals.items():
        tuned = replace(request, tuning=lags.of_interval(name))
        found += [method.find(sample, replace(tuned, delta=float(delta))) for delta in block["delta"]]
    low, high, vacuous = np.moveaxis(np.array(found), 1, 0).reshape(3, len(block["interval"]), len(block["delta"]), -1)
    covered = ((low <= truth * (1 + _SLACK)) & (truth * (1 - _SLACK) <= high)).astype(np.int8)
    covered[[sample.size > method.max_states for method in lags.intervals.values()]] = no_coverage(block)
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


def compare(block: Block, problem: Problem, quantity: str) -> Values:
    """Run the block's estimators and intervals on the same trajectories, against the lazy chain's value."""
    lazy = lazy_chain(block)
    lags, truth = Lags.of(block, quantity, lazy), problem.parameter(lazy)
    chosen = lags.estimators.values()
    targets = [truth if estimator.target is None else estimator.target(lazy) for estimator in chosen]
    require_resolved(lazy.name, truth, *targets)
    tunings = [lags.of_estimator(name) for name in lags.estimators]
    values = block.empty_over("replicate")
    for length, rows, replicates, sample in lazy_samples(block, lags):
        for index, (estimator, target, tuning) in enumerate(zip(chosen, targets, tunings, strict=True)):
            values["estimate"][index, length, rows] = estimate = estimator.estimate(sample, tuning)
            loss = problem.distance(estimate, target)
            values["loss"][index, length, rows] = np.where(np.isnan(estimate), np.inf, loss)
        for name, judged in judge_intervals(block, lags, sample, replicates, truth).items():
            values[name][..., length, rows] = judged
    return {**values, **chain_facts(block["chain"]), "target": targets, "last_lag": lags.last_lags()}


def require_resolved(name: str, *truths: float) -> None:
    """Without the true value, every replicate would count as a miss."""
    if np.isnan(truths).any():
        raise InputError(f"{name} mixes too slowly for the true value to be computed, so no error can be measured.")


def gap_theory(results: xr.Dataset, gap: xr.DataArray, *, scale: xr.DataArray) -> dict[str, xr.DataArray]:
    """The length at which Hsu et al.'s bound on a gap's error falls to ε times ``scale``.

    A scale of 0 is a periodic chain's relative error. Its estimate is exact once the run has seen the period,
    so ε plays no part, and the law is that of covering the chain.
    """
    import xarray as xr

    gap, remark = theory_scale(results, THEORY_GAP, gap)
    given = {"states": results.states, "pi_min": results.pi_min, "gap": gap}
    given |= {"accuracy": (results.epsilon * scale).where(scale != 0, 1), "delta": results.delta}
    # It iterates, and each operation on labelled arrays would align them again.
    length = xr.apply_ufunc(
        lambda *arrays: estimation.gap_sample_complexity(**dict(zip(given, arrays, strict=True))),
        *given.values(),
        keep_attrs=False,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name=f"Hsu et al.'s length, with C = 1{remark}")}
