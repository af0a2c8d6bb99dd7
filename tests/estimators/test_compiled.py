import json
import os
import subprocess
import sys

COUNT = """
import json, logging, sys
logging.basicConfig(level=logging.INFO)
import estimators
counts = estimators.read_observations([0, 1, 1, 0, 1]).counts
print(json.dumps([counts.tolist(), "numba.np.linalg" in sys.modules]))
"""

LATE_SYMBOLS = """
import llvmlite.binding
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
rtsys.initialize(cpu_target.target_context)
llvmlite.binding.add_symbol = lambda name, address: print(name)
cpu_target.target_context.refresh()
"""


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_the_first_run_says_that_it_compiles_and_the_next_never_readies_the_compiler(tmp_path):
    first, second = (python(COUNT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert json.loads(first.stdout) == [[[0, 2], [1, 1]], True]
    assert json.loads(second.stdout) == [[[0, 2], [1, 1]], False]
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr


def test_the_kernels_for_communities_load_without_numbas_array_mathematics():
    """One ``sum`` of an array in a kernel imports it, and SciPy's LAPACK with it, on every run."""
    code = "import sys, estimators; estimators.find_communities('sbm'); print('numba.np.arraymath' in sys.modules)"
    python(code)
    assert python(code).stdout == "False\n"


def test_readying_the_compiler_links_nothing_that_a_cached_kernel_could_need():
    """Only the secrets for hashing text, which no kernel does."""
    late = python(LATE_SYMBOLS).stdout.split()
    assert late
    assert all("hashsecret" in name for name in late)


def test_two_kinds_of_cpu_share_no_file_of_the_cache(tmp_path):
    for cpu in ({}, {"NUMBA_CPU_NAME": "generic"}):
        before = {file: file.read_bytes() for file in tmp_path.rglob("*.nb?")}
        python(COUNT, NUMBA_CACHE_DIR=str(tmp_path), **cpu)
        assert all(file.read_bytes() == content for file, content in before.items())
    assert len(list(tmp_path.rglob("*.nb?"))) == 2 * len(before) > 0
