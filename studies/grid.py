"""Cutting a grid of cells into boxes."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

type Axes = Mapping[str, np.ndarray | range]
"""The values along each axis."""
type Box = dict[str, slice]
"""A run of positions along each named axis."""


def boxes(sizes: Mapping[str, int], extents: Mapping[str, int]) -> Iterator[Box]:
    """The boxes of these extents that tile a grid, in row-major order."""
    cuts = (
        [slice(start, min(start + extents[name], size)) for start in range(0, size, extents[name])]
        for name, size in sizes.items()
    )
    return (dict(zip(sizes, box, strict=True)) for box in itertools.product(*cuts))


def fit_extents(sizes: Mapping[str, int], order: Sequence[str], cells: int) -> dict[str, int]:
    """Extents of a box of at most ``cells`` cells, given to the axes in ``order`` and cutting each evenly."""
    extents = {}
    for name in order:
        parts = math.ceil(sizes[name] / max(1, cells))
        extents[name] = math.ceil(sizes[name] / parts)
        cells //= extents[name]
    return extents


def select(box: Box, axes: Sequence[str]) -> tuple[slice, ...]:
    """The index of a box in an array over ``axes``. An axis that the box does not name is taken whole."""
    return tuple(box.get(name, slice(None)) for name in axes)


def as_slice(positions: Sequence[int] | np.ndarray) -> slice | np.ndarray:
    """Positions as a slice where they are consecutive, since that indexes much faster."""
    first, last = int(positions[0]), int(positions[-1])
    if last - first + 1 == len(positions) and (isinstance(positions, range) or (np.diff(positions) == 1).all()):
        return slice(first, last + 1)
    return np.asarray(positions)


def outer_index(runs: Sequence[slice | np.ndarray]) -> tuple:
    """The NumPy index of every combination of these slices or positions along successive axes."""
    if sum(not isinstance(run, slice) for run in runs) <= 1:
        return tuple(runs)
    return np.ix_(*(np.arange(run.start, run.stop) if isinstance(run, slice) else run for run in runs))
