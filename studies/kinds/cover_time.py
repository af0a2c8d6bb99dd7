"""The k-cover time of Chan et al., the measure of sample complexity that Fried and Wolfer compare with."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from estimators import estimation, exact
from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH
from studies.axes import ALPHA, CHAIN, DELTA, LENGTH, PI_MIN, REPLICATE, START, STATES
from studies.figures import Figure
from studies.protocol import Axis, Kind, Risk, Values, Variable
from studies.simulation import chain_facts, check_chains, lazy_chain, start_of
from studies.theory import (
    LAZY_PSEUDO_GAP,
    THEORY_GAP,
    pseudo_gaps,
    theory_scale,
)

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study

_MAX_SINGLE_STEPS = 1e10
_WORST = "worst"


def compute(block: Block) -> Values:
    lazy, lengths = lazy_chain(block), block["length"].tolist()
    times, uncovered, starts = (block.empty(name) for name in ("cover_time", "uncovered", "start_state"))
    for row, visits in enumerate(block["visits"].tolist()):
        stream = block.stream().child(visits)
        times_from = partial(estimation.cover_times, lazy, visits, stream=stream, replicates=block.replicates)
        if block["start"] == _WORST and block.edition > 1:  # Before, that could only be a state's label.
            worst = estimation.worst_starts(lazy, visits)
            by_length = [worst.for_length(length) for length in lengths]
            by_start = {start: times_from(start=start) for start in {worst.for_mean, *by_length}}
            times[row], starts[row] = by_start[worst.for_mean], worst.for_mean
            uncovered[row] = [by_start[start] > length for start, length in zip(by_length, lengths, strict=True)]
        else:
            start = start_of(block)
            times[row], starts[row] = times_from(start=start), start if isinstance(start, int) else np.nan
            uncovered[row] = times[row] > block["length"][:, None]
    return {
        "cover_time": times,
        "uncovered": uncovered,
        "start_state": starts,
        **chain_facts(block["chain"]),
        **pseudo_gaps(lazy),
    }


def check(study: Study) -> None:
    check_chains(study, start_words=[_WORST])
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
    gap, remark = theory_scale(results, THEORY_GAP, results.lazy_pseudo_gap)
    scale = estimation.cover_time_scale(pi_min=results.pi_min, gap=gap, visits=results.visits)
    length = scale * np.log(np.e / results.delta)
    return {
        "cover_time_mean_theory": scale.assign_attrs(long_name=f"Chan et al.'s bound, without its logarithms{remark}"),
        "sample_complexity_theory": length.assign_attrs(long_name=f"Chan et al.'s bound, times ln(e/δ){remark}"),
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
    options=(
        replace(
            START,
            help='A state\'s label, "stationary", or "worst": the state from which covering takes longest.',
            default=_WORST,
            formerly={1: None},
        ),
    ),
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
        Variable(
            "start_state", "Position of the state from which the cover time is taken", ("chain", "alpha", "visits")
        ),
        STATES,
        PI_MIN,
        LAZY_PSEUDO_GAP,
        THEORY_GAP,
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
