"""The stationary law and the gaps of a large sparse chain. No dense matrix is formed, and work is bounded."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.exact.arnoldi import LeadingGap
from estimators.exact.classes import structure
from estimators.exact.lanczos import MAX_WORK, Energy, compact, lanczos, random_vector
from estimators.exact.large_law import Law, balanced_law, moves_of, unbalanced_law
from estimators.exact.limits import RESOLUTION
from estimators.exact.lumping import lumped
from estimators.exact.pseudo import TIE, PseudoGap

_MAX_K = 4096


def rescaled_entries(matrix: csr_array, log_weights: FloatArray) -> csr_array:
    """Each entry times ``exp(log_weights[row] - log_weights[column])``."""
    entries = matrix.tocoo()
    factors = np.exp(np.minimum(log_weights[entries.row] - log_weights[entries.col], 700))
    return csr_array((entries.data * factors, entries.coords), shape=matrix.shape)


class Solvers(NamedTuple):
    """How to solve a smaller chain, dense or sparse, to which a question about a large one comes down."""

    stationary_law: Callable[[Chain], FloatArray]
    spectral_gap: Callable[[Chain], float]
    absolute_gap: Callable[[Chain], float]


class Sparse:
    """What ``Gaps`` offers for a stack, for one irreducible chain."""

    def __init__(self, chain: Chain, solvers: Solvers) -> None:
        self.chain, self.moves, self.stays = chain, moves_of(chain.sparse), chain.sparse.diagonal()
        self.periodic, self.solvers = structure(chain).period > 1, solvers

    @cached_property
    def _balanced_law(self) -> Law | None:
        return balanced_law(self.moves)

    @cached_property
    def _laws(self) -> Law:
        return self._balanced_law or unbalanced_law(self.moves)

    @property
    def reversible(self) -> bool:
        return self._balanced_law is not None

    @property
    def law(self) -> FloatArray:
        return self._laws[0]

    @property
    def log_law(self) -> FloatArray:
        return self._laws[1]

    @cached_property
    def root(self) -> FloatArray:
        return np.exp(self.log_law / 2)

    @cached_property
    def balanced(self) -> csr_array:
        """``L = D^½ P D^-½``."""
        return rescaled_entries(self.chain.sparse, self.log_law / 2)

    @cached_property
    def normal(self) -> bool:
        """Whether P commutes with its time reversal, as walks on abelian groups do. Then it has orthogonal
        eigenvectors, and all its gaps are those of its reversibilisations."""
        moves = rescaled_entries(self.moves, self.log_law / 2) - diags_array(self.moves.sum(axis=1))
        probe = random_vector(self.chain.size)
        one_way, other_way = moves @ (moves.T @ probe), moves.T @ (moves @ probe)
        return bool(np.all(np.abs(one_way - other_way) <= 1e-12 * (abs(moves) @ (abs(moves.T) @ np.abs(probe)))))

    @cached_property
    def spectral_gap(self) -> float:
        if self.reversible:
            return Energy(self.moves, self.root).least()
        if self.normal:
            both_ways = (self.moves + rescaled_entries(self.moves, self.log_law).T) / 2
            return Energy(both_ways, self.root).least()
        return self._unbalanced_gap(absolute=False)

    @cached_property
    def absolute_gap(self) -> float:
        if self.periodic:
            return 0.0
        if self.reversible:
            if 2 * self.stays.min() >= min(1, self.spectral_gap):  # No eigenvalue is below 2 min P_ii - 1.
                return min(1, self.spectral_gap)
            return float(np.minimum(self.spectral_gap, Energy(self.moves, self.root, 2 * self.stays, 1).least()))
        if self.normal:
            return self.multiplicative_gap / (1 + math.sqrt(1 - self.multiplicative_gap))
        return self._unbalanced_gap(absolute=True)

    def _unbalanced_gap(self, *, absolute: bool) -> float:
        smaller, lost = lumped(self.chain.sparse)
        if smaller.shape[0] <= 0.75 * self.chain.size:
            gap = self.solvers.absolute_gap if absolute else self.solvers.spectral_gap
            return float(np.minimum(gap(Chain.from_matrix(smaller)), lost))
        if np.isnan(self.law[0]):
            return math.nan
        moves = rescaled_entries(self.moves, self.log_law / 2)
        return LeadingGap(moves, self.moves.sum(axis=1), self.root, absolute=absolute).solve()

    @cached_property
    def multiplicative_gap(self) -> float:
        if self.periodic or self.reversible:
            return self.absolute_gap * (2 - self.absolute_gap)
        if np.isnan(self.law[0]) or np.sum(np.diff(self.chain.row_starts) ** 2) > 2e7:
            return math.nan
        round_trips = rescaled_entries(self.balanced.T @ self.balanced, -self.log_law / 2)
        if not structure(Chain.from_matrix(round_trips / round_trips.sum(axis=1)[:, None])).irreducible:
            return 0.0
        return float(np.minimum(Energy(moves_of(round_trips), self.root).least(), 1))

    @cached_property
    def pseudo_gap(self) -> PseudoGap:
        if self.periodic or self.reversible or self.normal:
            return PseudoGap(self.multiplicative_gap, 1, self.multiplicative_gap)
        return PseudoGap(math.nan, 0, math.nan) if np.isnan(self.law[0]) else self._searched_gap()

    def _searched_gap(self) -> PseudoGap:
        """As the dense search does, but each term is found by Lanczos' method, and k is limited."""
        forth, back = compact(self.balanced), compact(self.balanced.T)
        products = int(2 * MAX_WORK / (forth.nnz + 20_000))
        lags, bounds = np.arange(1, _MAX_K + 2), np.ones(_MAX_K + 1)
        best, where = 0.0, 0
        while (high := (bounds / lags).max()) > best * (1 + TIE):
            k = int(np.argmax(bounds / lags)) + 1
            if k > _MAX_K or products < 20 * k:
                return PseudoGap(math.nan, 0, high)

            def loss(vector: FloatArray, k: int = k) -> FloatArray:
                image = vector
                for matrix in [forth] * k + [back] * k:
                    image = matrix @ image
                return vector - image

            # A term is dropped as soon as it is known to lose to the best, or to a likely later one.
            def enough(value: float, residual: float, floor: float = max(k * best, 0.6 * bounds[k - 1])) -> bool:
                return residual <= RESOLUTION * value or value <= floor

            ritz = lanczos(loss, random_vector(self.chain.size), self.root, products // (4 * k), enough)
            products -= 4 * k * ritz.steps
            bounds[:k] = np.minimum(bounds[:k], ritz.value)
            if ritz.residual <= RESOLUTION * ritz.value and ritz.value > max(k * best, 1e-9):
                best, where = min(ritz.value, 1) / k, k
            if (k + 1) * best < 1:
                image = ritz.vector()
                for _ in range(2):  # What is left of a function after a whole scan is slower still.
                    image /= np.linalg.norm(image)
                    for later in range(_MAX_K):
                        image = forth @ image
                        lost, products = 1 - image @ image, products - 1
                        bounds[later] = min(bounds[later], lost)
                        if lost > 1 - 1e-6 or later * best > 1:
                            break
                    if later < _MAX_K - 1:
                        break
        return PseudoGap(best, where, best)
