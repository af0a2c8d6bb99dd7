"""Counting contexts in vectorised NumPy: ``contexts_numpy.py RUN.npy SYMBOLS DEPTH``."""

import sys

import numpy as np


def count_words(run: np.ndarray, symbols: int, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """The words of depth + 1 symbols that occur, and their counts. Codes double in length, in the narrowest type."""
    possible = symbols ** (depth + 1)
    singles = run.astype(np.min_scalar_type(possible - 1), copy=False)
    codes, length = singles, 1
    for bit in bin(depth + 1)[3:]:
        doubled = codes[:-length] * symbols**length
        doubled += codes[length:]
        codes, length = doubled, 2 * length
        if bit == "1":
            codes = codes[:-1]
            codes *= symbols
            codes += singles[length:]
            length += 1
    if possible > len(run):
        return np.unique(codes, return_counts=True)
    counts = np.bincount(codes)
    words = np.flatnonzero(counts)
    return words, counts[words]


if __name__ == "__main__":
    print(*count_words(np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
