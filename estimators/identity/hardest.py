"""The alternative at a given distance that a test needs longest to detect, as far as a search can find it."""

import math
from dataclasses import replace

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError, unknown_name
from estimators.identity.alternatives import perturb
from estimators.identity.testers import TESTS, Tester
from estimators.identity.tilting import candidates
from estimators.identity.trials import Trials
from estimators.numbers import MAX_LENGTH, check_alpha, check_fraction
from estimators.samplers.counts import nominal_cost
from estimators.samplers.starts import resolve_start
from estimators.samplers.streams import Stream

_LEVEL = 0.025
_TELLING_MISSES = 0.03, 0.12
"""Candidates are compared at a length where the hardest is missed about as often as a study allows."""
_HOPELESS_MISSES = 0.015
_MOST_LENGTHS = 24
_FEWEST_RUNS, _MOST_RUNS = 200, 4000
_HEATS_NANOSECONDS, _FINAL_NANOSECONDS = 1e9, 2e8
"""Nominal costs: the most for finding that length, and the usual for the comparison there."""


def hardest_alternative(
    reference: ChainLike,
    epsilon: float,
    *,
    alpha: float = 0.0,
    test: str | Tester = "monte-carlo",
    start: int | str | FloatArray | None = None,
) -> Chain:
    """The chain just over ε from an irreducible reference that is hardest to tell from it, of those that are tried.

    The candidates are the chains of least divergence rate, and some that are slow to reach or that suit the test.
    They race: ``test`` is run on their α-lazy trajectories from ``start``, and the one that it misses most often wins.
    The race has random numbers of its own, so the result depends on the arguments alone.
    """
    chain, epsilon, alpha = as_chain(reference), check_fraction("epsilon", epsilon), check_alpha(alpha)
    if isinstance(test, str):
        if test not in TESTS:
            raise unknown_name("test", test, TESTS)
        test = TESTS[test]
    if chain.size < 2:
        raise InputError(f"{chain.name} has one state, so no other chain is near it.")
    exact.require_irreducible(chain)
    first = resolve_start(chain, start)
    found = candidates(chain, epsilon, alpha=alpha, start=first, per_row=test == TESTS["per-row"])
    field = list(dict.fromkeys([*(candidate.chain for candidate in found), perturb(chain, epsilon)]))
    trials = Trials(chain.lazy(alpha), (test,), Stream("hardest alternative"), first)
    winner = field[_race([rival.lazy(alpha) for rival in field], trials, found[0].length)]
    return replace(winner, labels=chain.labels, name=f"near {chain.name}")


def _race(field: list[Chain], trials: Trials, guess: float) -> int:
    """The position of the chain that is missed most often. The first wins a tie, or if the race costs too much."""
    running = np.arange(len(field))
    length = 2 ** min(round(math.log2(guess)), int(math.log2(MAX_LENGTH)))
    too_short, too_long, spent = 1, math.inf, 0.0
    for _ in range(_MOST_LENGTHS):
        cost = (len(running) + 1) * nominal_cost(trials.reference, length)
        spent += cost * _FEWEST_RUNS
        if len(running) == 1 or spent > _HEATS_NANOSECONDS:
            return int(running[0])
        misses = _misses([field[at] for at in running], trials, length, _FEWEST_RUNS)
        if misses.max() > _TELLING_MISSES[1]:
            running, too_short = running[misses > _HOPELESS_MISSES], length
        elif misses.max() < _TELLING_MISSES[0]:
            too_long = length
        else:
            break
        if too_long < 1.2 * too_short + 1 or 2 * too_short > MAX_LENGTH:
            length = too_short
            break
        length = min(2 * length, max(length // 4, round(math.sqrt(too_short * min(too_long, 4 * length)))))
    runs = int(np.clip(_FINAL_NANOSECONDS / cost, _FEWEST_RUNS, _MOST_RUNS))
    misses = _misses([field[at] for at in running], trials, length, runs)
    error = math.sqrt(misses.max() * (1 - misses.max()) / runs)
    return int(running[np.argmax(misses >= misses.max() - error)])


def _misses(field: list[Chain], trials: Trials, length: int, runs: int) -> FloatArray:
    """How often the test accepts each chain. They share their random numbers, which sharpens the comparison."""
    (test,) = trials.tests
    calibration = trials.calibrations([length], runs, "null")[0][test]
    seen = (trials.observe(chain, [length], trials.stream, range(runs))[test] for chain in field)
    return np.array([np.mean(observed.p_values(calibration, 0, slice(None)) > _LEVEL) for observed in seen])
