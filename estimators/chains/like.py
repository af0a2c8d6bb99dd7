"""What a function that takes a chain accepts."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Protocol

from estimators.chains.chain import Chain

if TYPE_CHECKING:
    from pandas import DataFrame

    from estimators.graphs.like import GraphLike


class Estimate(Protocol):
    """A fitted chain, whose document holds its matrix and its states."""

    def document(self) -> Mapping[str, object]: ...


type ChainLike = Chain | GraphLike | DataFrame | Mapping[Hashable, Mapping[Hashable, float]] | Estimate
"""A chain, a spec, a file, a dense or sparse matrix, a graph, a data frame, a dict of rows, or an estimate."""
