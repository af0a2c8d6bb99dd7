import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import InputError
from estimators.numbers import canonical, join_list, parse_list, parse_real, parse_whole


def test_lists_mix_values_fractions_spans_and_geometric_ranges():
    assert parse_list("0.5, 1/4,2..4,1:100:3,") == [0.5, 0.25, 2, 3, 4, 1, 10, 100]
    assert parse_list("1e3:1e4:3", whole=True) == [1000, 3162, 10000]


def test_a_finer_range_holds_the_points_of_a_coarser_one():
    assert set(parse_list("1e3:1e15:13", whole=True)) < set(parse_list("1e3:1e15:49", whole=True))
    assert set(parse_list("1e-4:0.1:7")) < set(parse_list("1e-5:0.1:17"))


def test_numbers_have_canonical_forms():
    assert canonical(3 * 0.1) == 0.3
    assert math.copysign(1, canonical(-0.0)) == 1
    assert parse_whole("9007199254740993") == 2**53 + 1


@pytest.mark.parametrize("text", ["", "a", "nan", "1:2", "0:1:3", "1:2:1", "1:2:1e9", "5..2", "1e999", "1/0"])
def test_a_bad_list_is_refused(text):
    with pytest.raises(InputError):
        parse_list(text)


@settings(max_examples=400)
@given(st.text("0123456789.,:e-+/_ infa", max_size=12) | st.text(max_size=6), st.booleans())
def test_any_text_gives_finite_numbers_or_an_input_error(text, whole):
    with contextlib.suppress(InputError):
        assert all(map(math.isfinite, parse_list(text, whole=whole)))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,000,000", [10**6]),
        ("1,048,576", [2**20]),
        ("250,000", [250_000]),
        ("100,500", [100, 500]),
        ("1,10,100", [1, 10, 100]),
        ("1,5,100", [1, 5, 100]),
        ("2, 500", [2, 500]),
        ("100,500,1,000", [100, 500, 1000]),
        ("1,000,10,000", [1000, 10_000]),
        ("10,000, 100,000", [10_000, 100_000]),
        ("1e3,100,000", [1000, 100_000]),
        ("1,000:1,000,000:4", [1000, 10_000, 100_000, 10**6]),
        ("10:1e3:3,500", [10, 100, 1000, 500]),
        ("1,000..1,002", [1000, 1001, 1002]),
        ("008,009,010", [8, 9, 10]),
    ],
)
def test_commas_part_thousands_only_where_a_group_starts_with_zero(text, numbers):
    assert parse_list(text, whole=True, sizes=True) == numbers


@pytest.mark.parametrize("text", ["2,500", "1,234,567", "10,000,100,000", "1,000,2,500", "1,000,12,500", "500,1,500"])
def test_sizes_that_could_be_one_number_or_several_are_asked_about(text):
    with pytest.raises(InputError, match="one number or several"):
        parse_list(text, whole=True, sizes=True)


def test_other_lists_may_start_small():
    assert parse_list("1,100", whole=True) == [1, 100]
    assert parse_list("0.5,100,1e-3,200") == [0.5, 100, 0.001, 200]


@pytest.mark.parametrize("text", ["1000,000", "0,05", "1,00,000"])
def test_a_misplaced_comma_is_refused(text):
    with pytest.raises(InputError, match="neither a number nor a list"):
        parse_list(text)


@given(st.integers(0, 10**15))
def test_a_number_as_it_is_printed_is_read_back(number):
    assert parse_whole(f"{number:,}") == parse_real(f"{number:,}") == number


@given(st.lists(st.integers(0, 12) | st.integers(0, 2000), min_size=1, max_size=6))
def test_a_written_list_is_read_back(numbers):
    assert parse_list(join_list(map(str, numbers)), whole=True, sizes=True) == numbers
