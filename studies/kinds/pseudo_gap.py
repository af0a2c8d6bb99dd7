"""Estimating the pseudo-spectral gap of the α-lazy chain (Fried and Wolfer, Example 3.4)."""

from typing import TYPE_CHECKING, Any

from estimators import estimation, exact
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.lags import LAST_LAG, MAX_LAG
from studies.protocol import Kind, Risk, Variable
from studies.simulation import aperiodic, lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study


def compute(block: Block) -> dict[str, Any]:
    problem = estimation.Problem(
        lambda chain: exact.pseudo_spectral_gap(chain).value, estimation.ERRORS[block["error"]]
    )
    values = inference.compare(block, problem, estimation.PSEUDO_GAP_ESTIMATORS, "pseudo_spectral_gap")
    gap = problem.parameter(lazy_chain(block))
    return values | {
        "lazy_pseudo_gap": gap,
        "theory_gap": problem.parameter(aperiodic(lazy_chain(block))),
        "error_scale": 1 if block["error"] == "absolute" else gap,
    }


def check(study: Study) -> None:
    check_inference(study, estimation.PSEUDO_GAP_ESTIMATORS, "pseudo_spectral_gap")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    theory = inference.gap_theory(results, results.lazy_pseudo_gap, scale=results.error_scale)
    return theory | inference.known_coverage(results)


KIND = Kind(
    name="pseudo-gap",
    help="How long a lazy trajectory estimates the lazy chain's pseudo-spectral gap within ε.",
    axes=inference.inference_axes(("plug-in", "skipped", "amplified", "dilation"), published=("wolfer-kontorovich",)),
    options=(START, SAMPLER, inference.ERROR, MAX_LAG, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's gap", "Error of the estimate, from its target"),
        Variable("target", "The lazy chain's pseudo-spectral gap; for dilation, its dilated gap", inference.BY_TARGET),
        LAST_LAG,
        inference.LAZY_PSEUDO_GAP,
        inference.THEORY_GAP,
        inference.ERROR_SCALE,
        STATES,
        PI_MIN,
    ),
    compute=compute,
    check=check,
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    figures=inference.FIGURES,
    grain=16,
)
