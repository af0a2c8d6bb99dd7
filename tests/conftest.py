import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, settings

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
