"""The spectral, absolute and pseudo-spectral gaps of a stack, from what its structure leaves open."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.exact.limits import RESOLUTION
from estimators.exact.pseudo import PseudoGap, pseudo_gaps, terms
from estimators.exact.rates import Modes
from estimators.exact.stack import Stack, pick


class Gaps(Stack):
    """A stack that remembers its eigenvalues and gaps."""

    @cached_property
    def _modes(self) -> dict[tuple[bytes, bool], Modes]:
        return {}

    def modes(self, indices: IntArray, *, perturbed: bool = False) -> Modes:
        key = indices.tobytes(), perturbed
        if key not in self._modes:
            self._modes[key] = Modes(self, indices, perturbed=perturbed)
        return self._modes[key]

    @cached_property
    def spectral_gap(self) -> FloatArray:
        return self._checked("spectral_gap", self.unique, Modes.spectral_gap)

    @cached_property
    def absolute_gap(self) -> FloatArray:
        return self._checked("absolute_gap", self.converges, Modes.absolute_gap)

    def _checked(self, name: str, positive: np.ndarray, gap: Callable[[Modes], FloatArray]) -> FloatArray:
        """Eigenvalues of a chain that is not reversible can be ill-conditioned, so they are found twice."""
        gaps = positive.astype(float)
        if self.size == 1:
            return gaps
        if len(simple := np.flatnonzero(positive & self.reversible)):
            gaps[simple] = gap(self.modes(simple))
        if len(others := np.flatnonzero(positive & ~self.reversible)):
            gaps[others] = values = gap(self.modes(others))
            again = values if self.modes(others).sound else gap(self.modes(others, perturbed=True))
            agreed = np.abs(again - values) <= RESOLUTION * values
            for index in others[~agreed]:
                from estimators.exact.lumping import lumped

                smaller, lost = lumped(self.matrices[index])
                shrunk = smaller.shape[0] < self.size
                gaps[index] = np.minimum(getattr(Gaps(smaller.toarray()), name)[0], lost) if shrunk else np.nan
        return gaps

    @cached_property
    def multiplicative_gap(self) -> FloatArray:
        gaps, ergodic = np.where(self.irreducible, 0.0, np.nan), self.irreducible & self.converges
        if len(simple := np.flatnonzero(ergodic & self.reversible)):
            absolute = self.modes(simple).absolute_gap() if self.size > 1 else 1
            gaps[simple] = absolute * (2 - absolute)
        if len(others := np.flatnonzero(ergodic & ~self.reversible)):
            gaps[others] = terms(pick(self.matrices, others), self.log_law[others])
        return gaps

    @cached_property
    def pseudo_gap(self) -> PseudoGap[FloatArray, FloatArray]:
        value, k = np.where(self.converges, self.multiplicative_gap, 0), np.ones(len(self))
        ergodic = self.converges & self.irreducible
        high = value.copy()
        if len(others := np.flatnonzero(ergodic & ~self.reversible)):
            value[others], k[others], high[others] = pseudo_gaps(
                pick(self.matrices, others),
                self.log_law[others],
                value[others],
                lambda slow: self.modes(others[slow]).rates[:, 0],
            )
        return PseudoGap(value, np.where(np.isnan(value), 0, k), high)
