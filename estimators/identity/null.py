"""Counts under the null hypothesis, for data that come as one run or many."""

from collections.abc import Iterator

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.samplers.counts import iter_counts
from estimators.samplers.streams import Stream
from estimators.samplers.variates import fill_tails, multinomial

_BATCH_ENTRIES = 2**20
_ROUNDS_A_RUN = 4  # A run drawn alone costs about as much as this many rounds of the crowd.


def null_counts(
    reference: Chain, starts: IntArray, lengths: IntArray, *, simulations: int, stream: Stream
) -> Iterator[IntArray]:
    """Batches shaped ``(simulations, edges)``: the summed counts of runs with these first states and lengths.

    Long runs are leapt one by one. Short ones move as a crowd, with one multinomial draw for each state and
    time, so that a million of them cost no more than a few.
    """
    order = np.lexsort((starts, lengths))[::-1]
    starts, steps = starts[order], lengths[order] - 1
    alone = int(np.argmin(np.append(steps, 0) + _ROUNDS_A_RUN * np.arange(len(steps) + 1)))
    size = max(
        1, min(_BATCH_ENTRIES // reference.edges, 2**26 // (reference.edges * int(steps[alone:].max(initial=1))))
    )
    for first in range(0, simulations, size):
        replicates = range(first, min(first + size, simulations))
        counts = np.zeros((len(replicates), reference.edges), np.int64)
        for run in range(alone):
            of_run = stream.child("run", run)
            for batch in iter_counts(
                reference, [steps[run] + 1], stream=of_run, replicates=replicates, start=int(starts[run])
            ):
                counts[batch.rows] += batch.by_edge
        if alone < len(steps):
            rows = reference.row_starts, reference.targets, reference.probabilities, np.empty(reference.edges)
            scratch = np.empty((2, reference.size), np.int64), np.empty(reference.edges, np.int64)
            generators = stream.child("crowd").states(replicates)
            _move_crowd(*rows, starts[alone:], steps[alone:], generators, counts, *scratch)
        yield counts


@kernel
def _move_crowd(
    row_starts: IntArray,
    targets: IntArray,
    probabilities: FloatArray,
    tails: FloatArray,
    starts: IntArray,
    steps: IntArray,
    generators: WordArray,
    counts: IntArray,
    crowds: IntArray,
    drawn: IntArray,
) -> None:
    """``steps`` descend. Each run joins the crowd in time for all to end together."""
    for state in range(len(row_starts) - 1):
        row = slice(row_starts[state], row_starts[state + 1])
        fill_tails(probabilities[row], tails[row])
    for replicate in range(len(counts)):
        crowd, moved, joined = crowds[0], crowds[1], 0
        crowd[:] = 0
        for left in range(steps[0], 0, -1):
            while joined < len(steps) and steps[joined] == left:
                crowd[starts[joined]] += 1
                joined += 1
            moved[:] = 0
            for state in range(len(crowd)):
                if crowd[state] > 0:
                    row = slice(row_starts[state], row_starts[state + 1])
                    multinomial(generators[replicate], crowd[state], probabilities[row], tails[row], drawn[row])
                    for edge in range(row_starts[state], row_starts[state + 1]):
                        counts[replicate, edge] += drawn[edge]
                        moved[targets[edge]] += drawn[edge]
            crowd, moved = moved, crowd
