import math

import numpy as np
import pytest

from estimators import exact
from estimators.exact import distances


@pytest.mark.parametrize(("blocks", "few_modes"), [(4, True), (100, False)])
def test_a_large_slow_chain_has_its_closed_form_mixing_time_with_few_slow_modes_or_many(blocks, few_modes, monkeypatch):
    """The chain forgets its block at a fixed rate, so d(t) = (1 - 1/blocks)(1 - rate)^t."""
    bases, original, rate = [], distances._slow_modes, 1e-6
    monkeypatch.setattr(distances, "_slow_modes", lambda matrix: bases.append(original(matrix)) or bases[-1])
    matrix = (1 - rate) * np.kron(np.eye(blocks), np.full((400 // blocks,) * 2, blocks / 400)) + rate / 400
    assert exact.mixing_time(matrix) == math.ceil(math.log(0.25 / (1 - 1 / blocks)) / math.log1p(-rate))
    assert [basis is not None for basis in bases] == [few_modes]
