"""A stack of dense transition matrices, with what every exact quantity needs: structure and stationary law."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.errors import InputError
from estimators.exact.elimination import stationary_weights
from estimators.exact.limits import BALANCE_TOLERANCE
from estimators.exact.powers import rescaled
from estimators.exact.support import Components, complete_components, components, plainly_ergodic

_SAFE_PROBABILITY = 1e-150


class Stack:
    """Matrices shaped ``(..., d, d)``. Pass one to several functions of ``batched`` to share their work."""

    def __init__(self, matrices: ArrayLike, classes: Components | None = None) -> None:
        matrices = np.ascontiguousarray(matrices, float)
        if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2] or not matrices.shape[-1]:
            raise InputError(f"a stack of matrices must have shape (..., d, d), not {matrices.shape}.")
        self.shape, self.size = matrices.shape[:-2], matrices.shape[-1]
        self.matrices: FloatArray = matrices.reshape(-1, self.size, self.size)
        self._given = classes
        if classes is None:
            sums = self.matrices.sum(-1)
            if not (self.matrices.min(initial=0) >= 0 and np.abs(sums - 1).max(initial=0) <= 1e-9):
                raise InputError("every row of a stack of matrices must be probabilities that sum to 1.")

    def __len__(self) -> int:
        return len(self.matrices)

    def shaped(self, values: np.ndarray) -> np.ndarray:
        """Values by matrix, over the leading axes of the stack as it was given."""
        return values.reshape(self.shape + values.shape[1:])

    @cached_property
    def classes(self) -> Components:
        """Of the one graph that has all the chains side by side."""
        if self._given is not None:
            return self._given
        if self.matrices.all() or plainly_ergodic(self.matrices):
            return complete_components(len(self), self.size)
        sources, targets = np.divmod(np.flatnonzero(self.matrices), self.size)
        return components(len(self) * self.size, sources, targets + sources // self.size * self.size)

    @cached_property
    def recurrent(self) -> BoolArray:
        """By matrix and state."""
        return self.classes.closed[self.classes.membership].reshape(len(self), self.size)

    @cached_property
    def unique(self) -> BoolArray:
        """Whether there is one closed class, and so one stationary law."""
        return np.bincount(self.classes.firsts[self.classes.closed] // self.size, minlength=len(self)) == 1

    @cached_property
    def irreducible(self) -> BoolArray:
        return self.unique & self.recurrent.all(-1)

    @cached_property
    def period(self) -> IntArray:
        """The least common multiple of the periods of the closed classes."""
        periods, closed = np.ones(len(self), np.int64), self.classes.closed
        np.lcm.at(periods, self.classes.firsts[closed] // self.size, self.classes.periods[closed])
        return periods

    @cached_property
    def lasting_modes(self) -> IntArray:
        """How many eigenvalues have modulus 1."""
        classes = self.classes
        return np.bincount(classes.firsts // self.size, classes.periods * classes.closed, len(self)).astype(np.int64)

    @cached_property
    def converges(self) -> BoolArray:
        """Whether every row of ``P^t`` tends to the same law."""
        return self.unique & (self.period == 1)

    @property
    def law(self) -> FloatArray:
        """π, or NaN where it is not unique."""
        return self._laws[0]

    @property
    def log_law(self) -> FloatArray:
        """ln π, which is finite on recurrent states even where π underflows."""
        return self._laws[1]

    @cached_property
    def _laws(self) -> tuple[FloatArray, FloatArray]:
        with np.errstate(all="ignore"):
            law = stationary_weights(self.matrices)
            for index in np.flatnonzero(self.unique & ~self.irreducible):
                states = np.flatnonzero(self.recurrent[index])
                law[index] = 0
                law[index, states] = stationary_weights(self.matrices[index][np.ix_(states, states)][None])
            law /= law.sum(-1, keepdims=True)
            law[~self.unique] = np.nan
            log_law = np.log(law)
        for index in np.flatnonzero(self.unique & (self.recurrent & ~(law > _SAFE_PROBABILITY)).any(-1)):
            from estimators.exact.large_law import wide_law

            states = np.flatnonzero(self.recurrent[index])
            law[index], log_law[index] = 0, -np.inf
            law[index, states], log_law[index, states] = wide_law(self.matrices[index][np.ix_(states, states)])
        return law, log_law

    @cached_property
    def reversible(self) -> BoolArray:
        """Whether detailed balance holds for a positive law."""
        support = self.matrices > 0
        result = (support == support.mT).all((-1, -2))
        whole = np.flatnonzero(result & self.irreducible)
        if len(whole):
            matrices = pick(self.matrices, whole)
            # Where the first state leads to all others, balance with it fixes the law, and nothing is solved.
            with np.errstate(divide="ignore", invalid="ignore"):
                log_law = np.log(matrices[:, 0]) - np.log(matrices[:, :, 0])
            log_law[:, 0] = 0
            if len(apart := np.flatnonzero(np.isnan(log_law).any(-1))):
                log_law[apart] = self.log_law[whole[apart]]
            with np.errstate(over="ignore"):
                balanced = rescaled(matrices, log_law)
                result[whole] = (balanced <= balanced.mT * (1 + BALANCE_TOLERANCE) + 1e-300).all((-1, -2))
        for index in np.flatnonzero(result & ~self.irreducible):
            result[index] = all(part.reversible[0] for _, part in self._parts(int(index)))
        return result

    @property
    def membership(self) -> IntArray:
        """The class of each state, by matrix."""
        return self.classes.membership.reshape(len(self), self.size)

    @cached_property
    def log_balance(self) -> FloatArray:
        """ln π within each class, as if moves that leave a class were refused."""
        result = np.where(self.irreducible[:, None], self.log_law, 0)
        for index in np.flatnonzero(~self.irreducible):
            for states, part in self._parts(int(index)):
                result[index, states] = part.log_law[0]
        return result

    def _parts(self, index: int) -> Iterator[tuple[IntArray, Stack]]:
        """Each class of one matrix that has several states, as a chain that stays put instead of leaving it."""
        labels, sizes = np.unique(self.membership[index], return_counts=True)
        for label in labels[sizes > 1]:
            inside = self.membership[index] == label
            rows = self.matrices[index, inside]
            yield np.flatnonzero(inside), Stack(rows[:, inside] + np.diag(rows[:, ~inside].sum(-1)))


def pick(stack: np.ndarray, indices: IntArray) -> np.ndarray:
    """``stack[indices]`` for ascending indices, without a copy when they are all there."""
    return stack if len(indices) == len(stack) else stack[indices]
