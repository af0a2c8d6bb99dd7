"""How little evidence lies behind a transition, and how far the posterior discounts it for that.

A few events misjudge their own noise, as a few observations do in Student's t. And a run that happened to cross
a rare bridge often is just the run that gives a finite interval. Neither shows in the visits to a state.
"""

import numpy as np

from estimators.arrays import FloatArray, IntArray

_EXIT_DISCOUNT = 4
_CROSSING_DISCOUNT = 2 * _EXIT_DISCOUNT  # The crossings of a bridge count both ways.
_PLENTY = 1e5  # Larger counts discount nothing, and would drown the small ones in rounding.
_LEAK = 1e-3


def crossings(counts: IntArray) -> FloatArray:
    """For each transition seen, about how often the run crossed the narrowest place that it lies in; else infinity.

    Each state is a node as a source and another as a target, and ``N_ij`` is the conductance between source i and
    target j. The result is the effective conductance between them, which no cut that parts them falls below.
    Whatever makes a chain slow is a thin cut of this network, be it a rare bridge or a rare break of a period.
    """
    size, links = len(counts), np.minimum(counts, _PLENTY)
    laplacian = np.block([[np.diag(links.sum(axis=1) + _LEAK), -links], [-links.T, np.diag(links.sum(axis=0) + _LEAK)]])
    potentials = np.linalg.inv(laplacian)
    diagonal = potentials.diagonal()
    resistances = diagonal[:size, None] + diagonal[size:] - 2 * potentials[:size, size:]
    return np.where(counts > 0, np.maximum(counts, 1 / resistances), np.inf)


def exits(counts: IntArray) -> IntArray:
    """How often each state was left for another."""
    return counts.sum(axis=1) - counts.diagonal()


def discounts(counts: IntArray, crossed: FloatArray) -> FloatArray:
    """The weight of each count: ``n / (n + 4)`` for its state's n exits, or if less ``c / (c + 8)`` for c crossings.

    Past 8 crossings the second discount fades with the cube, so that it leaves well-connected chains alone.
    """
    left, scarcity = exits(counts)[:, None], _CROSSING_DISCOUNT / crossed
    return np.minimum(left / (left + _EXIT_DISCOUNT), 1 / (1 + np.minimum(scarcity, scarcity**3)))
