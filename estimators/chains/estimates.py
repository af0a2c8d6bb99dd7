"""The result of ``lazychain estimate`` as a chain that remembers its sample and its lag."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.repair import Weights
from estimators.errors import InputError
from estimators.files.cells import as_label
from estimators.numbers import MAX_LENGTH, parse_whole

_KEYS = {"states", "observations", "counts", "transition_matrix"}


def is_estimate(document: object) -> bool:
    return isinstance(document, Mapping) and document.keys() >= _KEYS and isinstance(document["states"], list | tuple)


def estimate_weights(document: Mapping[str, Any], name: str, key: str = "transition_matrix") -> Weights:
    """The matrix under ``key``, in which a row without data is all zero."""
    states, lag = list(map(as_label, document["states"])), parse_whole(document.get("lag", 1))
    if document.get("order", 1) != 1:
        raise InputError(f"{name} is an estimate of order {document['order']}, and a chain is of order 1.")
    if lag < 1:
        raise InputError(f"{name}: lag must be at least 1, not {lag}.")
    matrix = _square(document, key, name)
    matrix[np.isnan(matrix).all(axis=1)] = 0
    counts = _square(document, "counts" if document.get("skipped_counts") is None else "skipped_counts", name)
    if not ((counts >= 0) & (counts == np.rint(counts))).all() or counts.sum() > MAX_LENGTH:
        raise InputError(f"{name}: counts must be whole numbers, none negative, that sum to at most {MAX_LENGTH:.0e}.")
    if lag * counts.sum() > parse_whole(document["observations"]) and "skipped_counts" not in document:
        counts[:] = 0  # These pairs overlap, so they are no sample of a chain.
    notes = (f"It was estimated at lag {lag:,}, so one step spans {lag:,} observations.",) if lag > 1 else ()
    return Weights(matrix, states, notes, lag=lag, counts=counts.astype(np.int64))


def _square(document: Mapping[str, Any], key: str, name: str) -> FloatArray:
    size = len(document["states"])
    try:
        matrix = np.array([[None] * size if row is None else row for row in document[key]], float)
    except TypeError, ValueError:
        matrix = np.zeros(0)
    if matrix.shape != (size, size):
        raise InputError(f'{name}: "{key}" must be a matrix of numbers with a row and a column for each of its states.')
    return matrix
