"""Random streams keyed by value.

A stream is named by what it is for (seed, chain, coordinates), never by where or when it is drawn.
NumPy's Philox turns that name and a replicate's number into the state of an SFC64 generator.
"""

import hashlib
import json

import numpy as np

from estimators.arrays import FloatArray, WordArray


class Stream:
    """A family of independent generators, one for each replicate number."""

    def __init__(self, *key: str | float | np.generic) -> None:
        self.key = tuple(part.item() if isinstance(part, np.generic) else part for part in key)

    def child(self, *key: str | float | np.generic) -> Stream:
        """An independent stream, named by this one's key and more."""
        return Stream(*self.key, *key)

    def states(self, replicates: range) -> WordArray:
        """SFC64 states shaped ``(replicates, 4)``, for the kernels in ``variates``."""
        words = self._philox(replicates.start).random_raw(4 * len(replicates)).reshape(-1, 4)
        words[:, 3] = 1  # The generator's counter.
        return words

    def uniforms(self, replicates: range) -> FloatArray:
        """One draw from [0, 1) for each replicate."""
        return (self.states(replicates)[:, 0] >> 11) * 2.0**-53

    def generator(self, replicate: int = 0) -> np.random.Generator:
        """A NumPy generator for one replicate. It costs about 20 µs to make."""
        return np.random.Generator(self.child("generator", replicate)._philox(0))

    def _philox(self, counter: int) -> np.random.Philox:
        name = json.dumps([int(p) if isinstance(p, float) and p.is_integer() else p for p in self.key])
        key = np.frombuffer(hashlib.blake2b(name.encode(), digest_size=16).digest(), "<u8")
        return np.random.Philox(key=key, counter=counter)

    def __repr__(self) -> str:
        return f"Stream{self.key}"
