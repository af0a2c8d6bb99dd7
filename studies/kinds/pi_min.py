"""Estimating π* in relative error through the α-lazy chain (Fried and Wolfer, Example 3.2(a) and Lemma 4.2)."""

from typing import TYPE_CHECKING, Any

from estimators import estimation, exact
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.figures import INTERVAL_FIGURES
from studies.inference import DRAWS, LAZY_PSEUDO_GAP, check_inference, compare, estimate_variables, inference_axes
from studies.protocol import Kind, Risk
from studies.simulation import lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block


def compute(block: Block) -> dict[str, Any]:
    # The lazy extension pulls an estimate back unchanged, since the lazy chain has the same π.
    values = compare(block, estimation.PI_MIN_PROBLEM, estimation.PI_MIN_ESTIMATORS, "pi_min")
    return values | {"lazy_pseudo_gap": exact.pseudo_spectral_gap(lazy_chain(block)).value}


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    length = estimation.pi_min_sample_complexity(
        pi_min=results.pi_min,
        lazy_gap=results.lazy_pseudo_gap,
        alpha=results.alpha,
        epsilon=results.epsilon,
        delta=results.delta,
    )
    return {"sample_complexity_theory": length.assign_attrs(long_name="Lemma 4.2's length, with c = 1")}


KIND = Kind(
    name="pi-min",
    help="How long a lazy trajectory estimates the least stationary probability within a relative error ε.",
    axes=inference_axes(("frequency", "plug-in"), published=("hsu", "wolfer-kontorovich")),
    options=(START, SAMPLER, DRAWS),
    variables=(
        *estimate_variables("Estimate of the least stationary probability", "Relative error of the estimate"),
        PI_MIN,
        STATES,
        LAZY_PSEUDO_GAP,
    ),
    compute=compute,
    check=check_inference(lambda: estimation.PI_MIN_ESTIMATORS, "pi_min"),
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    figures=INTERVAL_FIGURES,
    grain=16,
)
