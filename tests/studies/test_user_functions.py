import numpy as np
import pytest

from estimators import InputError
from studies import define
from studies.user_functions import with_arguments

SOURCE = """
def smooth(counts, beta=0.0, K=1, square=False):
    weights = counts ** (2 if square else 1) * K + beta
    return weights / weights.sum(axis=-1, keepdims=True)

def together(counts, beta):
    assert counts.ndim == 3
    return smooth(counts, beta)

together.batched = True
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    (tmp_path / "est.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    return lambda estimator: define("transition-matrix", chain="m2", length=1000, replicates=3, estimator=estimator)


def test_each_value_of_a_parameter_is_a_label_in_the_order_given(study):
    labels = study("est.py:smooth:beta=1|0.5,k=2,empirical,est.py:smooth,est.py:smooth:square=true").axes["estimator"]
    assert labels.tolist() == ["smooth:beta=1,K=2", "smooth:beta=0.5,K=2", "empirical", "smooth", "smooth:square=True"]


def test_the_function_is_called_with_its_parameters(study, evaluate):
    loss = evaluate(study("est.py:smooth:beta=0|1e12,est.py:together:beta=1e12")).loss.squeeze().values
    assert (loss[0] < 0.2).all()
    assert np.allclose(loss[1], loss[1, 0])  # The uniform matrix, whatever the counts.
    assert (loss[1] > 0.15).all()
    np.testing.assert_array_equal(loss[1], loss[2])


def test_a_label_gives_its_function_again(study):
    plain = study("est.py:smooth").code["estimator:smooth"]
    (first,) = with_arguments(plain, "square=true,beta=1/3")
    (again,) = with_arguments(plain, first.name.partition(":")[2])
    assert (again, again.value.keywords) == (first, first.value.keywords)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        ("est.py:smooth:bta=1", 'Did you mean "beta"'),
        ("est.py:smooth:counts=1", 'unknown parameter "counts"'),
        ("est.py:smooth:1000", "not key=value"),
        ("est.py:smooth:beta=1,2", "key=a\\|b"),
        ("empirical:beta=1", "takes no parameters"),
    ],
)
def test_a_parameter_is_never_dropped(study, estimator, cause):
    with pytest.raises(InputError, match=cause):
        study(estimator)
