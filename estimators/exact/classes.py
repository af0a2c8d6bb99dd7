"""What the graph of a chain decides: its classes, its transient states and its periods."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from estimators.arrays import IntArray, spans
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.support import Components, complete_components, components, plainly_ergodic

_PLAIN_STATES = 256


@dataclass(frozen=True)
class Structure:
    """States are given by position, and classes in the order of their first states."""

    components: Components

    @cached_property
    def classes(self) -> list[IntArray]:
        """Every communicating class."""
        membership = self.components.membership
        return np.split(np.argsort(membership, kind="stable"), np.cumsum(np.bincount(membership))[:-1])

    @cached_property
    def closed_classes(self) -> list[IntArray]:
        return [self.classes[label] for label in np.flatnonzero(self.components.closed)]

    @cached_property
    def transient(self) -> IntArray:
        return np.flatnonzero(~self.components.closed[self.components.membership])

    @cached_property
    def periods(self) -> list[int]:
        """Of the closed classes."""
        return self.components.periods[self.components.closed].tolist()

    @property
    def period(self) -> int:
        """The least common multiple of ``periods``."""
        return math.lcm(*set(self.periods))

    @property
    def irreducible(self) -> bool:
        return len(self.components.closed) == 1

    @property
    def ergodic(self) -> bool:
        """Irreducible and aperiodic."""
        return self.irreducible and self.periods == [1]


def structure(chain: ChainLike) -> Structure:
    """The classes, transient states and periods. Every positive entry counts, however small."""
    chain = as_chain(chain)
    return _complete(chain.size) if chain.edges == chain.size**2 else _structure(chain)


@lru_cache(maxsize=8)
def _complete(size: int) -> Structure:
    return Structure(complete_components(1, size))


@lru_cache(maxsize=8)
def _structure(chain: Chain) -> Structure:
    if chain.size <= _PLAIN_STATES and plainly_ergodic(chain.matrix[None]):
        return _complete(chain.size)
    return Structure(components(chain.size, chain.sources, chain.targets))


def is_irreducible(chain: ChainLike) -> bool:
    return structure(chain).irreducible


def is_ergodic(chain: ChainLike) -> bool:
    """Whether the chain is irreducible and aperiodic."""
    return structure(chain).ergodic


def period(chain: ChainLike) -> int:
    """The period; for a reducible chain, the least common multiple of those of its closed classes."""
    return structure(chain).period


def require_irreducible(chain: ChainLike) -> None:
    """Refuse a reducible chain, naming a state that cannot reach another."""
    chain = as_chain(chain)
    if (found := structure(chain)).irreducible:
        return
    trap, membership = found.closed_classes[0], found.components.membership
    inside, outside = chain.states[trap[0]], chain.states[np.argmax(membership != membership[trap[0]])]
    cause = "is absorbing, so it" if len(trap) == 1 else f"is in a closed class of {len(trap):,} states, and"
    raise InputError(
        f'{chain.name} is reducible: state "{inside}" {cause} never leads to state "{outside}". '
        "This needs an irreducible chain; `lazychain analyze` lists the classes."
    )


def restricted(chain: Chain, states: IntArray) -> Chain:
    """The chain on a closed set of states, given in ascending order."""
    if len(states) == chain.size:
        return chain
    counts = chain.row_starts[states + 1] - chain.row_starts[states]
    starts = np.concatenate([[0], np.cumsum(counts)])
    edges = spans(chain.row_starts[states], counts)
    return Chain(starts, np.searchsorted(states, chain.targets[edges]), chain.probabilities[edges], name=chain.name)
