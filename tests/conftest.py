import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, settings

from estimators import as_chain
from studies.adaptive.rounds import rounds
from studies.protocol import DONE
from studies.summaries.summary import summarise

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real inputs, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the folder of real inputs is absent")
    return SHARED_DATA


class Cli:
    """The installed command, run in a scratch folder."""

    executable = str(Path(sys.executable).with_name("lazychain"))

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        command = [self.executable, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout, parse_constant=pytest.fail)

    def start(self, *arguments, **options):
        command = [self.executable, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, text=True, **pipes, **options)


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


def _evaluate(study, *, cell_by_cell=False):
    kind = study.kind
    arrays = {v.name: np.zeros([len(study.axes[axis]) for axis in v.axes], v.computed_as) for v in kind.variables}
    cut = [axis for axis in kind.cell_axes if cell_by_cell or axis.role == "single"]
    for indices in itertools.product(*(range(len(study.axes[axis.name])) for axis in cut)):
        at = {axis.name: i if axis.role == "single" else range(i, i + 1) for axis, i in zip(cut, indices, strict=True)}
        where = {name: slice(i.start, i.stop) if isinstance(i, range) else i for name, i in at.items()}
        for name, values in study.block(**at).compute().items():
            arrays[name][tuple(where.get(axis, slice(None)) for axis in kind.variable(name).axes)] = values
    coordinates = {name: np.asarray(values) for name, values in study.axes.items()}
    return xr.Dataset({v.name: (v.axes, arrays[v.name]) for v in kind.variables}, coordinates)


@pytest.fixture(scope="session")
def evaluate():
    """A study's variables, computed plainly: no Dask, no store. ``cell_by_cell`` makes each cell a block."""
    return _evaluate


class _Cells:
    """A study's cells in memory. Only those that are asked for take room."""

    def __init__(self, study):
        self.study, self.kind, self.parts = study, study.kind, []

    def compute(self, box):
        whole = {axis: box.get(axis, slice(0, len(self.study.axes[axis]))) for axis in self.kind.dims}
        spans = {axis: range(span.start, span.stop) for axis, span in whole.items()}
        singles = [axis.name for axis in self.kind.axes if axis.role == "single"]
        for at in itertools.product(*(spans[axis] for axis in singles)):
            place = dict(zip(singles, at, strict=True))
            values = self.study.block(**spans | place).compute()
            self.parts.append((whole | {axis: slice(i, i + 1) for axis, i in place.items()}, values))

    def read(self, name, box):
        variable = None if name == "status" else self.kind.variable(name)
        axes = variable.axes if variable else self.kind.dims
        spans = {axis: box.get(axis, slice(0, len(self.study.axes[axis]))) for axis in axes}
        found = np.zeros([s.stop - s.start for s in spans.values()], variable.computed_as if variable else np.int8)
        for part, values in self.parts:
            common = {a: (max(s.start, part[a].start), min(s.stop, part[a].stop)) for a, s in spans.items()}
            if all(start < stop for start, stop in common.values()):
                there, here = (
                    tuple(slice(start - origin[a].start, stop - origin[a].start) for a, (start, stop) in common.items())
                    for origin in (part, spans)
                )
                shape = [part[axis].stop - part[axis].start for axis in axes]
                found[here] = values[name].reshape(shape)[there] if variable else DONE
        return found


def _solve(study):
    cells, complexities = _Cells(study), None
    if study.adaptive is None:
        cells.compute({})
    for stage in rounds(study, cells.read) if study.adaptive else ():
        complexities = stage.complexities
        for box in stage.wanted:
            if not cells.read("status", box).all():
                cells.compute(box)
    return summarise(study, cells.read, [part for part, _ in cells.parts], complexities)


@pytest.fixture(scope="session")
def solve():
    """A study's summaries, from a grid or a search that is computed plainly: no Dask, no store."""
    return _solve


HARD_CHAINS = {
    "lull": "birth-death:d=10,up=0.1,down=0.6",
    "sticky": "two-state:p=1e-4,q=1e-3",
    "bridge": [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]],
    "drift": "birth-death:d=8,up=0.6,down=0.2",
    "rare row": [[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]],
    "tie": "complete:d=4",
    # A quick pair of states, and a trap that is seldom entered and holds a tenth of the mass.
    "trap": [[0.5, 0.5, 0], [0.5, 0.5 - 2e-7, 2e-7], [0, 1e-6, 1 - 1e-6]],
    # Every state is reached at once, but only a rare stay breaks the period.
    "near period": [[1e-4, 1 - 1e-4], [1, 0]],
    # It is not reversible, and its rare state has one way in and another way out.
    "detour": [[0.2, 0.8, 0], [0.699, 0.3, 0.001], [0.05, 0, 0.95]],
}
"""Chains on which short trajectories, the first state or an easy case mislead."""


@pytest.fixture(scope="session")
def hard_chains():
    """The matrices of the panel by name, each also with its states in the reverse order."""
    matrices = {name: np.array(as_chain(source).matrix) for name, source in HARD_CHAINS.items()}
    return matrices | {f"{name}, mirrored": matrix[::-1, ::-1].copy() for name, matrix in matrices.items()}
