"""The statistical-window study, against drawing every sample."""

import numpy as np

import studies
from benchmarks.harness import Figure, Race, best_seconds, peer_script, sweep
from estimators import as_chain

SAMPLES, TIMES, REPLICATES, PEER_REPLICATES = 10**6, 11, 2000, 40


def benchmarks(folder):
    for spec in ("pachinko", "cycle:d=65"):
        yield from _races(spec, folder)
    yield Figure("window trials: cost at n = 1e12 over that at n = 10", _cost_ratio, 2, at_most=True)


def _races(spec, folder):
    matrix = folder / f"{spec.partition(':')[0]}.npy"
    np.save(matrix, as_chain(spec).matrix)
    settings = {"chain": spec, "samples": SAMPLES, "time": f"0..{TIMES - 1}", "replicates": REPLICATES}
    arguments = [part for key, value in settings.items() for part in (f"--{key}", value)]
    work = f"{spec}, n = 1e6, 2 pairs × {TIMES} times × {REPLICATES:,} replicates"
    against = {
        "peer": lambda: peer_script("window_numpy", matrix, SAMPLES, TIMES, PEER_REPLICATES, folder=folder),
        "peer_name": "NumPy script",
        "target": 20,
        "peer_share": PEER_REPLICATES / REPLICATES,
    }
    yield Race(f"window command: {work}", lambda: sweep("statistical-window", *arguments, folder=folder), **against)
    yield Race(f"window in Python: {work}", lambda: _compute(**settings), **against)


def _compute(**settings):
    study = studies.define("statistical-window", **settings)
    return [study.block(chain=0, alpha=0, pair=pair).compute() for pair in range(2)]


def _cost_ratio():
    small, large = (
        best_seconds(lambda n=n: _compute(chain="pachinko", samples=n, time="0..3", replicates=10**5))
        for n in (10, 10**12)
    )
    return large / small, f"{large:.3g} s against {small:.3g} s"
