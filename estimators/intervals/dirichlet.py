"""Transition matrices with independent Dirichlet rows, at a cost that follows the transitions seen."""

import math

import numpy as np

from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.compiled import inlined, kernel
from estimators.samplers.variates import Word, uniform, word

_LEAST_WEIGHT = 1e-30  # Keeps draws positive, and their products clear of underflow.
_LAST_STICK = 1e-9
_TAIL_START, _LAYER_AREA = 3.6541528853610088, 4.928673233974658e-3


def _layer_edges() -> FloatArray:
    """The half-widths of 256 layers of equal area under the normal curve (Marsaglia and Tsang's ziggurat)."""
    edges = [_LAYER_AREA * math.exp(_TAIL_START**2 / 2), _TAIL_START]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(_LAYER_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()


def dirichlet_rows(
    counts: IntArray, weights: FloatArray, draws: int, generator: WordArray, *, prior: bool = True
) -> FloatArray:
    """Matrices whose row i is drawn from ``Dirichlet(weights[i] · (counts[i] + 1/d))``, or without the prior 1/d.

    With a weight for each entry, a row is proportional to independent ``Gamma(w_ij (N_ij + 1/d)) / w_ij``: a small
    weight widens an entry's spread and leaves its centre. The unseen entries of a row must share one weight.
    """
    size = len(counts)
    order = np.argsort(counts == 0, axis=1, kind="stable")
    weights = np.take_along_axis(np.broadcast_to(weights.reshape(size, -1), counts.shape), order, axis=1)
    shapes = (np.take_along_axis(counts, order, axis=1) + (1 / size if prior else 0)) * weights
    scales = weights.max(axis=1, keepdims=True) / weights
    matrices = np.full((draws, size, size), _LEAST_WEIGHT)
    _fill(generator, order, np.count_nonzero(counts, axis=1), shapes, scales, matrices)
    return matrices


@kernel
def _normal_off_the_core(generator: WordArray, layer: int, x: float) -> float:
    """Finish a draw that fell in a layer's ragged end. NaN rejects it."""
    if layer == 0:
        while True:
            beyond = -math.log1p(-uniform(generator)) / _TAIL_START
            if -2 * math.log1p(-uniform(generator)) > beyond * beyond:
                return math.copysign(_TAIL_START + beyond, x)
    bottom, top = math.exp(-(_EDGES[layer] ** 2) / 2), math.exp(-(_EDGES[layer + 1] ** 2) / 2)
    return x if bottom + uniform(generator) * (top - bottom) < math.exp(-x * x / 2) else math.nan


@inlined
def _gamma(generator: WordArray, shape: float) -> float:
    """Marsaglia and Tsang's method: the cube of a normal, by rejection. A shape below 1 borrows from shape + 1."""
    centre = shape - 1 / 3 + (shape < 1)
    slope = 1 / math.sqrt(9 * centre)
    while True:
        bits = word(generator)
        layer = np.int64(bits & Word(255))
        x = float(np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(x) >= _EDGES[layer + 1]:
            x = _normal_off_the_core(generator, layer, x)
        t, u = slope * x, uniform(generator)
        cube = (1 + t) ** 3
        if t > -1 and (u < 1 - 0.0331 * x**4 or math.log(u) < 3 * centre * (math.log1p(t) - t + t * t / 2 - t**3 / 3)):
            return centre * cube * (uniform(generator) ** (1 / shape) if shape < 1 else 1.0)


@kernel
def _fill(
    generator: WordArray, order: IntArray, seen: IntArray, shapes: FloatArray, scales: FloatArray, matrices: FloatArray
) -> None:
    """The unseen entries of a row share one gamma weight, which stick-breaking deals out to a few of them."""
    size = len(seen)
    for draw in range(len(matrices)):
        for i in range(size):
            row, total, unseen = matrices[draw, i], size * _LEAST_WEIGHT, size - seen[i]
            for at in range(min(seen[i] + 1, size)):
                shape = shapes[i, at] * (unseen if at == seen[i] else 1)
                weight = _gamma(generator, shape) * scales[i, at] if shape > 0 else 0.0
                total += weight
                if at < seen[i]:
                    row[order[i, at]] += weight
                    continue
                while weight > 0:
                    last = unseen == 1 or weight < _LAST_STICK * min(total, 1.0)
                    rest = 0.0 if last else weight * uniform(generator) ** (1 / shape)
                    row[order[i, at + int(uniform(generator) * unseen)]] += weight - rest
                    weight = rest
            for j in range(size):
                row[j] /= total
