import ast
import doctest
import inspect
import runpy
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path

import networkx
import pytest

import lazychain

FUNCTIONS = [name for name in lazychain.__all__ if not name[0].isupper()]


def python(script, folder):
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)


def test_importing_it_loads_nothing_else(tmp_path):
    loaded = python("import lazychain, sys; print(*sys.modules)", tmp_path).stdout.split()
    assert "lazychain" in loaded
    assert not {"numpy", "estimators", "studies", "orchestrator"} & set(loaded)


def test_it_has_a_version_and_types_for_every_name():
    assert lazychain.__version__ == metadata.version("lazychain")
    package = resources.files(lazychain)
    assert package.joinpath("py.typed").is_file()
    imports = [node for node in ast.parse(package.joinpath("__init__.pyi").read_text()).body if hasattr(node, "module")]
    stubbed = {alias.asname or alias.name: f"{node.module}:{alias.name}" for node in imports for alias in node.names}
    assert stubbed == lazychain._HOMES


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_describes_every_parameter_and_its_example_runs(name, tmp_path, monkeypatch):
    function = getattr(lazychain, name)
    text = inspect.getdoc(function)
    described = text.partition("\nParameters\n---")[2].partition("\nReturns\n---")[0]
    heads = " ".join(line.partition(" : ")[0] for line in described.splitlines() if not line.startswith(" "))
    code = inspect.unwrap(function).__code__
    assert described
    assert "\nReturns\n---" in text
    assert set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]) <= set(heads.replace(",", " ").split())
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"lazychain": lazychain}, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("file", ["estimators.py", "studies.py", "orchestrator.py", "studies/__init__.py"])
def test_a_users_module_that_hides_one_of_ours_is_named(tmp_path, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("mine = 1\n")
    message = python("import lazychain; lazychain.define", tmp_path).stderr.splitlines()[-1]
    assert f"{tmp_path / file.removesuffix('/__init__.py')} hides" in message
    assert "Rename it" in message


def test_a_folder_of_study_files_hides_nothing(tmp_path):
    (tmp_path / "studies").mkdir()
    assert python("import lazychain; lazychain.define", tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("make", "title"),
    [
        (lambda: lazychain.analyze("cycle:d=5"), "Eigenvalues"),
        (lambda: lazychain.estimate(list("aabab" * 40)), "Estimated transition probabilities"),
        (lambda: lazychain.estimate(list("aabab" * 40), order=2), "Estimated transition probabilities"),
        (lambda: lazychain.find_communities(networkx.barbell_graph(6, 0)), "2 clusters"),
    ],
)
def test_a_result_is_plotted_as_its_command_would(make, title):
    result = make()
    assert any(title in panel.get_title() for panel in lazychain.plot(result).axes)
    with pytest.raises(lazychain.InputError, match="only a store's plot"):
        lazychain.plot(result, x="alpha")


def test_what_has_no_picture_is_refused():
    with pytest.raises(lazychain.InputError, match="a Chain cannot be plotted"):
        lazychain.plot(lazychain.as_chain("m2"))


def test_the_reference_is_that_of_the_docstrings():
    script = Path(__file__).parents[2] / "docs" / "write_reference.py"
    assert runpy.run_path(str(script))["page"]() == script.with_name("python.md").read_text()
