import dataclasses
import json

import numpy as np
import pytest

import estimators
from estimators import InputError, estimate, identity_test, infer, simulate, test
from orchestrator.cli.output import strict

CHAIN = [[0.9, 0.1], [0.3, 0.7]]


@pytest.fixture
def walk(tmp_path):
    simulate(CHAIN, 2000, seed=1, output=tmp_path / "walk.csv")
    return tmp_path / "walk.csv"


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (estimate, {"lag": 2, "column": "state"}),
        (estimate, {"order": "auto", "decay": "1,0.5"}),
        (test, {"reference": "two-state:p=0.1,q=0.3", "epsilon": 0.5, "column": "state"}),
    ],
)
def test_a_result_prints_as_its_command_does(cli, walk, function, options):
    result = function(walk, **options)
    arguments = [function.__name__, walk, *(f"--{name}={value}" for name, value in options.items())]
    printed = cli(*arguments)
    assert repr(result).split() == (printed.stdout + printed.stderr).split()
    assert json.loads(json.dumps(strict(result.document()))) == cli.json(*arguments)
    assert "<table>" in result._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.delta = 0.5


def test_the_released_names_are_the_same_functions_and_pytest_leaves_them_alone(request):
    assert estimators.estimate_chain is estimate
    assert estimators.compare_to_chain is test
    assert "test" not in [item.name for item in request.session.items]


def test_keywords_read_the_data_and_the_reference(walk):
    transposed = test(walk, np.transpose(CHAIN), transpose=True, column="state")
    assert transposed.p_value == test(walk, CHAIN).p_value
    with pytest.raises(InputError, match='Did you mean "transpose"'):
        test(walk, CHAIN, transposed=True)
    with pytest.raises(InputError, match='Did you mean "column"'):
        estimate(walk, columns="state")


def test_an_estimate_as_reference_makes_a_test_of_two_samples(walk):
    assert test(simulate(CHAIN, 500, seed=2), estimate(walk)).reference_transitions == 1999


@pytest.mark.parametrize(
    ("options", "message"), [({"decay": "1,0.5"}, "needs"), ({"order": 2, "alpha": 0.5}, "cannot")]
)
def test_options_of_the_other_kind_of_estimate_are_refused(walk, options, message):
    with pytest.raises(InputError, match=message):
        estimate(walk, **options)


def test_results_from_counts_print_as_tables():
    lines = repr(infer([[90, 10], [10, 90]], method="none")).splitlines()
    assert ["pi_min", "0.5", "0", "0.5"] in [line.split() for line in lines]
    verdict = repr(identity_test([[1, 1], [1, 1]], [[0.5, 0.5], [1, 0]], starts=0))
    assert ["reject", "yes"] in [line.split() for line in verdict.splitlines()]
    assert 'rules out "1 → 1"' in verdict


def test_a_picture_is_replaced_only_by_force(cli, walk):
    (picture := walk.with_name("a.svg")).write_text("mine")
    assert "--force" in cli("estimate", walk, "--plot", picture, status=2).stderr
    cli("estimate", walk, "--plot", picture, "--force")
    assert "<svg" in picture.read_text()
