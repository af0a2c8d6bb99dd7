import subprocess
import sys

import numpy as np
import pytest

from estimators import InputError
from studies import define, load_study


def test_numbers_are_canonical_ascending_and_distinct():
    study = define("transition-matrix", chain="m2", alpha=[0.5, 3 * 0.1, "0.3,0"], length=np.array([1e3, 10.0]))
    assert study.axes["alpha"].tolist() == [0, 0.3, 0.5]
    assert study.axes["length"].tolist() == [10, 1000]


def test_chains_may_be_specs_matrices_or_labelled():
    chains = ["cycle:d=3|4", [[0.5, 0.5], [1, 0]], {"mine": np.full((2, 2), 0.5)}, "m1 as first", "cycle:d=3"]
    labels = define("transition-matrix", chain=chains).axes["chain"].tolist()
    assert labels == ["cycle:d=3", "cycle:d=4", "chain", "mine", "first"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"alpha": 1}, r"alpha must lie in \[0, 1\)"),
        ({"epsilon": 0}, "epsilon must lie"),
        ({"delta": "0.1,x"}, 'delta: "x" is not'),
        ({"length": 10.5}, "not a whole number"),
        ({"replicates": 1e15}, "replicates: it must lie"),
        ({"replicates": 1e8, "length": "1e2:1e9:200"}, "the limit is"),
        ({"alpah": 0.5}, 'Did you mean "alpha"'),
        ({"sampler": "fast"}, "'auto', 'step' or 'leap'"),
        ({"seed": 1.5}, "seed: "),
        ({"start": "nowhere"}, "unknown state"),
        ({"chain": None}, 'needs "chain"'),
        ({"chain": [[1, 0], [0.5, 0.5]]}, "reducible"),
        ({"chain": ["m1 as a", "m2 as a"]}, 'labelled "a"'),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        define("transition-matrix", **{"chain": "m2"} | settings)


def test_a_study_file_finds_chains_beside_it_and_forgives_case_and_a_byte_order_mark(tmp_path):
    (tmp_path / "p.csv").write_text("0.5,0.5\n1,0\n")
    text = 'Kind = "Transition_Matrix"\r\nChain = "p.csv"\r\nLENGTH = [1e3, 100]\r\nreplicates = 1e2\r\n'
    (tmp_path / "s.toml").write_text(text, encoding="utf-8-sig")
    assert load_study(tmp_path / "s.toml").shape == (1, 1, 1, 2, 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('chain = "m2"', "kind of study is missing"),
        ('kind = "transition-matrix"\nchain = "m2"\nepsilons = 0.1', r's\.toml: unknown .* Did you mean "epsilon"'),
        ('kind = "transition-matrix"\nchain = 3', "chain"),
        ("kind = transition", "line 1"),
    ],
)
def test_a_bad_study_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_study(tmp_path / "s.toml")


def test_declarations_import_no_heavy_library():
    program = (
        "import sys, studies.registry as r, orchestrator.cli.sweep; [r.find_kind(k) for k in r.kind_names()];"
        "print(*{'numba', 'scipy', 'xarray', 'zarr', 'distributed', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"
