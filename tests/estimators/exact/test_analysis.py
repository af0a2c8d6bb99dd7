import dataclasses

import numpy as np
import pytest

from estimators import InputError, analyze, as_chain

RAIN = [[0.9, 0.1], [0.3, 0.7]]


def test_an_analysis_is_a_frozen_record_and_a_mapping():
    found = analyze(RAIN)
    assert found.mixing_time == found["mixing_time"] == dict(found)["mixing_time"] == 3
    assert len(found) == len(dict(found))
    assert found.get("tables") is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.period = 2
    with pytest.raises(TypeError):
        found["period"] = 2


def test_what_was_not_asked_for_is_no_key():
    plain, full = analyze(RAIN), analyze(RAIN, targets=1, matrices=True)
    assert plain.hitting_times is None
    assert not {"hitting_times", "hitting_times_to_targets", "decomposition"} & plain.keys()
    assert full["hitting_times_to_targets"] == pytest.approx([10, 0])
    assert analyze("shift-register:d=8", matrices=True)["decomposition"] is None


def test_the_commands_options_are_keywords():
    found = analyze(np.transpose(RAIN), transpose=True, alpha=0.5, times="0,2")
    assert (found.alpha, found.spectral_gap) == pytest.approx((0.5, 0.2))
    assert found.curves["worst"] == pytest.approx([0.75, 0.48])
    assert "Transposed" in repr(found)
    assert "<caption>Stationary law</caption>" in found._repr_html_()


@pytest.mark.parametrize("function", [analyze, as_chain])
def test_a_misspelt_keyword_is_refused(function):
    with pytest.raises(InputError, match='Did you mean "normalize"'):
        function(RAIN, normalise=True)
