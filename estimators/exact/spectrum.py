"""The eigenvalues of one chain, its implied timescales, and its Perron-Frobenius decomposition."""

from dataclasses import dataclass

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import InputError
from estimators.exact.classes import require_irreducible
from estimators.exact.gaps import Gaps
from estimators.exact.limits import RESOLUTION
from estimators.exact.lumping import lumped
from estimators.exact.powers import rescaled
from estimators.exact.quantities import absolute_gap, dense_array, limited
from estimators.exact.rates import nearest_distances, symmetric_form

_ONLY = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Decomposition:
    """``P^n = right @ diag(values**n) @ left``, with ``left @ right = I``. The first term is ``1π``."""

    values: np.ndarray
    right: np.ndarray
    """Right eigenvectors, in columns."""
    left: np.ndarray
    """Left eigenvectors, in rows."""


def _stack(source: ChainLike) -> Gaps:
    return dense_array(source) or limited(as_chain(source), "the whole spectrum")


def _by_modulus(values: np.ndarray) -> np.ndarray:
    return np.lexsort((-values.imag, -values.real, -np.abs(values).round(12)))


def _without_repeats(stack: Gaps) -> tuple[Chain, FloatArray] | None:
    """A smaller chain, and 1 minus each eigenvalue that it lacks."""
    smaller, removed = lumped(stack.matrices[0])
    lost = stack.size - smaller.shape[0]
    return (Chain.from_matrix(smaller), np.full(lost, removed)) if lost else None


def eigenvalues(chain: ChainLike, *, verify: bool = True) -> np.ndarray:
    """All eigenvalues, by falling modulus; real for a reversible chain, and otherwise complex.

    With ``verify``, those of a chain that is not reversible are found twice, and any that a perturbation
    the size of rounding moves by more than 1e-6 is NaN.
    """
    stack = _stack(chain)
    values = np.concatenate([[1], stack.modes(_ONLY).values[0]])
    values = values[_by_modulus(values)]
    if verify and not stack.modes(_ONLY).sound:
        moved = nearest_distances(values, np.r_[1, stack.modes(_ONLY, perturbed=True).values[0]]) > RESOLUTION
        if moved.any() and (parts := _without_repeats(stack)):
            values = np.concatenate([eigenvalues(parts[0]), 1 - parts[1]]).astype(complex)
            return values[_by_modulus(values)]
        values[moved] = np.nan
    return values


def second_eigenvalue_modulus(chain: ChainLike) -> float:
    return 1 - absolute_gap(chain)


def implied_timescales(chain: ChainLike, count: int | None = None, *, verify: bool = True) -> FloatArray:
    """``-1 / ln|λ|`` for the ``count`` slowest modes but the stationary one, with a small relative error.

    A mode that never decays gives ``inf``. For ``verify``, see :func:`eigenvalues`.
    """
    if count is not None and count < 1:
        raise InputError(f"count must be at least 1, not {count}.")
    stack = _stack(chain)
    rates = stack.modes(_ONLY).rates[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        if verify and not stack.modes(_ONLY).sound:
            moved = ~np.isclose(stack.modes(_ONLY, perturbed=True).rates[0], rates, rtol=RESOLUTION, atol=0)
            if moved.any() and (parts := _without_repeats(stack)):
                timescales = np.concatenate([implied_timescales(parts[0]), np.abs(1 / np.log1p(-parts[1]))])
                return -np.sort(-timescales)[:count]
            rates = np.where(moved, np.nan, rates)
        return 1 / rates[:count]


def perron_frobenius(chain: ChainLike) -> Decomposition:
    """The spectral decomposition of an irreducible chain. One that cannot be diagonalised is refused."""
    chain = as_chain(chain)
    require_irreducible(chain)
    stack = limited(chain, "a spectral decomposition")
    root = np.exp(stack.log_law[0] / 2)
    if root.min() < 1e-150:
        raise InputError(f"{chain.name}: its stationary law is too uneven for eigenvectors to be held in doubles.")
    # The stationary mode is moved to 3, so that no nearly stationary one is mixed with it.
    apart = 2 * np.outer(root, root)
    if stack.reversible[0]:
        values, vectors = np.linalg.eigh(symmetric_form(chain.matrix) + apart)
        inverse = vectors.T
    else:
        values, vectors = np.linalg.eig(rescaled(chain.matrix, stack.log_law[0]) + apart)
        if np.linalg.cond(vectors, 1) > len(values) / RESOLUTION:
            raise InputError(
                f"{chain.name} cannot be diagonalised: its eigenvectors are dependent, or too nearly so for doubles."
            )
        inverse = np.linalg.inv(vectors)
    order = _by_modulus(values)
    values, right, left = values[order], vectors[:, order] / root[:, None], inverse[order] * root
    values[0], right[:, 0], left[0] = 1, 1, stack.law[0]
    return Decomposition(values, right, left)
