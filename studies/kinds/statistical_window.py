"""Testing for the initial law of a chain from n samples taken after t steps (Berthet and Kanade)."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from estimators import windows
from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH
from studies.axes import ALPHA, CHAIN, DELTA, REPLICATE
from studies.figures import Figure
from studies.protocol import Axis, Input, InputType, Kind, Option, Risk, Values, Variable

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain, Reading
    from estimators.windows.load import PairLike
    from estimators.windows.pairs import Scale
    from studies.block import Block
    from studies.study import Study


def compute(block: Block) -> Values:
    chain, times, sizes = block["chain"], block["time"].tolist(), block["samples"].tolist()
    posed = _pose(chain, chain.labels, block["pair"], block["alpha"], block["centre"], block["scale"])
    values = block.empty_over("time")
    stream, problem, reversible = block.stream(), posed.problem, posed.problem.reversible
    for row, time in enumerate(times):
        laws = posed.at(time)
        for column, samples in enumerate(sizes):
            misses = laws.misses(samples, stream=stream.child(time, samples), replicates=block.replicates)
            values["miss_first"][row, column], values["miss_second"][row, column] = misses
        values["risk_exact"][row] = laws.exact_errors(sizes).max(axis=0)
        least = values["least_samples_exact"][:, row] = [posed.least_samples(time, delta) for delta in block["delta"]]
        values["sample_complexity_exact"][:, row] = (
            least if block.edition == 1 else [posed.exact_complexity(time, delta) for delta in block["delta"]]
        )
        values["log_exponent"][row] = laws.log_exponent
        values["log_distance"][row] = laws.log_distance(problem.stationary) if reversible else np.nan
    return {
        **values,
        "log_window": problem.modes.log_window(times) if reversible else np.nan,
        "statistical_time_theory": problem.statistical_time(sizes) if reversible else np.nan,
        "eigenvalue": problem.lasting_eigenvalue,
        "ratio_bound": problem.ratio_bound,
    }


class _Posed:
    """A problem, with what its blocks have in common."""

    def __init__(self, problem: windows.Problem) -> None:
        self.problem = problem
        self.at = at = lru_cache(maxsize=256)(problem.at)
        self.least_samples = cache(lambda time, delta: at(time).least_samples(delta))
        self.exact_complexity = cache(lambda time, delta: at(time).exact_sample_complexity(delta))


@lru_cache(maxsize=2)
def _pose(chain: Chain, labels: object, pair: windows.NamedPair, alpha: float, centre: float, scale: Scale) -> _Posed:
    """``labels`` is there for the cache, since chains compare by matrix alone."""
    return _Posed(windows.pose(chain, pair, alpha=alpha, centre=centre, scale=scale))


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    distance, exponent, delta = results.log_distance, results.log_exponent, results.delta
    theorem = distance, results.ratio_bound, delta
    time, low, high = _statistical_time(results)
    with np.errstate(over="ignore"):
        derived = {
            "sample_complexity_theory": (windows.inverse_distance(distance), "1/D_t, the scale of the complexity"),
            "hellinger_sufficient": (windows.sufficient_samples(exponent, delta), "Samples that always suffice"),
            "hellinger_necessary": (windows.necessary_samples(exponent, delta), "Samples that every test needs"),
            "theorem_6": (windows.theorem_6_samples(*theorem), "Samples that suffice by Theorem 6"),
            "theorem_7": (windows.theorem_7_samples(*theorem), "Samples that leave an error of 1/2 - δ by Theorem 7"),
            "window": (np.exp(results.log_window), "Samples that the fastest mode needs over those of the slowest"),
            "statistical_time": (time, "Last time up to which the measured risk is under δ"),
            "statistical_time_low": (low, "Lower confidence limit of the statistical time"),
            "statistical_time_high": (high, "Upper confidence limit of the statistical time"),
        }
    summaries = {name: values.drop_attrs().assign_attrs(long_name=text) for name, (values, text) in derived.items()}
    if "least_samples_exact" in results:  # Without it, the store's exact figure is only the first crossing.
        results = results.assign(_exact_complexity(results))
    return summaries | _settled_complexity(results)


def _exact_complexity(results: xr.Dataset) -> dict[str, xr.DataArray]:
    """A tooth of the risk can be too small to measure, or lie between the sizes tried. The exact figure knows it.

    So it is the estimate wherever the simulation has reached it, and the bounds move out to hold it.
    """
    exact, sizes, verdict = results.sample_complexity_exact, results.samples, results.sample_complexity_verdict
    low, high = results.sample_complexity_low, results.sample_complexity_high
    below, above = sizes.where(sizes < exact).max("samples"), sizes.where(sizes >= exact).min("samples")
    known, inside = np.isfinite(exact), below.notnull() & above.notnull()
    measured = verdict.isin(["bracketed", "found", "not monotone"])
    open_ = verdict.isin(["below grid", "below range", "precision not reached"])
    replaced = known & (measured | (open_ & below.notnull()))
    changed = {
        "sample_complexity": results.sample_complexity.where(~replaced, exact),
        "sample_complexity_low": low.where(~(known & (low >= exact)), below),
        "sample_complexity_high": high.where(~(known & (high < exact)), above),
        "sample_complexity_verdict": verdict.where(~(replaced & ~(measured & inside)), "exact"),
    }
    return {name: values.assign_attrs(results[name].attrs) for name, values in changed.items()}


def _settled_complexity(results: xr.Dataset) -> dict[str, xr.DataArray]:
    """What a grid alone leaves open: no number of samples passes an impossible test, and none is below 1."""
    possible = results.log_exponent != -np.inf
    single = (results.sample_complexity_verdict == "below grid") & (results.samples[0].item() == 1)
    changes = {"": (1.0, np.inf), "_low": (0.0, np.inf), "_verdict": ("one sample", "impossible")}
    settled = {"sample_complexity_high": results.sample_complexity_high.where(possible, np.inf)}
    for suffix, (if_single, if_impossible) in changes.items():
        name = f"sample_complexity{suffix}"
        settled[name] = results[name].where(~single, if_single).where(possible, if_impossible)
    return {name: values.assign_attrs(results[name].attrs) for name, values in settled.items()}


def _statistical_time(results: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """The last time before the risk first reaches δ, unknown unless the grid brackets it, and its limits."""

    def last_within(risk: xr.DataArray) -> xr.DataArray:
        return results.time.where((~(risk < results.delta)).cumsum("time") == 0).max("time")

    order = [name for name in (*results.risk.dims, "delta") if name != "time"]
    finished = results.risk.notnull().all("time")
    time = last_within(results.risk).where((results.risk >= results.delta).any("time"))
    high = (results.time - 1.0).where(results.risk_low >= results.delta, np.inf).min("time")
    time, low, high = (
        values.where(finished).transpose(*order) for values in (time, last_within(results.risk_high), high)
    )
    return time, low, high.where(high >= 0)


def check(study: Study) -> None:
    pairs = list(study.objects("pair"))
    for chain in study.objects("chain"):
        windows.check_chain(chain)
        for pair in pairs:
            pair.check(chain)


def _check_samples(samples: int) -> None:
    if not 1 <= samples <= MAX_LENGTH:
        raise InputError(f"samples must lie between 1 and {MAX_LENGTH:.0e}, not {samples:g}.")


def _load_pairs(source: PairLike, reading: Reading) -> list[Input]:
    return [
        Input(
            pair.name,
            pair.identity,
            {"laws": np.empty(0) if pair.laws is None else pair.laws.ravel()},
            {"spec": pair.spec, "states": pair.states, "notes": pair.notes},
        )
        for pair in windows.load_pairs(source, reading)
    ]


def _restore_pair(value: Input) -> windows.NamedPair:
    spec, states = value.details["spec"], value.details["states"]
    laws = None if spec else value.arrays["laws"].reshape(2, -1)
    return windows.NamedPair(value.label, spec, laws, tuple(states) if states else None)


PAIR = Axis(
    "pair",
    "Two initial laws: slowest, fastest, extremes (both), eigenvector:index=I, points:a=STATE,b=STATE, or a file.",
    "single",
    str,
    "extremes",
    inputs=InputType(_load_pairs, _restore_pair, families=lambda: windows.FAMILIES),
)
TIME = Axis(
    "time",
    "Steps t of the lazy chain before a sample is taken.",
    "shared",
    int,
    "0..8",
    lambda t: windows.check_time(t),
)
SAMPLES = Axis("samples", "Independent samples n that the test sees.", "shared", int, "1:1e12:49", _check_samples)
CENTRE = Option(
    "centre",
    "Share η by which each law is mixed with the average of both and π (Definition 9).",
    float,
    0.0,
    lambda eta: windows.check_centring(eta),
)
SCALE = Option(
    "scale",
    "Whether slowest and fastest each have their own size, or share one and so start equally far apart.",
    Literal["own", "shared"],
    "own",
    formerly={1: "shared"},
)
_PAIR = ("chain", "alpha", "pair")
_TRIAL = (*_PAIR, "time", "samples", "replicate")

KIND = Kind(
    name="statistical-window",
    help="How many samples tell two initial laws apart after t steps of a chain.",
    axes=(
        *(CHAIN, ALPHA, PAIR, replace(DELTA, role="shared"), TIME, SAMPLES),
        replace(REPLICATE, help="Trials of the test under each law, for each point of the grid."),
    ),
    options=(CENTRE, SCALE),
    variables=(
        Variable("miss_first", "Whether the test errs when the first law is true", _TRIAL, "bool", "rate"),
        Variable("miss_second", "Whether the test errs when the second law is true", _TRIAL, "bool", "rate"),
        Variable("risk_exact", "The larger chance of error, where the likelihood ratio has two values", _TRIAL[:-1]),
        Variable(
            "sample_complexity_exact",
            "Samples from which the risk stays within δ, where the likelihood ratio has two values",
            (*_PAIR, "delta", "time"),
        ),
        Variable(
            "least_samples_exact",
            "Samples at which the risk is first within δ, where the likelihood ratio has two values",
            (*_PAIR, "delta", "time"),
        ),
        Variable("log_distance", "Natural logarithm of the decaying distance D_t", (*_PAIR, "time")),
        Variable("log_exponent", "Natural logarithm of B, minus the log of the Hellinger affinity", (*_PAIR, "time")),
        Variable("log_window", "Natural logarithm of the window", ("chain", "alpha", "time")),
        Variable("statistical_time_theory", "Time at which n·D_t falls to 1", (*_PAIR, "samples")),
        Variable("eigenvalue", "Largest eigenvalue, in absolute value, with a part in D_t", _PAIR),
        Variable("ratio_bound", "Bound ε on the likelihood ratios of the initial laws and π", _PAIR),
    ),
    compute=compute,
    check=check,
    risk=Risk(("miss_first", "miss_second"), threshold=None, along="samples", independent=True),
    conclude=conclude,
    answer=("sample_complexity", "sample_complexity_exact", "hellinger_sufficient"),
    figures=(
        Figure(
            "window",
            "The samples that tell each pair apart, against time. The window is the fan between the pairs.",
            "sample_complexity",
            "Samples needed",
            ("time",),
            ("pair",),
            {"sample_complexity_exact": "Exact", "hellinger_sufficient": "Hellinger bound"},
            log=True,
            limits=(1, 1e18),
        ),
        Figure(
            "risk-map", "The larger chance of error.", "risk", "Risk", ("samples",), ("time",), limits=(0, 1), heat=True
        ),
    ),
    grain=250,
)
