"""The k-cover time of Chan et al., the measure of sample complexity that Fried and Wolfer compare with."""

from typing import TYPE_CHECKING, Any

import numpy as np

from estimators import estimation, exact
from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH
from studies.axes import ALPHA, CHAIN, DELTA, LENGTH, PI_MIN, REPLICATE, START, STATES
from studies.figures import Figure
from studies.inference import LAZY_PSEUDO_GAP
from studies.protocol import Axis, Kind, Risk, Variable
from studies.simulation import check_chains, lazy_chain, start_of

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study

_MAX_SINGLE_STEPS = 1e10


def compute(block: Block) -> dict[str, Any]:
    lazy, times = lazy_chain(block), block.empty("cover_time")
    for row, visits in zip(times, block["visits"].tolist(), strict=True):
        stream = block.stream().child(visits)
        row[:] = estimation.cover_times(lazy, visits, stream=stream, replicates=block.replicates, start=start_of(block))
    return {
        "cover_time": times,
        "uncovered": times[:, None] > block["length"][:, None],
        "states": block["chain"].size,
        "pi_min": exact.stationary_law(block["chain"]).min(),
        "lazy_pseudo_gap": exact.pseudo_spectral_gap(lazy).value,
    }


def check(study: Study) -> None:
    check_chains(study)
    visits, moving = int(study.axes["visits"][-1]), 1 - study.axes["alpha"][-1]
    for chain in study.objects("chain"):
        law = exact.stationary_law(chain)
        if visits > MAX_LENGTH * law.min():
            raise InputError(f"{chain.name}: {visits:,} visits to its rarest state take over {MAX_LENGTH:.0e} steps.")
        # The last visits to the rarest state are waited for step by step, and so is each slow passage.
        stepped = estimation.stepped_visits(chain, visits) / law.min()
        if stepped > _MAX_SINGLE_STEPS or exact.spectral_gap(chain) * moving * _MAX_SINGLE_STEPS < 1:
            raise InputError(
                f"{chain.name} has a state too rare or too slow to reach: "
                f"a replicate would take over {_MAX_SINGLE_STEPS:.0e} single steps."
            )


def _check_visits(visits: int) -> None:
    if visits < 1:
        raise InputError(f"visits must be at least 1, not {visits}.")


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    scale = estimation.cover_time_scale(pi_min=results.pi_min, gap=results.lazy_pseudo_gap, visits=results.visits)
    length = scale * np.log(np.e / results.delta)
    return {
        "cover_time_mean_theory": scale.assign_attrs(long_name="Chan et al.'s bound, without its logarithms"),
        "sample_complexity_theory": length.assign_attrs(long_name="Chan et al.'s bound, times ln(e/δ)"),
    }


KIND = Kind(
    name="cover-time",
    help="How long a lazy trajectory takes to visit every state k times.",
    axes=(
        CHAIN,
        ALPHA,
        Axis("visits", "The number k of visits owed to every state.", "shared", int, "1,10,100", _check_visits),
        DELTA,
        LENGTH,
        REPLICATE,
    ),
    options=(START,),
    variables=(
        Variable(
            "cover_time",
            "Length of the lazy trajectory when every state has had its visits",
            ("chain", "alpha", "visits", "replicate"),
            "int64",
            "spread",
        ),
        Variable(
            "uncovered",
            "Whether some state still lacks visits",
            ("chain", "alpha", "visits", "length", "replicate"),
            "bool",
        ),
        STATES,
        PI_MIN,
        LAZY_PSEUDO_GAP,
    ),
    compute=compute,
    check=check,
    risk=Risk(("uncovered",), threshold=None),
    conclude=conclude,
    answer=("cover_time_mean", "sample_complexity"),
    figures=(
        Figure(
            "cover-time",
            "The mean time to visit every state k times, beside its bound.",
            "cover_time_mean",
            "Mean cover time",
            ("visits", "alpha"),
            beside={"cover_time_mean_theory": ""},
            log=True,
        ),
    ),
    grain=16,
)
