"""Coverage of the default interval on chains that mislead, and its width on chains that do not."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from benchmarks.areas import Figure, Measured
from estimators import Chain, as_chain, exact, intervals, sample_counts
from estimators.estimation import Sample
from estimators.estimation.plug_in import fits_irreducibly

RUNS = 400
"""Trajectories that are judged at each length, of those that link all states. The others decline, and so cover."""
DRAWS = 199
TELLING = 0.1
"""Coverage among informative intervals is judged at the lengths where at least this share of the runs gives one."""


def clusters(sizes: list[int], bridge: float) -> np.ndarray:
    """Cliques with loops in a row, each joined to the next by one edge of this weight."""
    weights, ends = np.zeros((sum(sizes), sum(sizes))), np.cumsum([0, *sizes])
    for first, size in zip(ends, sizes, strict=False):
        weights[first : first + size, first : first + size] = 1
    for first in ends[1:-1]:
        weights[first - 1, first] = weights[first, first - 1] = bridge
    return weights / weights.sum(axis=1, keepdims=True)


BRIDGE = [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]]
ONE_WAY = [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0, 0.5, 0.5], [0.004, 0, 0.5, 0.496]]
RARE_ROW = [[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]]
RARE_LEAF = [[0, 0.499, 0.499, 0.002], [1, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]]
HARD = {
    "a rare bridge": (BRIDGE, [250, 500, 1000, 2000, 4000, 6000, 8000, 16_000, 10**6]),
    "steep, 10 states": ("birth-death:d=10,up=0.1,down=0.6", [10**6, 10**7, 10**8, 10**10]),
    "steep, 10 states, mirrored": ("birth-death:d=10,up=0.6,down=0.1", [40, 10**4, 10**7, 10**8]),
    "steep, 8 states": ("birth-death:d=8,up=0.6,down=0.2", [40, 1000, 10**4, 10**5]),
    "steep, 8 states, mirrored": ("birth-death:d=8,up=0.2,down=0.6", [1000, 10**4, 10**5]),
    "two slow states": ("two-state:p=1e-4,q=1e-3", [1000, 10**4, 30_000, 10**5, 10**6]),
    "two slow states, mirrored": ("two-state:p=1e-3,q=1e-4", [1000, 10**4, 30_000, 10**5]),
    "three uneven rows": (RARE_ROW, [10, 30, 100, 10**4]),
    "three uneven rows, mirrored": (np.flip(RARE_ROW), [10, 30, 100]),
    "a tie": ("complete:d=4", [10, 100, 10**4, 10**12]),
    "two cliques of 6": (clusters([6, 6], 0.036), [500, 1000, 2000, 4000, 16_000]),
    "three uneven cliques": (clusters([2, 4, 3], 0.01), [1000, 3000, 10**4, 30_000]),
    "one-way bridges": (ONE_WAY, [300, 1000, 3000, 10**4]),
    "nearly periodic": (as_chain("cycle:d=6").lazy(0.001), [100, 1000, 3000, 10**4]),
    "a rare leaf": (np.eye(4) / 2 + np.array(RARE_LEAF) / 2, [300, 3000, 30_000]),
}
EASY = {
    "three states": "birth-death:d=3,up=0.3,down=0.3",
    "symmetric, 10 states": 0.5 * np.eye(10) + 0.05,
    "dense, 10 states": "dirichlet:d=10",
    "sparse, 12 states": "random-sparse:d=12,degree=3",
    "a cycle of 7": "cycle:d=7",
}


def truths(chain: Chain) -> dict[str, float]:
    """Every quantity for which the chain gets an interval."""
    values = {
        "pi_min": exact.stationary_law(chain).min(),
        "pseudo_spectral_gap": exact.pseudo_spectral_gap(chain).value,
        "mixing_time": exact.mixing_time(chain),
        "average_mixing_time": exact.average_mixing_time(chain),
    }
    if exact.is_reversible(chain):
        values["absolute_gap"] = exact.absolute_gap(chain)
    return values


def posterior(counts: np.ndarray, request: intervals.Request) -> dict[str, intervals.Intervals]:
    sample = Sample(int(counts[0].sum()) + 1, counts.sum(axis=-1), lambda: counts)
    return intervals.confidence_intervals(sample, "posterior", request)


def rates(chain: Chain, length: int) -> Iterator[tuple[str, float, float, float]]:
    """For each quantity: its name, its coverage, the share of informative intervals, and the coverage of those."""
    counts, values = sample_counts(chain, length, replicates=10 * RUNS, seed=1), truths(chain)
    linked = fits_irreducibly(counts)
    if not linked.any():
        return
    found = posterior(counts[linked][:RUNS], intervals.Request(tuple(values), draws=DRAWS))
    for name, truth in values.items():
        low, high, vacuous = found[name]
        covered = (low <= truth * (1 + 1e-12)) & (truth * (1 - 1e-12) <= high)
        among = math.nan if vacuous.all() else covered[~vacuous].mean()
        yield name, 1 - linked.mean() * (1 - covered.mean()), linked.mean() * (1 - vacuous.mean()), among


@cache
def panel_rows(name: str) -> list[tuple[int, str, float, float, float]]:
    source, lengths = HARD[name]
    return [(length, *row) for length in lengths for row in rates(as_chain(source), length)]


def least_coverage(name: str) -> Measured:
    length, quantity, coverage, _, _ = min(panel_rows(name), key=lambda row: row[2])
    return coverage, f"{quantity} at length {length:,}"


def least_informative_coverage(name: str) -> Measured:
    telling = [row for row in panel_rows(name) if row[3] >= TELLING]
    length, quantity, _, share, coverage = min(telling, key=lambda row: row[4])
    return coverage, f"{quantity} at length {length:,}, where {share:.2f} of the runs are informative"


def widening(source: object, length: int) -> Measured:
    """The mean width over that of a posterior blind to bottlenecks. A time's width counts both of its ends."""
    chain = as_chain(source)
    counts, names = sample_counts(chain, length, replicates=40, seed=1), tuple(truths(chain))
    wary = posterior(counts, intervals.Request(names, draws=DRAWS, bottlenecks=True))
    blind = posterior(counts, intervals.Request(names, draws=DRAWS, bottlenecks=False))
    ratios = {}
    for name in names:
        widths = [np.mean(found[name].high - found[name].low + name.endswith("time")) for found in (wary, blind)]
        ratios[name] = 1.0 if widths[0] == widths[1] else widths[0] / widths[1]
    return max(ratios.values()), ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())


def figures() -> Iterator[Figure]:
    for name in HARD:
        yield Figure(f"least coverage, {name}", partial(least_coverage, name), 0.94)
        yield Figure(f"least coverage where informative, {name}", partial(least_informative_coverage, name), 0.94)
    for name, source in EASY.items():
        for length in (1000, 10**4):
            yield Figure(f"widening, {name}, length {length:,}", partial(widening, source, length), 1.2, at_most=True)
