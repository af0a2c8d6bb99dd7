"""Estimating the mixing time of the α-lazy chain, by plug-in and by contraction (Wolfer, 2020)."""

from typing import TYPE_CHECKING, Any

from estimators import estimation, exact
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.figures import INTERVAL_FIGURES
from studies.protocol import Kind, Risk, Variable
from studies.simulation import lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block


def compute(block: Block) -> dict[str, Any]:
    lazy, threshold = lazy_chain(block), block["threshold"]
    problem = estimation.Problem(lambda chain: exact.mixing_time(chain, threshold), estimation.ERRORS["relative"])
    return inference.compare(block, problem, estimation.MIXING_TIME_ESTIMATORS, "mixing_time") | {
        "lazy_mixing_time": problem.parameter(lazy),
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(lazy).value,
    }


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    return inference.gap_theory(results, results.lazy_pseudo_gap, scale=results.lazy_pseudo_gap)


KIND = Kind(
    name="mixing-time",
    help="How long a lazy trajectory estimates the lazy chain's mixing time within a relative error ε.",
    axes=inference.inference_axes(("plug-in", "contraction"), published=("contraction", "hsu")),
    options=(START, SAMPLER, inference.THRESHOLD, inference.MAX_LAG, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's mixing time", "Relative error, from the target"),
        Variable("target", "The lazy chain's mixing time; for contraction, 1/(1 - κ_gen)", inference.BY_TARGET),
        inference.LAZY_MIXING_TIME,
        inference.LAZY_PSEUDO_GAP,
        STATES,
        PI_MIN,
    ),
    compute=compute,
    check=inference.check_inference(lambda: estimation.MIXING_TIME_ESTIMATORS, "mixing_time"),
    risk=Risk(),
    conclude=conclude,
    answer=("sample_complexity",),
    figures=INTERVAL_FIGURES,
    grain=16,
)
