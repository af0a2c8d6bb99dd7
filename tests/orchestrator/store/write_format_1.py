"""Writes format-1.tar.xz into the current folder. Run it with release 0.1.0 (commit ec4d2f4) installed.

Each study is there twice: finished, and stopped after some of its cells.
"""

import itertools
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

GRID = {"chain": ["m2", "cycle:d=4"], "alpha": [0.2, 0.5], "length": [50, 20_000], "replicates": 6}
SEARCH = {"chain": "m2", "length": "auto:16:1e5", "precision": 0.5, "delta": 0.3, "epsilon": 0.3}
POSTERIOR = {"interval": "anytime,posterior", "draws": 100}
STUDIES = {
    "transition-matrix": GRID | {"length": [50, 3000, 10**8]},
    "pi-min": GRID | POSTERIOR,
    "pseudo-gap": GRID | POSTERIOR | {"estimator": "plug-in,skipped"},
    "spectral-gap": GRID | POSTERIOR | {"chain": ["cycle:d=4", "birth-death:d=3"]},
    "mixing-time": GRID | POSTERIOR,
    "average-mixing": GRID | POSTERIOR,
    "identity-test": GRID | {"length": [50, 500]},
    "cover-time": GRID | {"chain": ["m2", "birth-death:d=4,up=0.2,down=0.6"]},
    "convergence": {"chain": ["m2", "birth-death:d=3"], "alpha": [0, 0.5]},
    "lazy-cost": {"chain": ["m2", "birth-death:d=3"], "alpha": [0.2, 0.5]},
    "cftp": {"chain": ["m2", "birth-death:d=3"], "replicates": 6},
    "statistical-window": {"chain": ["cycle:d=5", "birth-death:d=3"], "time": [0, 2], "replicates": 6},
    "slow-mixing": {"source": "linear:memory=2|3", "length": [200, 2000], "replicates": 6},
    "communities": {"graph": ["sbm", "lfr:n=300"], "replicates": 2},
    "transition-matrix.search": SEARCH,
    "pi-min.search": SEARCH,
    "transition-matrix.stopping": GRID | {"replicates": "auto", "mc_error": 0.1, "delta": 0.3, "alpha": 0.5},
    "transition-matrix.plugin": GRID | {"estimator": "empirical,mine.py:add"},
}
PLUGIN = {
    "helper.py": "PRIOR = 0.5\n",
    "mine.py": "from helper import PRIOR\n\n\ndef add(n):\n    return (n + PRIOR) / (n + PRIOR).sum(axis=1)[:, None]\n",
}


def settings(name):
    return {"kind": name.partition(".")[0], **STUDIES[name]}


def main():
    import orchestrator
    from orchestrator.execution.driver import Driver

    whole = Driver.compute

    def partly(driver, pieces, cells):
        some = [piece.split(3)[0] for piece in itertools.islice(pieces, 0, None, 2)]
        whole(driver, some, sum(piece.cells for piece in some))
        return False

    archive = str(Path("format-1").absolute())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for file, text in PLUGIN.items():
            Path(file).write_text(text)
        for name in STUDIES:
            for Driver.compute, ending in ((whole, "finished"), (partly, "unfinished")):
                orchestrator.run(settings(name), f"{name}.{ending}.zarr", workers=1)
        shutil.make_archive(archive, "xztar")


if __name__ == "__main__":
    main()
