"""Everything exact about one chain, as plain data, with the reason for each value that is infinite or unknown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from estimators import exact
from estimators.chains.chain import Chain
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.distances import check_threshold, check_times
from estimators.exact.quantities import MAX_POWER_STATES, limited

MAX_SPECTRUM_STATES = 2048
"""Past this, a report leaves out the whole spectrum, all hitting times, and the bounds from paths and cuts."""

_GAPS = ("spectral_gap", "absolute_gap", "pseudo_spectral_gap")
_TIMES = ("mixing_time", "average_mixing_time")


def analyze(
    chain: Any,
    *,
    threshold: float = 0.25,
    times: Sequence[int] | None = None,
    targets: Sequence[object] = (),
    matrices: bool = False,
) -> dict[str, Any]:
    """What ``lazychain analyze`` prints. ``None`` marks what does not apply, and NaN what is unresolved.

    ``times`` are those of the curves; by default, powers of 2 to past the mixing time. ``targets`` adds the
    hitting times of a set of states, and ``matrices`` adds the results that are d by d. If the chain was estimated
    at a ``lag``, its implied timescales count observations, and all other times count steps of that many.
    """
    chain, threshold = as_chain(chain), float(check_threshold(threshold))
    # What may be refused goes first.
    asked: dict[str, Any] = {"hitting_times_to_targets": exact.hitting_times(chain, targets)} if len(targets) else {}
    if matrices or times is not None:
        limited(chain, "matrices" if matrices else "distances to stationarity")
    steps = None if times is None else check_times(times)
    report = _structure(chain) | _speed(chain, threshold) | _passage(chain) | asked
    report["bounds"] = [asdict(bound) for bound in _bounds(chain, threshold)]
    report["curves"] = _curves(chain, steps, report["mixing_time"])
    report["reasons"] = _reasons(chain, report)
    return report | _matrices(chain, report["reasons"]) if matrices else report


def law_within_classes(report: Mapping[str, Any]) -> list[float]:
    """From :func:`analyze`, each state's stationary probability within its own closed class."""
    law = {s: p for own in report["closed_classes"] for s, p in zip(own["states"], own["stationary"], strict=True)}
    return [law.get(state, 0) for state in report["states"]]


def _labels(chain: Chain, states: np.ndarray) -> list[str]:
    return [chain.states[state] for state in states.tolist()]


def _structure(chain: Chain) -> dict[str, Any]:
    found = exact.structure(chain)
    law = exact.stationary_law(chain) if len(found.periods) == 1 else None
    closed = zip(found.closed_classes, found.periods, exact.stationary_laws(chain), strict=True)
    return {
        "chain": chain.name,
        "states": list(chain.states),
        "lag": chain.lag,
        "irreducible": found.irreducible,
        "period": found.period,
        "ergodic": found.ergodic,
        "reversible": exact.is_reversible(chain),
        "stationary": law,
        "pi_min": None if law is None else float(law.min()),
        "log10_pi_min": float(exact.log_stationary_law(chain).min() / math.log(10)) if found.irreducible else None,
        "classes": [_labels(chain, states) for states in found.classes],
        "closed_classes": [
            {"states": _labels(chain, states), "period": period, "stationary": own} for states, period, own in closed
        ],
        "transient": _labels(chain, found.transient),
    }


def _speed(chain: Chain, threshold: float) -> dict[str, Any]:
    absolute, pseudo = exact.absolute_gap(chain), exact.pseudo_spectral_gap(chain)
    mixing, average = exact.mixing_times(chain, [(threshold, False), (threshold, True)])
    open_ended = math.isnan(pseudo.value) and exact.is_irreducible(chain)
    values = exact.eigenvalues(chain) if chain.size <= MAX_SPECTRUM_STATES else None
    with np.errstate(divide="ignore"):
        slowest = np.abs(1 / np.log1p([-absolute]))
    return {
        "spectral_gap": exact.spectral_gap(chain),
        "absolute_gap": absolute,
        "pseudo_spectral_gap": pseudo.value,
        "pseudo_spectral_k": pseudo.k or None,
        "pseudo_spectral_gap_high": float(np.fmin(pseudo.high, absolute * (2 - absolute)))
        if open_ended
        else pseudo.high,
        "multiplicative_gap": exact.multiplicative_gap(chain),
        "second_eigenvalue_modulus": 1 - absolute,
        "threshold": threshold,
        "mixing_time": _whole(mixing),
        "average_mixing_time": _whole(average),
        "eigenvalues": None if values is None else _parts(values),
        "implied_timescales": chain.lag * (slowest if values is None else exact.implied_timescales(chain)),
    }


def _whole(time: float) -> float | int:
    return int(time) if time <= 2**53 else time


def _parts(values: np.ndarray) -> dict[str, np.ndarray]:
    return {"real": values.real, "imaginary": np.where(np.isnan(values), np.nan, values.imag)}


