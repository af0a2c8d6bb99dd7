"""Estimating the absolute gap and relaxation time of a reversible chain (Hsu, Kontorovich and Szepesvári)."""

import math
from typing import TYPE_CHECKING, Any

from estimators import estimation, exact
from estimators.errors import InputError
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.protocol import Kind, Risk, Variable
from studies.simulation import aperiodic, lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study


def compute(block: Block) -> dict[str, Any]:
    problem = estimation.Problem(exact.absolute_gap, estimation.ERRORS[block["error"]])
    gap = problem.parameter(lazy_chain(block))
    return inference.compare(block, problem, estimation.ABSOLUTE_GAP_ESTIMATORS, "absolute_gap") | {
        "lazy_absolute_gap": gap,
        "lazy_relaxation_time": 1 / gap if gap else math.inf,
        "theory_gap": problem.parameter(aperiodic(lazy_chain(block))),
        "error_scale": 1 if block["error"] == "absolute" else gap,
    }


def check(study: Study) -> None:
    check_inference(study, estimation.ABSOLUTE_GAP_ESTIMATORS, "absolute_gap")
    for chain in study.objects("chain"):
        if not exact.is_reversible(chain):
            raise InputError(f"{chain.name} is not reversible, which these estimators assume. Use pseudo-gap.")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    theory = inference.gap_theory(results, results.lazy_absolute_gap, scale=results.error_scale)
    return theory | inference.known_coverage(results)


KIND = Kind(
    name="spectral-gap",
    help="How long a lazy trajectory of a reversible chain estimates the lazy chain's absolute gap within ε.",
    axes=inference.inference_axes(("symmetrised", "plug-in"), published=("hsu", "wolfer-kontorovich")),
    options=(START, SAMPLER, inference.ERROR, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's absolute gap", "Error of the estimate"),
        Variable("lazy_absolute_gap", "Absolute spectral gap of the lazy chain", ("chain", "alpha")),
        Variable("lazy_relaxation_time", "Relaxation time of the lazy chain", ("chain", "alpha")),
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
