"""Contexts and words as numbers.

A *context* is the last k symbols, oldest first, and a *word* is a context and the symbol after it. Both are
coded as numbers in base |A|, so dropping the oldest symbols is a remainder.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError


def context_labels(codes: IntArray, labels: Sequence[str], depth: int) -> list[str]:
    """Contexts as text, oldest symbol first; with spaces between the symbols unless each is one character."""
    digits = codes[:, None] // len(labels) ** np.arange(depth - 1, -1, -1) % len(labels)
    between = "" if all(len(label) == 1 for label in labels) else " "
    return list(map(between.join, np.array(list(labels), object)[digits].tolist()))


@cache
def deepest(symbols: int) -> int:
    """The largest depth whose words have 64-bit codes."""
    return max(depth for depth in range(62) if max(symbols, 2) ** (depth + 1) < 2**63)


def check_depth(symbols: int, depth: int) -> None:
    if not 1 <= symbols < 2**31:
        raise InputError(f"the alphabet must have between 1 and {2**31 - 1:,} symbols, not {symbols:,}.")
    if not 0 <= depth <= deepest(symbols):
        raise InputError(f"with {symbols:,} symbols the order must lie between 0 and {deepest(symbols)}, not {depth}.")
