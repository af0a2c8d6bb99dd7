"""The eigenvalues and left eigenvectors of a reversible chain, and the window between its extreme ones.

As in Berthet and Kanade, ``⟨u, v⟩_π = Σ u_x v_x / π_x``, the eigenvalues descend from ``λ_1 = 1``, and the left
eigenvectors ``u_1 = π, u_2, ...`` are orthonormal. Positions here count from 0, so ``u_i`` is at ``i - 1``.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from estimators import exact
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.numbers import check_alpha

MAX_STATES = 4096
_EPSILON = float(np.finfo(float).eps)
_LARGEST_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Modes:
    """A spectrum. Eigenvalues that rounding cannot tell apart are equal, and those it cannot tell from 0 are 0."""

    eigenvalues: FloatArray
    stationary: FloatArray
    basis: FloatArray
    """Orthonormal eigenvectors of ``Π^½ P Π^-½``, as rows; within an eigenspace, any."""
    spaces: IntArray
    """For each eigenvalue, the position of the first that equals it."""

    @property
    def slowest(self) -> int:
        """The position of ``λ_[2]``, the largest in absolute value after ``λ_1``; the positive one in a tie."""
        sizes = np.abs(self.eigenvalues[1:])
        return 1 + int(np.argmax(sizes >= sizes.max() - _resolution(len(sizes))))

    @property
    def fastest(self) -> int:
        """The position of ``λ_[d]``, the least in absolute value; the positive one in a tie."""
        sizes = np.abs(self.eigenvalues[1:])
        return 1 + int(np.argmax(sizes <= sizes.min() + _resolution(len(sizes))))

    def eigenvector(self, position: int) -> FloatArray:
        """One left eigenvector; see :meth:`eigenvectors`."""
        first = int(self.spaces[position])
        return self._eigenspace(first, position - first + 1)[-1]

    def widest_eigenvector(self, position: int) -> FloatArray:
        """Of the point masses' projections on an eigenspace, the one that is least beside π, whatever their order."""
        space, root = self.basis[self.spaces == self.spaces[position]], np.sqrt(self.stationary)
        if len(space) == 1:
            return self.eigenvector(position)
        lengths = np.linalg.norm(space, axis=0)
        vectors = (space[:, lengths > 1e-6] / lengths[lengths > 1e-6]).T @ space
        vectors *= np.abs(vectors) > _resolution(len(self.basis))
        peaks = np.abs(vectors / root).max(axis=1)
        return vectors[np.argmax(peaks <= peaks.min() * (1 + 1e-9))] * root

    def eigenvectors(self) -> FloatArray:
        """The left eigenvectors, as rows.

        Within an eigenspace they are the projections of the point masses, orthonormalised in the order of the
        states. So they do not depend on the solver: the cycle gets a cosine and a sine, and Pachinko Haar's basis.
        """
        spaces, sizes = np.unique_counts(self.spaces)
        return np.concatenate(list(map(self._eigenspace, spaces.tolist(), sizes.tolist(), strict=True)))

    def coefficients(self, difference: FloatArray) -> FloatArray:
        """A difference of laws in ``basis``. What rounding alone could have put there is 0, or it would outlast all."""
        found = self.basis @ (difference / np.sqrt(self.stationary))
        size = float(np.linalg.norm(found))
        gaps = np.abs(self.eigenvalues[:, None] - self.eigenvalues)
        leaks = np.linalg.norm(found / np.where(gaps > 0, gaps, np.inf), axis=1)
        noise = np.minimum(16 * _EPSILON * leaks + _resolution(len(found)) * size, _LARGEST_NOISE * size)
        found[0] = 0
        return np.where(np.sqrt(np.bincount(self.spaces, found**2))[self.spaces] > noise, found, 0.0)

    def lazy(self, alpha: float) -> Modes:
        """The spectrum of ``αI + (1 - α)P``, which has the same eigenvectors."""
        eigenvalues = self.eigenvalues + check_alpha(alpha) * (1 - self.eigenvalues)
        return replace(self, eigenvalues=eigenvalues * (np.abs(eigenvalues) > _resolution(len(eigenvalues))))

    def log_window(self, times: ArrayLike) -> FloatArray:
        """ln of ``|λ_[2] / λ_[d]|^2t``: how many times more samples the fastest mode needs than the slowest.

        It is infinite once only the fastest has vanished, and NaN once both have.
        """
        slowest, fastest = (log_decay(self.eigenvalues[at], times) for at in (self.slowest, self.fastest))
        with np.errstate(invalid="ignore"):
            return 2 * (slowest - fastest)

    def _eigenspace(self, first: int, count: int) -> FloatArray:
        space = self.basis[self.spaces == first]
        chosen, found = np.empty((count, len(space))), 0
        for projection in space.T:
            for _ in range(2):  # Once more, for what rounding left.
                projection = projection - chosen[:found] @ projection @ chosen[:found]
            if (length := np.linalg.norm(projection)) > 1e-6:
                chosen[found] = projection / length
                found += 1
                if found == count:
                    break
        vectors = chosen @ space
        return vectors * (np.abs(vectors) > _resolution(len(self.basis))) * np.sqrt(self.stationary)


def modes_of(chain: ChainLike, alpha: float = 0.0) -> Modes:
    """The spectrum of the α-lazy version of an irreducible reversible chain."""
    return _decompose(as_chain(chain)).lazy(alpha)


def log_decay(eigenvalues: ArrayLike, times: ArrayLike) -> FloatArray:
    """``ln |λ|^t``, with ``0^0 = 1``."""
    with np.errstate(divide="ignore"):
        return np.asarray(times) * np.log(np.where(np.asarray(times) == 0, 1.0, np.abs(eigenvalues)))


def check_chain(chain: Chain) -> None:
    """Refuse a chain whose windows are undefined or out of reach."""
    if not 2 <= chain.size <= MAX_STATES:
        raise InputError(f"windows need between 2 and {MAX_STATES:,} states, and {chain.name} has {chain.size:,}.")
    exact.require_irreducible(chain)
    if not exact.stationary_law(chain).min() > 1e-300:
        raise InputError(f"{chain.name} has a stationary probability below 1e-300, and distances divide by it.")


def require_reversible(chain: Chain) -> None:
    if not exact.is_reversible(chain):
        raise InputError(
            f"{chain.name} is not reversible, so it has no orthogonal modes. "
            "Choose a pair that needs none, such as points:a=STATE,b=STATE or a file."
        )


def _resolution(size: int) -> float:
    """How far rounding can move an eigenvalue."""
    return 16 * _EPSILON * max(4.0, size**0.5)


@lru_cache(maxsize=2)
def _decompose(chain: Chain) -> Modes:
    check_chain(chain)
    require_reversible(chain)
    stationary = exact.stationary_law(chain)
    root, entries = np.sqrt(stationary), np.sqrt(chain.matrix)
    # Moving λ_1 up to 2 keeps its eigenvector apart from those of a very slow chain.
    values, vectors = np.linalg.eigh(entries * entries.T + np.outer(root, root))
    values = values[::-1]
    starts = np.flatnonzero(np.diff(values, prepend=np.inf) < -_resolution(chain.size))
    sizes = np.diff(starts, append=chain.size)
    means = np.clip(np.add.reduceat(values, starts) / sizes, -1, 1)
    if exact.period(chain) == 2:
        means[-1] = -1
    return Modes(np.repeat(means, sizes), stationary, np.ascontiguousarray(vectors.T[::-1]), np.repeat(starts, sizes))
