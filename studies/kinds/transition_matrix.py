"""Estimating M from a trajectory of its α-lazy version (Fried and Wolfer, Example 3.2(b) and Lemma 4.3)."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators import chains, estimation, exact, samplers
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, PI_MIN, REPLICATE, SAMPLER, START, STATES
from studies.protocol import Axis, Kind, Risk, Variable
from studies.simulation import check_chains, lazy_chain, lazy_counts, start_of

if TYPE_CHECKING:
    import xarray as xr

    from estimators.estimation import Extension, RowLayout
    from estimators.samplers import CountBatch
    from studies.block import Block


def compute(block: Block) -> dict[str, Any]:
    chain, alpha, own_extension = block["chain"], block["alpha"], block.code.get(f"extension:{block['extension']}")
    extension = None if own_extension is None else own_extension(alpha)
    observed = lazy_chain(block) if extension is None else chains.as_chain(extension.transform(chain))
    dense = extension is not None or any(f"estimator:{name}" in block.code for name in block["estimator"])
    layout, full = estimation.RowLayout.of(observed), estimation.RowLayout.dense(chain.size) if dense else None
    scorers = [_scorer(block, name, layout, full, extension) for name in block["estimator"]]
    loss, used = block.empty("loss"), np.full(block.shape("real_samples"), np.nan)
    for batch in lazy_counts(block, entries_per_replicate=(full or layout).identity.size, of=observed):
        for row, score in enumerate(scorers):
            loss[row, :, batch.length_index, batch.rows] = score(batch)
        if extension is None:
            stream = block.stream("chain", "alpha")
            used[batch.length_index, batch.rows] = samplers.real_samples(chain, batch, alpha=alpha, stream=stream)
    stationary, start = exact.stationary_law(chain), start_of(block)
    with np.errstate(divide="ignore"):
        start_norm = np.sqrt(1 / stationary[start]) if isinstance(start, int) else 1.0
    return {
        "loss": loss,
        "real_samples": used,
        "states": chain.size,
        "pi_min": stationary.min(),
        "start_norm": start_norm,
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(observed).value if extension is None else np.nan,
    }


def _scorer(
    block: Block, name: str, narrow: RowLayout, full: RowLayout | None, extension: Extension | None
) -> Callable[[CountBatch], list[np.ndarray]]:
    """From a batch of counts to one estimator's loss at each ε. The user's own code sees whole matrices."""
    own = block.code.get(f"estimator:{name}")
    layout = full if full is not None and (own or extension) else narrow
    problem = estimation.transition_matrix_problem(layout)
    truth, extended = (
        problem.parameter(block["chain"]),
        extension or estimation.lazy_matrix_extension(block["alpha"], layout),
    )

    def score(batch: CountBatch) -> list[np.ndarray]:
        counts = batch.matrices if layout is full else layout.arrange(batch.by_edge)
        estimates = (
            estimation.apply_own(own, counts, truth.shape)
            if own
            else estimation.MATRIX_ESTIMATORS[name](counts, layout)
        )
        prepared = extended.prepare(estimates)
        return [problem.distance(extended.pull_back(prepared, epsilon), truth) for epsilon in block["epsilon"]]

    return score


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    length = estimation.matrix_sample_complexity(
        states=results.states,
        pi_min=results.pi_min,
        lazy_gap=results.lazy_pseudo_gap,
        start_norm=results.start_norm,
        alpha=results.alpha,
        epsilon=results.epsilon,
        delta=results.delta,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name="Lemma 4.3's length, with c = 1")}


_EXTENSION = Axis(
    "extension",
    "What is done to the chain before it is observed, as a function of α.",
    "single",
    str,
    "lazy",
    choices=("lazy",),
    plugins="extensions",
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
    optional=True,
)
_OBSERVED = ("chain", "alpha", "extension")

KIND = Kind(
    name="transition-matrix",
    help="How long a lazy trajectory estimates the transition matrix within ε.",
    axes=(CHAIN, ALPHA, _EXTENSION, _ESTIMATOR, EPSILON, DELTA, LENGTH, REPLICATE),
    options=(START, SAMPLER),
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
        Variable("lazy_pseudo_gap", "Pseudo-spectral gap of the lazy chain", _OBSERVED),
    ),
    compute=compute,
    check=check_chains,
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    grain=16,
)
