"""Random variates for kernels. ``generator`` is one row of ``Stream.states``, advanced in place."""

import math

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.compiled import inlined, kernel

Word = np.uint64


@inlined
def sfc64(a: Word, b: Word, c: Word, counter: Word) -> tuple[Word, Word, Word, Word, Word]:
    """One step of Doty-Humphrey's SFC64: the output, then the new state."""
    output = a + b + counter
    rotated = (c << Word(24)) | (c >> Word(40))
    return output, b ^ (b >> Word(11)), c + (c << Word(3)), rotated + output, counter + Word(1)


@inlined
def word(generator: WordArray) -> Word:
    """64 random bits."""
    output, generator[0], generator[1], generator[2], generator[3] = sfc64(
        generator[0], generator[1], generator[2], generator[3]
    )
    return output


@inlined
def uniform(generator: WordArray) -> float:
    """A draw from [0, 1) with 53 random bits."""
    return float(np.int64(word(generator) >> Word(11))) * 2.0**-53


@inlined
def _stirling_error(k: float) -> float:
    """``ln k!`` less its approximation ``(k + 1/2) ln(k + 1) - (k + 1) + ln(2π)/2``."""
    x = k + 1.0
    if x < 20:
        return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
    square = 1 / (x * x)
    return (1 / 12 - (1 / 360 - (1 / 1260 - square / 1680) * square) * square) / x


@kernel
def _log_mass_ratio(n: float, p: float, mode: float, k: float) -> float:
    """``ln P(k) - ln P(mode)`` for Binomial(n, p), in a form that does not cancel at n = 1e15."""
    shift = k - mode
    return (
        (n - mode + 0.5) * math.log1p(shift / (n - k + 1))
        - (mode + 0.5) * math.log1p(shift / (mode + 1))
        + shift * math.log(p * (n - k + 1) / ((1 - p) * (k + 1)))
        + (_stirling_error(mode) + _stirling_error(n - mode))
        - (_stirling_error(k) + _stirling_error(n - k))
    )


@inlined
def _binomial_by_rejection(generator: WordArray, n: float, p: float) -> int:
    """Hörmann's (1993) transformed rejection with squeeze, for p ≤ 1/2 and np ≥ 10."""
    variance = n * p * (1 - p)
    deviation = math.sqrt(variance)
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * p
    mode = np.floor((n + 1) * p)
    centre = n * p - mode + 0.5
    while True:
        u, v = uniform(generator) - 0.5, uniform(generator)
        margin = 0.5 - abs(u)
        k = mode + np.floor((2 * a / margin + b) * u + centre)
        if margin >= 0.07 and v * b <= 0.92 * b - 4.2:
            return int(k)
        if not 0 <= k <= n:
            continue
        height = math.log(v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b))
        shift = abs(k - mode)
        if shift < variance / 2 - 1:  # Kachitvichyanukul and Schmeiser's bounds around the normal curve.
            normal = -shift * shift / (2 * variance)
            error = shift / variance * (((shift / 3 + 0.625) * shift + 1 / 6) / variance + 0.5)
            if height < normal - error:
                return int(k)
            if height > normal + error:
                continue
        if height <= _log_mass_ratio(n, p, mode, k):
            return int(k)


@inlined
def _binomial_by_inversion(generator: WordArray, n: float, p: float) -> int:
    first, odds = math.exp(n * math.log1p(-p)), p / (1 - p)
    while True:
        rest, mass, k = uniform(generator), first, 0
        while rest >= mass > 0:
            rest -= mass
            mass *= odds * (n - k) / (k + 1)
            k += 1
        if mass > 0:
            return k


@kernel
def binomial(generator: WordArray, trials: int, weight: float, other_weight: float) -> int:
    """Binomial(trials, weight / (weight + other_weight)), accurate however small either weight is."""
    smaller = min(weight, other_weight)
    rare = 0
    if smaller > 0 and trials > 0:
        n, p = float(trials), smaller / (weight + other_weight)
        rare = _binomial_by_rejection(generator, n, p) if n * p >= 10 else _binomial_by_inversion(generator, n, p)
    return rare if weight <= other_weight else trials - rare


@inlined
def fill_tails(weights: FloatArray, tails: FloatArray) -> None:
    """Set ``tails[k]`` to the sum of the weights after k."""
    total = 0.0
    for k in range(len(weights) - 1, -1, -1):
        tails[k] = total
        total += weights[k]


@kernel
def multinomial(generator: WordArray, trials: int, weights: FloatArray, tails: FloatArray, out: IntArray) -> None:
    """Set ``out`` to a multinomial draw. The weights need not sum to 1; see :func:`fill_tails`."""
    size = len(weights)
    out[:] = 0
    if trials < 8:
        total = weights[0] + tails[0]
        for _ in range(trials):
            point, k = uniform(generator) * total, 0
            for tail in range(size):
                k += tails[tail] > point
            out[k] += 1
        return
    for k in range(size):
        out[k] = binomial(generator, trials, weights[k], tails[k])
        trials -= out[k]
        if trials == 0:
            return
