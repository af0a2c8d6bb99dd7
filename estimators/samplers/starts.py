"""Where trajectories start."""

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import ROW_SUM_TOLERANCE, Chain
from estimators.errors import InputError
from estimators.samplers.streams import Stream

type Start = int | FloatArray
"""The position of a state, or a law over the states."""


def resolve_start(chain: Chain, start: int | str | FloatArray | None) -> Start:
    """Check a start given as a position, a label, a law, ``"stationary"``, or ``None`` for the first state."""
    if start is None:
        return 0
    if isinstance(start, str):
        return exact.stationary_law(chain) if start == "stationary" else chain.index(start)
    if isinstance(start, int | np.integer):
        if not 0 <= start < chain.size:
            raise InputError(f"start must be a position from 0 to {chain.size - 1}, not {start}.")
        return int(start)
    law = np.asarray(start, dtype=float)
    if law.shape != (chain.size,) or not (law.min() >= 0 and abs(law.sum() - 1) <= ROW_SUM_TOLERANCE):
        raise InputError(f"start must be a state, or {chain.size} probabilities that sum to 1.")
    return law


def first_states(start: Start, stream: Stream, replicates: range) -> IntArray:
    """The first state of each replicate."""
    if not isinstance(start, np.ndarray):
        return np.full(len(replicates), start, np.int64)
    cumulative = np.cumsum(start)
    return np.searchsorted(cumulative / cumulative[-1], stream.uniforms(replicates), side="right")
