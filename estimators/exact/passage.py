"""Hitting times, absorption and Kemeny's constant, each with a small relative error, and the entropy rate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csgraph, csr_array

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.classes import require_irreducible, structure
from estimators.exact.elimination import visits
from estimators.exact.limits import MAX_POWER_STATES
from estimators.exact.quantities import limited, pseudo_spectral_gap, stationary_law
from estimators.exact.spectrum import eigenvalues


@dataclass(frozen=True)
class Absorption:
    """Where, and after how long, a chain leaves its transient states."""

    transient: IntArray
    probabilities: FloatArray
    """Of ending in each closed class (rows), from each transient state (columns)."""
    mean_steps: FloatArray
    """From each transient state."""


def _finite(times: FloatArray) -> FloatArray:
    """A finite time that overflowed is unresolved, not infinite."""
    return np.where(np.isfinite(times), times, np.nan)


def _visits_within(chain: Chain, states: IntArray) -> tuple[FloatArray, csr_array]:
    """The mean visits among states that the chain is sure to leave, and their rows of the matrix."""
    if len(states) > MAX_POWER_STATES:
        raise InputError(
            f"{chain.name}: this needs a dense system of {len(states):,} states; the limit is {MAX_POWER_STATES:,}."
        )
    rows, outside = chain.sparse[states], np.ones(chain.size)
    outside[states] = 0
    with np.errstate(all="ignore"):
        return visits(rows[:, states].toarray()[None], (rows @ outside)[None])[0], rows


def absorption(chain: ChainLike) -> Absorption:
    chain = as_chain(chain)
    found = structure(chain)
    counts, rows = _visits_within(chain, found.transient)
    classes = csr_array((np.ones(chain.size), (np.arange(chain.size), found.components.membership)))
    with np.errstate(all="ignore"):
        chances = (rows @ classes[:, np.flatnonzero(found.components.closed)]).T @ counts.T
        return Absorption(found.transient, chances / chances.sum(axis=0), _finite(counts.sum(axis=1)))


def hitting_times(chain: ChainLike, targets: Iterable[object] | object | None = None) -> FloatArray:
    """The mean number of steps that the chain takes to reach a state, or a set of states.

    Parameters
    ----------
    chain : ChainLike
        A chain, or whatever :func:`as_chain` takes.
    targets : label or iterable of labels, optional
        The states to reach. Without them, the chain must be irreducible.

    Returns
    -------
    numpy.ndarray
        With ``targets``, the time from each state, which is ``inf`` if they may never be reached. Without, a matrix
        of the times from each state (rows) to each state (columns).

    Examples
    --------
    >>> lazychain.hitting_times("cycle:d=4", 0)
    array([0., 3., 4., 3.])
    >>> lazychain.hitting_times([[0.5, 0.5], [0.25, 0.75]])
    array([[0., 2.],
           [4., 0.]])
    """
    chain = as_chain(chain)
    if targets is None:
        return _all_times(chain).copy()
    reached = np.zeros(chain.size, bool)
    reached[[chain.index(label) for label in target_labels(targets)]] = True
    doubtful = _leads_to(chain, ~_leads_to(chain, reached, reached), reached)
    times, states = np.where(doubtful, np.inf, 0), np.flatnonzero(~doubtful & ~reached)
    times[states] = _finite(_visits_within(chain, states)[0].sum(axis=1))
    return times


def target_labels(targets: Iterable[object] | object) -> list[object]:
    """One label or several, as a list."""
    return list(targets) if isinstance(targets, Iterable) and not isinstance(targets, str) else [targets]


def _leads_to(chain: Chain, goal: BoolArray, stop: BoolArray) -> BoolArray:
    """The states from which a path reaches ``goal`` without leaving a state in ``stop``."""
    open_edges = ~stop[chain.sources]
    ends = chain.targets[open_edges].astype(np.int32), chain.sources[open_edges].astype(np.int32)
    backwards = csr_array((np.ones(len(ends[0])), ends), shape=(chain.size, chain.size))
    return np.isfinite(csgraph.dijkstra(backwards, indices=np.flatnonzero(goal), min_only=True)) if goal.any() else goal


@lru_cache(maxsize=1)
def _all_times(chain: Chain) -> FloatArray:
    require_irreducible(chain)
    matrices = limited(chain, "all hitting times").matrices
    with np.errstate(all="ignore"):
        return _finite(_halved_times(matrices, np.ones((1, chain.size, 1)))[0])


def _halved_times(matrices: FloatArray, durations: FloatArray) -> FloatArray:
    """Times to one half of the states are those of the chain watched on that half, whose steps last longer."""
    size, times = matrices.shape[-1], np.zeros(matrices.shape)
    if size == 1:
        return times
    first, second = slice(size // 2), slice(size // 2, None)
    halves, smaller = [], []
    for hidden, watched in ((first, second), (second, first)):
        counts = visits(matrices[:, hidden, hidden], matrices[:, hidden, watched].sum(-1))
        arrivals, waits = counts @ matrices[:, hidden, watched], counts @ durations[:, hidden]
        entering = matrices[:, watched, hidden]
        halves.append((hidden, watched, arrivals, waits))
        smaller.append((matrices[:, watched, watched] + entering @ arrivals, durations[:, watched] + entering @ waits))
    if size % 2:
        inner = [_halved_times(*half) for half in smaller]
    else:
        inner = np.split(_halved_times(*map(np.concatenate, zip(*smaller, strict=True))), 2)
    for (hidden, watched, arrivals, waits), within in zip(halves, inner, strict=True):
        times[:, watched, watched], times[:, hidden, watched] = within, waits + arrivals @ within
    return times


def kemeny_constant(chain: ChainLike) -> float:
    """The mean steps to a state drawn from π, counting 0 for the starting state: ``Σ 1 / (1 - λ)`` over λ ≠ 1."""
    chain = as_chain(chain)
    require_irreducible(chain)
    law = stationary_law(chain)
    constant = float(_all_times(chain)[law.argmax()] @ law)
    # Times to very unlikely states overflow. With a gap, the sum is well-conditioned even if its terms are not.
    if math.isnan(constant) and pseudo_spectral_gap(chain).value > 1e-9:
        return float(np.sum(1 / (1 - eigenvalues(chain, verify=False)[1:])).real)
    return constant


def entropy_rate(chain: ChainLike) -> float:
    """``-Σ π_i P_ij ln P_ij``, in nats; NaN with several closed classes."""
    chain = as_chain(chain)
    chances = chain.probabilities
    likely = chances > 0.75
    rest = np.bincount(chain.sources, np.where(likely, 0, chances), chain.size)
    logarithms = np.log(chances)
    logarithms[likely] = np.log1p(-rest[chain.sources[likely]])
    return abs(float(stationary_law(chain)[chain.sources] @ (chances * logarithms)))