def _passage(chain: Chain) -> dict[str, Any]:
    found = exact.structure(chain)
    whole = found.irreducible and chain.size <= MAX_SPECTRUM_STATES
    absorbed = exact.absorption(chain) if 0 < len(found.transient) <= MAX_POWER_STATES else None
    return {
        "entropy_rate": exact.entropy_rate(chain),
        "kemeny_constant": exact.kemeny_constant(chain) if whole else None,
        "max_hitting_time": float(exact.hitting_times(chain).max()) if whole else None,
        "absorption": absorbed and {"probabilities": absorbed.probabilities, "mean_steps": absorbed.mean_steps},
    }


def _bounds(chain: Chain, threshold: float) -> list[exact.Bound]:
    if chain.size == 1 or not exact.is_irreducible(chain):
        return []
    return exact.mixing_bounds(chain, threshold) + (
        exact.gap_bounds(chain) if chain.size <= MAX_SPECTRUM_STATES else []
    )


def _curves(chain: Chain, times: list[int] | None, mixing: float) -> dict[str, Any] | None:
    if times is None:
        if chain.size > MAX_SPECTRUM_STATES or len(exact.structure(chain).periods) > 1:
            return None
        levels = min(int(mixing).bit_length() + 2, 128) if math.isfinite(mixing) else 4
        times = [2**level for level in range(levels)][:: -(1 + levels // 12)][::-1]
    found = exact.distance_curves(chain, times)
    curves = {"time": times, "worst": found.worst, "average": found.average}
    if exact.is_irreducible(chain):
        curves |= {"chi_square": found.chi_square, "chi_square_bound": exact.chi_square_bound(chain, times)}
        curves["bounds"] = {name: exact.distance_bound(chain, times, name) for name in exact.DISTANCE_BOUNDS}
    return curves


def _matrices(chain: Chain, reasons: dict[str, str]) -> dict[str, Any]:
    results: dict[str, Any] = {"transition_matrix": chain.matrix}
    if not exact.is_irreducible(chain):
        reasons["matrices"] = "reversals and the decomposition need an irreducible chain"
        return results
    results |= {
        "edge_measure": exact.edge_measure(chain).toarray(),
        "time_reversal": exact.time_reversal(chain).matrix,
        "additive_reversibilization": exact.additive_reversibilization(chain).matrix,
        "multiplicative_reversibilization": exact.multiplicative_reversibilization(chain).matrix,
        "hitting_times": exact.hitting_times(chain),
    }
    try:
        results["decomposition"] = {name: _parts(part) for name, part in vars(exact.perron_frobenius(chain)).items()}
    except InputError as error:
        results["decomposition"], reasons["decomposition"] = None, str(error).rstrip(".")
    return results


def _reasons(chain: Chain, report: dict[str, Any]) -> dict[str, str]:
    found, reasons = exact.structure(chain), {}
    if len(found.periods) > 1:
        cause = f"the chain has {len(found.periods):,} closed classes, each with its own stationary law"
        return dict.fromkeys(("stationary", "pi_min", *_GAPS, *_TIMES, "entropy_rate"), cause) | _omissions(chain)
    large = chain.size > MAX_POWER_STATES
    limit = "the bounded work that sparse methods are given" if large else "double precision"
    for name in ("pi_min", *_GAPS, *_TIMES, "kemeny_constant", "max_hitting_time"):
        value = report[name]
        if value is not None and math.isnan(value):
            reasons[name] = f"unresolved within {limit}"
            if name in _TIMES and large:
                reasons[name] = f"not computed past {MAX_POWER_STATES:,} states; the bounds enclose the mixing time"
        elif found.period > 1 and name in (*_GAPS, *_TIMES) and value in (0, math.inf):
            reasons[name] = f"the chain has period {found.period}, so it never converges; its lazy versions do"
    low, high = report["multiplicative_gap"], report["pseudo_spectral_gap_high"]
    if math.isnan(report["pseudo_spectral_gap"]) and low <= high:
        reasons["pseudo_spectral_gap"] += f"; it lies between {low:.6g} and {high:.6g}"
    elif high > report["pseudo_spectral_gap"] * (1 + 1e-6):
        reasons["pseudo_spectral_gap"] = f"the best of the k that were searched; no k gives more than {high:.6g}"
    if len(found.transient) and found.period == 1:
        reasons["pseudo_spectral_gap"] = "undefined, since transient states have no time reversal"
    if found.irreducible and report["pi_min"] < np.finfo(float).tiny:
        reasons["pi_min"] = f"it is about 1e{report['log10_pi_min']:.0f}, too small for a double"
    return reasons | _omissions(chain)


def _omissions(chain: Chain) -> dict[str, str]:
    reasons = {}
    if chain.size > MAX_SPECTRUM_STATES:
        left_out = ("eigenvalues", "kemeny_constant", "max_hitting_time")
        reasons = dict.fromkeys(left_out, f"left out past {MAX_SPECTRUM_STATES:,} states")
    if len(exact.structure(chain).transient) > MAX_POWER_STATES:
        reasons["absorption"] = f"not computed past {MAX_POWER_STATES:,} transient states"
    return reasons
