"""Estimating M from a trajectory of its α-lazy version (Fried and Wolfer, Example 3.2(b) and Lemma 4.3)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from estimators import estimation, exact, samplers
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, REPLICATE, SAMPLER, START
from studies.protocol import Kind, Risk, Variable
from studies.simulation import check_chains, lazy_chain, lazy_counts, start_of

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block


def compute(block: Block) -> dict[str, Any]:
    chain, alpha, lazy = block["chain"], block["alpha"], lazy_chain(block)
    layout = estimation.RowLayout.of(lazy)
    problem = estimation.transition_matrix_problem(layout)
    extension = estimation.lazy_matrix_extension(alpha, layout)
    truth = problem.parameter(chain)
    loss, used = block.empty("loss"), block.empty("real_samples")
    for batch in lazy_counts(block, entries_per_replicate=truth.size):
        lazy_estimate = estimation.empirical_matrix(layout.arrange(batch.by_edge), layout)
        estimates = extension.pull_back(lazy_estimate, block["epsilon"])
        for row, estimate in enumerate(estimates):
            loss[row, batch.length_index, batch.rows] = problem.distance(estimate, truth)
        used[batch.length_index, batch.rows] = samplers.real_samples(chain, batch, alpha=alpha, stream=block.stream())
    stationary, start = exact.stationary_law(chain), start_of(block)
    return {
        "loss": loss,
        "real_samples": used,
        "states": chain.size,
        "pi_min": stationary.min(),
        "start_norm": np.sqrt(np.sum(start**2 / stationary) if np.ndim(start) else 1 / stationary[start]),
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(lazy).value,
    }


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


KIND = Kind(
    name="transition-matrix",
    help="How long a lazy trajectory estimates the transition matrix within ε.",
    axes=(CHAIN, ALPHA, EPSILON, DELTA, LENGTH, REPLICATE),
    options=(START, SAMPLER),
    variables=(
        Variable(
            "loss",
            "Largest ℓ1 distance between a row of the estimate and that of the chain",
            ("chain", "alpha", "epsilon", "length", "replicate"),
            summary="spread",
        ),
        Variable(
            "real_samples",
            "States of the original chain that the lazy trajectory used",
            ("chain", "alpha", "length", "replicate"),
            "int64",
            summary="mean",
        ),
        Variable("states", "Number of states", ("chain",), "int64"),
        Variable("pi_min", "Least stationary probability", ("chain",)),
        Variable("start_norm", "Norm of the starting law over the stationary law, in ℓ2(π)", ("chain",)),
        Variable("lazy_pseudo_gap", "Pseudo-spectral gap of the lazy chain", ("chain", "alpha")),
    ),
    compute=compute,
    check=check_chains,
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    grain=16,
)
