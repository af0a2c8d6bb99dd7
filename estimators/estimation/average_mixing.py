"""Estimators of β(s) and of the average mixing time t#(ξ), the first s with β(s) ≤ ξ (Wolfer and Alquier).

The two that count pairs s apart need no list of states, so they serve countable chains too. They assume a
stationary start. The plug-in is far less noisy, and relies on the chain being of first order.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.broadcasting import Numbers
from estimators.errors import InputError, unknown_name
from estimators.estimation.checks import MAX_LAG, check_max_lag
from estimators.estimation.plug_in import fitted_matrix
from estimators.estimation.problems import Estimator, Tuning
from estimators.estimation.sample import Piece, Sample
from estimators.exact import batched
from estimators.numbers import check_fraction

DENSE_STATES = 256
MAX_PLUG_IN_STATES = 2048
_FIRST_LAG = 16
_LEAST_PAIRS = 100


@dataclass(frozen=True)
class AverageMixing:
    """Estimates for each trajectory of a sample."""

    time: FloatArray
    """t̂#(ξ); NaN if censored."""
    beta: FloatArray
    """β̂(1), ..., β̂(S); NaN at a lag that no pair spans. The truncated β̃ is 0 beyond."""
    censored: BoolArray
    """β̂ stayed above ξ up to lag S. Truncation would answer S + 1, which says nothing of mixing."""
    noise_floor: FloatArray
    """What β̂ would be at that time if the pairs were independent: ``(Σ √π̂_x)² / √(2πM)`` for M pairs."""
    near_floor: BoolArray
    """ξ is below twice the floor, so noise alone may have held β̂ up."""


def beta_of_counts(tables: IntArray) -> FloatArray:
    """``β̂ = Σ_xy |N_xy - N_x N_y / M| / (2M)``, from tables of M pairs with row sums ``N_x``."""
    rows = tables.sum(axis=-1)
    with np.errstate(invalid="ignore"):
        law = rows / rows.sum(axis=-1, keepdims=True)
        return np.abs(tables - rows[..., :, None] * law[..., None, :]).sum(-1).sum(-1) / (2 * rows.sum(axis=-1))


def beta_of_sparse_counts(table: csr_array) -> float:
    """The same from a SciPy sparse table: the pairs never seen contribute all of their ``π̂_x π̂_y``."""
    if table.nnz == 0:
        return math.nan
    pairs, law = table.tocoo(), table.sum(axis=1) / table.sum()
    independent = law[pairs.row] * law[pairs.col]
    return float(1 + (np.abs(pairs.data / table.sum() - independent) - independent).sum()) / 2


def pair_beta(sample: Sample, lags: Sequence[int], *, overlapping: bool = False) -> FloatArray:
    """β̂ at each lag s, from the pairs along ``X_1, X_{1+s}, ...``, or from all pairs s apart."""
    if sample.size <= DENSE_STATES or sample.pieces is None:
        return beta_of_counts(sample.overlapping(lags) if overlapping else sample.skipped(lags))
    tables = _sparse_tables(sample.pieces(), lags, overlapping, len(sample.visits), sample.size)
    return np.array([[beta_of_sparse_counts(table) for table in by_lag] for by_lag in tables])


