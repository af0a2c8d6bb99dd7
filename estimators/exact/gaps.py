"""The spectral, absolute and pseudo-spectral gaps of a stack, from what its structure leaves open."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from estimators.arrays import FloatArray, IntArray
from estimators.exact.pseudo import PseudoGap, pseudo_gaps
from estimators.exact.rates import RESOLUTION, Modes
from estimators.exact.stack import Stack, pick


class Gaps(Stack):
    """A stack that remembers its eigenvalues and gaps."""

    @cached_property
    def groups(self) -> list[tuple[IntArray, Modes]]:
        """The reversible chains with one stationary law, and the others with one."""
        wanted = self.unique & (self.size > 1)
        groups = (np.flatnonzero(wanted & (self.reversible == flag)) for flag in (True, False))
        return [(indices, Modes(self, indices)) for indices in groups if len(indices)]

    @cached_property
    def perturbed(self) -> Modes:
        """The last group, solved again after a perturbation the size of rounding."""
        return Modes(self, self.groups[-1][0], perturbed=True)

    def _checked(self, gap: Callable[[Modes, IntArray], FloatArray]) -> FloatArray:
        gaps = np.where(self.unique, 1.0, 0.0)
        for indices, modes in self.groups:
            values = gap(modes, indices)
            if not modes.reversible:
                values[~(np.abs(gap(self.perturbed, indices) - values) <= RESOLUTION * values)] = np.nan
            gaps[indices] = values
        return gaps

    @cached_property
    def spectral_gap(self) -> FloatArray:
        return self._checked(lambda modes, _: modes.spectral_gap())

    @cached_property
    def absolute_gap(self) -> FloatArray:
        def gap(modes: Modes, indices: IntArray) -> FloatArray:
            gaps, aperiodic = np.zeros(len(indices)), np.flatnonzero(self.converges[indices])
            gaps[aperiodic] = modes.absolute_gap(aperiodic)
            return gaps

        return self._checked(gap)

    @cached_property
    def pseudo_gap(self) -> PseudoGap:
        value, k = np.where(self.converges, np.nan, 0.0), np.ones(len(self))
        ergodic = self.converges & self.irreducible
        if self.size == 1:
            value[:] = 1
        elif len(simple := np.flatnonzero(ergodic & self.reversible)):
            modes = Modes(self, simple) if "groups" not in vars(self) else None
            gaps = self.absolute_gap[simple] if modes is None else modes.absolute_gap(np.arange(len(simple)))
            value[simple] = gaps * (2 - gaps)
        high = value.copy()
        if len(others := np.flatnonzero(ergodic & ~self.reversible)):
            value[others], k[others], high[others] = pseudo_gaps(pick(self.matrices, others), self.log_law[others])
        return PseudoGap(value, np.where(np.isnan(value), 0, k), high)
