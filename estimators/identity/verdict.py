"""Testing one data set against a reference chain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import IntArray
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.display import Printable, Table, show
from estimators.errors import InputError, unknown_name
from estimators.estimation.checks import check_counts
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.files.cells import quoted
from estimators.identity.null import null_counts
from estimators.identity.testers import TESTS
from estimators.intervals.rows import row_radii
from estimators.numbers import check_fraction
from estimators.samplers.streams import Stream

MAX_SIMULATIONS = 10**7


@dataclass(frozen=True, repr=False)
class Verdict(Printable):
    """The outcome of an identity test."""

    p_value: float
    """0 if a forbidden transition was seen."""
    reject: bool
    method: str
    statistic: float
    statistic_name: str
    simulations: int
    forbidden: list[tuple[int, int]]
    """Transitions that were seen although the reference rules them out."""
    distance: float
    """The largest ℓ1 distance between a visited row's frequencies and the reference's row."""
    distance_bound: float
    """With probability 1 - δ, no row of the true chain is further than this from the reference's."""
    certified: bool | None
    """Whether that bound is at most ε. Not rejecting certifies nothing."""

    def tables(self) -> list[Table]:
        facts = [(name, show(value)) for name, value in vars(self).items() if value is not None and name != "forbidden"]
        return [Table(("test", "value"), facts)]

    def remarks(self, states: Sequence[str] | None = None) -> list[str]:
        """Transitions are named by the labels in ``states``, or else by position."""
        notes = []
        if self.forbidden:
            moves = (f"{states[i]} → {states[j]}" if states else f"{i} → {j}" for i, j in self.forbidden)
            notes.append(f"The reference rules out {quoted(moves)}, which the data hold.")
        if not self.reject:
            notes.append(
                "Not rejecting does not show that the chains are close; distance_bound says how far they may be."
            )
        return notes


def identity_test(
    counts: ArrayLike,
    reference: ChainLike,
    *,
    starts: ArrayLike,
    lengths: ArrayLike | None = None,
    delta: float = 0.05,
    method: str = "monte-carlo",
    simulations: int | None = None,
    seed: int = 0,
    epsilon: float | None = None,
) -> Verdict:
    """Test, at level δ, whether transition counts come from the reference chain.

    ``starts`` and ``lengths`` give each run's first state and number of states; one run needs no length.
    The simulated tests take the lengths as fixed in advance. The e-value holds under any stopping rule.
    """
    chain, seen, delta = as_chain(reference), check_counts(counts), check_fraction("delta", delta)
    if method not in TESTS:
        raise unknown_name("test", method, TESTS)
    if len(seen) != chain.size:
        raise InputError(f"the counts have {len(seen)} states, but {chain.name} has {chain.size}.")
    if not seen.any():
        raise InputError("the data hold no transition, so there is nothing to test.")
    check_epsilon(epsilon)
    tester, runs = TESTS[method], _runs(starts, lengths, seen)
    simulations = simulations_for(delta, simulations) if tester.simulated else 0
    forbidden = [(int(i), int(j)) for i, j in np.argwhere((seen > 0) & (chain.matrix == 0))]
    if forbidden:
        statistic, p_value, simulations = math.inf, 0.0, 0
    else:
        by_edge = seen[chain.sources, chain.targets][None]
        null = null_counts(chain, *runs, simulations=simulations, stream=Stream(seed, "identity test"))
        statistic = float(tester.statistics(by_edge, chain)[0][0])
        calibration = tester.calibrate(tester.statistics(batch, chain) for batch in null)
        p_value = float(tester.p_values(by_edge, chain, calibration)[0])
    departures = seen.sum(axis=1)
    distances = np.abs(empirical_matrix(seen) - chain.matrix).sum(axis=1)
    bound = float(min(2, (distances + row_radii(departures, delta)).max()))
    return Verdict(
        p_value=p_value,
        reject=p_value <= delta,
        method=method,
        statistic=statistic,
        statistic_name=tester.statistic_name,
        simulations=simulations,
        forbidden=forbidden,
        distance=float(distances[departures > 0].max()),
        distance_bound=bound,
        certified=None if epsilon is None else bound <= epsilon,
    )


def check_epsilon(epsilon: float | None) -> None:
    if epsilon is not None and not 0 < epsilon <= 2:
        raise InputError(f"epsilon is an ℓ1 distance between rows, above 0 and at most 2, not {epsilon:g}.")


def simulations_for(level: float, given: int | None) -> int:
    """The number of null draws. Too few could never give a p-value as small as the level."""
    least = math.ceil(2 / level) - 1
    if least > MAX_SIMULATIONS:
        raise InputError(f"a level of {level:g} is too small to reach by simulation. Use the e-value.")
    if given is None:
        return min(MAX_SIMULATIONS, max(999, math.ceil(10 / level) - 1))
    if not least <= given <= MAX_SIMULATIONS:
        raise InputError(f"at level {level:g}, simulations must lie between {least:,} and {MAX_SIMULATIONS:,}.")
    return given


def _runs(starts: ArrayLike, lengths: ArrayLike | None, counts: IntArray) -> tuple[IntArray, IntArray]:
    first = np.atleast_1d(starts)
    sizes = np.atleast_1d(counts.sum() + 1 if lengths is None else lengths)
    if first.dtype.kind not in "iu" or first.ndim != 1 or not ((first >= 0) & (first < len(counts))).all():
        raise InputError(f"starts must be positions of states, from 0 to {len(counts) - 1}.")
    if sizes.shape != first.shape or not ((sizes >= 1) & (sizes % 1 == 0)).all():
        raise InputError(f"lengths must give the number of states in each of the {len(first):,} runs.")
    if (sizes - 1).sum() != counts.sum():
        raise InputError(f"the runs have {(sizes - 1).sum():,} transitions, but the counts sum to {counts.sum():,}.")
    return first.astype(np.int64), sizes.astype(np.int64)