def _sparse_tables(
    pieces: Iterator[Piece], lags: Sequence[int], overlapping: bool, replicates: int, size: int
) -> list[list[csr_array]]:
    tables = [[csr_array((size, size), dtype=np.int64) for _ in lags] for _ in range(replicates)]
    held, position = np.empty((replicates, 0), np.int32), 0
    for piece in pieces:
        window = np.hstack([held, piece])
        for index, lag in enumerate(lags):
            first = max(position, lag) if overlapping else max(lag, -(-position // lag) * lag)
            ends = np.arange(first, position + piece.shape[1], 1 if overlapping else lag) - position + held.shape[1]
            for path, by_lag in zip(window, tables, strict=True):
                pairs = path[ends - lag], path[ends]
                by_lag[index] += csr_array((np.ones(len(ends), np.int64), pairs), (size, size))
        held, position = window[:, -max(lags) :], position + piece.shape[1]
    return tables


def from_pairs(sample: Sample, tuning: Tuning, *, overlapping: bool = False) -> AverageMixing:
    beta = pair_beta(sample, range(1, tuning.max_lag + 1), overlapping=overlapping)
    within = beta <= tuning.limit
    censored = within.sum(axis=1) == 0
    lag = np.where(censored, tuning.max_lag, within.argmax(axis=1) + 1)
    pairs = sample.length - lag if overlapping else (sample.length - 1) // lag
    return _result(sample, tuning, np.where(censored, np.nan, lag), beta, censored, pairs)


def plug_in(sample: Sample, tuning: Tuning) -> AverageMixing:
    """β and t# of the fitted matrix. Its powers reach any lag, so it is never censored."""
    count = len(sample.visits)
    time, beta = np.full(count, np.nan), np.full((count, tuning.max_lag), np.nan)
    if sample.size <= MAX_PLUG_IN_STATES:
        fitted = batched.stack(fitted_matrix(sample.counts))
        time = batched.average_mixing_time(fitted, tuning.threshold)
        beta = batched.distance_curves(fitted, range(1, tuning.max_lag + 1)).average
    return _result(sample, tuning, time, beta, np.zeros(count, bool), sample.length - 1)


def _result(
    sample: Sample, tuning: Tuning, time: FloatArray, beta: FloatArray, censored: BoolArray, pairs: IntArray | int
) -> AverageMixing:
    with np.errstate(divide="ignore"):
        floor = np.sqrt(sample.visits / sample.length).sum(axis=-1) ** 2 / np.sqrt(2 * np.pi * np.maximum(pairs, 0))
    return AverageMixing(time, beta, censored, floor, tuning.threshold < 2 * floor)


AVERAGE_MIXING_ESTIMATORS = {
    "plug-in": Estimator(plug_in),
    "skipped": Estimator(from_pairs, tables=lambda tuning: tuning.max_lag),
    "overlapping": Estimator(partial(from_pairs, overlapping=True), tables=lambda tuning: tuning.max_lag),
}


def sample_of_labels(pieces: Callable[[], Iterator[np.ndarray]], length: int) -> Sample:
    """One trajectory over any sortable labels, yielded in flat pieces. Its states are the labels seen."""
    seen = None
    for piece in pieces():
        seen = np.unique(piece) if seen is None else np.union1d(seen, piece)
    assert seen is not None
    labels, dense = seen, seen.dtype.kind in "iu" and seen[0] == 0 and seen[-1] == len(seen) - 1

    def coded() -> Iterator[Piece]:
        for piece in pieces():
            yield (piece if dense else np.searchsorted(labels, piece)).astype(np.int32)[None]

    return Sample.of_pieces(coded, replicates=1, length=length, states=len(labels))


def estimate_average_mixing(
    path: ArrayLike, *, estimator: str = "plug-in", threshold: float = 0.25, max_lag: int | None = None
) -> AverageMixing:
    """Estimate β and t#(ξ) from one trajectory of numbers or texts. Each field is that trajectory's own.

    Without a ``max_lag``, it starts at 16 and doubles while the estimate is censored, up to 1,024 or a hundredth
    of the trajectory.
    """
    if estimator not in AVERAGE_MIXING_ESTIMATORS:
        raise unknown_name("estimator", estimator, AVERAGE_MIXING_ESTIMATORS)
    states = np.asarray(path)
    if states.ndim != 1 or len(states) < 2:
        raise InputError(f"a trajectory is one sequence of at least 2 states, but this has shape {states.shape}.")
    if states.dtype == object and all(isinstance(state, str) for state in states):
        states = states.astype(str)
    if states.dtype == object or (states != states).any():
        raise InputError("the trajectory has missing values or mixed types. Pass one unbroken run.")
    tuning = Tuning(_FIRST_LAG if max_lag is None else check_max_lag(max_lag), check_fraction("threshold", threshold))
    sample = sample_of_labels(lambda: iter(np.array_split(states, len(states) // 2**20 + 1)), len(states))
    estimate = AVERAGE_MIXING_ESTIMATORS[estimator].estimate
    result = estimate(sample, tuning)
    # At a lag that few pairs span, β̂ can fall under ξ by chance alone.
    longest = min(MAX_LAG, len(states) // _LEAST_PAIRS) if max_lag is None else max_lag
    while result.censored[0] and 2 * tuning.max_lag <= longest:
        tuning = replace(tuning, max_lag=2 * tuning.max_lag)
        result = estimate(sample, tuning)
    return AverageMixing(**{name: values[0] for name, values in vars(result).items()})


def average_mixing_sample_complexity(*, mixing_time: Numbers, spread: Numbers, accuracy: Numbers) -> Numbers:
    """Wolfer and Alquier's length for ``sup_s |β̃(s) - β(s)| ≤ accuracy``, at p = 2 and with constant 1.

    ``spread`` is ``(Σ_xy Q_xy^(1/4))²``, with ``Q_xy = π_x π_y`` as at long lags.
    """
    scale = 2 * mixing_time * np.log(1 / accuracy) / accuracy**2
    return scale * np.maximum(spread, np.log(scale))
