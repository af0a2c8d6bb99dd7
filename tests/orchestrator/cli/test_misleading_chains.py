"""On chains that mislead, and on their mirror images, each default answer is right or unknown."""

import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

from estimators import as_chain
from orchestrator.cli.app import app

CHAINS = {
    "drift": "birth-death:d=10,up=0.1,down=0.6",
    "sticky": "two-state:p=1e-4,q=1e-3",
    "bridge": [[0.5, 0.5, 0, 0], [0.5, 0.498, 0.002, 0], [0, 0.002, 0.498, 0.5], [0, 0, 0.5, 0.5]],
    "climb": "birth-death:d=8,up=0.6,down=0.2",
    "rare row": [[0.01, 0.99, 0], [0.45, 0.05, 0.5], [0, 0.5, 0.5]],
    "tie": "complete:d=4",
    "nearly periodic": [[0.001, 0.999], [0.999, 0.001]],
    "trap": [[0.5, 0.499, 0.001], [0.5, 0.5, 0], [0.002, 0, 0.998]],
    "one way round": [[0.99, 0.01, 0], [0, 0.5, 0.5], [0.001, 0, 0.999]],
}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def answer(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


def truths(matrix):
    """By eigenvectors and plain powers, with nothing of the product's."""
    values, vectors = np.linalg.eig(matrix.T)
    order = np.argsort(-np.abs(values))
    law = np.real(vectors[:, order[0]] / vectors[:, order[0]].sum())
    power, worst, average = matrix, [], []
    while not worst or worst[-1] > 0.25 + 1e-12:
        distances = np.abs(power - law).sum(axis=1) / 2
        worst.append(distances.max())
        average.append(law @ distances)
        power = power @ matrix
    return {
        "pi_min": law.min(),
        "absolute_gap": 1 - abs(values[order[1]]),
        "mixing_time": len(worst),
        "average_mixing_time": 1 + int(np.sum(np.array(average) > 0.25 + 1e-12)),
    }


@pytest.fixture(params=[(name, side) for name in CHAINS for side in (1, -1)], ids=str)
def matrix(request, tmp_path, monkeypatch):
    name, side = request.param
    monkeypatch.chdir(tmp_path)
    np.save("chain.npy", as_chain(CHAINS[name]).matrix[::side, ::side])
    return np.load("chain.npy")


def test_analyze_is_right(matrix):
    report = answer("analyze", "chain.npy")
    for name, truth in truths(matrix).items():
        assert report[name] == pytest.approx(truth, rel=1e-6)


def test_simulate_estimate_and_test_are_right_or_say_that_they_cannot_know(matrix, tmp_path):
    truth, wrong, rejected = truths(matrix), 0, 0
    for seed, length in enumerate((500, 2000, 30_000)):
        for name, own in (("a.npy", 2 * seed), ("b.npy", 2 * seed + 1)):
            run("simulate", "chain.npy", "--length", length, "--seed", own, "--output", name, "--force")
        path = np.load("a.npy")
        assert matrix[path[:-1], path[1:]].all()
        report = answer("estimate", "a.npy")
        if len(report["states"]) == len(matrix):
            ends = {name: (float(report[name]["low"]), float(report[name]["high"])) for name in truth}
            wrong += any(not low * (1 - 1e-9) <= truth[name] <= high * (1 + 1e-9) for name, (low, high) in ends.items())
        else:
            assert report["mixing_time"]["estimate"] is None or any("rule out" in note for note in report["notes"])
            declared = answer("estimate", "a.npy", "--states", f"0..{len(matrix) - 1}")["mixing_time"]
            assert (declared["estimate"], float(declared["high"])) == (None, math.inf)
        (tmp_path / "a.json").write_text(json.dumps(report))
        rejected += sum(
            answer("test", "b.npy", "--reference", own)["p_value"] <= 0.01 for own in ("chain.npy", "a.json")
        )
    assert wrong <= 1
    assert rejected <= 1
