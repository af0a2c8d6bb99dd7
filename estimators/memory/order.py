"""Choosing the order of a chain by the Bayesian information criterion."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from estimators.arrays import IntArray
from estimators.errors import InputError
from estimators.memory.contexts import Runs, as_runs, count_contexts, count_words, deepest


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
    arrays = as_runs(runs)
    plain = count_contexts(arrays, symbols, 0)
    length, seen = plain.total, len(plain.words)  # A symbol that never occurs adds no parameter.
    if length == 0:
        raise InputError("there are no observations, so no order can be chosen.")
    # Memory gains at most n ln|A| in log-likelihood, which bounds the penalty of a winner.
    affordable = 1 + 2 * length * math.log(seen) / (max(seen - 1, 1) * math.log(max(length, 2)))
    orders = [order for order in range(1, deepest(symbols) + 1) if seen > 1 and seen**order <= affordable]

    def too_few(order: int) -> bool:
        return 2 * count_words(arrays, symbols, order) < length

    top = bisect.bisect_left(orders, True, key=too_few) if orders and too_few(orders[-1]) else len(orders)
    counts, scores = count_contexts(arrays, symbols, top), []
    for order in range(top, -1, -1):
        counts = counts.shortened(order)
        fit, parameters = _sum_n_log_n(counts.counts) - _sum_n_log_n(counts.visits), (seen - 1) * seen**order
        scores.append(OrderScore(order, counts.total, fit, parameters, parameters * math.log(counts.total) - 2 * fit))
    return scores[::-1]


def _sum_n_log_n(counts: IntArray) -> float:
    return float(np.sum(counts * np.log(counts)))
