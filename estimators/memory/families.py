"""The named families of sources. Each function returns the table of a :class:`Source`."""

import numpy as np

from estimators.arrays import FloatArray
from estimators.errors import InputError
from estimators.memory.source import Source, check_memory
from estimators.numbers import check_fraction
from estimators.specs import by_name


def linear(memory: int = 6, rho: float = 0.25, floor: float = 0.1) -> FloatArray:
    """Bits with P(1 | past) = floor + Σ a_j y_-j, where a_j ∝ rho^j; a small floor mixes slowly."""
    if not (0 < floor <= 0.5 and 0 <= rho <= 1 and memory >= 1):
        raise InputError("floor must lie in (0, 0.5], rho in [0, 1], and memory must be at least 1.")
    bits = np.arange(check_memory(2, memory))[:, None] >> np.arange(memory) & 1
    weights = rho ** np.arange(memory, dtype=float)
    weights *= (1 - 2 * floor) / weights.sum()
    return floor + np.stack([((1 - bits) * weights).sum(axis=1), (bits * weights).sum(axis=1)], axis=1)


def regimes(escape: float = 0.001, memory: int = 2, rho: float = 0.25, floor: float = 0.25) -> FloatArray:
    """Linear bits written as 0, 1 or as 2, 3, changing over with chance `escape`, which sets the mixing time."""
    check_fraction("escape", escape)
    pasts, ages = np.arange(check_memory(4, memory)), np.arange(memory)
    next_bit = linear(memory, rho, floor)[((pasts[:, None] >> 2 * ages & 1) << ages).sum(axis=1)]
    next_regime = np.where((pasts[:, None] >> 1 & 1) == np.arange(2), 1 - escape, escape)
    return (next_regime[:, :, None] * next_bit[:, None, :]).reshape(-1, 4)


def context_tree(contexts: str, ones: tuple[float, ...]) -> FloatArray:
    """A binary context tree, such as contexts=1/10/00,ones=0.3,0.8,0.1: the chance of 1 after each, oldest first."""
    leaves = [context.strip() for context in contexts.split("/")]
    if not len(set(leaves)) == len(leaves) == len(ones):
        raise InputError(f"there are {len(set(leaves))} different contexts, parted by /, but {len(ones)} chances of 1.")
    laws = {leaf: (1 - one, one) for leaf, one in zip(leaves, ones, strict=True)}
    return Source.from_tree(laws, name="the tree").table


def random_order(k: int, symbols: int = 2, concentration: float = 1.0, seed: int = 0) -> FloatArray:
    """A chain of order k, with a random law from a symmetric Dirichlet after each context."""
    contexts = check_memory(symbols, k)
    if concentration <= 0 or seed < 0:
        raise InputError("concentration must be positive, and seed at least 0.")
    return np.random.default_rng(seed).dirichlet(np.full(symbols, concentration), size=contexts)


def random_tree(
    depth: int, symbols: int = 2, split: float = 0.7, concentration: float = 1.0, seed: int = 0
) -> FloatArray:
    """A random context tree, in which each context looks one symbol further back with chance `split`."""
    laws = random_order(depth, symbols, concentration, seed)
    if not 0 <= split <= 1:
        raise InputError(f"split must lie in [0, 1], not {split:g}.")
    generator, pasts = np.random.default_rng([seed, 1]), np.arange(len(laws))
    leaves, growing = pasts % symbols, np.ones(len(laws), bool)
    for level in range(1, depth):
        growing &= (generator.random(symbols**level) < split)[pasts % symbols**level]
        leaves[growing] = pasts[growing] % symbols ** (level + 1)
    return laws[leaves % len(laws)]


FAMILIES = by_name(linear, regimes, context_tree, random_order, random_tree)
