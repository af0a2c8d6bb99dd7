import os

import numpy as np
import pytest

import orchestrator
from estimators import InputError, plugins
from studies import define

MINE = """
import pathlib
import numpy as np
from estimators.estimation import Extension

pathlib.Path(__file__).with_name("ran").touch()

def frequencies(counts):
    return counts / counts.sum(axis=1, keepdims=True)

def least_share(counts):
    return counts.sum(axis=1).min() / counts.sum()

def ring(d, p=0.5):
    return p * np.roll(np.eye(d), 1, axis=1) + (1 - p) * np.eye(d)

def teleport(alpha):
    return Extension(
        transform=lambda chain: (1 - alpha) * chain.matrix + alpha / chain.size,
        pull_back=lambda estimates, epsilon: (estimates - alpha / estimates.shape[-1]) / (1 - alpha),
        accuracy=lambda epsilon: (1 - alpha) * epsilon,
    )
"""
GRID = {"chain": "m2", "alpha": [0, 0.5], "length": [1000, 10**8], "replicates": 20}


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


def test_an_own_estimator_sees_the_same_trajectories_as_ours(tmp_path, mine, client):
    study = define("transition-matrix", **GRID, estimator=f"empirical,{mine}:frequencies")
    loss = orchestrator.run(study, tmp_path / "a", client).loss
    np.testing.assert_allclose(loss.sel(estimator="frequencies"), loss.sel(estimator="empirical"), atol=1e-14)
    study = define("pi-min", **GRID, estimator=["frequency", f"{mine}:least_share"])
    estimate = orchestrator.run(study, tmp_path / "b", client).estimate
    assert (abs(estimate.diff("estimator")) <= 1.01 / estimate.length).all()


def test_an_own_extension_and_family_join_the_study(tmp_path, mine, client):
    study = define("transition-matrix", **GRID | {"chain": f"{mine}:ring:d=3|4,p=1"}, extension=f"lazy,{mine}:teleport")
    results = orchestrator.run(study, tmp_path / "a", client).sel(alpha=0.5, extension="teleport")
    assert results.chain.values.tolist() == ["ring:d=3,p=1", "ring:d=4,p=1"]
    assert (results.loss.sel(length=10**8) < 0.002).all()
    assert (results.loss_mean.sel(length=1000) > 0.05).all()
    accuracy, states = 0.5 * 0.1, np.array([3, 4])
    expected = np.log(1 / (accuracy * 0.05)) * states / accuracy**2
    np.testing.assert_allclose(results.sample_complexity_theory.squeeze(), expected)


def test_a_store_runs_no_code_by_itself_and_refuses_another_version(cli, mine):
    sweep = ["sweep", "transition-matrix", "--chain", "m2", "--estimator", "mine.py:frequencies", "--length", "1e3"]
    cli(*sweep, "--store", "s")
    (cli.folder / "ran").unlink()
    assert "frequencies" in cli("query", "s").stdout
    assert "--plugin mine.py" in cli("resume", "s", status=2).stderr
    assert not (cli.folder / "ran").exists()
    cli("resume", "s", "--plugin", "mine.py")
    mine.write_text(MINE.replace("counts / counts", "(counts + 1) / counts"))
    assert "code of estimator:frequencies has changed" in cli(*sweep, "--store", "s", status=2).stderr
    assert "has changed" in cli("resume", "s", "--plugin", "mine.py", status=2).stderr


def test_entry_points_offer_kinds_families_and_estimators(cli, mine, coin_file):
    site = cli.folder / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info" / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (site / "mine-1.dist-info" / "entry_points.txt").write_text(
        "[lazychain.kinds]\ncoin = coin:KIND\n[lazychain.families]\nring = mine:ring\n"
        "[lazychain.estimators]\nshares = mine:frequencies\n"
    )
    mine.rename(site / "mine.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), os.path.dirname(coin_file)])}
    sweep = ["sweep", "transition-matrix", "--chain", "ring:d=3", "--estimator", "shares", "--length", "1e3"]
    assert cli.json(*sweep, env=environment)[0]["estimator"] == "shares"
    cli("sweep", "coin", "--replicates", "99", env=environment)
    cli("resume", "coin.zarr", env=environment)
    assert cli.json("query", "coin.zarr", "twice") == [{"scale": 1, "twice": 2}]


def test_a_function_from_python_is_hashed_with_the_values_it_refers_to():
    def smoother(weight):
        def smooth(counts):
            return counts + weight

        return smooth

    digests = [plugins.from_object(smoother(weight)).digest for weight in (1, 1, 2, np.ones(3), np.zeros(3))]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 4


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(:", "SyntaxError"),
        ("x = 1\n1 / 0", "line 2: ZeroDivisionError"),
        ("g = 1", 'unknown name in bad.py "f"'),
        ("f = 1", "not a function"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, source, cause):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        define("transition-matrix", chain="m2", estimator=f"{tmp_path / 'bad.py'}:f")
