"""Estimating π* in relative error through the α-lazy chain (Fried and Wolfer, Example 3.2(a) and Lemma 4.2)."""

from functools import partial
from typing import TYPE_CHECKING

from estimators import estimation
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.protocol import Values
from studies.simulation import lazy_chain
from studies.theory import (
    LAZY_PSEUDO_GAP,
    THEORY_GAP,
    pseudo_gaps,
    theory_scale,
)

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block

_QUANTITY = "pi_min"


def compute(block: Block) -> Values:
    # The lazy extension pulls an estimate back unchanged, since the lazy chain has the same π.
    return inference.compare(block, estimation.PI_MIN_PROBLEM, _QUANTITY) | pseudo_gaps(lazy_chain(block))


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    gap, remark = theory_scale(results, THEORY_GAP, results.lazy_pseudo_gap)
    length = estimation.pi_min_sample_complexity(
        pi_min=results.pi_min,
        lazy_gap=gap,
        alpha=results.alpha,
        epsilon=results.epsilon,
        delta=results.delta,
    )
    theory = length.assign_attrs(long_name=f"Lemma 4.2's length, with c = 1{remark}")
    return {"sample_complexity_theory": theory} | inference.known_coverage(results)


KIND = inference.inference_kind(
    name="pi-min",
    help="How long a lazy trajectory estimates the least stationary probability within a relative error ε.",
    axes=inference.inference_axes(
        _QUANTITY,
        ("frequency", "plug-in"),
        lambda: estimation.PI_MIN_ESTIMATORS,
        published=("hsu", "wolfer-kontorovich"),
    ),
    options=(START, SAMPLER, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the least stationary probability", "Relative error of the estimate"),
        PI_MIN,
        STATES,
        LAZY_PSEUDO_GAP,
        THEORY_GAP,
    ),
    compute=compute,
    check=partial(check_inference, quantity=_QUANTITY),
    conclude=conclude,
)
