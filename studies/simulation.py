"""The lazy trajectories of a block, for kinds with ``CHAIN``, ``ALPHA``, ``LENGTH`` and ``START``.

Every kind that draws from here sees the same trajectories for the same seed, chain and α.
"""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from estimators import exact, samplers
from estimators.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from estimators.chains import Chain
    from studies.block import Block
    from studies.study import Study


def lazy_chain(block: Block) -> Chain:
    """``L_α(M)``."""
    return _lazy(block["chain"], block["chain"].labels, block["alpha"])


def aperiodic(chain: Chain) -> Chain:
    """The chain whose mixing a theory's length rests on: this one, or its ½-lazy version if it is periodic.

    A periodic chain never mixes, but a trajectory of it can be turned into a longer one of its lazy version.
    """
    return chain.lazy(0.5) if exact.is_irreducible(chain) and exact.period(chain) > 1 else chain


def theory_named(length: xr.DataArray, name: str, *, periodic: xr.DataArray) -> xr.DataArray:
    """A theory's length under a name that says so where it rests on :func:`aperiodic`."""
    if (periodic & (length < math.inf)).any():
        name += "; for a periodic chain, by the mixing of its ½-lazy version"
    return length.assign_attrs(long_name=name)


def start_of(block: Block) -> samplers.Start:
    return samplers.resolve_start(block["chain"], block["start"])


def lazy_counts(
    block: Block, *, entries_per_replicate: int = 0, of: Chain | None = None
) -> Iterator[samplers.CountBatch]:
    """The transition counts of each replicate at each length, in bounded batches; by default ``of`` L_α(M)."""
    return samplers.iter_counts(
        of or lazy_chain(block),
        block["length"],
        stream=block.stream("chain", "alpha"),
        replicates=block.replicates,
        start=start_of(block),
        method=block.options.get("sampler", "auto"),
        entries_per_replicate=entries_per_replicate,
    )


def check_chains(study: Study, *, own_starts: Collection[str] = ()) -> None:
    """Refuse a reducible chain, a start that a chain lacks, and a sampler that a chain is too large for.

    ``own_starts`` are the words that the kind takes as a start, beside ``stationary``.
    """
    for chain in study.objects("chain"):
        if chain.size < 2:
            raise InputError(f"{chain.name} has one state, so there is nothing to infer.")
        exact.require_irreducible(chain)
        if study.options.get("start") not in (None, "stationary", *own_starts):
            chain.index(study.options["start"])
        if study.options.get("sampler") == "leap":
            samplers.check_leap(chain)


@lru_cache(maxsize=4)
def _lazy(chain: Chain, labels: tuple[str, ...] | None, alpha: float) -> Chain:
    """``labels`` is there for the cache, since chains compare by matrix alone."""
    return chain.lazy(alpha)
