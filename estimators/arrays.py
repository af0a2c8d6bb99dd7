"""The types of arrays, and the one way of indexing rows that are laid end to end."""

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.int64]
type WordArray = NDArray[np.uint64]


def spans(starts: IntArray, sizes: IntArray) -> IntArray:
    """``range(start, start + size)`` for each pair, one after another."""
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
