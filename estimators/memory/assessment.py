"""Simulating a source, and comparing the naive estimates and their bounds with its true aggregated model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from estimators import samplers
from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.errors import InputError
from estimators.memory.bounds import Setting, least_overlap
from estimators.memory.codes import check_depth
from estimators.memory.contexts import count_contexts
from estimators.memory.source import AggregatedModel, Source

MAX_SPARSE_LENGTH = 10**8
_DENSE_WORDS = 2**15
_WALKED_SYMBOLS = 2**24
_SLACK = 1e-12


class Verdict(NamedTuple):
    """How a bound did, by replicate. Where it claims nothing it has no width (NaN), covers, and is vacuous."""

    width: FloatArray
    """Of the interval for one probability, before it is cut to [0, 1]. For a row, that is its ℓ1 radius."""
    covered: BoolArray
    vacuous: BoolArray


@dataclass(frozen=True, eq=False)
class Assessment:
    """Errors of the naive estimates from ``counts``, shaped ``(replicates, contexts, symbols)`` like ``truth``."""

    counts: IntArray
    truth: AggregatedModel
    setting: Setting

    def transition_error(self) -> FloatArray:
        """``Σ_w (N_w/n) ‖p̂(·|w) - p(·|w)‖₁``."""
        return self._by_visits(self._row_errors)

    def good_transition_error(self) -> FloatArray:
        """The largest ``‖p̂(·|w) - p(·|w)‖₁`` over the good contexts; NaN if there is none."""
        return self._worst_good(self._row_errors)

    def stationary_error(self) -> FloatArray:
        """``Σ_w |N_w/n - μ(w)|``, over all contexts. It is twice the excess, to which unseen ones add nothing."""
        return 2 * np.maximum(self._visits / self.setting.length - self.truth.stationary, 0).sum(axis=-1)

    def good_stationary_error(self) -> FloatArray:
        """The largest ``|N_w/ñ - μ(w)/μ(G)|`` over the good contexts; NaN if there is none."""
        seen, true = self._visits * self._good, self.truth.stationary * self._good
        with np.errstate(invalid="ignore"):
            shares = seen / seen.sum(axis=-1, keepdims=True), true / true.sum(axis=-1, keepdims=True)
        return self._worst_good(np.abs(shares[0] - shares[1]))

    def provable(self, delta: float) -> Verdict:
        """The provable transition bound. It covers if it holds for every context; its radius is a mean by visits."""
        radii = self.setting.provable_radius(self._visits, delta)
        return Verdict(self._by_visits(radii), self._within(radii), radii.min(-1) >= 2)

    def heuristic_transition(self, delta: float) -> Verdict:
        """The heuristic bound on good contexts, and its largest radius. It sets its own level, whatever ``delta``."""
        radii = np.where(self._good, self.setting.heuristic_radius(self._visits), 2.0)
        return Verdict(self._worst_good(radii), self._within(radii), radii.min(-1) >= 2)

    def heuristic_stationary(self, delta: float) -> Verdict:
        """The heuristic bound on the stationary law given the good set."""
        overlap = least_overlap(self._estimates, self.setting.provable_radius(self._visits, delta), self._good)
        radius = self.setting.stationary_radius(self._visits, overlap, delta)
        return Verdict(2 * radius, ~(self.good_stationary_error() > radius), ~(radius < 1))

    def good_mass(self) -> FloatArray:
        """μ(G)."""
        return (self.truth.stationary * self._good).sum(axis=-1)

    @cached_property
    def _visits(self) -> IntArray:
        return np.einsum("rwa->rw", self.counts)

    @cached_property
    def _good(self) -> BoolArray:
        return self._visits >= self.setting.good_threshold

    @cached_property
    def _estimates(self) -> FloatArray:
        return self.counts / np.maximum(self._visits, 1)[..., None]

    @cached_property
    def _row_errors(self) -> FloatArray:
        gaps = np.abs(self._estimates - self.truth.transitions)
        return np.where(self._visits > 0, sum(np.moveaxis(gaps, -1, 0)), 0.0)

    def _within(self, radii: FloatArray) -> BoolArray:
        return np.asarray((self._row_errors <= radii + _SLACK).all(axis=-1))

    def _by_visits(self, values: FloatArray) -> FloatArray:
        return (values * self._visits).sum(axis=-1) / self.setting.length

    def _worst_good(self, values: FloatArray) -> FloatArray:
        return np.fmax.reduce(np.where(self._good, values, np.nan), axis=-1)


class Sample(NamedTuple):
    """The counts of some replicates, at one length and depth, beside the truth on the same contexts."""

    length: int
    depth: int
    rows: slice
    """The position of these replicates among those asked for."""
    counts: IntArray
    truth: AggregatedModel


def sample_contexts(
    source: Source,
    wanted: Sequence[tuple[int, int]],
    *,
    stream: samplers.Stream,
    replicates: range,
    stationary: bool = False,
    method: samplers.Method = "auto",
) -> Iterator[Sample]:
    """Yield every replicate's counts at each wanted ``(length, depth)``, in batches of bounded size.

    ``length`` symbols follow a given past: the first context, or with ``stationary`` a random one. Depths up to the
    source's memory see the same trajectories, and a greater depth has its own.
    """
    for order in sorted({max(depth, source.memory) for _, depth in wanted}):
        samples = sorted({(length, depth) for length, depth in wanted if max(depth, source.memory) == order})
        for length, depth in samples:
            check_sample(source, length, depth, method)
        draw = _sample_sparsely if _is_sparse(source, order) else _sample_densely
        yield from draw(source, order, samples, stream.child(order), replicates, stationary, method)


def check_sample(source: Source, length: int, depth: int, method: samplers.Method = "auto") -> None:
    """Refuse what cannot be simulated."""
    check_depth(source.symbols, depth)
    if not _is_sparse(source, depth):
        if method == "leap":
            samplers.check_leap(source.chain(depth))
    elif method == "leap" or length > MAX_SPARSE_LENGTH:
        raise InputError(
            f"at depth {depth}, {source.name} has too many contexts to leap, and is walked for at most "
            f"{MAX_SPARSE_LENGTH:.0e} symbols. Lower the depth or the length, and leave the sampler on auto."
        )


def _is_sparse(source: Source, depth: int) -> bool:
    return depth > source.memory and source.symbols ** (depth + 1) > _DENSE_WORDS


def _start(source: Source, order: int, stationary: bool) -> samplers.Start:
    return _truth(source, order).stationary[source.contexts(order)] if stationary else 0


@lru_cache(maxsize=32)
def _truth(source: Source, depth: int) -> AggregatedModel:
    return source.aggregated(depth)


def _sample_densely(
    source: Source,
    order: int,
    wanted: list[tuple[int, int]],
    stream: samplers.Stream,
    replicates: range,
    stationary: bool,
    method: samplers.Method,
) -> Iterator[Sample]:
    """The edges of the chain on contexts are words, so its transition counts are all that is needed."""
    chain, contexts, symbols = source.chain(order), source.contexts(order), source.symbols
    words, possible = contexts[chain.sources] * symbols + contexts[chain.targets] % symbols, symbols ** (order + 1)
    for batch in samplers.iter_counts(
        chain,
        {length + 1 for length, _ in wanted},
        stream=stream,
        replicates=replicates,
        start=_start(source, order, stationary),
        method=method,
        entries_per_replicate=possible,
    ):
        counts = batch.by_edge
        if len(words) < possible:
            counts = np.zeros((len(counts), possible), np.int64)
            counts[:, words] = batch.by_edge
        for length, depth in wanted:
            if length + 1 == batch.length:
                shortened = counts.reshape(len(counts), -1, symbols**depth, symbols).sum(axis=1)
                yield Sample(length, depth, batch.rows, shortened, _truth(source, depth))


def _sample_sparsely(
    source: Source,
    depth: int,
    wanted: list[tuple[int, int]],
    stream: samplers.Stream,
    replicates: range,
    stationary: bool,
    method: samplers.Method,
) -> Iterator[Sample]:
    """Walk the source's own chain, and count the contexts that occur. The first steps lengthen the past."""
    contexts, symbols, memory = source.contexts(), source.symbols, source.memory
    longest = depth + wanted[-1][0]
    newest = (contexts % symbols).astype(np.min_scalar_type(symbols - 1))
    size, start = max(1, min(16, _WALKED_SYMBOLS * 16 // longest)), _start(source, memory, stationary)
    for offset in range(0, len(replicates), size):
        walk = samplers.walkers(source.chain(), stream=stream, replicates=replicates[offset:][:size], start=start)
        runs = np.empty((len(walk.states), longest), newest.dtype)
        runs[:, :memory] = contexts[walk.states, None] // symbols ** np.arange(memory - 1, -1, -1) % symbols
        for at in range(memory, longest, _WALKED_SYMBOLS // 16):
            stretch = runs[:, at : at + _WALKED_SYMBOLS // 16]
            stretch[:] = newest[walk.path(stretch.shape[1])]
        for row, run in enumerate(runs, offset):
            for length, _ in wanted:
                counts = count_contexts(run[: depth + length], symbols, depth)
                truth = source.aggregated(depth, counts.contexts)
                yield Sample(length, depth, slice(row, row + 1), counts.rows()[None], truth)
