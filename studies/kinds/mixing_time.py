"""Estimating the mixing time of the α-lazy chain, by plug-in and by contraction (Wolfer, 2020)."""

import logging
import math
from typing import TYPE_CHECKING

from estimators import estimation, exact
from studies import inference
from studies.axes import PI_MIN, SAMPLER, START, STATES
from studies.inference_checks import check_inference, foreseeable
from studies.lags import LAST_LAG, MAX_LAG
from studies.protocol import Values, Variable
from studies.simulation import lazy_chain
from studies.theory import (
    LAZY_MIXING_TIME,
    LAZY_PSEUDO_GAP,
    THEORY_GAP,
    pseudo_gaps,
)
from studies.ties import TIE_LOSS, tie_verdicts

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain
    from studies.block import Block
    from studies.study import Study

_QUANTITY = "mixing_time"


def _tie_loss(chain: Chain, threshold: float) -> float:
    """The relative error of an estimate that noise keeps above ξ while d(t) equals it.

    A d(t) that never falls below ξ rests on a periodic chain's floor, which the fitted chain has exactly too.
    """
    time, later = (exact.mixing_time(chain, level) for level in (threshold, threshold * (1 - estimation.TIE)))
    return later / time - 1 if math.isfinite(later) else 0.0


def compute(block: Block) -> Values:
    lazy, threshold = lazy_chain(block), block["threshold"]
    problem = estimation.Problem(lambda chain: exact.mixing_time(chain, threshold), estimation.ERRORS["relative"])
    return {
        **inference.compare(block, problem, _QUANTITY),
        **pseudo_gaps(lazy),
        "lazy_mixing_time": problem.parameter(lazy),
        "tie_loss": [0.0 if name == "contraction" else _tie_loss(lazy, threshold) for name in block["estimator"]],
    }


def check(study: Study) -> None:
    check_inference(study, _QUANTITY)
    if list(study.axes["estimator"]) == ["contraction"]:
        return
    threshold = study.options["threshold"]
    for label, lazy in foreseeable(study):
        if (loss := _tie_loss(lazy, threshold)) >= study.axes["epsilon"][0]:
            wider = f", or an ε above {loss:.3g}" if loss < 1 else ""
            logging.getLogger("lazychain").warning(
                f"{label} has a tie: d({exact.mixing_time(lazy, threshold):.0f}) is exactly the threshold "
                f"{threshold:g}, so noise decides the estimate at every length. "
                f"Use another threshold, such as {0.9 * threshold:.3g}{wider}."
            )


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    theory = inference.gap_theory(results, results.lazy_pseudo_gap, scale=results.lazy_pseudo_gap)
    return theory | tie_verdicts(results) | inference.known_coverage(results)


KIND = inference.inference_kind(
    name="mixing-time",
    help="How long a lazy trajectory estimates the lazy chain's mixing time within a relative error ε.",
    axes=inference.inference_axes(
        _QUANTITY,
        ("plug-in", "contraction"),
        lambda: estimation.MIXING_TIME_ESTIMATORS,
        published=("contraction", "hsu"),
    ),
    options=(START, SAMPLER, inference.THRESHOLD, MAX_LAG, inference.DRAWS),
    variables=(
        *inference.estimate_variables("Estimate of the lazy chain's mixing time", "Relative error, from the target"),
        Variable("target", "The lazy chain's mixing time; for contraction, 1/(1 - κ_gen)", inference.BY_TARGET),
        LAST_LAG,
        TIE_LOSS,
        LAZY_MIXING_TIME,
        LAZY_PSEUDO_GAP,
        THEORY_GAP,
        STATES,
        PI_MIN,
    ),
    compute=compute,
    check=check,
    conclude=conclude,
)
