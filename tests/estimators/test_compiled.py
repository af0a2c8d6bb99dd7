import os
import subprocess
import sys

COUNT = """
import logging
logging.basicConfig(level=logging.INFO)
import estimators, estimators.compiled
estimators.compiled._PAUSE_SECONDS = {}
print(estimators.read_observations([0, 1, 1, 0, 1]).counts.tolist())
"""

WITHOUT_A_MODULE = """
import numba, estimators.compiled
scope = {}
exec("def double(x): return 2 * x", scope)
print(numba.njit(scope["double"])(2))
"""


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_a_pause_is_explained_and_the_next_run_compiles_nothing(tmp_path):
    first = python(COUNT.format(0.01), NUMBA_CACHE_DIR=str(tmp_path))
    assert first.stdout == "[[0, 2], [1, 1]]\n"
    assert first.stderr.count("Compiling") == 1
    second = python(COUNT.format(60), NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in second.stdout
    assert "data saved" not in second.stdout
    assert "Compiling" not in second.stderr


def test_a_users_own_kernels_are_left_alone():
    assert python(WITHOUT_A_MODULE).stdout == "4\n"


def test_two_kinds_of_cpu_share_no_file_of_the_cache(tmp_path):
    for cpu in ({}, {"NUMBA_CPU_NAME": "generic"}):
        before = {file: file.read_bytes() for file in tmp_path.rglob("*.nb?")}
        python(COUNT.format(60), NUMBA_CACHE_DIR=str(tmp_path), **cpu)
        assert all(file.read_bytes() == content for file, content in before.items())
    assert len(list(tmp_path.rglob("*.nb?"))) == 2 * len(before) > 0
