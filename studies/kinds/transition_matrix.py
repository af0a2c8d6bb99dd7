"""Estimating M from a trajectory of its α-lazy version (Fried and Wolfer, Example 3.2(b) and Lemma 4.3)."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from estimators import chains, estimation, exact, samplers
from estimators.errors import InputError
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, PI_MIN, REPLICATE, SAMPLER, START, STATES
from studies.protocol import Axis, Kind, Option, Risk, Values, Variable
from studies.simulation import Design, chain_facts, check_chains, lazy_chain, lazy_counts
from studies.theory import (
    LAZY_PSEUDO_GAP,
    THEORY_GAP,
    aperiodic,
    theory_scale,
)

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

    from estimators.arrays import FloatArray, IntArray
    from estimators.estimation import Extension, RowLayout
    from studies.block import Block
    from studies.simulation import Counts


class _Estimator(NamedTuple):
    estimate: Callable[[IntArray, RowLayout], FloatArray]
    is_users: bool = False
    """Then it sees whole matrices, and what it returns is checked."""


def _built_in_estimators() -> dict[str, _Estimator]:
    return {name: _Estimator(estimate) for name, estimate in estimation.MATRIX_ESTIMATORS.items()}


def _from_counts(function: Callable[[IntArray], ArrayLike]) -> _Estimator:
    return _Estimator(
        lambda counts, _: estimation.apply_user_estimator(function, counts, counts.shape[1:]), is_users=True
    )


def _laziness(alpha: float) -> None:
    """Its extension depends on the layout in which an estimator works, so each scorer makes one."""


def compute(block: Block) -> Values:
    chain, alpha, estimators = block["chain"], block["alpha"], block.methods("estimator")
    extension: Extension | None = block.method("extension")(alpha)
    observed = lazy_chain(block) if extension is None else chains.as_chain(extension.transform(chain))
    dense = extension is not None or any(estimator.is_users for estimator in estimators.values())
    layout, full = estimation.RowLayout.of(observed), estimation.RowLayout.dense(chain.size) if dense else None
    scorers = [_scorer(block, name, estimator, layout, full, extension) for name, estimator in estimators.items()]
    design = Design.of(block)
    loss, used = block.empty("loss"), np.full(block.shape("real_samples"), np.nan)
    for batch in lazy_counts(block, design=design, entries_per_replicate=(full or layout).identity.size, of=observed):
        for row, score in enumerate(scorers):
            loss[row, :, batch.length_index, batch.rows] = score(batch)
        if extension is None:
            assert isinstance(batch, samplers.CountBatch)  # The design has one run.
            stream = block.stream("chain", "alpha")
            used[batch.length_index, batch.rows] = samplers.real_samples(chain, batch, alpha=alpha, stream=stream)
    stationary, start = exact.stationary_law(chain), design.start
    observed_law = stationary if extension is None else exact.stationary_law(observed)
    return {
        "loss": loss,
        "real_samples": used,
        **chain_facts(chain),
        "start_norm": _start_norm(start, stationary) if isinstance(start, int) else 1.0,
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(observed).value if extension is None else np.nan,
        "observed_pi_min": observed_law.min(),
        "observed_start_norm": _start_norm(start, observed_law),
        "theory_gap": exact.pseudo_spectral_gap(aperiodic(observed)).value,
        "accuracy": _accuracies(block, extension or estimation.lazy_matrix_extension(alpha, layout)),
    }


def _start_norm(start: samplers.Start, stationary: np.ndarray) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sqrt(1 / stationary[start] if isinstance(start, int) else np.nansum(start**2 / stationary)))


def _accuracies(block: Block, extension: Extension) -> list[float] | float:
    """ℓ at each ε."""
    if block.edition == 1:  # These stores do not hold it, and their extensions need not have one that works.
        return np.nan
    accuracies = [extension.accuracy(epsilon) for epsilon in block["epsilon"].tolist()]
    for accuracy in accuracies:
        if not (isinstance(accuracy, Real) and 0 < float(accuracy) < np.inf):
            raise InputError(f'the accuracy of "{block["extension"]}" must be a positive number, not {accuracy}.')
    return accuracies


def _scorer(
    block: Block,
    name: str,
    estimator: _Estimator,
    narrow: RowLayout,
    full: RowLayout | None,
    extension: Extension | None,
) -> Callable[[Counts], list[np.ndarray]]:
    """From a batch of counts to one estimator's loss at each ε. The user's own code sees whole matrices."""
    layout = full if full is not None and (estimator.is_users or extension) else narrow
    problem = estimation.transition_matrix_problem(layout)
    truth = problem.parameter(block["chain"])
    mix = 0 if extension is not None and block.edition == 1 else block["mix"]
    unmixed = extension or estimation.lazy_matrix_extension(block["alpha"], layout)
    extended = estimation.mixing_in_uniform(unmixed, mix, layout)

    def estimate(counts: np.ndarray) -> np.ndarray:
        estimates = estimator.estimate(counts, layout)
        if estimator.is_users and block.edition > 1:
            estimation.check_matrices(name, estimates, counts)
        return estimates

    def score(batch: Counts) -> list[np.ndarray]:
        prepared = extended.prepare(estimate(batch.matrices if layout is full else layout.arrange(batch.by_edge)))
        if extension is None and mix == 0:  # Then the estimate is the same at every ε.
            return [problem.distance(prepared, truth)] * len(block["epsilon"])
        return [problem.distance(extended.pull_back(prepared, epsilon), truth) for epsilon in block["epsilon"]]

    return score


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    gap, remark = theory_scale(results, THEORY_GAP, results.lazy_pseudo_gap)
    length = estimation.matrix_sample_complexity(
        states=results.states,
        pi_min=results.get("observed_pi_min", results.pi_min),
        gap=gap,
        start_norm=results.get("observed_start_norm", results.start_norm),
        accuracy=results.get("accuracy", (1 - results.alpha) * results.epsilon),
        delta=results.delta,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name=f"Lemma 4.3's length, with c = 1{remark}")}


_MIX = Option(
    "mix",
    "Mix this share of ε of the uniform matrix into each estimate. The paper's estimator has 0.25.",
    float,
    0.0,
    lambda mix: estimation.check_mix(mix),
    formerly={1: 0.25},
)
_EXTENSION = Axis(
    "extension",
    "What is done to the chain before it is observed, as a function of α.",
    "single",
    str,
    "lazy",
    choices=("lazy",),
    plugins="extensions",
    built_in=lambda: {"lazy": _laziness},
    optional=True,
)
_ESTIMATOR = Axis(
    "estimator",
    "From counts to the observed chain's matrix.",
    "shared",
    str,
    "empirical",
    choices=("empirical", "smoothed"),
    plugins="estimators",
    built_in=_built_in_estimators,
    adapt=_from_counts,
    optional=True,
)
_OBSERVED = ("chain", "alpha", "extension")

KIND = Kind(
    name="transition-matrix",
    help="How long a lazy trajectory estimates the transition matrix within ε.",
    axes=(CHAIN, ALPHA, _EXTENSION, _ESTIMATOR, EPSILON, DELTA, LENGTH, REPLICATE),
    options=(START, SAMPLER, _MIX),
    variables=(
        Variable(
            "loss",
            "Largest ℓ1 distance between a row of the estimate and that of the chain",
            (*_OBSERVED, "estimator", "epsilon", "length", "replicate"),
            summary="spread",
        ),
        Variable(
            "real_samples",
            "States of the original chain that the lazy trajectory used",
            (*_OBSERVED, "length", "replicate"),
            summary="mean",
        ),
        STATES,
        PI_MIN,
        Variable("start_norm", "Norm of the starting law over the stationary law, in ℓ2(π)", ("chain",)),
        replace(LAZY_PSEUDO_GAP, axes=_OBSERVED),
        Variable("observed_pi_min", "Least stationary probability of the observed chain", _OBSERVED),
        Variable("observed_start_norm", "Norm of the starting law over that of the observed chain", _OBSERVED),
        replace(THEORY_GAP, axes=_OBSERVED),
        Variable(
            "accuracy", "The extension's ℓ(ε): the accuracy needed of the observed chain", (*_OBSERVED, "epsilon")
        ),
    ),
    compute=compute,
    check=check_chains,
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    grain=16,
)
