"""Whether the runs, and the halves of each, follow one chain.

Pooled counts hide a disagreement: two runs stuck in different modes that share a state pool to a chain that mixes at
once. So the data are cut into pieces, and what follows each state is compared among them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from estimators.arrays import IntArray
from estimators.observed.contingency import g_statistic, gamma_tail, log_evidence, null_moments, trimmed
from estimators.observed.counting import count_in_pieces
from estimators.observed.observations import Observations
from estimators.samplers.streams import Stream

_MOST_CELLS = 2**20
_MOST_GROUPS = 256
_FEW_RUNS = 16
_COARSER = 8
_FEWEST_EXITS = 5


@dataclass(frozen=True)
class Agreement:
    """A p-value is NaN where there is nothing to compare, or over half a million kinds of transition."""

    runs_p_value: float
    """Of the runs against each other."""
    halves_p_value: float
    """Of their first and second halves."""


def check_agreement(observations: Observations, *, seed: int = 0) -> Agreement:
    """Test that every run, from its start to its end, has the same transition probabilities."""
    sources, targets = np.nonzero(observations.pairs[1:, 1:])
    if not 0 < 2 * len(sources) <= _MOST_CELLS:
        return Agreement(math.nan, math.nan)
    halves = _count_halves(observations, sources + 1, targets + 1)
    edges = _Edges(sources, targets, len(observations.labels_seen), Stream(seed, "agreement").generator())
    by_run = [edges.p_value(pieces) for pieces in _coarser_and_coarser(halves.sum(axis=1))]
    by_half = [edges.p_value(halves.sum(axis=0))]
    if 1 < len(halves) <= _FEW_RUNS:
        by_half.append(_least([edges.p_value(run) for run in halves]))
    return Agreement(_least(by_run), _least(by_half))


def _least(p_values: list[float]) -> float:
    """With Bonferroni's factor."""
    return min(1.0, len(p_values) * min(p_values)) if p_values else math.nan


def _count_halves(observations: Observations, sources: IntArray, targets: IntArray) -> IntArray:
    """The counts of the edges between these codes, shaped ``(groups of successive runs, 2, edges)``.

    A run's own middle depends on how it ends: where runs stop at a death, every death is in a second half. So such
    runs, and any large number of runs, are all cut at one step, half of their typical length.
    """
    _, offsets, lengths = observations.run_spans()
    offsets, lengths = offsets[lengths > 1], lengths[lengths > 1]
    cuts = (lengths + 1) // 2
    follows = observations.pairs[1:]
    deaths = follows[~follows[:, 1:].any(axis=1), 0].sum()
    if len(lengths) > _FEW_RUNS or deaths > 1:
        cuts = np.minimum(lengths, (int(np.median(lengths)) + 1) // 2)
    groups = min(len(lengths), _MOST_GROUPS, _MOST_CELLS // (2 * len(sources)))
    pieces = 2 * (np.arange(len(lengths)) * groups // len(lengths))[:, None] + np.arange(2)
    ends = offsets[:, None] + np.stack([cuts, lengths], axis=1)
    counts = count_in_pieces(
        observations.chunks(), (sources, targets), len(observations.pairs), ends.ravel(), pieces.ravel()
    )
    return counts.reshape(groups, 2, -1)


def _coarser_and_coarser(pieces: IntArray) -> Iterator[IntArray]:
    """Short runs say little each, so many are also compared in blocks of successive ones."""
    if len(pieces) > 1:
        yield pieces
    while len(pieces) > _FEW_RUNS:
        pieces = np.add.reduceat(pieces, np.arange(0, len(pieces), _COARSER))
        yield pieces


@dataclass(frozen=True)
class _Edges:
    """The transitions that occur, sorted by the state that they leave."""

    sources: IntArray
    targets: IntArray
    states: int
    generator: np.random.Generator

    def p_value(self, pieces: IntArray) -> float:
        """Of one law for the counts of all pieces, shaped ``(pieces, edges)``."""
        _, firsts, rows = np.unique(self.sources, return_index=True, return_inverse=True)
        departures = np.add.reduceat(pieces, firsts, axis=1)[:, rows]
        return _least([self._by_evidence(pieces, departures), *self._by_g(pieces, np.append(firsts, len(rows)))])

    def _by_evidence(self, pieces: IntArray, departures: IntArray) -> float:
        """From the mean e-value of each transition in each piece against the rest. It holds at any counts."""
        outcomes = np.stack([pieces, departures - pieces], axis=-1)
        evidence = np.logaddexp.reduce(log_evidence(outcomes, outcomes.sum(axis=0) - outcomes), axis=None)
        return math.exp(min(0.0, math.log(len(pieces) * self.states**2) - evidence))

    def _by_g(self, pieces: IntArray, row_starts: IntArray) -> list[float]:
        """From G of all states together, and of the worst alone. It sees smaller differences, but needs more counts.

        G takes a piece's number of visits as given. That misleads if the piece holds only a stay or two in the state,
        whose lengths are the very outcomes, so such pieces are left out.
        """
        tables = []
        for begin, end in pairwise(row_starts):
            table, moving = pieces[:, begin:end], self.sources[begin:end] != self.targets[begin:end]
            expected_exits = table.sum(axis=1) * (table[:, moving].sum() / max(1, int(table.sum())))
            if min((table := trimmed(table[expected_exits >= _FEWEST_EXITS])).shape) > 1:
                tables.append(table)
        if not tables:
            return []
        statistics = np.array(list(map(g_statistic, tables)))
        means, variances = null_moments(tables, self.generator)
        means = np.maximum(
            means, 1
        )  # With a few counts G takes a few values, and has a longer tail than its moments say.
        variances = np.maximum(variances, 2 * means)
        together = float(gamma_tail(statistics.sum(), means.sum(), variances.sum()))
        return [together, _least(gamma_tail(statistics, means, variances).tolist())]
