"""Estimating the pseudo-spectral gap of the α-lazy chain (Fried and Wolfer, Example 3.4)."""

from functools import partial
from typing import TYPE_CHECKING

from estimators import estimation, exact
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference
from studies.lags import LAST_LAG, MAX_LAG
from studies.protocol import Values, Variable
from studies.simulation import lazy_chain
from studies.theory import (
    LAZY_PSEUDO_GAP,
    THEORY_GAP,
    pseudo_gaps,
)

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block

_QUANTITY = "pseudo_spectral_gap"


def compute(block: Block) -> Values:
    problem = estimation.Problem(lambda chain: exact.pseudo_spectral_gap(chain).value, block.method("error"))
    values = inference.compare(block, problem, _QUANTITY) | pseudo_gaps(lazy_chain(block))
    return values | {"error_scale": 1 if block["error"] == "absolute" else values["lazy_pseudo_gap"]}


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    theory = inference.gap_theory(results, results.lazy_pseudo_gap, scale=results.error_scale)
    return theory | inference.known_coverage(results)


KIND = inference.inference_kind(
    name="pseudo-gap",
    help="How long a lazy trajectory estimates the lazy chain's pseudo-spectral gap within ε.",
    axes=inference.inference_axes(
        _QUANTITY,
        ("plug-in", "skipped", "amplified", "dilation"),
        lambda: estimation.PSEUDO_GAP_ESTIMATORS,
        published=("wolfer-kontorovich",),
    ),
    options=(START, SAMPLER, inference.ERROR, MAX_LAG, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's gap", "Error of the estimate, from its target"),
        Variable("target", "The lazy chain's pseudo-spectral gap; for dilation, its dilated gap", inference.BY_TARGET),
        LAST_LAG,
        LAZY_PSEUDO_GAP,
        THEORY_GAP,
        inference.ERROR_SCALE,
        STATES,
        PI_MIN,
    ),
    compute=compute,
    check=partial(check_inference, quantity=_QUANTITY),
    conclude=conclude,
)
