"""The stationary law, gaps and mixing times of one chain, dense or sparse.

Each function takes whatever ``as_chain`` takes. A result is ``inf`` where it is infinite, and NaN where it is
undefined or cannot be resolved. Results are cached by matrix.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from estimators.arrays import FloatArray
from estimators.chains.chain import Chain
from estimators.exact.distances import Curves, check_times, curves, first_times
from estimators.exact.gaps import Gaps
from estimators.exact.pseudo import PseudoGap
from estimators.exact.classes import chain_of, structure


@lru_cache(maxsize=8)
def solver(chain: Chain) -> Any:
    return Gaps(chain.matrix[None], structure(chain).components)


def is_reversible(chain: Any) -> bool:
    return bool(solver(chain_of(chain)).reversible[0])


def stationary_law(chain: Any) -> FloatArray:
    return solver(chain_of(chain)).law[0].copy()


def spectral_gap(chain: Any) -> float:
    return float(solver(chain_of(chain)).spectral_gap[0])


def absolute_gap(chain: Any) -> float:
    return float(solver(chain_of(chain)).absolute_gap[0])


def pseudo_spectral_gap(chain: Any) -> PseudoGap:
    gap = solver(chain_of(chain)).pseudo_gap
    return PseudoGap(float(gap.value[0]), int(gap.k[0]), float(gap.high[0]))


@lru_cache(maxsize=16)
def _time(chain: Chain, threshold: float, average: bool) -> float:
    return float(first_times(solver(chain), [(threshold, average)])[0, 0])


def mixing_time(chain: Any, threshold: float = 0.25) -> float:
    return _time(chain_of(chain), threshold, False)


def average_mixing_time(chain: Any, threshold: float = 0.25) -> float:
    return _time(chain_of(chain), threshold, True)


def distance_curves(chain: Any, times: Any) -> Curves:
    result = curves(solver(chain_of(chain)), check_times(times))
    return Curves(result.worst[0], result.average[0])
