import csv
import io

import numpy as np
import pytest


def test_json_has_the_values_of_the_lazy_chain(cli):
    report = cli.json("analyze", "m1", "--alpha", 0.5, "--times", "0,1", "--target", 2, "--matrices")
    assert (report["states"], report["irreducible"], report["period"]) == (["0", "1", "2"], True, 1)
    assert (report["reversible"], report["mixing_time"], report["average_mixing_time"]) == (True, 1, 1)
    numbers = [report[key] for key in ("pi_min", "spectral_gap", "absolute_gap", "pseudo_spectral_gap")]
    assert [*numbers, *report["stationary"]] == pytest.approx([0.25, 0.5, 0.5, 0.75, 0.25, 0.5, 0.25])
    assert report["curves"]["worst"] == pytest.approx([0.75, 0.25])
    assert report["hitting_times_to_targets"] == pytest.approx([8, 6, 0])
    assert report["hitting_times"][2] == pytest.approx([8, 2, 0])


def test_a_periodic_chain_is_given_with_the_reason_that_it_never_mixes(cli):
    line = next(line for line in cli("analyze", "cycle:d=8").stdout.splitlines() if line.startswith("mixing_time"))
    assert "inf" in line
    assert "period 2" in line


def test_several_closed_classes_have_no_single_law(cli, tmp_path):
    np.save(tmp_path / "ruin.npy", [[1, 0, 0], [0.2, 0.2, 0.6], [0, 0, 1]])
    report = cli.json("analyze", "ruin.npy")
    assert (report["irreducible"], report["stationary"], report["mixing_time"]) == (False, None, "inf")
    assert "2 closed classes" in report["reasons"]["stationary"]
    rows = csv.DictReader(io.StringIO(cli("analyze", "ruin.npy", "--format", "csv").stdout))
    values = {(row["quantity"], row["of"]): row["value"] for row in rows}
    assert float(values["ends_in_class_2", "1"]) == pytest.approx(0.75)
    assert float(values["mean_steps_to_absorption", "1"]) == pytest.approx(1.25)


def test_a_large_chain_has_gaps_and_bounds_in_place_of_a_mixing_time(cli):
    report = cli.json("analyze", "birth-death:d=10000")
    assert report["spectral_gap"] == pytest.approx(0.8 - 2 * np.sqrt(0.15) * np.cos(np.pi / 10_000), rel=1e-8)
    assert report["log10_pi_min"] == pytest.approx(np.log10(0.4) + 9999 * np.log10(0.6))
    assert report["mixing_time"] is None
    assert set(report["reasons"]) >= {"mixing_time", "pi_min"}
    assert report["bounds"][0]["low"] < 10_000 / 0.2 < report["bounds"][0]["high"]


def test_repairs_are_reported_on_standard_error(cli, tmp_path):
    (tmp_path / "rounded.csv").write_text("0.33,0.33,0.33\n0.5,0.25,0.25\n0.1,0.1,0.8\n")
    assert "0.99" in cli("analyze", "rounded.csv").stderr


@pytest.mark.parametrize(
    ("option", "message"), [(("--alpha", 1), "alpha"), (("--threshold", 2), "threshold"), (("--target", "x"), '"x"')]
)
def test_a_bad_option_is_named(cli, option, message):
    assert message in cli("analyze", "m1", *option, status=2).stderr
