"""Whether two sets of transition counts come from one chain.

The statistic is ``G = 2 Σ_s Σ_ij N^s_ij ln(P̂^s_ij / P̂_ij)``, with P̂ from both samples pooled. Its law depends on the
unknown chain, so it is simulated in two ways, and the larger p-value counts. Dealing each state's successors out anew
is right where cells are thin, but takes the visits as given, which they are not where a state is seldom left. Running
the pooled chain is right there, but that chain lacks the transitions that thin data missed.
"""

import math
from collections.abc import Iterator

import numpy as np

from estimators import identity, intervals
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.errors import InputError, unknown_name
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.numbers import check_fraction
from estimators.observed import contingency
from estimators.samplers.streams import Stream

type Runs = tuple[IntArray, IntArray]
"""Each run's first state, and its number of states."""

_STATISTICS = {"monte-carlo": "two-sample G", "per-row": "largest two-sample row statistic", "e-value": "ln E"}
_BATCH_ENTRIES = 2**21
_MOST_RUNS, _MOST_LONG_RUNS, _LONG_RUN = 10**5, 20, 1000  # Each long run is drawn on its own.
_TIE = 1e-7


def two_sample_test(
    counts: IntArray,
    reference: IntArray,
    runs: Runs,
    *,
    delta: float,
    method: str,
    simulations: int | None,
    epsilon: float | None,
    seed: int,
) -> identity.Verdict:
    """Test at level δ that ``counts``, which are of these ``runs``, and ``reference`` have one transition matrix."""
    delta = check_fraction("delta", delta)
    if method not in _STATISTICS:
        raise unknown_name("test", method, _STATISTICS)
    identity.check_epsilon(epsilon)
    shared = counts.any(axis=1) & reference.any(axis=1)
    if not shared.any():
        raise InputError("no state was left both in the data and in the reference's, so there is nothing to compare.")
    if method == "e-value":
        statistic, simulations = float(contingency.log_evidence(counts[shared], reference[shared]).sum()), 0
        p_value = math.exp(-max(statistic, 0))
    else:
        simulations = identity.simulations_for(delta, simulations)
        statistic, p_value = _simulated_test(counts, reference, runs, method, simulations, Stream(seed, "two samples"))
    distances = np.abs(empirical_matrix(counts) - empirical_matrix(reference)).sum(axis=1)
    radii = sum(intervals.row_radii(sample.sum(axis=1), delta / 2) for sample in (counts, reference))
    bound = float(min(2, (distances + radii).max()))
    return identity.Verdict(
        p_value=p_value,
        reject=p_value <= delta,
        method=method,
        statistic=statistic,
        statistic_name=_STATISTICS[method],
        simulations=simulations,
        forbidden=[],
        distance=float(distances[shared].max()),
        distance_bound=bound,
        certified=None if epsilon is None else bound <= epsilon,
    )


def _simulated_test(
    counts: IntArray, reference: IntArray, runs: Runs, method: str, simulations: int, stream: Stream
) -> tuple[float, float]:
    both = counts + reference
    pooled = Chain.from_matrix(empirical_matrix(both + np.diag(~both.any(axis=1))))
    freedom = np.maximum(np.diff(pooled.row_starts) - 1, 1)

    def combined(by_row: FloatArray) -> FloatArray:
        if method == "per-row":
            return np.asarray(((by_row - freedom) / np.sqrt(2 * freedom)).max(axis=1))
        return np.asarray(by_row.sum(axis=1))

    edges = pooled.sources, pooled.targets
    statistic = float(combined(_g_by_row(counts[edges][None], reference[edges][None], pooled))[0])
    # The logarithms of large counts are rounded, and a tie must count.
    least = statistic - _TIE * (1 + abs(statistic)) - 1e-14 * float(contingency.n_log_n(both.sum()))
    nulls = (
        _dealt_anew(counts, reference, simulations, stream.child("dealt").generator()),
        _run_anew(pooled, runs, _runs_like(reference), simulations, stream),
    )
    as_large = max(sum(np.count_nonzero(combined(batch) >= least) for batch in null) for null in nulls)
    return statistic, (1 + int(as_large)) / (1 + simulations)


def _g_by_row(first: IntArray, second: IntArray, pooled: Chain) -> FloatArray:
    """From counts shaped ``(replicates, edges)``, each state's G, shaped ``(replicates, d)``."""

    def log_likelihood(by_edge: IntArray) -> FloatArray:
        starts = pooled.row_starts[:-1]
        cells = np.add.reduceat(contingency.n_log_n(by_edge), starts, axis=1)
        return cells - contingency.n_log_n(np.add.reduceat(by_edge, starts, axis=1))

    return np.maximum(2 * (log_likelihood(first) + log_likelihood(second) - log_likelihood(first + second)), 0)


def _dealt_anew(
    counts: IntArray, reference: IntArray, simulations: int, generator: np.random.Generator
) -> Iterator[FloatArray]:
    """Batches of each state's G, with its successors dealt at random between the samples."""
    tables = (contingency.trimmed(np.stack(rows)) for rows in zip(counts, reference, strict=True))
    varied = {state: table for state, table in enumerate(tables) if min(table.shape) > 1}
    urns = {k: contingency.margins_of(table) for k, table in varied.items() if table.sum() < contingency.LARGEST_URN}
    size = max(1, _BATCH_ENTRIES // (len(counts) + sum(table.size for table in varied.values())))
    for first in range(0, simulations, size):
        by_row = np.zeros((len(counts), min(size, simulations - first)))
        if urns:
            by_row[list(urns)] = contingency.simulated_statistics(list(urns.values()), by_row.shape[1], generator)
        for state in sorted(varied.keys() - urns.keys()):
            by_row[state] = generator.chisquare(contingency.freedom(varied[state]), by_row.shape[1])
        yield by_row.T


def _run_anew(pooled: Chain, runs: Runs, others: Runs, simulations: int, stream: Stream) -> Iterator[FloatArray]:
    """Batches of each state's G, for two samples of the pooled chain."""
    size = max(1, _BATCH_ENTRIES // pooled.edges)
    for first in range(0, simulations, size):
        samples = [
            identity.null_counts(
                pooled, *design, simulations=min(size, simulations - first), stream=stream.child(k, first)
            )
            for k, design in enumerate((runs, others))
        ]
        yield _g_by_row(np.concatenate(list(samples[0])), np.concatenate(list(samples[1])), pooled)


def _runs_like(counts: IntArray) -> Runs:
    """Runs of equal length that could have given these counts: one starts wherever more leave a state than enter it."""
    surplus = np.maximum(counts.sum(axis=1) - counts.sum(axis=0), 0)
    if not surplus.any():
        surplus[np.argmax(counts.sum(axis=1))] = 1
    number = min(int(surplus.sum()), _MOST_RUNS)
    if counts.sum() > _LONG_RUN * number:
        number = min(number, _MOST_LONG_RUNS)
    starts = np.searchsorted(np.cumsum(surplus), (np.arange(number) + 0.5) * (surplus.sum() / number))
    steps, longer = divmod(int(counts.sum()), len(starts))
    return starts, 1 + steps + (np.arange(len(starts)) < longer)
