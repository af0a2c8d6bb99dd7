import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import InputError
from estimators.numbers import canonical, parse_list, parse_whole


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
