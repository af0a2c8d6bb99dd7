"""Estimating β(s) and the average mixing time, on finite and countable chains (Wolfer and Alquier)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, TypeIs

import numpy as np

from estimators import countable, estimation, exact
from estimators.errors import InputError
from estimators.specs import expand_spec, family_name
from studies import inference, inference_checks
from studies.axes import CHAIN, CHAINS, PI_MIN, SAMPLER, START, STATES
from studies.lags import LAST_LAG, MAX_LAG, Lags
from studies.protocol import Input, InputType, Values, Variable
from studies.simulation import chain_facts, check_chains, lazy_chain
from studies.theory import (
    LAZY_MIXING_TIME,
    THEORY_MIXING_TIME,
    mixing_times,
    theory_scale,
)
from studies.ties import TIE_LOSS, tie_verdicts

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

    from estimators.arrays import IntArray
    from estimators.chains import Chain, ChainLike, Reading
    from estimators.countable import CountableChain
    from estimators.estimation import Sample
    from studies.block import Block
    from studies.study import Study

_QUANTITY = "average_mixing_time"
_KEPT_LENGTH = 2**22


def _load(source: ChainLike, reading: Reading) -> list[Input]:
    if not (isinstance(source, str) and family_name(source) in countable.FAMILIES):
        return CHAINS.load(source, reading)
    specs = expand_spec(source, countable.FAMILIES)
    return [Input(spec.label, spec.canonical, details={"countable": spec.canonical}) for spec in specs if spec.build()]


def _restore(value: Input) -> Chain | CountableChain:
    return countable.as_countable(value.details["countable"]) if "countable" in value.details else CHAINS.restore(value)


def _is_countable(chain: Chain | CountableChain) -> TypeIs[CountableChain]:
    return isinstance(chain, countable.CountableChain)


@lru_cache(maxsize=2**14)
def _beta(chain: Chain | CountableChain, lag: float) -> float:
    if not math.isfinite(lag):
        return math.nan
    return chain.beta(int(lag)) if _is_countable(chain) else exact.distance_curves(chain, [int(lag)]).average[0]


def _threshold_error(chain: Chain | CountableChain, estimate: float, threshold: float) -> float:
    """The least ε for which the estimate lies in ``[t#(ξ(1 + ε)), t#(ξ(1 - ε))]``."""
    if estimate == estimation.average_time(chain, threshold):
        return 0.0
    early = _beta(chain, estimate) / threshold - 1
    late = 1 - _beta(chain, estimate - 1) / threshold if estimate > 1 else 0.0
    return math.inf if math.isnan(early) else max(early, late, 0.0)


def _countable_samples(block: Block, lazy: CountableChain) -> Iterator[tuple[int, slice, range, Sample]]:
    start = None if block["start"] == "stationary" else int(block["start"] or 0)
    for row, generator in enumerate(block.stream().states(block.replicates)):
        for index, length in enumerate(block["length"].tolist()):
            pieces = partial(lazy.pieces, length, generator, start)
            sample = estimation.sample_of_labels(list(pieces()).__iter__ if length <= _KEPT_LENGTH else pieces, length)
            yield index, slice(row, row + 1), block.replicates[row : row + 1], sample


def compute(block: Block) -> Values:
    finite = not _is_countable(block["chain"])
    lazy = lazy_chain(block) if finite else block["chain"].lazy(block["alpha"])
    lags = Lags.of(block, _QUANTITY, lazy)
    threshold, tunings = block["threshold"], [lags.of_estimator(name) for name in block["estimator"]]
    truth = estimation.average_time(lazy, threshold)
    inference.require_resolved(block.coordinates["chain"].label, truth)
    curve = np.array([_beta(lazy, lag) for lag in range(1, max(tuning.max_lag for tuning in tunings) + 1)])
    values = block.empty_over("replicate")
    # The intervals need to know all the states, so a countable chain has none.
    values["coverage"][:], values["informative_coverage"][:] = inference.no_coverage(block), -1
    values["width"][:], values["vacuous"][:] = np.inf, True
    samples = _countable_samples(block, lazy) if _is_countable(lazy) else inference.lazy_samples(block, lags)
    for length, rows, replicates, sample in samples:
        for index, (estimator, tuning) in enumerate(zip(lags.estimators.values(), tunings, strict=True)):
            found, at = estimator.estimate(sample, tuning), (index, length, rows)
            times, positions = np.unique(found.time, return_inverse=True)
            values["loss"][at] = np.array([_threshold_error(lazy, time, threshold) for time in times])[positions]
            values["estimate"][at] = found.time
            values["beta_error"][at] = np.abs(found.beta - curve[: tuning.max_lag]).max(axis=1)
            values["censored"][at], values["near_floor"][at] = found.censored, found.near_floor
        if finite:
            for name, judged in inference.judge_intervals(block, lags, sample, replicates, truth).items():
                values[name][..., length, rows] = judged
    length_for = partial(estimation.deviation_length, partial(estimation.average_time, lazy))
    infinite = {"states": np.inf, "pi_min": 0.0, "lazy_mixing_time": np.inf, "theory_mixing_time": np.inf}
    return {
        **values,
        **(chain_facts(block["chain"]) | mixing_times(lazy) if finite else infinite),
        "lazy_average_mixing_time": truth,
        "last_lag": [tuning.max_lag for tuning in tunings],
        "tie_loss": [_tie_loss(lags, name, truth) for name in block["estimator"]],
        "deviation_length": [[length_for(epsilon=e, delta=d) for d in block["delta"]] for e in block["epsilon"]],
        "beta_accuracy": threshold * block["epsilon"],
        "law_spread": (exact.stationary_law(block["chain"]) ** 0.25).sum() ** 4 if finite else np.inf,
    }


def _tie_loss(lags: Lags, estimator: str, truth: float) -> float:
    """Where β(s) equals ξ, the loss counts both s and s + 1 as right. But lags that end at s censor the second."""
    needed = lags.needed(estimator)
    return math.inf if needed is not None and truth <= lags.of_estimator(estimator).max_lag < needed < math.inf else 0.0


def _time_alone(function: Callable[[IntArray], ArrayLike]) -> estimation.Estimator:
    """A user's own estimator gives the time and no curve."""

    def estimate(sample: Sample, tuning: estimation.Tuning) -> estimation.AverageMixing:
        times = inference.from_counts(function).estimate(sample, tuning)
        unknown, never = np.full((len(times), 1), np.nan), np.zeros(len(times), bool)
        return estimation.AverageMixing(times, unknown, never, unknown, never)

    return estimation.Estimator(estimate)


def check(study: Study) -> None:
    inputs, start = study.inputs["chain"], study.options["start"]
    finite = replace(study, inputs={"chain": tuple(value for value in inputs if "countable" not in value.details)})
    check_chains(finite)
    inference_checks.check_lengths_and_draws(study, _QUANTITY)
    for chain in finite.objects("chain"):
        inference_checks.check_states(chain, tables=1)
    if len(finite.inputs["chain"]) < len(inputs):
        if study.axes["length"][-1] > (longest := inference_checks.MAX_PATH_LENGTH):
            raise InputError(f"a countable chain is walked step by step, to at most {longest:.0e}.")
        if start not in (None, "stationary") and not (start.isascii() and start.isdigit() and len(start) < 16):
            raise InputError(f'a countable chain starts at "stationary" or at a whole number, not at "{start}".')
    inference_checks.check_posterior_states(finite)
    inference_checks.warn_of_short_lags(finite, _QUANTITY)


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    time, remark = theory_scale(results, THEORY_MIXING_TIME, results.lazy_mixing_time)
    length = estimation.average_mixing_sample_complexity(
        mixing_time=time, spread=results.law_spread, accuracy=results.beta_accuracy
    ).broadcast_like(results.delta)
    theory = length.assign_attrs(long_name=f"Wolfer and Alquier's length, with C = 1{remark}")
    return {"sample_complexity_theory": theory} | tie_verdicts(results) | inference.known_coverage(results)


_CHAIN = replace(
    CHAIN,
    help=f"{CHAIN.help} Also the countable reflected-walk:up=0.3 and countdown:b=2.",
    inputs=InputType(_load, _restore, families=lambda: countable.FAMILIES),
)
_AXES = inference.inference_axes(
    _QUANTITY, ("plug-in", "skipped", "overlapping"), lambda: estimation.AVERAGE_MIXING_ESTIMATORS, adapt=_time_alone
)

KIND = inference.inference_kind(
    name="average-mixing",
    help="How long a lazy trajectory estimates the lazy chain's average mixing time.",
    axes=(_CHAIN, *(replace(axis, role="shared") if axis.name == "epsilon" else axis for axis in _AXES[1:])),
    options=(
        replace(START, default="stationary", help='A state\'s label, or "stationary", which the theory assumes.'),
        SAMPLER,
        inference.THRESHOLD,
        MAX_LAG,
        inference.DRAWS,
    ),
    variables=(
        *inference.estimate_variables(
            "Estimate of the lazy chain's average mixing time; NaN if censored",
            "Least relative change of the threshold that makes the estimate right",
        ),
        Variable("beta_error", "Largest error of β up to last_lag", inference.BY_ESTIMATOR, "float64", "spread", True),
        Variable("censored", "Whether β stayed above the threshold", inference.BY_ESTIMATOR, "bool", "rate"),
        Variable("near_floor", "Whether noise in β is near the threshold", inference.BY_ESTIMATOR, "bool", "rate"),
        replace(STATES, dtype="float64"),
        PI_MIN,
        Variable("lazy_average_mixing_time", "Average mixing time of the lazy chain", ("chain", "alpha")),
        replace(LAZY_MIXING_TIME, help="Mixing time of the lazy chain, at 1/4"),
        THEORY_MIXING_TIME,
        LAST_LAG,
        TIE_LOSS,
        Variable(
            "deviation_length",
            "Length at which Yu's bound keeps a bounded average within ε",
            ("chain", "alpha", "epsilon", "delta"),
        ),
        Variable("beta_accuracy", "The error of β that keeps the loss within ε", ("epsilon",)),
        Variable("law_spread", "Fourth power of the sum of the fourth roots of π", ("chain",)),
    ),
    compute=compute,
    check=check,
    conclude=conclude,
)
