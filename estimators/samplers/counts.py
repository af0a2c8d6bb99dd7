"""Transition counts of simulated trajectories, by whichever sampler is fastest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from scipy.sparse import coo_array

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError, unknown_name
from estimators.numbers import check_length, parse_whole
from estimators.samplers.bisection import bisect, bisection_cost
from estimators.samplers.stacks import plan_rounds, pop_stacks, stacks_cost
from estimators.samplers.starts import Start, first_states, resolve_start
from estimators.samplers.step import LANES, Walkers, step_cost
from estimators.samplers.streams import Stream

Method = Literal["auto", "step", "leap"]
MAX_LEAP_STATES = 2048
MAX_RESULT_ENTRIES = 2**30
_BATCH_ENTRIES = 2**17
_LARGEST_BATCH_ENTRIES = 2**25


@dataclass(frozen=True)
class CountBatch:
    """The counts of some replicates at one length."""

    chain: Chain
    length: int
    length_index: int
    """The position of ``length`` among the lengths asked for."""
    replicates: range
    rows: slice
    """The position of ``replicates`` among the replicates asked for."""
    by_edge: IntArray
    """Shaped ``(replicates, edges)``, in the order of the chain's edges."""
    first: IntArray
    last: IntArray

    @property
    def matrices(self) -> IntArray:
        """The count matrices, shaped ``(replicates, d, d)``."""
        return self.chain.to_dense(self.by_edge)

    @property
    def visits(self) -> IntArray:
        """How often each state occurs among all ``length`` states, shaped ``(replicates, d)``."""
        visits = np.add.reduceat(self.by_edge, self.chain.row_starts[:-1], axis=-1)
        visits[np.arange(len(visits)), self.last] += 1
        return visits


def sample_counts(
    matrix: ChainLike,
    length: float,
    *,
    replicates: int,
    seed: int,
    start: int | str | FloatArray = 0,
    method: Method = "auto",
) -> IntArray | coo_array:
    """Count the transitions of independent trajectories, without holding the trajectories.

    Parameters
    ----------
    matrix : ChainLike
        A chain, or whatever :func:`as_chain` takes.
    length : int
        The number of states in each trajectory, up to 1e15.
    replicates : int
        The number of trajectories. Each is the same however many are asked for.
    seed : int
        Keys every random draw.
    start : int, str or array
        Where each trajectory starts: a state's position or label, a law over the states, or ``"stationary"``.
    method : {"auto", "step", "leap"}
        ``"step"`` walks each trajectory, and ``"leap"`` draws its counts at once, which is far faster if it is long.
        Both draw from the same law, and ``"auto"`` chooses by a fixed rule.

    Returns
    -------
    numpy.ndarray or scipy.sparse.coo_array
        Integer counts shaped ``(replicates, d, d)``, for a chain of d states. They are sparse if d is over 2,048 and
        under a tenth of the chain's entries are positive.

    Examples
    --------
    >>> counts = lazychain.sample_counts("birth-death:d=4", 1000, replicates=3, seed=1)
    >>> counts.shape, counts.sum(axis=(1, 2)).tolist()
    ((3, 4, 4), [999, 999, 999])
    """
    chain, replicates = as_chain(matrix), parse_whole(replicates)
    sparse = chain.size > MAX_LEAP_STATES and 10 * chain.edges < chain.size**2
    most = MAX_RESULT_ENTRIES // (3 * chain.edges if sparse else chain.size**2)
    if not 0 <= replicates <= most:
        raise InputError(
            f"replicates must lie between 0 and {most:,} here, not {replicates:g}. For more, use iter_counts."
        )
    batches = iter_counts(
        chain,
        [check_length(length)],
        stream=Stream(parse_whole(seed)),
        replicates=range(replicates),
        start=start,
        method=method,
    )
    by_edge = np.empty((replicates, chain.edges), np.int64)
    for batch in batches:
        by_edge[batch.rows] = batch.by_edge
    if not sparse:
        return chain.to_dense(by_edge)
    taken = by_edge > 0
    axes = np.arange(replicates)[:, None], chain.sources, chain.targets
    where = tuple(np.broadcast_to(axis.astype(np.int32), taken.shape)[taken] for axis in axes)
    return coo_array((by_edge[taken], where), shape=(replicates, chain.size, chain.size))


