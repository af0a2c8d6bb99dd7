"""What the replicates of a block observe, for kinds with ``CHAIN``, ``ALPHA``, ``LENGTH`` and ``START``.

Every kind that draws from here sees the same trajectories for the same seed, chain and α.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from estimators import exact, samplers
from estimators.errors import InputError

if TYPE_CHECKING:
    from estimators.arrays import IntArray
    from estimators.chains import Chain
    from estimators.samplers.counts import Method
    from studies.block import Block
    from studies.protocol import Values
    from studies.study import Study


class PooledCounts(NamedTuple):
    """A ``CountBatch`` of several runs a replicate, which have no one first or last state."""

    chain: Chain
    length: int
    length_index: int
    replicates: range
    rows: slice
    by_edge: IntArray
    visits: IntArray

    @property
    def matrices(self) -> IntArray:
        return self.chain.to_dense(self.by_edge)


type Counts = samplers.CountBatch | PooledCounts


@dataclass(frozen=True, eq=False)
class Design:
    """What one replicate observes: so many independent runs of each length, each from the start."""

    runs: int
    lengths: Sequence[int]
    start: samplers.Start
    sampler: Method = "auto"

    def __post_init__(self) -> None:
        if self.runs < 1:
            raise InputError(f"runs must be at least 1, not {self.runs}.")

    @classmethod
    def of(cls, block: Block, *, runs: int = 1) -> Design:
        """From a block's lengths, and its options ``start`` and ``sampler``."""
        return cls(runs, block["length"].tolist(), start_of(block), block.options.get("sampler", "auto"))

    def counts(
        self, chain: Chain, stream: samplers.Stream, replicates: range, *, entries_per_replicate: int = 0
    ) -> Iterator[Counts]:
        """The transition counts of each replicate at each length, summed over its runs, in bounded batches.

        The first run draws from ``stream`` and each later one from a child, so more runs only add to the counts.
        """
        draw = partial(samplers.iter_counts, chain, start=self.start, method=self.sampler)
        for batch in draw(
            self.lengths, stream=stream, replicates=replicates, entries_per_replicate=entries_per_replicate
        ):
            if self.runs == 1:
                yield batch
                continue
            by_edge, visits = batch.by_edge.copy(), batch.visits
            for run in range(1, self.runs):
                for more in draw(batch.length, stream=stream.child("run", run), replicates=batch.replicates):
                    by_edge[more.rows] += more.by_edge
                    visits[more.rows] += more.visits
            yield PooledCounts(chain, batch.length, batch.length_index, batch.replicates, batch.rows, by_edge, visits)


def lazy_chain(block: Block) -> Chain:
    """``L_α(M)``."""
    return _lazy(block["chain"], block["chain"].labels, block["alpha"])


def start_of(block: Block) -> samplers.Start:
    return samplers.resolve_start(block["chain"], block["start"])


def lazy_counts(
    block: Block, *, design: Design | None = None, entries_per_replicate: int = 0, of: Chain | None = None
) -> Iterator[Counts]:
    """The counts of a block's replicates: by default of one run each, and ``of`` L_α(M)."""
    chain, stream = of or lazy_chain(block), block.stream("chain", "alpha")
    design = design or Design.of(block)
    return design.counts(chain, stream, block.replicates, entries_per_replicate=entries_per_replicate)


def chain_facts(chain: Chain) -> Values:
    """``STATES`` and ``PI_MIN``."""
    return {"states": chain.size, "pi_min": exact.stationary_law(chain).min()}


def check_chains(study: Study, *, start_words: Collection[str] = ()) -> None:
    """Refuse a reducible chain, a start that a chain lacks, and a sampler that a chain is too large for.

    ``start_words`` are the words that the kind takes as a start, beside ``stationary``.
    """
    for chain in study.objects("chain"):
        if chain.size < 2:
            raise InputError(f"{chain.name} has one state, so there is nothing to infer.")
        exact.require_irreducible(chain)
        if study.options.get("start") not in (None, "stationary", *start_words):
            chain.index(study.options["start"])
        if study.options.get("sampler") == "leap":
            samplers.check_leap(chain)


@lru_cache(maxsize=4)
def _lazy(chain: Chain, labels: tuple[str, ...] | None, alpha: float) -> Chain:
    """``labels`` is there for the cache, since chains compare by matrix alone."""
    return chain.lazy(alpha)
