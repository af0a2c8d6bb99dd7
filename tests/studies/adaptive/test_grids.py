import re

import pytest

from estimators import InputError
from studies import define


@pytest.mark.parametrize(
    "settings", [{"length": "auto"}, {"replicates": "auto"}, {"length": "auto", "replicates": 300}]
)
@pytest.mark.parametrize("delta", [1e-9, 1e-300])
def test_a_delta_that_cannot_be_shown_is_refused_with_the_least_that_can(settings, delta):
    with pytest.raises(InputError, match="cannot show") as refusal:
        define("transition-matrix", chain="m2", delta=[delta, 0.05], **settings)
    least = float(re.search(r"reached is (\S+)\.", str(refusal.value))[1])
    define("transition-matrix", chain="m2", delta=least, **settings)
    with pytest.raises(InputError, match="cannot show"):
        define("transition-matrix", chain="m2", delta=0.9 * least, **settings)


@pytest.mark.parametrize(("replicates", "verdict"), [(71, "too few replicates"), (72, "below grid")])
def test_a_grid_with_too_few_replicates_says_so_before_it_starts(solve, monkeypatch, replicates, verdict):
    said = []
    monkeypatch.setattr("logging.Logger.warning", lambda _, text, *values: said.append(text % values))
    study = define("transition-matrix", chain="m2", length=1e9, replicates=replicates)
    assert ["at least 72" in text for text in said] == ([True] if replicates < 72 else [])
    assert solve(study).sample_complexity_verdict.item() == verdict
