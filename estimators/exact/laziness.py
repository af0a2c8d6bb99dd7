"""What laziness costs: the gaps and mixing times of ``L_α(M)``, and Fried and Wolfer's bounds on them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.chains.like import ChainLike
from estimators.chains.load import as_chain
from estimators.errors import unknown_name
from estimators.exact import quantities
from estimators.exact.classes import require_irreducible
from estimators.exact.distances import first_times
from estimators.exact.gaps import Gaps
from estimators.exact.names import LAZY_CLAIMS
from estimators.exact.powers import lazy_matrix
from estimators.numbers import check_alpha

_STACKED_STATES = 64
_STACKED_ENTRIES = 2**18
_GAPS = ("spectral_gap", "absolute_gap", "multiplicative_gap")

type Goals = list[tuple[float, bool]]


@dataclass(frozen=True)
class Speed:
    """Arrays with a row for each α, and one column, or one for each threshold ε."""

    spectral_gap: FloatArray
    absolute_gap: FloatArray
    multiplicative_gap: FloatArray
    pseudo_gap: FloatArray
    pseudo_k: FloatArray
    quarter_time: FloatArray
    """The mixing time at ¼."""
    mixing_time: FloatArray
    finer_time: FloatArray
    """The mixing time at ε / 2."""
    average_mixing_time: FloatArray


@dataclass(frozen=True)
class LazyCost:
    alpha: FloatArray
    """A column."""
    epsilon: FloatArray
    original: Speed
    lazy: Speed

    def claim(self, name: str) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The truth, its bound, and their ratio, which exceeds 1 where the claim fails, by α and ε.

        The bound is NaN where the claim does not apply.
        """
        original, lazy, moving = self.original, self.lazy, 1 - self.alpha
        with np.errstate(divide="ignore", invalid="ignore"):
            if name == "theorem-1.4":
                truth, bound = lazy.multiplicative_gap, moving * original.multiplicative_gap
            elif name == "corollary-4.7":
                truth, bound = lazy.pseudo_gap, np.where(original.pseudo_k == 1, moving * original.pseudo_gap, np.nan)
            elif name == "inequality-3":
                truth, bound = lazy.pseudo_gap, moving * original.pseudo_gap
            elif name == "conjecture-4.6":
                rate = -moving * np.expm1(-original.pseudo_gap / 2)
                truth, bound = lazy.pseudo_gap, -np.expm1(-1) / np.ceil(1 / rate)
            elif name == "remark-4.9":
                truth, bound = lazy.spectral_gap, moving * original.spectral_gap
            elif name == "lemma-4.5":
                truth = lazy.mixing_time
                bound = np.maximum(2 * np.log(2 / self.epsilon) / moving**2, 2 * original.finer_time / moving)
            elif name == "lemma-4.5-quarter":
                truth, bound = lazy.quarter_time, np.maximum(5 / moving**2, 6 * original.quarter_time / moving)
            else:
                raise unknown_name("claim", name, LAZY_CLAIMS)
            ratio = truth / bound if name.startswith("lemma") else bound / truth
        truth, bound, ratio, _ = np.broadcast_arrays(truth, bound, ratio, self.epsilon)
        return truth, bound, ratio


def lazy_cost(chain: ChainLike, alpha: ArrayLike, epsilon: ArrayLike = 0.25) -> LazyCost:
    """The speed of an irreducible chain and of its lazy versions, for each α and each threshold ε."""
    return _cost(lambda alphas, goals: _table([as_chain(chain)], alphas, goals)[0], alpha, epsilon)


def lazy_costs(chains: Sequence[Chain], alpha: ArrayLike, epsilon: ArrayLike = 0.25) -> LazyCost:
    """The same for many chains at once, along a leading axis."""
    return _cost(partial(_table, chains), alpha, epsilon)


def _cost(table: Callable[[FloatArray, Goals], FloatArray], alpha: ArrayLike, epsilon: ArrayLike) -> LazyCost:
    alphas, epsilons = np.array([0, *map(check_alpha, np.ravel(alpha))], float), np.ravel(epsilon).astype(float)
    goals = [(0.25, False)]
    goals += [(e * part, average) for part, average in ((1, False), (0.5, False), (1, True)) for e in epsilons.tolist()]
    cuts = np.cumsum([1] * 6 + [len(epsilons)] * 2)
    original, others = (Speed(*np.split(part, cuts, axis=-1)) for part in np.split(table(alphas, goals), [1], axis=-2))
    return LazyCost(alphas[1:, None], epsilons, original, others)


def _table(chains: Sequence[Chain], alphas: FloatArray, goals: Goals) -> FloatArray:
    """The gaps and then the times, by chain and α. Small chains of one size are solved together."""
    table = np.empty((len(chains), len(alphas), len(_GAPS) + 2 + len(goals)))
    by_size = defaultdict[int, list[tuple[int, int]]](list)
    for index, chain in enumerate(chains):
        require_irreducible(chain)
        by_size[chain.size] += [(index, row) for row in range(len(alphas))]
    for size, places in by_size.items():
        if size > _STACKED_STATES:
            for index, row in places:
                lazy = chains[index].lazy(alphas[row])
                pseudo = quantities.pseudo_spectral_gap(lazy)
                gaps = [*(quantities.quantity(lazy, name) for name in _GAPS), pseudo.value, pseudo.k]
                table[index, row] = [*gaps, *quantities.mixing_times(lazy, goals)]
            continue
        for first in range(0, len(places), together := _STACKED_ENTRIES // size**2):
            indices, rows = np.transpose(places[first : first + together])
            stack = Gaps(lazy_matrix(np.array([chains[index].matrix for index in indices]), alphas[rows, None, None]))
            gaps = [*(getattr(stack, name) for name in _GAPS), stack.pseudo_gap.value, stack.pseudo_gap.k]
            table[indices, rows] = np.transpose([*gaps, *first_times(stack, goals)])
    return table
