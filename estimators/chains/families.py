"""The named families of chains. Each function returns a dense or sparse transition matrix."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from estimators.chains.chain import check_size
from estimators.errors import InputError
from estimators.specs import by_name

if TYPE_CHECKING:
    from scipy.sparse import coo_array

type Matrix = np.ndarray | coo_array


def cycle(d: int) -> Matrix:
    """The simple walk on a cycle of d states; of period 2 for even d."""
    return biased_cycle(d, forward=0.5)


def biased_cycle(d: int, forward: float = 0.75, stay: float = 0.0) -> Matrix:
    """A walk on a cycle that steps forward, stays, or otherwise steps back."""
    states = _states(d, edges=3 * d)
    back = _remainder(forward=forward, stay=stay)
    return _moves([(states + 1) % d, states, (states - 1) % d], [forward, stay, back])


def path(d: int) -> Matrix:
    """The simple walk on a path, reflected at the ends; of period 2."""
    states = _states(d, edges=2 * d)
    return _moves([np.abs(states - 1), d - 1 - np.abs(d - 2 - states)], [0.5, 0.5])


def two_state(p: float, q: float) -> Matrix:
    """Leaves state 0 with probability p, and state 1 with probability q."""
    return np.array([[_remainder(p=p), p], [q, _remainder(q=q)]])


def birth_death(d: int, up: float = 0.3, down: float = 0.5) -> Matrix:
    """A walk on a path that steps up, steps down or stays, and is held at the ends."""
    states = _states(d, edges=3 * d)
    stay = _remainder(up=up, down=down)
    return _moves([np.minimum(states + 1, d - 1), np.maximum(states - 1, 0), states], [up, down, stay])


def complete(d: int) -> Matrix:
    """The simple walk on the complete graph, without loops."""
    _states(d, edges=d * d)
    return _normalised(1 - np.eye(d))


def bipartite_clique(d: int) -> Matrix:
    """The simple walk on the complete bipartite graph between the first ⌊d/2⌋ states and the rest."""
    side = _states(d, edges=d * d) < d // 2
    return _normalised(side[:, None] != side)


def hypercube(n: int) -> Matrix:
    """Flips one of n bits: 2^n states, of period 2."""
    states = _states(2 ** _within("n", n, 1, 62), edges=n * 2**n)
    return _moves([states ^ (1 << bit) for bit in range(n)], [1 / n] * n)


def ehrenfest(n: int) -> Matrix:
    """The number of n balls in one of two urns, as a random ball moves: n + 1 states, of period 2."""
    states = _states(_within("n", n, 1) + 1, edges=2 * n)
    return _moves([np.maximum(states - 1, 0), np.minimum(states + 1, n)], [states / n, (n - states) / n])


def barbell(d: int, bridge: int = 0) -> Matrix:
    """The simple walk on two equal cliques joined through a path of `bridge` states, d states in all."""
    states = _states(d, edges=d * d)
    clique, odd = divmod(d - _within("bridge", bridge, 0), 2)
    if odd or clique < 2:
        raise InputError(f"d - bridge must be even and at least 4, not {d - bridge}.")
    adjacent = np.abs(states[:, None] - states) == 1
    adjacent[:clique, :clique] = adjacent[-clique:, -clique:] = ~np.eye(clique, dtype=bool)
    return _normalised(adjacent)


def shift_register(d: int) -> Matrix:
    """Goes from i to 2i or 2i + 1 modulo d. With d = 2^n it mixes in exactly n steps."""
    states = _states(d, edges=2 * d)
    return _moves([2 * states % d, (2 * states + 1) % d], [0.5, 0.5])


def pachinko(beta: tuple[float, ...] = (0.4, 0.3, 0.2, 0.1)) -> Matrix:
    """Berthet and Kanade's walk on the leaves of a binary tree, which peaks at height h with chance beta[h]."""
    height = _within("the number of weights in beta", len(beta), 2, 40) - 1
    if min(beta) < 0 or abs(sum(beta) - 1) > 1e-9:
        raise InputError(f"beta must be probabilities that sum to 1, but they sum to {sum(beta):g}.")
    leaves = _states(2**height, edges=4**height)
    peaks = np.frexp(leaves[:, None] ^ leaves)[1]
    return np.array(beta)[peaks] / 2.0 ** np.maximum(peaks - 1, 0)


