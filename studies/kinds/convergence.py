"""The exact distance to stationarity against time, beside the classical bounds (Brémaud, chapter 6)."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from estimators import exact
from estimators.errors import InputError
from studies.axes import ALPHA, CHAIN, EPSILON
from studies.figures import Figure
from studies.protocol import Axis, Kind, Values, Variable
from studies.simulation import lazy_chain

if TYPE_CHECKING:
    from studies.block import Block
    from studies.study import Study

_SANDWICHES = ("relaxation_lower", "relaxation_upper", "pseudo_spectral_lower", "pseudo_spectral_upper")


def check_time(time: int) -> None:
    if time < 0:
        raise InputError(f"time must be at least 0, not {time}.")


def check(study: Study) -> None:
    for chain in study.objects("chain"):
        if chain.size > exact.MAX_POWER_STATES:
            raise InputError(
                f"{chain.name} has {chain.size:,} states; the limit for exact distances is {exact.MAX_POWER_STATES:,}."
            )
        if len(exact.structure(chain).periods) > 1:
            exact.require_irreducible(chain)


def compute(block: Block) -> Values:
    chain, times, thresholds = lazy_chain(block), block["time"], block["epsilon"].tolist()
    curves = exact.distance_curves(chain, times)
    mixing = exact.mixing_times(chain, [(epsilon, average) for average in (False, True) for epsilon in thresholds])
    results: Values = {
        "distance": curves.worst,
        "average_distance": curves.average,
        "chi_square": np.asarray(curves.chi_square),
        "mixing_time": mixing[: len(thresholds)],
        "average_mixing_time": mixing[len(thresholds) :],
    }
    if not exact.is_irreducible(chain):
        return results | dict.fromkeys(("distance_bound", "chi_square_bound", *_SANDWICHES), np.nan)
    ends = [[(bound.low, bound.high) for bound in exact.mixing_bounds(chain, epsilon)] for epsilon in thresholds]
    results |= zip(_SANDWICHES, np.array(ends, float).reshape(-1, len(_SANDWICHES)).T, strict=True)
    return results | {
        "distance_bound": np.transpose([exact.distance_bound(chain, times, name) for name in block["bound"]]),
        "chi_square_bound": exact.chi_square_bound(chain, times),
    }


_BY_TIME, _BY_THRESHOLD = ("chain", "alpha", "time"), ("chain", "alpha", "epsilon")

KIND = Kind(
    name="convergence",
    help="The exact distance to stationarity against time, beside every bound on it.",
    axes=(
        CHAIN,
        ALPHA,
        replace(EPSILON, help="The distance at which the chain counts as mixed.", default="0.25"),
        Axis("time", "Steps of the lazy chain.", "shared", int, "1,2,4,8,16,32,64,128,256,512,1024", check_time),
        Axis(
            "bound",
            "Bounds on the distance: eigenvalue is a lower bound, and the others are upper bounds.",
            "shared",
            str,
            ",".join(exact.DISTANCE_BOUNDS),
            choices=exact.DISTANCE_BOUNDS,
        ),
    ),
    variables=(
        Variable("distance", "Total variation from π, from the worst start", _BY_TIME),
        Variable("average_distance", "Total variation from π, from a start drawn from π", _BY_TIME),
        Variable("distance_bound", "Bound on the distance from the worst start", (*_BY_TIME, "bound")),
        Variable("chi_square", "χ² divergence from π, from the worst start", _BY_TIME),
        Variable("chi_square_bound", "Upper bound on the χ² divergence", _BY_TIME),
        Variable("mixing_time", "First time with a distance within ε", _BY_THRESHOLD),
        Variable("average_mixing_time", "First time with an average distance within ε", _BY_THRESHOLD),
        Variable("relaxation_lower", "Lower bound on the mixing time by the absolute gap", _BY_THRESHOLD),
        Variable("relaxation_upper", "Upper bound on the mixing time by the absolute gap", _BY_THRESHOLD),
        Variable("pseudo_spectral_lower", "Lower bound on the mixing time by the pseudo-spectral gap", _BY_THRESHOLD),
        Variable("pseudo_spectral_upper", "Upper bound on the mixing time by the pseudo-spectral gap", _BY_THRESHOLD),
    ),
    compute=compute,
    check=check,
    answer=("mixing_time", "average_mixing_time", *_SANDWICHES),
    figures=(
        Figure(
            "convergence",
            "The exact distance from the worst start, and the bounds on it. Only eigenvalue is a lower bound.",
            "distance",
            "Total variation distance",
            ("time",),
            ("bound",),
            {"distance_bound": "Upper bounds, but eigenvalue: lower"},
            "Exact",
            log=True,
            limits=(1e-6, 10),
        ),
        Figure(
            "average",
            "The distance from the worst start, and from a start drawn from π.",
            "distance",
            "Total variation distance",
            ("time",),
            beside={"average_distance": "Start drawn from π"},
            legend="Worst start",
            log=True,
            limits=(1e-6, 1),
        ),
        Figure(
            "chi-square",
            "The χ² divergence from the worst start, and its bound.",
            "chi_square",
            "χ² divergence",
            ("time",),
            beside={"chi_square_bound": "Upper bound"},
            legend="Exact",
            log=True,
            limits=(1e-8, 1e12),
        ),
        Figure(
            "mixing",
            "The mixing time, between the bounds that the absolute gap gives.",
            "mixing_time",
            "Mixing time",
            ("chain",),
            beside={"relaxation_upper": "Upper bound", "relaxation_lower": "Lower bound"},
            legend="Exact",
            log=True,
        ),
    ),
)
