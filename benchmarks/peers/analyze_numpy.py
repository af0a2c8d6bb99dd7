"""The law, gaps and mixing times of the ergodic chain in a .npy file, with NumPy. Nothing is verified or bounded."""

import json
import sys

import numpy as np

matrix = np.load(sys.argv[1])
law = np.linalg.solve((np.eye(len(matrix)) - matrix + 1).T, np.ones(len(matrix)))
flows, values = law[:, None] * matrix, np.linalg.eigvals(matrix)
values = np.delete(values, np.abs(values - 1).argmin())
operator = power = np.sqrt(law[:, None] / law) * matrix
pseudo_gap, k = 0, 1
while k * pseudo_gap < 1:
    pseudo_gap = max(pseudo_gap, (1 - np.linalg.eigvalsh(power.T @ power)[-2]) / k)
    power, k = power @ operator, k + 1
times, power = np.ones(2), matrix
while (distances := np.abs(power - law).sum(axis=1) / 2).max() > 0.25:
    times, power = times + (np.array([distances.max(), distances @ law]) > 0.25), power @ matrix
gaps = [1 - values.real.max(), 1 - np.abs(values).max(), pseudo_gap]
print(json.dumps([law.tolist(), bool(np.allclose(flows, flows.T)), gaps, times.tolist()]))
