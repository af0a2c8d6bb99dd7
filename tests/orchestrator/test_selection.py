import numpy as np
import pytest

from estimators import InputError
from orchestrator.selection import positions
from studies.registry import find_kind

LENGTHS = np.array([2, 100, 200, 500, 2500, 46_341, 100_200, 10**6])


def chosen(condition):
    return LENGTHS[positions({"length": LENGTHS}, find_kind("transition-matrix"), [condition])["length"]].tolist()


@pytest.mark.parametrize(
    ("condition", "lengths"),
    [
        ("length=1,000,000", [10**6]),
        ("length=46,341", [46_341]),
        ("length=100,500", [100, 500]),
        ("length=2, 500", [2, 500]),
        ("length=46,341, 1,000,000", [46_341, 10**6]),
        ("length=100,500,1,000,000", [100, 500, 10**6]),
        ("length>46,341", [100_200, 10**6]),
        ("length=1,000..46,341", [2500, 46_341]),
        ("length=1,500..50,000", [2500, 46_341]),
    ],
)
def test_a_length_can_be_typed_as_a_table_prints_it(condition, lengths):
    assert chosen(condition) == lengths


@pytest.mark.parametrize("condition", ["length=2,500", "length=100,200"])
def test_commas_that_fit_the_axis_both_ways_are_asked_about(condition):
    with pytest.raises(InputError, match="one number or several"):
        chosen(condition)
