"""Coupling from the past (Propp and Wilson): how far back it must look, against the mixing time."""

from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from estimators import exact, perfect
from estimators.perfect.names import Coupling, check_cap
from studies.axes import ALPHA, CHAIN, REPLICATE, STATES
from studies.figures import Figure
from studies.protocol import Axis, Kind, Option, Values, Variable
from studies.simulation import check_chains, lazy_chain

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block

_COUPLING_HELP = "independent: a random number for each state, which always coalesces; shared: one for all states."


def compute(block: Block) -> Values:
    lazy = lazy_chain(block)
    times = perfect.coalescence_times(
        lazy,
        stream=block.stream(),
        replicates=block.replicates,
        coupling=block["coupling"],
        max_steps=block["max_look_back"],
    )
    return {
        "coalescence_time": times,
        "coalesced": times <= block["max_look_back"],
        "mixing_time": exact.mixing_time(lazy),
        "states": lazy.size,
    }


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    mixing_time = results.mixing_time.where(results.mixing_time < float("inf"))
    return {
        "ratio": (results.coalescence_time_mean / mixing_time).assign_attrs(
            long_name="Mean coalescence time over mixing time"
        ),
        "ratio_error": (results.coalescence_time_mean_error / mixing_time).assign_attrs(
            long_name="Standard error of that ratio"
        ),
    }


KIND = Kind(
    name="cftp",
    help="How far back coupling from the past must look, against the mixing time.",
    axes=(
        CHAIN,
        ALPHA,
        Axis("coupling", _COUPLING_HELP, "single", str, "independent", choices=get_args(Coupling)),
        replace(REPLICATE, help="Independent couplings for each point of the grid."),
    ),
    options=(Option("max_look_back", "Steps after which a coalescence time is left unknown.", int, 10**7, check_cap),),
    variables=(
        Variable(
            "coalescence_time",
            "Least look-back from which the walks from all states have met",
            ("chain", "alpha", "coupling", "replicate"),
            summary="spread",
        ),
        Variable(
            "coalesced",
            "Whether the walks met within the cap",
            ("chain", "alpha", "coupling", "replicate"),
            "bool",
            summary="rate",
        ),
        Variable("mixing_time", "Mixing time of the lazy chain, at 1/4", ("chain", "alpha")),
        STATES,
    ),
    compute=compute,
    check=check_chains,
    conclude=conclude,
    answer=("coalescence_time_mean", "mixing_time", "ratio", "coalesced_rate"),
    figures=(
        Figure(
            "coalescence",
            "How far back coupling from the past looks, beside the mixing time.",
            "coalescence_time_mean",
            "Steps",
            ("chain",),
            beside={"mixing_time": "Mixing time"},
            legend="Mean coalescence time",
            log=True,
        ),
        Figure(
            "ratio",
            "The mean coalescence time over the mixing time.",
            "ratio",
            "Coalescence time / mixing time",
            ("states",),
            log=True,
        ),
    ),
)
