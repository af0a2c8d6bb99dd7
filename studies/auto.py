"""``--length auto`` and ``--replicates auto``: the grids on which they choose their cells."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

import numpy as np

from estimators.errors import InputError
from estimators.numbers import MAX_LENGTH, parse_whole
from studies.protocol import Option

STEPS_AN_OCTAVE = 32
FIRST_REPLICATES = 16
MOST_REPLICATES = 2**26
LEAST_MISSES = 6
"""A stage of a search can show a risk under δ only if a risk of δ would give it about so many misses."""
_STOPPING_MISSES = 8
DEFAULT_SHORTEST = 16
DEFAULT_LONGEST = (10**12, 10**10, 10**9, 10**8, 10**7)
"""The first of these that the kind accepts."""


def _at_least(name: str, least: float) -> Option:
    def check(value: float) -> None:
        if not least <= value <= 1:
            raise InputError(f"{name} must lie between {least:g} and 1, not {value:g}.")

    return Option(name, _HELP[name], float | None, None, check)


_HELP = {
    "precision": "With an auto length: how far the 95% interval may reach either side. By default 0.05, for 5%.",
    "mc_error": "With auto replicates: the standard error of the risk at which a point stops. By default 0.01.",
}
PRECISION = _at_least("precision", 0.012)
MC_ERROR = _at_least("mc_error", 1e-4)
DEFAULT_TOLERANCES = {"precision": 0.05, "mc_error": 0.01}


@dataclass(frozen=True)
class Adaptive:
    """Only some cells of such a study's grid are ever computed."""

    mode: Literal["search", "replicates"]
    tolerance: float
    """The precision of a search, or the standard error of the risk."""
    along: str
    ends: tuple[int, int] | None = None
    """The range of a search."""
    most_replicates: int | None = None

    def settings(self) -> dict[str, object]:
        """The options that ask for this."""
        if self.ends is None:
            return {"replicates": "auto", "mc_error": self.tolerance}
        lengths = "auto:{}:{}".format(*self.ends)
        return {self.along: lengths, "precision": self.tolerance, "replicates": self.most_replicates}

    def axes(self, delta: float) -> dict[str, np.ndarray | range]:
        """The axes that it lays out, for a study whose least δ is this."""
        if self.ends is None:
            return {"replicate": range(stopping_replicates(delta, self.tolerance))}
        return {self.along: np.array(lattice(*self.ends)), "replicate": range(self.most_replicates or 0)}


def parse_search(text: str) -> tuple[int, int | None] | None:
    """The range in ``auto`` or ``auto:SHORTEST:LONGEST``; ``None`` for any other text."""
    word, *ends = text.strip().lower().split(":")
    if word != "auto":
        return None
    if not ends:
        return DEFAULT_SHORTEST, None
    if len(ends) != 2 or not 1 <= parse_whole(ends[0]) < parse_whole(ends[1]) <= MAX_LENGTH:
        raise InputError(f'"{text}" must be auto:SHORTEST:LONGEST, ascending and within 1 to {MAX_LENGTH:.0e}.')
    return parse_whole(ends[0]), parse_whole(ends[1])


def lattice(shortest: int, longest: int) -> list[int]:
    """The lengths ``2^(k/32)``, rounded, within a range."""
    lengths = [length for length in _whole_lattice() if shortest <= length <= longest]
    if len(lengths) < 2:
        raise InputError(f"the range from {shortest:,} to {longest:,} is too narrow to search.")
    return lengths


def ladder(lengths: np.ndarray, *, octaves: int) -> list[int]:
    """The positions in a part of the lattice of its two ends, and of every power of ``2^octaves``."""
    steps = np.round(np.log2(lengths) * STEPS_AN_OCTAVE).astype(int) // (octaves * STEPS_AN_OCTAVE)
    return sorted({0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(lengths) - 1})


@cache
def _whole_lattice() -> list[int]:
    octave = [Decimal(2) ** (Decimal(step) / STEPS_AN_OCTAVE) for step in range(STEPS_AN_OCTAVE)]
    return sorted({round(factor * 2**power) for power in range(MAX_LENGTH.bit_length()) for factor in octave})


def search_replicates(delta: float, precision: float) -> int:
    """Enough for a risk that falls only as a power of the length. Few searches use them all."""
    return _power_of_two(max(1024, 64 / delta, max(40, 250 / math.log(min(delta, 0.5)) ** 2) / (delta * precision**2)))


def least_searched_delta(most_replicates: int) -> float:
    """The least δ that the last stage of a search can show. It has half of a power of two of replicates."""
    return LEAST_MISSES / 2 ** (most_replicates.bit_length() - 2)


def least_stopping_delta() -> float:
    """The least δ that auto replicates can show."""
    return _STOPPING_MISSES / MOST_REPLICATES


def first_look(delta: float) -> int:
    """The fewest replicates at which a point may stop: enough to show a risk under δ."""
    return _power_of_two(max(128, _STOPPING_MISSES / delta))


def stopping_replicates(delta: float, error: float) -> int:
    """Enough for a risk of one half."""
    return _power_of_two(max(first_look(delta), 0.25 / error**2))


def _power_of_two(least: float) -> int:
    return 2 ** math.ceil(math.log2(min(least, MOST_REPLICATES)))
