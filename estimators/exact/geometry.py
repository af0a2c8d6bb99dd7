"""The constants of paths and cuts that bound the eigenvalues of a reversible chain (Brémaud, chapter 6).

An edge has length ``1 / Q(e)``, with Q the edge measure, and paths are shortest ones. Any paths give valid bounds.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import block_array, csgraph, csr_array

from estimators.arrays import FloatArray, IntArray
from estimators.chains.chain import Chain
from estimators.exact.classes import chain_of, require_irreducible
from estimators.exact.quantities import limited, stationary_law
from estimators.exact.rates import top_pair
from estimators.exact.reversal import dirichlet_form, variance

MAX_EXACT_CUT_STATES = 18
MAX_PATH_STATES = 2048

_SHORTEST_EDGES = 24


@dataclass(frozen=True)
class Geometry:
    """Of a reversible chain, or else of ``(P + P*) / 2``. NaN where the edge measure underflows."""

    poincare: float
    """κ, with paths weighed by their length: ``1 - λ₂ ≥ 1 / κ``."""
    poincare_by_edges: float
    """The same with paths weighed by their number of edges."""
    odd_paths: float
    """α: ``1 + λ_d ≥ 2 / α``. It is infinite for a periodic chain."""
    conductance: float
    """Φ: ``Φ² / 2 ≤ 1 - λ₂ ≤ 2Φ``. Unless ``exact_conductance``, it is too large, and only the second holds."""
    exact_conductance: bool
    rayleigh: float
    """Dirichlet form over variance for the distance from a remote state: at least ``1 - λ₂``."""


def geometric_constants(chain: Any) -> Geometry:
    """Paths are found for up to 2,048 states, and the least cut for up to 18."""
    chain = chain_of(chain)
    require_irreducible(chain)
    return _constants(chain)


@lru_cache(maxsize=4)
def _constants(original: Chain) -> Geometry:
    law = stationary_law(original)
    flows = law[:, None] * limited(original, "bounds from paths and cuts").matrices[0]
    flows = (flows + flows.T) / 2
    if original.size == 1 or law.min() < 1e-280:
        return Geometry(math.nan, math.nan, math.nan, math.nan, False, math.nan)
    lengths = csr_array(np.where(flows > 1e-300, flows, 0))
    lengths.data = 1 / lengths.data
    remote = csgraph.dijkstra(lengths, indices=law.argmax(), unweighted=True).argmax()
    steps = csgraph.dijkstra(lengths, indices=remote, unweighted=True)
    exact = original.size <= MAX_EXACT_CUT_STATES
    conductance = _least_cut(flows, law) if exact else _sweep_cut(flows, law)
    if not np.isfinite(steps).all():
        return Geometry(math.nan, math.nan, math.nan, conductance, exact, math.nan)
    rayleigh = dirichlet_form(original, steps) / variance(original, steps)
    if original.size > MAX_PATH_STATES:
        return Geometry(math.nan, math.nan, math.nan, conductance, exact, rayleigh)
    return Geometry(*_poincare(lengths, flows, law), _odd_paths(lengths, law), conductance, exact, rayleigh)


def _subgraph(lengths: csr_array, kept: np.ndarray) -> csr_array:
    return csr_array(
        (lengths.data[kept], lengths.indices[kept], np.r_[0, np.cumsum(kept)][lengths.indptr]), lengths.shape
    )


def _poincare(lengths: csr_array, flows: FloatArray, law: FloatArray) -> tuple[float, float]:
    size = len(law)
    ends = np.repeat(np.arange(size), np.diff(lengths.indptr)), lengths.indices
    useful = ends[0] != ends[1]
    for detours in csgraph.dijkstra(lengths, indices=np.argsort(-law)[:4]):  # No path takes an edge with a shortcut.
        useful &= lengths.data <= (detours[ends[0]] + detours[ends[1]]) * (1 + 1e-9)
    method = "FW" if useful.sum() > size**2 / 2 else "D"
    distances, parents = csgraph.shortest_path(_subgraph(lengths, useful), method, return_predecessors=True)
    states = np.arange(size)
    parents[states, states] = states
    hops, ancestors = 1 - np.eye(size, dtype=np.int16), parents
    for _ in range(size.bit_length()):
        hops, ancestors = hops + np.take_along_axis(hops, ancestors, 1), np.take_along_axis(ancestors, ancestors, 1)
        if (ancestors == states[:, None]).all():
            break
    # The edge into a state carries the paths to that state and to all beyond it.
    carried = np.stack([(distances * law[:, None] * law).ravel(), (hops * law[:, None] * law).ravel()], axis=1)
    above = (parents + states[:, None] * size).ravel()
    for farthest in np.argsort(hops, axis=1, kind="stable").T[:0:-1] + states * size:
        carried[above[farthest]] += carried[farthest]
    edges, real = (parents * size + states).ravel(), hops.ravel() > 0
    by_length, by_hops = (np.bincount(edges[real], loads[real], size**2) for loads in carried.T)
    return float(by_length.max()), float(np.max(by_hops[by_hops > 0] / flows.ravel()[by_hops > 0]))


def _odd_paths(lengths: csr_array, law: FloatArray) -> float:
    """An odd closed path leads from a state to its twin in the double cover, where each step changes side."""
    size = len(law)

    def paths(graph: csr_array, sources: IntArray) -> tuple[FloatArray, IntArray]:
        cover = block_array([[None, graph], [graph, None]], format="csr")
        return csgraph.dijkstra(cover, indices=sources, return_predecessors=True, limit=longest)

    loops, states = lengths.diagonal(), np.arange(size)
    longest = loops.max() * (1 + 1e-9) if loops.all() else np.inf
    if lengths.nnz > 2 * _SHORTEST_EDGES * size:
        # Keep the loops, the shortest edges with ties broken at random, and a tree that spans the cover.
        whole = lengths.toarray()
        keys = np.where(whole > 0, whole, np.inf) * np.random.default_rng(0).uniform(1, 1 + 1e-9, whole.shape)
        kept = (keys <= np.partition(keys, _SHORTEST_EDGES // 2, axis=1)[:, [_SHORTEST_EDGES // 2]]) | np.eye(
            size, dtype=bool
        )
        tree = paths(lengths, states[:1])[1][0]
        kept[tree[tree >= 0] % size, np.flatnonzero(tree >= 0) % size] = True
        lengths = csr_array(whole * (kept | kept.T))
    distances, parents = paths(lengths, states)
    weights, loads = distances[states, states + size] * law, np.zeros(size**2)
    if not np.isfinite(weights).all():
        return math.inf
    sources, ends = states, states + size
    while len(sources):
        before = parents[sources, ends]
        np.add.at(loads, before % size * size + ends % size, weights[sources])
        sources, ends = sources[before != sources], before[before != sources]
    return float(loads.max())


def _least_cut(flows: FloatArray, law: FloatArray) -> float:
    inside = (np.arange(1, 2 ** (len(law) - 1))[:, None] >> np.arange(len(law)) & 1).astype(float)
    cuts = ((inside @ flows) * (1 - inside)).sum(axis=1)
    return float(np.min(cuts / np.minimum(inside @ law, (1 - inside) @ law)))


def _sweep_cut(flows: FloatArray, law: FloatArray) -> float:
    """The least ratio among the level sets of the second eigenfunction."""
    root = np.sqrt(law)
    vector = top_pair(flows / root[:, None] / root - 3 * np.outer(root, root))[1]
    order = np.argsort(vector / root)
    from_above = np.cumsum(flows[np.ix_(order, order)], axis=0)
    cuts = np.triu(from_above, 1).sum(axis=1)[:-1]
    return float(np.min(cuts / np.minimum(np.cumsum(law[order])[:-1], np.cumsum(law[order[::-1]])[-2::-1])))
