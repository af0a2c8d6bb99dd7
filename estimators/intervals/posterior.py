"""The posterior norm ball: the practical default.

Rows are drawn from Dirichlet(N_i + 1/d). Percentiles of a minimum or of an extreme eigenvalue miss the truth
whenever it is tied, since noise then moves every draw the same way. So the draws give only a radius: how far
the stationary law, or a power of the matrix, strays from the fitted one in a norm. The interval holds every
value that the quantity takes within that radius.

The prior allows for transitions that were never seen. But those bypass a narrow place, so that no draw would be
much slower than the fitted chain. Where there is one, the radius must also hold draws without the prior.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.errors import InputError
from estimators.estimation.plug_in import balanced, fits_irreducibly, spectral_norm, symmetric_norm
from estimators.estimation.sample import Sample
from estimators.estimation.transition_matrix import empirical_matrix
from estimators.exact import batched
from estimators.exact.distances import Deviations
from estimators.exact.powers import lazy_matrix
from estimators.intervals.bottlenecks import crossings, discounts
from estimators.intervals.dirichlet import dirichlet_rows
from estimators.intervals.inversion import pseudo_gap_bounds, time_bounds
from estimators.intervals.request import TIMES, Bounds, Request

MAX_DRAWS = 10**6
_NARROW = 40
_UPWARD_MARGIN = 1.25  # Of even noise, a two-sided radius is less than this times a one-sided one.
_LUCKY_CROSSINGS, _MOST_LUCK = 24, 5
_CHUNK_ENTRIES = 2**16
_SOLVABLE = 1e-10
_SINGLE_PRECISION_REACH = 3e10
"""In a k-th power from n transitions, rounding is of order 1e-7 k and the draws' spread √(k/n): under 2% of it."""


def posterior(sample: Sample, request: Request) -> Bounds:
    """Declines, with NaN, where the transitions seen do not link all the states."""
    draws = draws_for(request.delta, sample.size, request.draws)
    if "mixing_time" in request.quantities and "average_mixing_time" not in request.quantities:
        request = replace(request, quantities=(*request.quantities, "average_mixing_time"))
    ends = np.full((len(request.quantities), 2, len(sample.counts)), np.nan)
    generators = request.stream.states(range(request.first, request.first + len(sample.counts)))
    for row in np.flatnonzero(fits_irreducibly(sample.counts)):
        ball = _Ball.around(sample.counts[row], request)
        radii = _radii(ball, sample.counts[row], draws, generators[row])
        for by_end, name in zip(ends, request.quantities, strict=True):
            by_end[:, row] = ball.interval(name, radii[name])
    bounds = {name: (low, high) for name, (low, high) in zip(request.quantities, ends, strict=True)}
    if "mixing_time" in bounds:  # One rare state blurs d(t), but hardly β(t), which lies below it.
        low, high = bounds["mixing_time"]
        bounds["mixing_time"] = np.maximum(low, bounds["average_mixing_time"][0]), high
    return bounds


def least_draws(delta: float) -> int:
    """With fewer, no draw lies beyond the 1 - δ quantile."""
    return math.ceil(1 / delta) - 1


def draws_for(delta: float, states: int, given: int | None) -> int:
    """The number of draws."""
    least = least_draws(delta)
    if least > MAX_DRAWS:
        raise InputError(f"delta = {delta:g} is too small to reach by posterior draws. Use the anytime interval.")
    if given is None:
        return min(MAX_DRAWS, max(999 if states <= 32 else 199, math.ceil(10 / delta) - 1))
    if not least <= given <= MAX_DRAWS:
        raise InputError(f"at delta = {delta:g}, draws must lie between {least:,} and {MAX_DRAWS:,}.")
    return given


def simultaneous_radii(errors: FloatArray, delta: float) -> FloatArray:
    """A radius for each column of ``errors``, such that a fresh draw is within all of them with chance 1 - δ."""
    rank = min(len(errors), math.ceil((len(errors) + 1) * (1 - delta) - 1e-9)) - 1
    scales = np.partition(errors, rank, axis=0)[rank]
    scales = np.maximum(scales, scales.max() / 20 + 1e-300)
    return scales * np.partition((errors / scales).max(axis=1), rank)[rank]


