"""What a search asks for, and what it is told."""

from typing import NamedTuple

from studies.risk_estimate import RiskEstimate


class Trial(NamedTuple):
    position: int
    replicates: range


class Tally(NamedTuple):
    """What a trial says of the largest of a risk's variables."""

    estimates: tuple[RiskEstimate, ...]
    failed: bool

    def counts(self) -> tuple[float, float]:
        """Misses and trials, as a guide."""
        counts = ((float(misses), float(trials)) for misses, trials in (each.as_counts() for each in self.estimates))
        return max(counts, key=lambda pair: pair[0] / pair[1])

    def shows_too_short(self, delta: float, level: float) -> bool:
        return any(estimate.shows_over(delta, level / len(self.estimates)) for estimate in self.estimates)

    def shows_enough(self, delta: float, level: float) -> bool:
        return all(estimate.shows_under(delta, level) for estimate in self.estimates)

    def looks_too_short(self, delta: float) -> bool:
        """A guess from a length's first replicates, and no test."""
        misses, trials = self.counts()
        return misses > 1 + 1.5 * delta * trials
