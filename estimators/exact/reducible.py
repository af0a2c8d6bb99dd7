"""The stationary law and the gaps of a large sparse chain that is reducible, from those of its classes."""

import math
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.exact.arnoldi import LeadingGap
from estimators.exact.classes import restricted, structure
from estimators.exact.lanczos import Energy
from estimators.exact.large_law import balanced_law, moves_of
from estimators.exact.limits import ALWAYS_DENSE
from estimators.exact.pseudo import PseudoGap
from estimators.exact.sparse import Solvers


class Reducible:
    """What ``Sparse`` offers for an irreducible chain."""

    def __init__(self, chain: Chain, solvers: Solvers) -> None:
        self.chain, self.structure, self.solvers = chain, structure(chain), solvers
        self.unique = len(self.structure.periods) == 1
        self.multiplicative_gap = math.nan
        converges = self.unique and self.structure.period == 1
        self.pseudo_gap = PseudoGap(math.nan, 0, math.nan) if converges else PseudoGap(0.0, 1, 0.0)

    @cached_property
    def reversible(self) -> bool:
        closed = not len(self.structure.transient)
        return closed and _all_balanced(moves_of(self.chain.sparse), self.structure.components.membership)

    @cached_property
    def law(self) -> FloatArray:
        law = np.full(self.chain.size, 0.0 if self.unique else np.nan)
        if self.unique:
            law[self.structure.closed_classes[0]] = self.solvers.stationary_law(self._closed)
        return law

    @property
    def log_law(self) -> FloatArray:
        with np.errstate(divide="ignore"):
            return np.log(self.law)

    @cached_property
    def spectral_gap(self) -> float:
        return float(np.minimum(self.solvers.spectral_gap(self._closed), self._escape)) if self.unique else 0.0

    @cached_property
    def absolute_gap(self) -> float:
        if not self.unique or self.structure.period > 1:
            return 0.0
        return float(np.minimum(self.solvers.absolute_gap(self._closed), self._escape))

    @cached_property
    def _closed(self) -> Chain:
        return restricted(self.chain, self.structure.closed_classes[0])

    @cached_property
    def _escape(self) -> float:
        """1 minus the Perron root of the transient states."""
        membership, moves = self.structure.components.membership, moves_of(self.chain.sparse).tocoo()
        rates, states = moves.sum(axis=1), self.structure.transient
        alone = np.bincount(membership)[membership[states]] == 1
        escape, states = rates[states[alone]].min(initial=1), states[~alone]
        if not len(states):
            return float(escape)
        if len(states) > ALWAYS_DENSE:
            leaving = membership[moves.row] != membership[moves.col]
            exits, nothing = np.bincount(moves.row, moves.data * leaving, len(rates))[states], np.zeros(len(states))
            inside = csr_array((moves.data[~leaving], (moves.row[~leaving], moves.col[~leaving])), moves.shape)
            inside = moves_of(inside[states][:, states])
            if _all_balanced(inside, membership[states]):
                return float(np.minimum(escape, Energy(inside, nothing, exits).least()))
            return float(np.minimum(escape, LeadingGap(inside, rates[states], nothing, absolute=False).solve()))
        rows = self.chain.sparse[states].tocoo()
        places = np.full(self.chain.size, len(states))
        places[states] = np.arange(len(states))
        absorbed = np.zeros((len(states) + 1,) * 2)
        np.add.at(absorbed, (rows.row, places[rows.col]), rows.data)
        absorbed[-1, -1] = 1
        return float(np.minimum(escape, self.solvers.spectral_gap(Chain.from_matrix(absorbed))))


def _all_balanced(moves: csr_array, membership: IntArray) -> bool:
    """Whether separate classes are all reversible. A bridge from each to the next adds no cycle."""
    firsts = np.unique(membership, return_index=True)[1]
    bridges = csr_array((np.ones(len(firsts) - 1), (firsts[:-1], firsts[1:])), shape=moves.shape)
    return balanced_law(moves_of(moves + bridges + bridges.T)) is not None
