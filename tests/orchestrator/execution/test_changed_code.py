"""Cells from two versions of a user's code must never stand together."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import xarray as xr

import orchestrator
from estimators import InputError, plugins
from orchestrator.store import layout

ADD = "def add(n):\n    return (n + {0}) / (n + {0}).sum(axis=1)[:, None]\n"
READ = "import pathlib\nFILE = pathlib.Path(__file__).with_name('prior.txt')\n"
HELPER = "PRIOR = {}\n"
CASES = {
    "an imported constant": ("from helper import PRIOR\n" + ADD.format("PRIOR"), "helper.py", HELPER),
    "a module's constant": ("import helper\n" + ADD.format("helper.PRIOR"), "helper.py", HELPER),
    "by getattr": ("import helper\n" + ADD.format("getattr(helper, 'PRIOR')"), "helper.py", HELPER),
    "a data file": (READ + "PRIOR = float(FILE.read_text())\n" + ADD.format("PRIOR"), "prior.txt", "{}"),
    "a table": (
        READ + "import pandas\nT = pandas.read_csv(FILE)\n" + ADD.format("T.prior[0]"),
        "prior.txt",
        "prior\n{}\n",
    ),
    "a class, in an inner function": (
        READ + "class C:\n    prior = float(FILE.read_text())\n" + ADD.format("(lambda: C.prior)()"),
        "prior.txt",
        "{}",
    ),
    "a table of functions": (
        "from helper import RULES\n" + ADD.format("RULES['a']()"),
        "helper.py",
        "def rule():\n    return {}\nRULES = dict(a=rule)\n",
    ),
    "a compiled function": (
        READ + "import numba\nP = float(FILE.read_text())\n@numba.njit\ndef p():\n    return P\n" + ADD.format("p()"),
        "prior.txt",
        "{}",
    ),
    "a file that is read at each call": (READ + ADD.format("float(FILE.read_text())"), "prior.txt", "{}"),
}


def study(folder, **settings):
    grid = {"chain": "m2", "length": [20, 200], "replicates": 5, "estimator": f"empirical,{folder}/mine.py:add"}
    return {"kind": "transition-matrix"} | grid | settings


def write(folder, case, prior):
    source, file, text = CASES[case]
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(source)
    (folder / file).write_text(text.format(prior))
    return folder


@pytest.mark.parametrize("case", CASES)
def test_a_changed_value_is_refused_and_the_old_one_is_welcome_from_any_folder(tmp_path, client, case):
    store, folder = tmp_path / "s", write(tmp_path / "code", case, 0.5)
    before = orchestrator.run(study(folder), store, client)
    write(folder, case, 0.125)
    hashed = "at each call" not in case
    with pytest.raises(InputError, match="has changed since" if hashed else "no longer gives the numbers"):
        orchestrator.run(study(folder, replicates=9), store, client)
    xr.testing.assert_identical(orchestrator.open_results(store), before)
    shutil.rmtree(folder)
    assert orchestrator.run(study(write(tmp_path / "moved", case, 0.5), replicates=9), store, client).status.all()


def test_cells_from_another_cpu_are_not_expected_to_repeat(tmp_path, client):
    store, folder = tmp_path / "s", write(tmp_path / "code", "a file that is read at each call", 0.5)
    orchestrator.run(study(folder), store, client)
    journal = json.loads((store / layout.JOURNAL).read_text())
    journal["runs"][0]["processors"] = ["another"]
    (store / layout.JOURNAL).write_text(json.dumps(journal))
    (folder / "prior.txt").write_text("0.5000000000001")
    assert orchestrator.run(study(folder, replicates=9), store, client).status.all()


def test_a_function_with_parameters_resumes(tmp_path, client):
    (tmp_path / "mine.py").write_text(ADD.format("beta").replace("(n)", "(n, beta=1.0)"))
    settings = study(tmp_path, estimator=f"{tmp_path}/mine.py:add:beta=0.5|2")
    orchestrator.run(settings, tmp_path / "s", client, time_limit_seconds=1e-9)
    resumed = orchestrator.resume(tmp_path / "s", client, plugins=[tmp_path / "mine.py"])
    xr.testing.assert_identical(resumed, orchestrator.run(settings, tmp_path / "t", client))


def test_a_hash_is_the_same_in_every_process(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import dataclasses, enum, functools, re, numpy, scipy.sparse\n"
        "class Colour(enum.Enum):\n    RED = 1\n"
        "@dataclasses.dataclass\nclass Box:\n    names: frozenset\n"
        "    def size(self):\n        return len(self.names)\n"
        "A, B, C = Box(frozenset('abcdef')), re.compile('a+'), scipy.sparse.eye_array(3).tocsr()\n"
        "D = numpy.random.default_rng(1), Colour.RED, range(3), numpy.array(['a', None])\n"
        "@functools.cache\ndef g():\n    return D\n"
        "def f(n):\n    return A, B, C, g()\n"
    )
    script = "import pathlib, estimators.plugins as p; print(p.from_file(pathlib.Path('mine.py'), 'f').values)"
    found = {plugins.from_file(tmp_path / "mine.py", "f").values}
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        found.add(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).decode().strip()
        )
    assert len(found) == 1


def test_a_run_that_is_stopped_while_it_checks_changes_nothing(tmp_path, client):
    folder = write(tmp_path / "code", "an imported constant", 0.5)
    before = orchestrator.run(study(folder), tmp_path / "s", client)
    after = orchestrator.run(study(folder, replicates=9), tmp_path / "s", client, time_limit_seconds=1e-9)
    xr.testing.assert_identical(after, before)


def test_code_may_be_annotated_with_names_that_only_type_checkers_import(tmp_path, client):
    (tmp_path / "mine.py").write_text(
        "import dataclasses, typing\nif typing.TYPE_CHECKING:\n    from numpy import ndarray\n"
        "@dataclasses.dataclass\nclass Prior:\n    weight: float | ndarray = 0.5\n"
        + ADD.format("Prior().weight").replace("(n)", "(n: ndarray) -> ndarray")
    )
    assert (orchestrator.run(study(tmp_path), tmp_path / "s", client).status == 1).all()
