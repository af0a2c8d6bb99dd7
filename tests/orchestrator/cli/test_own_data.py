import csv
import io
import json

import numpy as np
import pytest


def test_a_simulated_file_is_estimated_and_tested(cli, tmp_path):
    (tmp_path / "m.csv").write_text(",=wet,dry\n=wet,70%,30%\ndry,10%,90%\n")
    cli("simulate", "m.csv", "--length", "2e4", "--seed", 1, "--output", "a.csv")
    assert "\n=" not in (tmp_path / "a.csv").read_text()
    result = cli.json("estimate", "a.csv")
    assert (result["states"], np.sum(result["counts"])) == (["=wet", "dry"], 19_999)
    np.testing.assert_allclose(result["transition_matrix"], [[0.7, 0.3], [0.1, 0.9]], atol=0.02)
    for name, truth in {
        "pi_min": 0.25,
        "pseudo_spectral_gap": 0.64,
        "mixing_time": 3,
        "average_mixing_time": 1,
    }.items():
        assert result[name]["low"] <= truth <= result[name]["high"]
        assert result[name]["estimate"] == pytest.approx(truth, rel=0.05)
    assert cli.json("test", "a.csv", "--reference", "m.csv")["reject"] is False
    wrong = cli.json("test", "a.csv", "--reference", "two-state:p=0.35,q=0.1", "--states", "=wet,dry")
    assert (wrong["reject"], wrong["p_value"]) == (True, 0.001)


def test_periodic_data_are_said_to_be_and_lazy_results_are_labelled(cli, tmp_path):
    np.save(tmp_path / "a.npy", np.arange(300) % 3)
    result = cli("estimate", "a.npy")
    assert "period 3" in result.stderr
    assert "Mixing of the 0.5-lazy version of the chain" in result.stdout
    rows = csv.DictReader(io.StringIO(cli("estimate", "a.npy", "--alpha", 0.25, "--format", "csv").stdout))
    assert {row["of"] for row in rows if row["quantity"] == "mixing_time"} == {"the 0.25-lazy version of the chain"}


def test_the_order_of_a_source_is_found(cli, tmp_path):
    (tmp_path / "a.txt").write_text("a a b b " * 100)
    assert cli.json("estimate", "a.txt", "--order", "auto")["order"] == 2


def test_perfect_samples_follow_the_stationary_law(cli):
    samples = cli("simulate", "m1", "--perfect", 4000).stdout.split()
    np.testing.assert_allclose(np.bincount(np.array(samples, int)) / 4000, [0.25, 0.5, 0.25], atol=0.03)


def test_simulate_overwrites_nothing_and_leaves_nothing_when_it_fails(cli, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    assert "--force" in cli("simulate", "m1", "--length", 5, "--output", "a.csv", status=2).stderr
    cli("simulate", "m1", "--length", 5, "--output", "a.csv", "--force", "--start", "x", status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "mine")]


def test_an_estimate_is_read_back_with_its_lag_and_its_sample(cli, tmp_path):
    cli("simulate", "two-state:p=0.01,q=0.01", "--length", "1e5", "--seed", "1e3", "--output", "a.npy")
    estimate = cli.json("estimate", "a.npy", "--lag", "1e1", "--alpha", "1/2", "--delta", "1/20")
    (tmp_path / "e.json").write_text(json.dumps(estimate))
    analysis = cli.json("analyze", "e.json", "--alpha", "1/2")
    assert (analysis["lag"], analysis["implied_timescales"]) == (10, pytest.approx(estimate["implied_timescales"]))
    verdict = cli.json("test", "a.npy", "--reference", "e.json")
    assert (verdict["lag"], verdict["reference_transitions"], verdict["p_value"]) == (10, 9999, 1)