def dirichlet(d: int, concentration: float = 1.0, seed: int = 0) -> Matrix:
    """Random rows from a symmetric Dirichlet law."""
    _states(d, edges=d * d)
    if concentration <= 0:
        raise InputError(f"concentration must be positive, not {concentration:g}.")
    return _generator(seed).dirichlet(np.full(d, concentration), size=d)


def random_sparse(d: int, degree: int = 8, seed: int = 0) -> Matrix:
    """Random weights on `degree` entries a row, one of them on a random cycle through all states."""
    states = _states(d, edges=d * degree)
    _within("degree", degree, 1, d)
    generator = _generator(seed)
    order = generator.permutation(d)
    successors = np.empty(d, np.int64)
    successors[order] = np.roll(order, -1)
    # Sorted draws with repeats, plus their ranks, are distinct offsets from the successor.
    offsets = np.sort(generator.integers(1, d - degree + 2, size=(degree - 1, d)), axis=0)
    others = (successors + offsets + states[: degree - 1, None]) % d
    return _moves([successors, *others], list(generator.dirichlet(np.ones(degree), size=d).T))


def random_periodic(d: int, period: int = 2, seed: int = 0) -> Matrix:
    """Random rows that lead from each class of states, i modulo `period`, to the next."""
    classes = _states(d, edges=d * d) % _within("period", period, 1, d)
    allowed = (classes[:, None] + 1) % period == classes
    return _normalised(_generator(seed).exponential(size=(d, d)) * allowed)


def m1() -> Matrix:
    """M₁ of Fried and Wolfer's Example 3.4, of period 2."""
    return path(3)


def m2() -> Matrix:
    """M₂ of Fried and Wolfer's Example 3.4, whose states are independent."""
    return np.tile([0.5, 0.2, 0.3], (3, 1))


FAMILIES = by_name(
    *(cycle, biased_cycle, path, two_state, birth_death, complete, bipartite_clique, hypercube),
    *(ehrenfest, barbell, shift_register, pachinko, dirichlet, random_sparse, random_periodic, m1, m2),
)


def _within(name: str, value: int, least: int, most: float = np.inf) -> int:
    if not least <= value <= most:
        rule = f"be at least {least}" if value < least else f"be at most {most}"
        raise InputError(f"{name} must {rule}, not {value}.")
    return value


def _states(d: int, *, edges: int) -> np.ndarray:
    check_size("the chain", states=_within("d", d, 2), edges=edges)
    return np.arange(d)


def _remainder(**probabilities: float) -> float:
    """What is left of 1. Subtraction's rounding error must not become an edge."""
    for name, probability in probabilities.items():
        if not 0 <= probability <= 1:
            raise InputError(f"{name} must lie in [0, 1], not {probability:g}.")
    rest = 1 - sum(probabilities.values())
    if rest < -4e-15:
        raise InputError(f"{' + '.join(probabilities)} must be at most 1, not {1 - rest:g}.")
    return rest if rest > 4e-15 or len(probabilities) == 1 else 0.0


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(_within("seed", seed, 0))


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _moves(targets: list[np.ndarray], probabilities: list[ArrayLike]) -> Matrix:
    """The sparse matrix in which move k takes state i to ``targets[k][i]``."""
    from scipy.sparse import coo_array

    size = len(targets[0])
    values = np.concatenate([np.broadcast_to(probability, size) for probability in probabilities])
    sources = np.tile(np.arange(size), len(targets))
    return coo_array((values, (sources, np.concatenate(targets))), shape=(size, size))
