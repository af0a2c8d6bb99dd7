"""On chains that mislead, and on their mirror images, each default answer is right or unknown."""

import bisect
import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

from orchestrator.cli.app import app

NAMES = ("lull", "sticky", "bridge", "drift", "rare row", "tie", "trap", "near period", "detour")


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

    def first_mixed(summary):
        def mixed(time):
            return summary(np.abs(np.linalg.matrix_power(matrix, time) - law).sum(axis=1) / 2) <= 0.25 + 1e-12

        return bisect.bisect_left(range(10**8), True, lo=1, key=mixed)

    return {
        "pi_min": law.min(),
        "absolute_gap": 1 - abs(values[order[1]]),
        "mixing_time": first_mixed(np.max),
        "average_mixing_time": first_mixed(law.dot),
    }


@pytest.fixture(params=[*NAMES, *(f"{name}, mirrored" for name in NAMES)])
def matrix(request, hard_chains, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("chain.npy", hard_chains[request.param])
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
