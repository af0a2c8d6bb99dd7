"""The window study in NumPy, drawing every sample: ``window_numpy.py MATRIX.npy SAMPLES TIMES REPLICATES``.

For a symmetric matrix. Comparing single-precision uniforms with each threshold is the fastest way to count a few
states: several times faster than ``choice`` or ``searchsorted``.
"""

import sys

import numpy as np

matrix, (samples, times, replicates) = np.load(sys.argv[1]), map(int, sys.argv[2:])
generator, uniforms = np.random.default_rng(0), np.empty(samples, np.float32)
values, vectors = np.linalg.eigh(matrix)
modes = vectors.T[np.argsort(np.abs(values[:-1]))[[-1, 0]]]
for shift in modes / (2 * np.abs(modes).max() * len(matrix)):
    laws = 1 / len(matrix) + np.array([shift, -shift])
    for time in range(times):
        scores, misses = np.log(laws[0] / laws[1]), np.zeros(2)
        for truth, thresholds in enumerate(np.cumsum(laws, axis=1)[:, :-1].astype(np.float32)):
            for _ in range(replicates):
                generator.random(out=uniforms, dtype=np.float32)
                counts = np.diff([0, *(np.count_nonzero(uniforms < edge) for edge in thresholds), samples])
                misses[truth] += (counts @ scores > 0) == truth
        print(time, misses.max() / replicates)
        laws = laws @ matrix
