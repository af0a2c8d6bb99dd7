"""Alternatives just over ε from a reference, and the length that the theory asks for to tell them apart."""

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray
from estimators.broadcasting import Numbers
from estimators.chains.chain import Chain

JUST_OVER = 1 + 1e-9


def perturb(reference: Chain, epsilon: float, *, every_row: bool = False) -> Chain:
    """A chain whose distance ``‖·‖∞`` from the reference is just over ε, for ε below 1.

    The row of the rarest state that has a choice of successors, or every such row, is split into two parts
    of nearly equal mass, and mass moves from the heavier to the lighter. No edge appears or vanishes, so no
    single transition gives the change away. A deterministic cycle can only gain a chance of staying put.
    """
    moved = epsilon / 2 * JUST_OVER
    choosers = np.flatnonzero(np.diff(reference.row_starts) > 1)
    if len(choosers) == 0:
        return reference.lazy(moved)
    if not every_row:
        choosers = choosers[[np.argmin(exact.stationary_law(reference)[choosers].astype(np.float32))]]
    probabilities = reference.probabilities.copy()
    for state in choosers:
        _shift_mass(probabilities[reference.row_starts[state] : reference.row_starts[state + 1]], moved)
    return Chain(reference.row_starts, reference.targets, probabilities, reference.labels, f"near {reference.name}")


def _shift_mass(row: FloatArray, moved: float) -> None:
    heavy = np.zeros(len(row), bool)
    heavy[np.argsort(-row, kind="stable")[::2]] = True
    lost, gained = row[heavy].sum(), row[~heavy].sum()
    row *= np.where(heavy, max(1 - moved / lost, 1e-12), 1 + moved / gained)
    row /= row.sum()


def chain_distance(chain: Chain, other: Chain) -> float:
    """``‖P - Q‖∞``, the largest ℓ1 distance between rows."""
    return float(abs(chain.sparse - other.sparse).sum(axis=1).max())


def divergence_rate(chain: Chain, reference: Chain) -> float:
    """``Σ_i π_i KL(Q_i ‖ P_i)`` of an irreducible chain Q with the law π: its evidence against P, in nats a step."""
    expected = reference.sparse[chain.sources, chain.targets]
    with np.errstate(divide="ignore"):
        by_edge = chain.probabilities * np.log(chain.probabilities / expected)
    return float(exact.stationary_law(chain)[chain.sources] @ by_edge)


def identity_sample_complexity(
    *, states: Numbers, pi_min: Numbers, lazy_mixing_time: Numbers, alpha: Numbers, epsilon: Numbers, delta: Numbers
) -> Numbers:
    """Fried and Wolfer's Lemma 4.4 with its unknown constant set to 1: a scaling law, not a guarantee."""
    with np.errstate(divide="ignore"):
        accuracy = (1 - alpha) * epsilon
        testing = np.sqrt(states) / accuracy**2 * np.log(states / (delta * accuracy))
        return np.maximum(testing, lazy_mixing_time * np.log(states / (delta * pi_min))) / pi_min