def iter_counts(
    chain: ChainLike,
    lengths: Iterable[float] | float,
    *,
    stream: Stream | int,
    replicates: range | int,
    start: Start | str = 0,
    method: Method = "auto",
    entries_per_replicate: int = 0,
) -> Iterator[CountBatch]:
    """Yield the counts of every replicate at every length, in batches of bounded size.

    The chain and the start are as for :func:`sample_counts`. A number stands for one length, for the stream of
    that seed, or for so many replicates.

    A replicate's counts at a length depend on neither the other lengths nor the other replicates. Lengths
    that are stepped are checkpoints of one trajectory, the one that :func:`walkers` gives; each length that
    is leapt is an independent draw. A caller who makes more than ``chain.edges`` numbers from each
    replicate says how many in ``entries_per_replicate``, and gets smaller batches.
    """
    chain = as_chain(chain)
    start = resolve_start(chain, start)
    stream = stream if isinstance(stream, Stream) else Stream(parse_whole(stream))
    if not isinstance(replicates, range):
        if (number := parse_whole(replicates)) < 0:
            raise InputError(f"replicates must be at least 0, not {number}.")
        replicates = range(number)
    lengths = lengths if isinstance(lengths, Iterable) and not isinstance(lengths, str) else [lengths]
    ascending = sorted((check_length(length), index) for index, length in enumerate(lengths))
    routes = [choose_route(chain, length, method) for length, _ in ascending]
    entries = max(chain.edges, entries_per_replicate)
    size = max(1, _BATCH_ENTRIES // entries // LANES) * LANES
    size = max(1, min(size, _LARGEST_BATCH_ENTRIES // entries))
    for offset in range(0, len(replicates), size):
        batch = replicates[offset : offset + size]
        rows = slice(offset, offset + len(batch))
        walk = walkers(chain, stream=stream, replicates=batch, start=start)
        first = walk.states.copy()
        stepped, reached = None, 1
        for (length, index), route in zip(ascending, routes, strict=True):
            if route == "step":
                stepped = np.zeros((len(batch), chain.edges), np.int64) if stepped is None else stepped.copy()
                walk.count(length - reached, stepped)
                counts, last, reached = stepped, walk.states.copy(), length
            else:
                generators, last = stream.child("leap", length).states(batch), first.copy()
                counts = leap(chain, length - 1, generators, last, route=route)
            yield CountBatch(chain, length, index, batch, rows, counts, first, last)


def leap(chain: Chain, steps: int, generators: WordArray, states: IntArray, *, route: str) -> IntArray:
    """The counts by edge of ``steps`` more steps, by ``stacks`` or ``bisection``. The states move on."""
    if route == "stacks":
        return pop_stacks(chain, steps, plan_rounds(chain, steps), generators, states)
    return bisect(chain, steps, generators, states)


def walkers(chain: Chain, *, stream: Stream, replicates: range, start: Start = 0) -> Walkers:
    """The replicates' trajectories, standing at their first states."""
    starts = first_states(start, stream.child("start"), replicates)
    return Walkers(chain, stream.child("step").states(replicates), starts)


@lru_cache(maxsize=256)
def choose_route(chain: Chain, length: int, method: Method) -> str:
    """``step``, ``stacks`` or ``bisection``: a fixed function of the matrix and the length, never of a timing."""
    if method not in get_args(Method):
        raise unknown_name("method", method, get_args(Method))
    if method == "leap":
        check_leap(chain)
    if method == "step":
        return "step"
    return cheapest_route(chain, length - 1, step_cost(chain, length - 1) if method == "auto" else np.inf)


def cheapest_route(chain: Chain, steps: int, stepping: float) -> str:
    """Where ``stepping`` is what the steps would cost, in nominal nanoseconds."""
    costs = _costs(chain, steps, stepping)
    return min(costs, key=costs.__getitem__)


def nominal_cost(chain: Chain, length: int) -> float:
    """Nanoseconds a replicate by ``auto``, from the same fixed rule."""
    return min(_costs(chain, length - 1, step_cost(chain, length - 1)).values())


def _costs(chain: Chain, steps: int, stepping: float) -> dict[str, float]:
    costs = {"step": stepping}
    if chain.size <= MAX_LEAP_STATES:
        costs["stacks"] = stacks_cost(chain, steps, to_beat=stepping)
        costs["bisection"] = bisection_cost(chain, steps, to_beat=min(costs.values()))
    return costs


def check_leap(chain: Chain) -> None:
    """Refuse a chain that is too large to leap."""
    if chain.size > MAX_LEAP_STATES:
        raise InputError(
            f"leap is limited to {MAX_LEAP_STATES:,} states, and {chain.name} has {chain.size:,}. Use step."
        )
