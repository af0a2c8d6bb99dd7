"""Strides: the paths of a few steps from each state, as rows that one random word draws from."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from estimators.arrays import IntArray, spans
from estimators.chains.chain import Chain
from estimators.samplers.alias import AliasTables, alias_tables, tables_of_rows

_MOST_PATHS = 2**12
_MOST_STEPS = 16


class Strides(NamedTuple):
    tables: AliasTables
    edges: NDArray[np.uint32]
    """Shaped ``(paths, steps)``. Single steps are their own edges, and are not listed."""
    ends: IntArray

    @property
    def steps(self) -> int:
        return self.edges.shape[1]


def single_steps(chain: Chain) -> Strides:
    return Strides(alias_tables(chain), np.empty((0, 1), np.uint32), chain.targets)


@lru_cache(maxsize=4)
def stride_size(chain: Chain) -> tuple[int, int]:
    """The most steps whose paths are few enough to stay in cache, and the number of those paths."""
    steps, paths = 1, np.diff(chain.row_starts)
    while steps < _MOST_STEPS and chain.edges <= _MOST_PATHS:
        longer = np.add.reduceat(paths[chain.targets], chain.row_starts[:-1])
        if longer.sum() > _MOST_PATHS:
            break
        steps, paths = steps + 1, longer
    return steps, int(paths.sum())


@lru_cache(maxsize=4)
def longest_strides(chain: Chain) -> Strides:
    if (steps := stride_size(chain)[0]) == 1:
        return single_steps(chain)
    paths, degrees = np.arange(chain.edges)[:, None], np.diff(chain.row_starts)
    for _ in range(steps - 1):
        ends = chain.targets[paths[:, -1]]
        paths = np.column_stack([np.repeat(paths, degrees[ends], axis=0), spans(chain.row_starts[ends], degrees[ends])])
    ends, chances = chain.targets[paths[:, -1]], chain.probabilities[paths].prod(axis=1)
    row_starts = np.searchsorted(paths[:, 0], chain.row_starts)
    for array in (row_starts, ends, chances):
        array.setflags(write=False)  # As a chain's are, so that the same compiled kernels serve.
    return Strides(tables_of_rows(row_starts, ends, chances), paths.astype(np.uint32), ends)
