"""Chains at a given distance from a reference that diverge from it as slowly as possible.

A test learns about Q at the rate ``Σ_i π^Q_i KL(Q_i ‖ P_i)``. To be ε away, some row i must move mass ε/2 onto a set
of its successors, and it is cheapest to scale that set up and the rest down. If no other row changes, the mean time to
return to i is ``1/π^Q_i = 1 + Σ_k Q_ik H(k, i)`` with the reference's hitting times H, so each choice has its rate in
closed form. Other rows may then change too, so that i is visited less. That is a control problem with a divergence
as its cost, which policy iteration solves: each row is tilted by ``exp(-h)``, where h is the relative cost to go.

All is done on the α-lazy chains, which are what is observed. Their diagonals cannot fall below α.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from estimators import exact
from estimators.arrays import BoolArray, FloatArray
from estimators.chains.chain import Chain
from estimators.identity.alternatives import JUST_OVER
from estimators.samplers.starts import Start

_MOST_DENSE_STATES = 512
_MOST_ROWS = 512
_MOST_STEERED_ROWS = 16
_ENUMERATED_WIDTH = 10
_PREFIXES = 32
_ITERATIONS = 12
_STEEPEST_TILT = 12.0
_EVIDENCE = 10.0
"""About the divergence, in nats, after which a test rejects with chance 0.95."""
_WAITS = 3.0
"""The mean waits after which an event has come with chance 0.95."""
_KEPT = 3
_LONGEST_TIME = 1e200


class Candidate(NamedTuple):
    chain: Chain
    """Before laziness."""
    length: float
    """Roughly the length that tells it from the reference."""


class _Move(NamedTuple):
    """One row of the lazy chain, changed."""

    state: int
    row: FloatArray
    gaining: BoolArray
    rate: float
    row_rate: float
    """How fast it shows in the statistics of the per-row test, on a scale of its own."""


def candidates(reference: Chain, epsilon: float, *, alpha: float, start: Start, per_row: bool) -> list[Candidate]:
    """A few chains just over ε from an irreducible reference, each the hardest to detect by some measure.

    They include the one of least divergence rate, and with ``per_row`` those that suit the per-row test.
    They are in order of their rough lengths, the longest first.
    """
    search = _Search(reference.lazy(alpha), alpha, (1 - alpha) * epsilon / 2 * JUST_OVER, start)
    moves = _ranked([(move.rate, move) for state in search.states for move in search.moves(state)])
    steered = _ranked([search.steer(move) for move in search.worth_steering(moves)])
    awaited = _ranked([(-search.length(move), move) for move in moves])
    by_rows = _ranked([(move.row_rate, move) for move in moves]) if per_row else []
    found = steered[:_KEPT]
    found += [search.alone(move) for ranking in (moves, awaited, by_rows) for move in _distinct(ranking, search)]
    distinct = {candidate.chain: candidate for candidate in (*found, *search.leaks())}
    return _ranked([(-candidate.length, candidate) for candidate in distinct.values()])


def _ranked[T](scored: list[tuple[float, T]]) -> list[T]:
    return [scored[index][1] for index in _ascending([score for score, _ in scored])]


def _ascending(values: ArrayLike) -> list[int]:
    return np.argsort(_rounded(values), kind="stable").tolist()


def _rounded(values: ArrayLike) -> FloatArray:
    """To 6 digits, so that the last bits of linear algebra break no tie."""
    fractions, exponents = np.frexp(np.asarray(values, float))
    return np.ldexp(np.round(fractions, 6), exponents)


def _distinct(moves: list[_Move], search: _Search) -> list[_Move]:
    """The first few, without those that a symmetry of the chain makes alike."""
    kept: dict[bytes, _Move] = {}
    for move in moves:
        kept.setdefault(_rounded([move.rate, move.row_rate, search.length(move)]).tobytes(), move)
        if len(kept) == _KEPT:
            break
    return list(kept.values())


@dataclass(frozen=True, eq=False)
class _Search:
    lazy: Chain
    alpha: float
    mass: float
    """What a row of the lazy chain must move."""
    start: Start

    @cached_property
    def law(self) -> FloatArray:
        return np.maximum(exact.stationary_law(self.lazy), 1 / _LONGEST_TIME)

    @cached_property
    def hitting(self) -> FloatArray | None:
        """``None`` where the times are too many or too long to compute."""
        if self.lazy.size > _MOST_DENSE_STATES:
            return None
        times = exact.hitting_times(self.lazy)
        return times if times.max() < _LONGEST_TIME else None

    @cached_property
    def waits(self) -> FloatArray:
        """The mean time from the start to each state."""
        if self.hitting is None:
            return 1 / self.law
        return self.start @ self.hitting if isinstance(self.start, np.ndarray) else self.hitting[self.start]

    @cached_property
    def states(self) -> list[int]:
        """The rarest states that have a choice of successors."""
        choosers = np.flatnonzero(np.diff(self.lazy.row_starts) > 1)
        return choosers[_ascending(self.law[choosers])[:_MOST_ROWS]].tolist()

    def edges(self, state: int) -> slice:
        return slice(self.lazy.row_starts[state], self.lazy.row_starts[state + 1])

    def length(self, move: _Move) -> float:
        return _EVIDENCE / move.rate + _WAITS * float(self.waits[move.state])

    def moves(self, state: int) -> Iterator[_Move]:
        """The two changes of this row alone that diverge most slowly, and the two that the per-row test sees least."""
        row, targets = self.lazy.probabilities[self.edges(state)], self.lazy.targets[self.edges(state)]
        floor = self.alpha * (targets == state)
        back = np.full(len(row), 1 / self.law[state] - 1) if self.hitting is None else self.hitting[targets, state]
        gaining = _subsets(row, back)
        gaining = gaining[gaining.any(axis=1) & (~gaining @ (row - floor) > self.mass * JUST_OVER)]
        scaled = self.moved(row, row, gaining, floor)
        # The per-row statistic divides by P^(2/3), so that is the shape of the change that it sees least.
        shape = row ** (2 / 3)
        spread = row + self.mass * (_shared(shape * gaining, 1.0, 0.0) - _shared(shape * ~gaining, 1.0, 0.0))
        possible = (spread > floor).all(axis=1)
        rows, gaining = np.vstack([scaled, spread[possible]]), np.vstack([gaining, gaining[possible]])
        visited = 1 / (1 + rows @ back)
        rates = visited * _divergence(rows, row)
        # That test also watches how often each state is visited.
        shift = (visited / self.law[state] - 1) / self.mass
        row_rates = visited * ((rows - row) ** 2 @ (1 / shape)) / np.sqrt(shape.sum()) * (1 + shift**2 / 4)
        best = [_ascending(scores)[:2] for scores in (rates, row_rates)]
        for index in dict.fromkeys(itertools.chain(*best)):
            yield _Move(state, rows[index], gaining[index], float(rates[index]), float(row_rates[index]))

    def moved(self, row: FloatArray, weights: FloatArray, gaining: BoolArray, floor: FloatArray) -> FloatArray:
        """The row after the move, with each of its two parts in proportion to ``weights``."""
        gained = (row * gaining).sum(axis=-1, keepdims=True) + self.mass
        lost = (row * ~gaining).sum(axis=-1, keepdims=True) - self.mass
        return _shared(weights * gaining, gained, floor * gaining) + _shared(weights * ~gaining, lost, floor * ~gaining)

    def alone(self, move: _Move) -> Candidate:
        probabilities = self.lazy.probabilities.copy()
        probabilities[self.edges(move.state)] = move.row
        return Candidate(self.without_laziness(probabilities), self.length(move))

    def worth_steering(self, moves: list[_Move]) -> list[_Move]:
        """The best move of each of the rows with the least rates, and of those that are hardest to reach."""
        if self.hitting is None:
            return []
        best: dict[int, _Move] = {}
        for move in moves:
            best.setdefault(move.state, move)
        reach = self.law @ self.hitting
        remote = _ranked([(-reach[state], state) for state in best])
        return [
            best[state] for state in dict.fromkeys([*list(best)[:_MOST_STEERED_ROWS], *remote[:_MOST_STEERED_ROWS]])
        ]

    def steer(self, move: _Move) -> tuple[float, Candidate]:
        """The least rate with this move, where every row may change, and the chain that has it."""
        reference, state, size = self.lazy.matrix, move.state, self.lazy.size
        floor, gaining = self.alpha * np.eye(size), np.zeros(size, bool)
        gaining[self.lazy.targets[self.edges(state)]] = move.gaining
        matrix, best, least = reference.copy(), reference, np.inf
        matrix[state, self.lazy.targets[self.edges(state)]] = move.row
        for _ in range(_ITERATIONS):
            rate, to_go = _costs_to_go(matrix, _divergence(matrix, reference))
            if not 0 < rate < least * (1 - 1e-4):
                break
            best, least = matrix, rate
            nearest = np.where(reference > 0, to_go, np.inf).min(axis=1, keepdims=True)
            # Rounded, so that the last bits of linear algebra do not reach the chain.
            weights = reference * np.exp(-np.round(np.clip(to_go - nearest, 0, _STEEPEST_TILT), 5))
            matrix = _shared(weights, 1.0, floor)
            matrix[state] = self.moved(reference[state], weights[state], gaining, floor[state])
            distances = np.abs(matrix - reference).sum(axis=1, keepdims=True)
            matrix = reference + (matrix - reference) * (2 * self.mass / np.maximum(distances, 2 * self.mass))
        if least == np.inf:
            return move.rate, self.alone(move)
        chain = self.without_laziness(best[self.lazy.sources, self.lazy.targets])
        return least, Candidate(chain, self.length(move._replace(rate=least)))

    def leaks(self) -> Iterator[Candidate]:
        """The slowest state with one successor, given a chance of staying put. Its first stay gives it away."""
        forced = np.flatnonzero(np.diff(self.lazy.row_starts) == 1)
        lengths = _WAITS * (1 / (self.law[forced] * self.mass) + self.waits[forced])
        for index in _ascending(-lengths)[:1]:
            state, matrix = forced[index], self.lazy.sparse.tolil()
            matrix[state, self.lazy.targets[self.lazy.row_starts[state]]] = 1 - self.mass
            matrix[state, state] = self.mass
            yield Candidate(Chain.from_matrix(matrix), float(lengths[index]))

    def without_laziness(self, probabilities: FloatArray) -> Chain:
        """The chain whose lazy version has these probabilities on the lazy reference's edges."""
        matrix = self.lazy.sparse.copy()
        weights = probabilities - self.alpha * (self.lazy.sources == self.lazy.targets)
        weights[weights < self.alpha * 1e-15 * (self.lazy.sources == self.lazy.targets)] = 0
        matrix.data[:] = weights / np.bincount(self.lazy.sources, weights)[self.lazy.sources]
        return Chain.from_matrix(matrix)


