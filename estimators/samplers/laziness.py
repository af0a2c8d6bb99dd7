"""Laziness as a black box (Fried and Wolfer, §2.2 (6)), and the real samples that it uses (Remark 4.1)."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.errors import InputError
from estimators.numbers import check_alpha, check_length
from estimators.samplers.counts import MAX_RESULT_ENTRIES, CountBatch
from estimators.samplers.streams import Stream
from estimators.samplers.variates import binomial


def lazify(trajectory: ArrayLike, *, alpha: float, seed: int, length: int | None = None) -> np.ndarray:
    """Turn a trajectory of M into one of ``αI + (1 - α)M``, by holding each state a geometric time.

    The result has ``length`` states, or without it runs until the trajectory is used up.
    """
    states, alpha = np.asarray(trajectory), check_alpha(alpha)
    if states.ndim != 1:
        raise InputError(f"a trajectory is one sequence of states, but this has shape {states.shape}.")
    holds = Stream(seed, "lazify").generator().geometric(1 - alpha, len(states))
    if length is not None:
        length, ends = check_length(length), np.cumsum(holds)
        if holds.sum() < length:
            raise InputError(f"the trajectory's {len(states):,} states last {holds.sum():,} lazy ones, not {length:,}.")
        holds = np.diff(np.minimum(ends, length), prepend=0)
    if holds.sum() > MAX_RESULT_ENTRIES:
        raise InputError(f"the lazy trajectory would have {holds.sum():,} states; the limit is {MAX_RESULT_ENTRIES:,}.")
    return np.repeat(states, holds)


def real_samples(chain: Chain, batch: CountBatch, *, alpha: float, stream: Stream) -> IntArray:
    """How many states of ``chain`` each replicate of a batch of ``chain.lazy(alpha)`` used up.

    Every move is real. Of the stays at i, a binomial share ``(1 - α)M_ii / L_ii`` were real too.
    """
    used = np.full(len(batch.replicates), batch.length, np.int64)
    if alpha > 0:
        loops = chain.sources == chain.targets
        real_weights = np.zeros(chain.size)
        real_weights[chain.sources[loops]] = (1 - alpha) * chain.probabilities[loops]
        stays = np.flatnonzero(batch.chain.sources == batch.chain.targets)
        generators = stream.child("real samples", batch.length).states(batch.replicates)
        _remove_duplicates(batch.by_edge, stays, float(alpha), real_weights, generators, used)
    return used


@kernel
def _remove_duplicates(
    counts: IntArray,
    stays: IntArray,
    alpha: float,
    real_weights: FloatArray,
    generators: WordArray,
    used: IntArray,
) -> None:
    for replicate in range(len(used)):
        generator = generators[replicate]
        for state in range(len(stays)):
            used[replicate] -= binomial(generator, counts[replicate, stays[state]], alpha, real_weights[state])
