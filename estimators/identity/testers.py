"""Three tests of ``P = P̄``, each of exact level at every length, as functions from counts to p-values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from estimators import exact
from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.identity.statistics import largest_row_statistic, likelihood_ratio, log_e_value, visit_deviation

_TIE = 1e-9


@dataclass(frozen=True)
class Tester:
    statistic_name: str
    statistics: Callable[[IntArray, Chain], list[FloatArray]]
    """One or more, of counts shaped ``(replicates, edges)``. Large values speak against the reference."""
    simulated: bool = True
    """Whether they are ranked among simulated ones. Otherwise the one statistic is a log e-value."""

    def calibrate(self, null: Iterable[list[FloatArray]]) -> FloatArray:
        """Join and sort the statistics of batches of null counts, shaped ``(statistics, simulations)``."""
        if not self.simulated:
            return np.empty((1, 0))
        return np.sort(np.hstack([np.array(batch) for batch in null]), axis=1)

    def p_values(self, by_edge: IntArray, reference: Chain, calibration: FloatArray) -> FloatArray:
        return self.rank(self.statistics(by_edge, reference), calibration)

    def rank(self, observed: list[FloatArray], calibration: FloatArray) -> FloatArray:
        """``(1 + #{T_sim ≥ T}) / (1 + simulations)``, with Bonferroni's factor for several statistics; or 1/E."""
        if not self.simulated:
            return np.exp(-np.maximum(observed[0], 0))
        return np.minimum(1, len(observed) * (1 + self.exceedances(observed, calibration)) / (1 + calibration.shape[1]))

    def exceedances(self, observed: list[FloatArray], calibration: FloatArray) -> IntArray:
        """``#{T_sim ≥ T}``, for the statistic that has the fewest."""
        below = [
            np.searchsorted(null, values - _TIE * (1 + np.abs(values)))
            for null, values in zip(calibration, observed, strict=True)
        ]
        return calibration.shape[1] - np.max(below, axis=0)


def _rows_and_visits(by_edge: IntArray, reference: Chain) -> list[FloatArray]:
    rows = largest_row_statistic(by_edge, reference)
    if not exact.is_irreducible(reference):
        return [rows]
    return [rows, visit_deviation(by_edge, reference, exact.stationary_law(reference))]


TESTS = {
    "monte-carlo": Tester("G", lambda by_edge, reference: [likelihood_ratio(by_edge, reference)]),
    "per-row": Tester("largest row statistic", _rows_and_visits),
    "e-value": Tester("ln E", lambda by_edge, reference: [log_e_value(by_edge, reference)], simulated=False),
}


def on_reference_edges(by_edge: IntArray, chain: Chain, reference: Chain) -> tuple[IntArray, IntArray]:
    """Counts of ``chain`` in the order of the reference's edges, and how many transitions it forbids."""
    entries, known = (c.sources * c.size + c.targets for c in (chain, reference))
    if np.array_equal(entries, known):
        return by_edge, np.zeros(len(by_edge), np.int64)
    allowed = np.isin(entries, known)
    arranged = np.zeros((len(by_edge), reference.edges), np.int64)
    arranged[:, np.searchsorted(known, entries[allowed])] = by_edge[:, allowed]
    return arranged, by_edge[:, ~allowed].sum(axis=1)
