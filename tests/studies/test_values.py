import pytest

from estimators import InputError
from studies import define, values
from studies.protocol import Option


def lengths(given):
    return define("transition-matrix", chain="m2", length=given).axes["length"].tolist()


def test_lengths_may_have_commas_between_thousands():
    assert lengths("1,000,000") == [10**6]
    assert lengths("100,500") == [100, 500]
    with pytest.raises(InputError, match=r"length: .*write 2500"):
        lengths("2,500")


def test_the_items_of_a_list_are_never_joined():
    assert lengths([2, 500]) == lengths(["2", "500"]) == [2, 500]
    assert lengths(["10,000", "100,000"]) == [10_000, 100_000]


def test_a_single_number_may_have_any_thousands():
    study = define("transition-matrix", chain="cycle:d=1,200|1,000", replicates="2,500", seed="12,345")
    assert (len(study.axes["replicate"]), study.seed) == (2500, 12345)
    assert study.axes["chain"].tolist() == ["cycle:d=1200", "cycle:d=1000"]
    with pytest.raises(InputError, match="not key=value"):
        define("transition-matrix", chain="cycle:d=8,16")


@pytest.mark.parametrize("annotation", [float, float | None])
def test_an_option_takes_a_fraction(annotation):
    assert values.option_value(Option("level", "", annotation, None), {"level": "1/4"}) == 0.25
