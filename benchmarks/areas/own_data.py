"""The error rates of ``estimate`` and ``test``: across missed visits, in checking the data, and for two samples."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.areas import Figure, Measured
from estimators import Chain, as_chain, exact
from estimators.observed import compare_to_chain, estimate_chain, simulate_pieces

_BRIDGE = [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]]
_PANEL = {
    Chain.from_matrix(_BRIDGE, name="rare bridge"): 2000,
    as_chain("two-state:p=1e-4,q=1e-3"): 30_000,
    as_chain("birth-death:d=10,up=0.1,down=0.6"): 4096,
    as_chain("birth-death:d=30,up=0.3,down=0.3"): 5000,
    as_chain("dirichlet:d=3"): 2000,
    as_chain("dirichlet:d=20"): 400,
}
_THINNED = ("two-state:p=0.1,q=0.2", 0.4), ("two-state:p=0.1,q=0.2", 0.1), ("birth-death:d=4,up=0.1,down=0.1", 0.4)


def figures() -> Iterator[Figure]:
    for spec, share in _THINNED:
        name = f"least coverage with {share:.0%} of visits seen, {spec}"
        yield Figure(name, partial(_coverage, as_chain(spec), share), 0.93)
    yield Figure("intervals withheld from data of one chain", _false_alarms, 0.006, at_most=True)
    yield Figure("two samples of one chain rejected at 0.05", _rejections, 0.06, at_most=True)


def _paths(chain: Chain, length: int, runs: int, seed: int) -> np.ndarray:
    return np.vstack([piece.states for piece in simulate_pieces(chain, length, runs=runs, seed=seed, start=0)])


def _coverage(chain: Chain, share: float, replicates: int = 200) -> Measured:
    """Of each entry, of the least stationary probability and of the gap, from 10,000 steps."""
    truths, covered = {"pi_min": exact.stationary_law(chain).min(), "absolute_gap": exact.absolute_gap(chain)}, []
    for seed in range(replicates):
        seen = np.where(np.random.default_rng(seed).random(10_000) < share, _paths(chain, 10_000, 1, seed)[0], np.nan)
        report = estimate_chain(seen, gaps="missed", draws=199, seed=seed)
        entries = (report.transition_matrix_low <= chain.matrix) & (chain.matrix <= report.transition_matrix_high)
        covered.append([*entries.ravel(), *(report[k].low <= truth <= report[k].high for k, truth in truths.items())])
    return float(np.mean(covered, axis=0).min()), f"{np.mean(covered):.3f} on average, in {replicates} data sets"


def _false_alarms(replicates: int = 150) -> Measured:
    alarms = [
        estimate_chain(_paths(chain, length, 1 + seed % 4, seed), layout="rows", method="anytime", seed=seed)
        for chain, length in _PANEL.items()
        for seed in range(replicates)
    ]
    count = sum(report.intervals_withheld is not None for report in alarms)
    return count / len(alarms), f"{count} of {len(alarms)} data sets of 1 to 4 runs"


def _rejections(replicates: int = 150) -> Measured:
    def rejects(chain: Chain, length: int, seed: int) -> bool:
        first, second = _paths(chain, length, 2, seed)
        return compare_to_chain(first, estimate_chain(second, method="none"), simulations=99, seed=seed).reject

    rates = [np.mean([rejects(chain, length, seed) for seed in range(replicates)]) for chain, length in _PANEL.items()]
    return float(np.mean(rates)), f"{min(rates):.3f} to {max(rates):.3f} by chain, in {replicates} pairs each"
