"""Estimating the absolute gap and relaxation time of a reversible chain (Hsu, Kontorovich and Szepesvári)."""

import math
from typing import TYPE_CHECKING

from estimators import estimation, exact
from estimators.errors import InputError
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.protocol import Values, Variable
from studies.simulation import lazy_chain
from studies.theory import (
    THEORY_GAP,
    aperiodic,
)

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study

_QUANTITY = "absolute_gap"


def compute(block: Block) -> Values:
    problem = estimation.Problem(exact.absolute_gap, block.method("error"))
    gap = problem.parameter(lazy_chain(block))
    return inference.compare(block, problem, _QUANTITY) | {
        "lazy_absolute_gap": gap,
        "lazy_relaxation_time": 1 / gap if gap else math.inf,
        "theory_gap": problem.parameter(aperiodic(lazy_chain(block))),
        "error_scale": 1 if block["error"] == "absolute" else gap,
    }


def check(study: Study) -> None:
    check_inference(study, _QUANTITY)
    for chain in study.objects("chain"):
        if not exact.is_reversible(chain):
            raise InputError(f"{chain.name} is not reversible, which these estimators assume. Use pseudo-gap.")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    theory = inference.gap_theory(results, results.lazy_absolute_gap, scale=results.error_scale)
    return theory | inference.known_coverage(results)


KIND = inference.inference_kind(
    name="spectral-gap",
    help="How long a lazy trajectory of a reversible chain estimates the lazy chain's absolute gap within ε.",
    axes=inference.inference_axes(
        _QUANTITY,
        ("symmetrised", "plug-in"),
        lambda: estimation.ABSOLUTE_GAP_ESTIMATORS,
        published=("hsu", "wolfer-kontorovich"),
    ),
    options=(START, SAMPLER, inference.ERROR, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's absolute gap", "Error of the estimate"),
        Variable("lazy_absolute_gap", "Absolute spectral gap of the lazy chain", ("chain", "alpha")),
        Variable("lazy_relaxation_time", "Relaxation time of the lazy chain", ("chain", "alpha")),
        THEORY_GAP,
        inference.ERROR_SCALE,
        STATES,
        PI_MIN,
    ),
    compute=compute,
    check=check,
    conclude=conclude,
)
