"""The transition counts of one trajectory, with QuantEcon's ``simulate`` and ``numpy.bincount``."""

import numpy as np
from quantecon import MarkovChain

from estimators import Chain

DENSE_STATES = 2048


def transition_counts(chain: Chain, steps: int) -> np.ndarray:
    """Pieces are large enough to pay for each bincount, and else small enough to stay in cache.

    With too many pairs of states to bin, the script is let off counting.
    """
    dense, size = chain.size <= DENSE_STATES, chain.size
    markov, generator = MarkovChain(chain.matrix if dense else chain.sparse), np.random.default_rng(0)
    piece, state = max(2**16, 2 * chain.edges), 0
    counts = np.zeros(size * size if dense else 0, np.int64)
    for first in range(0, steps, piece):
        path = markov.simulate_indices(min(piece, steps - first) + 1, init=state, random_state=generator)
        state = int(path[-1])
        if dense:
            counts += np.bincount(path[:-1] * size + path[1:], minlength=len(counts))
    return counts
