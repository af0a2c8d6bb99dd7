"""Test statistics of counts shaped ``(..., edges)``, in the order of the reference chain's edges."""

import math

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.compiled import inlined, kernel


def likelihood_ratio(by_edge: IntArray, reference: Chain) -> FloatArray:
    """``G = 2 Σ N_ij ln(N_ij / (N_i P_ij))``."""
    values = np.empty(len(by_edge))
    _likelihood_ratio(reference.row_starts, reference.probabilities, by_edge, values)
    return values


def log_e_value(by_edge: IntArray, reference: Chain) -> FloatArray:
    """The log of the Bayes factor of Dirichlet(1/2) rows against the reference: a martingale of mean 1."""
    values = likelihood_ratio(by_edge, reference) / 2
    _add_log_prior_mass(reference.row_starts, by_edge, values)
    return values


def largest_row_statistic(by_edge: IntArray, reference: Chain) -> FloatArray:
    """The largest, if positive, over rows of Valiant and Valiant's ``Σ_j ((N_ij - N_i P_ij)² - N_ij) / P_ij^(2/3)``.

    Each is divided by ``N_i √(2 Σ_j P_ij^(2/3))``, its standard deviation under Poisson sampling.
    """
    values, weights = np.empty(len(by_edge)), reference.probabilities ** (2 / 3)
    _largest_row_statistic(reference.row_starts, reference.probabilities, weights, by_edge, values)
    return values


def visit_deviation(by_edge: IntArray, reference: Chain, stationary: FloatArray) -> FloatArray:
    """``max_i |N_i / ((m - 1) π_i) - 1|``."""
    departures = np.add.reduceat(by_edge, reference.row_starts[:-1], axis=-1)
    steps = np.maximum(departures.sum(axis=-1, keepdims=True), 1)
    return np.abs(departures / (steps * stationary) - 1).max(axis=-1)


@inlined
def _total(counts: IntArray, begin: int, end: int) -> int:
    total = 0
    for edge in range(begin, end):
        total += counts[edge]
    return total


@kernel
def _likelihood_ratio(row_starts: IntArray, probabilities: FloatArray, by_edge: IntArray, out: FloatArray) -> None:
    for replicate in range(len(out)):
        counts, half = by_edge[replicate], 0.0
        for state in range(len(row_starts) - 1):
            departures = _total(counts, row_starts[state], row_starts[state + 1])
            for edge in range(row_starts[state], row_starts[state + 1]):
                expected = departures * probabilities[edge]
                excess = counts[edge] - expected  # These sum to 0. Taking them off keeps each term small.
                half += (counts[edge] * math.log1p(excess / expected) if counts[edge] else 0.0) - excess
        out[replicate] = 2 * half


@inlined
def _log_gamma_excess(count: int, shift: float) -> float:
    """``ln Γ(n + a) - n ln n + n``, by Stirling's series where the difference would cancel."""
    n = float(count)
    if n > 1e8:
        return (
            (n + shift - 0.5) * math.log1p(shift / n) - shift + (shift - 0.5) * math.log(n) + math.log(2 * math.pi) / 2
        )
    return math.lgamma(n + shift) - n * math.log(max(n, 1.0)) + n


@kernel
def _add_log_prior_mass(row_starts: IntArray, by_edge: IntArray, out: FloatArray) -> None:
    for replicate in range(len(out)):
        counts = by_edge[replicate]
        for state in range(len(row_starts) - 1):
            begin, end = row_starts[state], row_starts[state + 1]
            weight = (end - begin) / 2
            out[replicate] += math.lgamma(weight) - _log_gamma_excess(_total(counts, begin, end), weight)
            for edge in range(begin, end):
                out[replicate] += _log_gamma_excess(counts[edge], 0.5) - math.log(math.pi) / 2


@kernel
def _largest_row_statistic(
    row_starts: IntArray, probabilities: FloatArray, weights: FloatArray, by_edge: IntArray, out: FloatArray
) -> None:
    for replicate in range(len(out)):
        counts, largest = by_edge[replicate], 0.0
        for state in range(len(row_starts) - 1):
            departures = _total(counts, row_starts[state], row_starts[state + 1])
            statistic = variance = 0.0
            for edge in range(row_starts[state], row_starts[state + 1]):
                statistic += ((counts[edge] - departures * probabilities[edge]) ** 2 - counts[edge]) / weights[edge]
                variance += 2 * weights[edge]
            if departures > 0:
                largest = max(largest, statistic / (departures * math.sqrt(variance)))
        out[replicate] = largest
