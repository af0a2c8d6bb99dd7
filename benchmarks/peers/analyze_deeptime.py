"""The structure, stationary law and spectrum of the matrix in a .npy file, with deeptime."""

import json
import sys

import numpy as np
from deeptime.markov.tools import analysis

matrix = np.load(sys.argv[1])
law = analysis.stationary_distribution(matrix)
results = {
    "irreducible": bool(analysis.is_connected(matrix)),
    "reversible": bool(analysis.is_reversible(matrix, law)),
    "stationary": law.tolist(),
    "absolute_gap": 1 - abs(analysis.eigenvalues(matrix)[1]),
}
print(json.dumps(results))
