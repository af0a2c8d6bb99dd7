"""The statistics of tests on simulated trajectories: those to be tested, and the null samples that rank them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.identity.testers import Tester, on_reference_edges
from estimators.samplers.counts import Method, iter_counts
from estimators.samplers.starts import Start
from estimators.samplers.streams import Stream

type Calibrations = dict[Tester, FloatArray]
"""For each test, its sorted statistics of one null sample."""


@dataclass(frozen=True)
class Observed:
    """What one test makes of some trajectories."""

    test: Tester
    statistics: FloatArray
    """Shaped ``(statistics, lengths, replicates)``."""
    forbidden: BoolArray
    """Whether a transition was seen that the reference rules out, shaped ``(lengths, replicates)``."""

    def p_values(self, calibration: FloatArray, length_index: int, rows: slice | IntArray) -> FloatArray:
        ranked = self.test.rank(list(self.statistics[:, length_index, rows]), calibration)
        return np.where(self.forbidden[length_index, rows], 0.0, ranked)


@dataclass(frozen=True, eq=False)
class Trials:
    """Tests of one reference, on trajectories that start alike. Equal trials draw the same null samples."""

    reference: Chain
    tests: tuple[Tester, ...]
    stream: Stream
    """The parent of the null samples' streams."""
    start: Start = 0
    method: Method = "auto"

    def observe(
        self, chain: Chain, lengths: Sequence[int], stream: Stream, replicates: range
    ) -> dict[Tester, Observed]:
        """Each test's view of the same trajectories of ``chain``."""
        shape = len(lengths), len(replicates)
        forbidden, statistics = np.empty(shape, bool), dict[Tester, FloatArray]()
        for batch in iter_counts(
            chain, lengths, stream=stream, replicates=replicates, start=self.start, method=self.method
        ):
            by_edge, outside = on_reference_edges(batch.by_edge, chain, self.reference)
            forbidden[batch.length_index, batch.rows] = outside > 0
            for test in self.tests:
                values = test.statistics(by_edge, self.reference)
                if test not in statistics:
                    statistics[test] = np.empty((len(values), *shape))
                statistics[test][:, batch.length_index, batch.rows] = values
        return {test: Observed(test, statistics[test], forbidden) for test in self.tests}

    def calibrations(self, lengths: Sequence[int], size: int, *key: str | int) -> list[Calibrations]:
        """At each length, the null sample of this size that ``key`` names."""
        simulated = tuple(test for test in self.tests if test.simulated)
        found = [{test: test.calibrate([]) for test in self.tests if test not in simulated} for _ in lengths]
        if simulated:
            null = replace(self, tests=simulated).observe(self.reference, lengths, self.stream.child(*key), range(size))
            for index, by_test in enumerate(found):
                by_test |= {test: np.sort(null[test].statistics[:, index], axis=1) for test in simulated}
        return found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trials) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return self.reference, self.tests, self.stream.key, np.asarray(self.start).tobytes(), self.method