def _subsets(row: FloatArray, back: FloatArray) -> BoolArray:
    """Sets of a row's entries, shaped ``(sets, width)``: all of them, or else some of nearly half the mass."""
    width = len(row)
    if width <= _ENUMERATED_WIDTH:
        return (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(bool)
    descending = np.argsort(-row, kind="stable")
    sizes = np.unique(np.linspace(1, width - 1, _PREFIXES).astype(int))
    orders = descending, np.array(_ascending(back))
    sets = [np.argsort(order) < sizes[:, None] for order in orders]
    packed, room = np.zeros(width, bool), 0.5
    for entry in descending.tolist():
        if row[entry] <= room:
            packed[entry], room = True, room - row[entry]
    halves = np.vstack([*sets, packed])
    return np.vstack([halves, ~halves])


def _shared(weights: FloatArray, mass: FloatArray | float, floor: FloatArray | float) -> FloatArray:
    """``mass`` shared along the last axis in proportion to ``weights``, but for one entry that may be at its floor."""
    shares = weights * (mass / weights.sum(axis=-1, keepdims=True))
    raised = np.where(shares < floor, floor, 0.0)
    others = np.where(raised > 0, 0.0, weights)
    totals = others.sum(axis=-1, keepdims=True)
    return raised + others * ((mass - raised.sum(axis=-1, keepdims=True)) / np.where(totals > 0, totals, 1))


def _divergence(rows: FloatArray, reference: FloatArray) -> FloatArray:
    """``KL(row ‖ reference)``. It is at least Pinsker's bound, which stands in where rounding has taken its digits."""
    change = rows - reference
    return np.maximum((rel_entr(rows, reference) - change).sum(axis=-1), np.abs(change).sum(axis=-1) ** 2 / 2)


def _costs_to_go(matrix: FloatArray, costs: FloatArray) -> tuple[float, FloatArray]:
    """The long-run cost a step g, and h with ``g + h = costs + matrix @ h``. NaN if they cannot be resolved."""
    system = np.eye(len(matrix)) - matrix
    system[:, 0] = 1
    try:
        solution = np.linalg.solve(system, costs)
    except np.linalg.LinAlgError:
        return np.nan, costs
    return float(solution[0]), np.append(0.0, solution[1:])
