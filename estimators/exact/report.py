"""Everything exact about one chain, with the reason for each value that is infinite or unknown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.chains.reading import Reading
from estimators.errors import InputError
from estimators.exact import bounds, passage, quantities, reversal, spectrum
from estimators.exact.analysis import Analysis, Distances, Parts
from estimators.exact.classes import is_irreducible, structure
from estimators.exact.distances import check_threshold, check_times
from estimators.exact.limits import MAX_POWER_STATES
from estimators.exact.names import DISTANCE_BOUNDS
from estimators.numbers import check_alpha, parse_list

MAX_SPECTRUM_STATES = 2048
"""Past this, a report leaves out the whole spectrum, all hitting times, and the bounds from paths and cuts."""

_GAPS = ("spectral_gap", "absolute_gap", "pseudo_spectral_gap")
_TIMES = ("mixing_time", "average_mixing_time")


def analyze(
    chain: ChainLike,
    *,
    alpha: float = 0.0,
    threshold: float = 0.25,
    times: Sequence[int] | str | None = None,
    targets: Iterable[object] | object = (),
    matrices: bool = False,
    reading: Reading | None = None,
    **options: object,
) -> Analysis:
    """Compute a chain's structure, stationary law, gaps and mixing times, and the classical bounds on them.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.
    alpha : float
        Analyse the α-lazy version of the chain M, ``αI + (1 - α)M``.
    threshold : float
        The distance in total variation at which the chain counts as mixed.
    times : sequence of int or str, optional
        The times at which the curves give the distance to stationarity. Text is read as on the command line, such as
        ``"1:1e9:10"``. By default they are powers of 2, to past the mixing time.
    targets : label or iterable of labels, optional
        Adds ``hitting_times_to_targets``, the mean steps from each state to this set of states.
    matrices : bool
        Adds the results that are d by d: the edge measure, the time reversal, both reversibilisations, all hitting
        times and the spectral decomposition.
    reading, **options
        How to read the chain, as for :func:`as_chain`.

    Returns
    -------
    Analysis
        A record that prints as the command's tables, and is also a read-only mapping with the keys of its JSON.
        ``None`` marks what does not apply and NaN what is unresolved, and ``reasons`` says why.

    Examples
    --------
    >>> found = lazychain.analyze("cycle:d=8")
    >>> found.period, found.mixing_time
    (2, inf)
    >>> found.reasons["mixing_time"]
    'the chain has period 2, so it never converges; its lazy versions do'
    >>> lazychain.analyze("cycle:d=8", alpha=0.5).mixing_time
    6
    """
    # What may be refused goes first.
    alpha, threshold = check_alpha(alpha), float(check_threshold(threshold))
    steps = None if times is None else check_times(parse_list(times, whole=True) if isinstance(times, str) else times)
    given = as_chain(chain, reading, **options)
    lazy, labels = given.lazy(alpha), passage.target_labels(targets)
    found: dict[str, Any] = {"hitting_times_to_targets": passage.hitting_times(lazy, labels) if labels else None}
    if matrices or times is not None:
        quantities.limited(lazy, "matrices" if matrices else "distances to stationarity")
    found |= _structure(lazy) | _speed(lazy, threshold) | _passage(lazy)
    found["bounds"] = [asdict(bound) for bound in _bounds(lazy, threshold)]
    found["curves"] = _curves(lazy, steps, found["mixing_time"])
    found["reasons"] = _reasons(lazy, found)
    if matrices:
        found |= _matrices(lazy, found["reasons"])
    return Analysis(**found, alpha=alpha, notes=given.notes)


def _labels(chain: Chain, states: np.ndarray) -> list[str]:
    return [chain.states[state] for state in states.tolist()]


def _structure(chain: Chain) -> dict[str, object]:
    found = structure(chain)
    law = quantities.stationary_law(chain) if len(found.periods) == 1 else None
    closed = zip(found.closed_classes, found.periods, quantities.stationary_laws(chain), strict=True)
    return {
        "chain": chain.name,
        "states": list(chain.states),
        "lag": chain.lag,
        "irreducible": found.irreducible,
        "period": found.period,
        "ergodic": found.ergodic,
        "reversible": quantities.is_reversible(chain),
        "stationary": law,
        "pi_min": None if law is None else float(law.min()),
        "log10_pi_min": float(quantities.log_stationary_law(chain).min() / math.log(10)) if found.irreducible else None,
        "classes": [_labels(chain, states) for states in found.classes],
        "closed_classes": [
            {"states": _labels(chain, states), "period": period, "stationary": within}
            for states, period, within in closed
        ],
        "transient": _labels(chain, found.transient),
    }


def _speed(chain: Chain, threshold: float) -> dict[str, object]:
    absolute, pseudo = quantities.absolute_gap(chain), quantities.pseudo_spectral_gap(chain)
    mixing, average = quantities.mixing_times(chain, [(threshold, False), (threshold, True)])
    open_ended = math.isnan(pseudo.value) and is_irreducible(chain)
    values = spectrum.eigenvalues(chain) if chain.size <= MAX_SPECTRUM_STATES else None
    with np.errstate(divide="ignore"):
        slowest = np.abs(1 / np.log1p([-absolute]))
    return {
        "spectral_gap": quantities.spectral_gap(chain),
        "absolute_gap": absolute,
        "pseudo_spectral_gap": pseudo.value,
        "pseudo_spectral_k": pseudo.k or None,
        "pseudo_spectral_gap_high": float(np.fmin(pseudo.high, absolute * (2 - absolute)))
        if open_ended
        else pseudo.high,
        "multiplicative_gap": quantities.multiplicative_gap(chain),
        "second_eigenvalue_modulus": 1 - absolute,
        "threshold": threshold,
        "mixing_time": _whole(mixing),
        "average_mixing_time": _whole(average),
        "eigenvalues": None if values is None else _parts(values),
        "implied_timescales": chain.lag * (slowest if values is None else spectrum.implied_timescales(chain)),
    }


def _whole(time: float) -> float | int:
    return int(time) if time <= 2**53 else time


def _parts(values: np.ndarray) -> Parts:
    return {"real": values.real, "imaginary": np.where(np.isnan(values), np.nan, values.imag)}


def _passage(chain: Chain) -> dict[str, object]:
    found = structure(chain)
    whole = found.irreducible and chain.size <= MAX_SPECTRUM_STATES
    absorbed = passage.absorption(chain) if 0 < len(found.transient) <= MAX_POWER_STATES else None
    return {
        "entropy_rate": passage.entropy_rate(chain),
        "kemeny_constant": passage.kemeny_constant(chain) if whole else None,
        "max_hitting_time": float(passage.hitting_times(chain).max()) if whole else None,
        "absorption": absorbed and {"probabilities": absorbed.probabilities, "mean_steps": absorbed.mean_steps},
    }


def _bounds(chain: Chain, threshold: float) -> list[bounds.Bound]:
    if chain.size == 1 or not is_irreducible(chain):
        return []
    return bounds.mixing_bounds(chain, threshold) + (
        bounds.gap_bounds(chain) if chain.size <= MAX_SPECTRUM_STATES else []
    )


def _curves(chain: Chain, times: list[int] | None, mixing: float) -> Distances | None:
    if times is None:
        if chain.size > MAX_SPECTRUM_STATES or len(structure(chain).periods) > 1:
            return None
        levels = min(int(mixing).bit_length() + 2, 128) if math.isfinite(mixing) else 4
        times = [2**level for level in range(levels)][:: -(1 + levels // 12)][::-1]
    found = quantities.distance_curves(chain, times)
    curves: Distances = {"time": times, "worst": found.worst, "average": found.average}
    if is_irreducible(chain):
        curves["chi_square"], curves["chi_square_bound"] = found.chi_square, bounds.chi_square_bound(chain, times)
        curves["bounds"] = {name: bounds.distance_bound(chain, times, name) for name in DISTANCE_BOUNDS}
    return curves


def _matrices(chain: Chain, reasons: dict[str, str]) -> dict[str, object]:
    results: dict[str, object] = {"transition_matrix": chain.matrix}
    if not is_irreducible(chain):
        reasons["matrices"] = "reversals and the decomposition need an irreducible chain"
        return results
    results |= {
        "edge_measure": reversal.edge_measure(chain).toarray(),
        "time_reversal": reversal.time_reversal(chain).matrix,
        "additive_reversibilization": reversal.additive_reversibilization(chain).matrix,
        "multiplicative_reversibilization": reversal.multiplicative_reversibilization(chain).matrix,
        "hitting_times": passage.hitting_times(chain),
    }
    try:
        results["decomposition"] = {name: _parts(part) for name, part in vars(spectrum.perron_frobenius(chain)).items()}
    except InputError as error:
        results["decomposition"], reasons["decomposition"] = None, str(error).rstrip(".")
    return results


def _reasons(chain: Chain, report: dict[str, Any]) -> dict[str, str]:
    found, reasons = structure(chain), {}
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
    if len(structure(chain).transient) > MAX_POWER_STATES:
        reasons["absorption"] = f"not computed past {MAX_POWER_STATES:,} transient states"
    return reasons
