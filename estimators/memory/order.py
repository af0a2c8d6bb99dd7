"""Choosing the order of a chain by the Bayesian information criterion."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.memory.codes import deepest
from estimators.memory.contexts import ContextCounts, count_contexts, count_words
from estimators.memory.recording import Recording, Runs, as_recording

_GLANCE = 10**6


@dataclass(frozen=True)
class OrderScore:
    order: int
    observations: int
    """The symbols that are scored: the same ones for every order."""
    log_likelihood: float
    parameters: int
    bic: float
    """``-2 ln L + parameters · ln n``. The least wins."""


def score_orders(runs: Runs, symbols: int) -> list[OrderScore]:
    """The score of each order from 0 up, as far as an order could win and leaves half the data to be scored."""
    recording = as_recording(runs)
    plain = count_contexts(recording, symbols, 0)
    length, seen = plain.total, len(plain.words)  # A symbol that never occurs adds no parameter.
    if length == 0:
        raise InputError("there are no observations, so no order can be chosen.")
    # Memory gains at most n ln|A| in log-likelihood, which bounds the penalty of a winner.
    affordable = 1 + 2 * length * math.log(seen) / (max(seen - 1, 1) * math.log(max(length, 2)))
    orders = [order for order in range(1, deepest(symbols) + 1) if seen > 1 and seen**order <= affordable]

    def too_few(order: int) -> bool:
        return 2 * count_words(recording, symbols, order) < length

    top = bisect.bisect_left(orders, True, key=too_few) if orders and too_few(orders[-1]) else len(orders)
    counts, scores = count_contexts(recording, symbols, top), []
    for order in range(top, -1, -1):
        counts = counts.shortened(order)
        scores.append(_score(counts, seen))
    return scores[::-1]


def prefers_longer(recording: Recording, symbols: int, order: int) -> bool:
    """Whether BIC prefers ``order + 1`` to ``order``, on the first million symbols."""
    if order >= deepest(symbols) or symbols**order > _GLANCE:
        return False
    first = recording.head(_GLANCE)
    longer, seen = count_contexts(first, symbols, order + 1), len(count_contexts(first, symbols, 0).words)
    return longer.total > 0 and _score(longer, seen).bic < _score(longer.shortened(order), seen).bic


def _score(counts: ContextCounts, symbols: int) -> OrderScore:
    fit, parameters = _sum_n_log_n(counts.counts) - _sum_n_log_n(counts.visits), (symbols - 1) * symbols**counts.depth
    return OrderScore(counts.depth, counts.total, fit, parameters, parameters * math.log(counts.total) - 2 * fit)


def _sum_n_log_n(counts: IntArray) -> float:
    return float(np.sum(counts * np.log(counts)))
