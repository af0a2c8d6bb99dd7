"""Estimating π* in relative error through the α-lazy chain (Fried and Wolfer, Example 3.2(a) and Lemma 4.2)."""

from typing import TYPE_CHECKING, Any

from estimators import estimation, exact
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.protocol import Kind, Risk
from studies.simulation import aperiodic, lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study


def compute(block: Block) -> dict[str, Any]:
    # The lazy extension pulls an estimate back unchanged, since the lazy chain has the same π.
    values = inference.compare(block, estimation.PI_MIN_PROBLEM, estimation.PI_MIN_ESTIMATORS, "pi_min")
    lazy = lazy_chain(block)
    return values | {
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(lazy).value,
        "theory_gap": exact.pseudo_spectral_gap(aperiodic(lazy)).value,
    }


def check(study: Study) -> None:
    check_inference(study, estimation.PI_MIN_ESTIMATORS, "pi_min")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    gap, remark = inference.theory_scale(results, "theory_gap", results.lazy_pseudo_gap)
    length = estimation.pi_min_sample_complexity(
        pi_min=results.pi_min,
        lazy_gap=gap,
        alpha=results.alpha,
        epsilon=results.epsilon,
        delta=results.delta,
    )
    theory = length.assign_attrs(long_name=f"Lemma 4.2's length, with c = 1{remark}")
    return {"sample_complexity_theory": theory} | inference.known_coverage(results)


KIND = Kind(
    name="pi-min",
    help="How long a lazy trajectory estimates the least stationary probability within a relative error ε.",
    axes=inference.inference_axes(("frequency", "plug-in"), published=("hsu", "wolfer-kontorovich")),
    options=(START, SAMPLER, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the least stationary probability", "Relative error of the estimate"),
        PI_MIN,
        STATES,
        inference.LAZY_PSEUDO_GAP,
        inference.THEORY_GAP,
    ),
    compute=compute,
    check=check,
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    figures=inference.FIGURES,
    grain=16,
)
