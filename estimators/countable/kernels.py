"""Steps of the countable chains. No state is too large to be drawn."""

import math

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.compiled import kernel
from estimators.samplers.variates import uniform

_FARTHEST = 2.0**62  # States are only labels, and no trajectory is long enough to count down from here.


@kernel
def geometric(generator: WordArray, ratio: float) -> int:
    return int(math.log1p(-uniform(generator)) / math.log(ratio))


@kernel
def reflected_steps(generator: WordArray, up: float, alpha: float, path: IntArray) -> None:
    state, rising = path[0], (1 - alpha) * up
    for step in range(1, len(path)):
        draw = uniform(generator)
        path[step] = state = max(0, state + (draw < rising) - (draw >= rising + alpha))


@kernel
def _zipf(generator: WordArray, power: float, least: float) -> int:
    """``P(k) ∝ k^-power`` for k ≥ ``least``, by rejection from the whole part of a Pareto variable."""
    tail = power - 1
    smallest = -least * math.expm1(-tail * math.log1p(1 / least))
    while True:
        k = float(int(min(_FARTHEST, least * (1 - uniform(generator)) ** (-1 / tail))))
        if -uniform(generator) * k * math.expm1(-tail * math.log1p(1 / k)) <= smallest:
            return int(k)


@kernel
def countdown_start(generator: WordArray, b: float) -> int:
    """A uniform point of an excursion chosen in proportion to its length."""
    length = _zipf(generator, b + 1, 1.0)
    return min(int(uniform(generator) * length), length - 1)


@kernel
def countdown_steps(generator: WordArray, b: float, stay: float, alpha: float, path: IntArray) -> None:
    state, resting = path[0], alpha + (1 - alpha) * stay
    for step in range(1, len(path)):
        draw = uniform(generator)
        if state > 0:
            state -= draw >= alpha
        elif draw >= resting:
            state = _zipf(generator, b + 2, 2.0) - 1
        path[step] = state


@kernel
def countdown_distances(jumps: FloatArray, law: FloatArray, alpha: float, row: FloatArray, curve: FloatArray) -> None:
    """Add ``Σ_x π_x Σ_y (P^s_xy - π_y)₊`` to ``curve[s]``."""
    size = len(law)
    for start in range(size):
        row[:] = 0.0
        row[start] = 1.0
        for lag in range(len(curve)):
            # Until it can have reached 0, the chain lies within `lag` states below its start.
            low, high = (start - lag, start + 1) if lag <= start else (0, size)
            total = 0.0
            for state in range(low, high):
                if row[state] > law[state]:
                    total += row[state] - law[state]
            curve[lag] += law[start] * total
            restarting = row[0]
            low, high = (low - 1, high) if low > 0 else (0, size)
            for state in range(low, high):
                row[state] = alpha * row[state] + (1 - alpha) * (row[state + 1] + restarting * jumps[state])