def _radii(ball: _Ball, counts: IntArray, draws: int, generator: WordArray) -> dict[str, FloatArray]:
    crossed = crossings(counts) if ball.request.bottlenecks else np.full(counts.shape, np.inf)
    weights, deltas = discounts(counts, crossed), dict.fromkeys(ball.request.quantities, ball.request.delta)
    radii = ball.radii(_draw(counts, weights, draws, generator, prior=True), deltas)
    if crossed.min() >= _NARROW:
        return radii
    if "average_mixing_time" in deltas:
        # Draws that close a bridge have a lopsided π, and so a small β. Lucky runs would get a finite t# too easily.
        deltas["average_mixing_time"] /= np.clip((_LUCKY_CROSSINGS / crossed.min()) ** 2, 1, _MOST_LUCK)
    bare = ball.radii(_draw(counts, weights, draws, generator, prior=False), deltas)
    return {name: np.maximum(radii[name], bare[name]) for name in radii}


def _draw(
    counts: IntArray, weights: FloatArray, draws: int, generator: WordArray, *, prior: bool
) -> Iterator[FloatArray]:
    size = max(8, _CHUNK_ENTRIES // counts.size)
    for first in range(0, draws, size):
        yield dirichlet_rows(counts, weights, min(size, draws - first), generator, prior=prior)


def _stationary_laws(draws: FloatArray) -> FloatArray:
    """By a linear solve, whose error is far below the draws' own spread unless a probability is tiny."""
    size = draws.shape[-1]
    try:
        laws = np.linalg.solve((np.eye(size) + 1 / size - draws).mT, np.full(size, 1 / size))
    except np.linalg.LinAlgError:
        laws = np.zeros(draws.shape[:-1])
    delicate = np.flatnonzero(~(laws.min(axis=-1) > _SOLVABLE))
    if len(delicate):
        laws[delicate] = batched.stationary_law(draws[delicate])
    return laws


def schatten_norm(matrices: FloatArray) -> FloatArray:
    """``(Σ σ_i^16)^(1/16)``: a norm a little above the spectral one, from three products in single precision."""
    scale = np.sqrt(np.einsum("nij,nij->n", matrices, matrices)) + 1e-300
    power = (matrices / scale[:, None, None]).astype(np.float32)
    power = np.ascontiguousarray(power.mT) @ power
    for _ in range(2):
        power = power @ power
    return scale * np.einsum("nij,nij->n", power, power).astype(float) ** (1 / 16)


@dataclass(frozen=True)
class _Ball:
    """The fitted chain, and for each quantity the levels j at which powers ``2^j`` are compared with it."""

    request: Request
    ladder: Deviations
    levels: dict[str, list[int]]
    pseudo_gap: float
    transitions: float

    @classmethod
    def around(cls, counts: IntArray, request: Request) -> _Ball:
        fitted = batched.stack(lazy_matrix(empirical_matrix(counts[None]), request.alpha))
        ladder = Deviations(fitted.matrices, batched.stationary_law(fitted))
        most = math.ceil(math.log2(counts.sum() / (1 - request.alpha))) + 1
        levels, pseudo_gap = {}, math.nan
        for name in request.quantities:
            if name in TIMES:
                time = float(getattr(batched, name)(fitted, request.tuning.threshold)[0])
                middle = math.ceil(math.log2(time)) if math.isfinite(time) else None
                levels[name] = list(range(most) if middle is None else range(max(0, middle - 5), middle + 4))
            elif name != "pi_min":
                # Slow modes stand out at the power that halves them, where noisy fast ones have died away.
                norms = (np.linalg.norm(balanced(ladder.at(j), ladder.law)) for j in range(most))
                half = next((j for j, norm in enumerate(norms) if norm < 0.6), 0)
                around = range(half - 2, half) if name == "absolute_gap" else range(half - 2, half + 2)
                levels[name] = sorted({0, *(j for j in around if j > 0)})
        if "pseudo_spectral_gap" in levels:
            pseudo_gap = float(batched.pseudo_spectral_gap(fitted).value[0])
        return cls(request, ladder, levels, pseudo_gap, float(counts.sum()))

    def radii(self, draws: Iterator[FloatArray], deltas: dict[str, float]) -> dict[str, FloatArray]:
        """For each quantity, the radii that hold all but its share δ of these chunks of draws."""
        chunks = [self.errors(chunk) for chunk in draws]
        radii = {}
        for name, delta in deltas.items():
            errors = np.concatenate([chunk[name] for chunk in chunks])
            radii[name] = self._law_radii(errors, delta) if name == "pi_min" else simultaneous_radii(errors, delta)
        return radii

    def _law_radii(self, logs: FloatArray, delta: float) -> FloatArray:
        """How far each ``ln π_i`` may lie below its estimate, and above it.

        Draws that close a bottleneck put a probability near 0, which is no reason to think it large.
        """
        below = above = simultaneous_radii(np.abs(logs), delta)
        if self.request.bottlenecks:
            above = np.minimum(below, _UPWARD_MARGIN * simultaneous_radii(np.maximum(logs, 0), delta))
        return np.stack([below, above])

    def errors(self, draws: FloatArray) -> dict[str, FloatArray]:
        """For each quantity, the distances of the draws from the fitted chain, shaped ``(draws, columns)``.

        Those of π* are the signed logarithms of each state's ratio.
        """
        laws, law = _stationary_laws(draws), self.ladder.law
        columns: dict[str, list[FloatArray]] = {name: [] for name in self.levels}
        last = max((levels[-1] for levels in self.levels.values()), default=-1)
        powers = lazy_matrix(draws, self.request.alpha) - laws[:, None] if self.levels else draws
        if 2**last * self.transitions < _SINGLE_PRECISION_REACH:
            powers = powers.astype(np.float32)
        for level in range(last + 1):
            powers = powers @ powers if level else powers
            centre = self.ladder.at(level)
            wanted = [name for name, levels in self.levels.items() if level in levels]
            if "absolute_gap" in wanted or "pseudo_spectral_gap" in wanted:
                change = balanced(powers + laws[:, None], laws) - balanced(centre + law, law)
            for name in wanted:
                if name == "mixing_time":
                    error = np.einsum("nij->ni", np.abs(powers - centre)).max(axis=-1) / 2
                elif name == "average_mixing_time":
                    error = np.einsum("nij->n", np.abs(laws[..., None] * powers - law[..., None] * centre)) / 2
                else:
                    error = schatten_norm(change + change.mT) / 2 if name == "absolute_gap" else schatten_norm(change)
                columns[name].append(error)
        return {"pi_min": np.log(laws / law)} | {name: np.stack(errors, axis=1) for name, errors in columns.items()}

    def interval(self, name: str, radii: FloatArray) -> tuple[float, float]:
        law = self.ladder.law
        if name == "pi_min":
            return (law * np.exp(-radii[0])).min(), (law * np.exp(radii[1])).min()
        levels = self.levels[name]
        if name in TIMES:
            at_powers = np.append(np.full(levels[0], np.inf), radii)
            octaves = np.append(at_powers[:2], np.maximum(at_powers[2:], at_powers[1:-1]))[None]
            low, high = time_bounds(self.ladder, octaves, self.request.tuning.limit, average=name != "mixing_time")
            return low[0], high[0]
        powers = 2.0 ** np.array(levels)
        operators = balanced(np.concatenate([self.ladder.at(level) for level in levels]), law)
        if name == "absolute_gap":  # For a reversible chain, the norm of L^k is the k-th power of 1 - γ*.
            norms = symmetric_norm(operators)
            least, most = (np.clip(norms + sign * radii, 0, 1) ** (1 / powers) for sign in (-1, 1))
            return 1 - most.min(), 1 - least.max()
        norms = spectral_norm(operators)
        lower, upper = pseudo_gap_bounds(powers, norms - radii, norms + radii)
        return np.fmax(lower, self.pseudo_gap - 2 * radii[0]), np.fmin(upper, self.pseudo_gap + 2 * radii[0])
