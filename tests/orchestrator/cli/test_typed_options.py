import pytest
from typer.testing import CliRunner

from estimators import InputError
from orchestrator.cli.app import app


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    "arguments",
    [
        ("sweep", "transition-matrix", "--chain", "m2", "--start", "0", "--start", "1"),
        ("sweep", "transition-matrix", "--chain", "m2", "--replicates=5", "--replicates", "6"),
        ("analyze", "m2", "--alpha", "0", "--alpha", "0.5"),
        ("export", "a.zarr", "-o", "a.csv", "--output", "b.csv"),
        ("plot", "a.zarr", "--colour", "alpha", "--color", "chain"),
    ],
)
def test_an_option_with_one_value_refuses_two(arguments):
    with pytest.raises(InputError, match="takes one value"):
        run(*arguments)


def test_numbers_are_typed_alike_in_every_command():
    plain = run("analyze", "m2", "--alpha", "0.5", "--format", "json")
    assert '"alpha": 0.5' in plain.stdout
    assert run("analyze", "m2", "--alpha", "1/2", "--format", "json", "--format", "json").stdout == plain.stdout
    for seed in ("1,000", "1e3"):
        assert '"seed": 1000' in run("communities", "sbm:blocks=2,size=5", "--seed", seed, "--format", "json").stdout
    with pytest.raises(InputError, match=r'--seed: "1\.5" is not a whole number'):
        run("communities", "sbm", "--seed", "1.5")
