"""What a search asks for and is told, and the exact binomial tests of a risk against δ."""

from typing import NamedTuple

from scipy import special

from studies.adaptive.settings import FIRST_REPLICATES


class Trial(NamedTuple):
    position: int
    replicates: range


class Tally(NamedTuple):
    misses: tuple[int, ...]
    """For each of the risk's variables."""
    failed: bool


def shows_too_short(tally: Tally, count: int, delta: float, level: float) -> bool:
    return bool(special.bdtrc(max(tally.misses) - 1, count, delta) <= level / len(tally.misses))


def shows_enough(tally: Tally, count: int, delta: float, level: float) -> bool:
    return bool(special.bdtr(max(tally.misses), count, delta) <= level)


def looks_too_short(tally: Tally, delta: float) -> bool:
    """A guess from a length's first replicates, and no test."""
    return max(tally.misses) > 1 + 1.5 * delta * FIRST_REPLICATES
