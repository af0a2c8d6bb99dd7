import itertools
import math

import numpy as np
import pytest
import xarray as xr

import orchestrator
from estimators import as_chain
from studies import define


def test_a_cell_does_not_depend_on_its_block(evaluate):
    study = define(
        "transition-matrix",
        chain=["dirichlet:d=17", "cycle:d=5"],
        alpha=[0, 0.5],
        epsilon=[0.1, 0.3],
        length=[50, 900, 10**7],
        replicates=19,
        start="stationary",
    )
    xr.testing.assert_identical(evaluate(study), evaluate(study, cell_by_cell=True))


def test_the_risk_is_that_of_enumerating_every_path(tmp_path):
    matrix, alpha, epsilon = as_chain("two-state:p=0.6,q=0.8").matrix, 0.25, 0.71
    lazy, risk = alpha * np.eye(2) + (1 - alpha) * matrix, 0.0
    for tail in itertools.product([0, 1], repeat=10):
        counts = np.zeros((2, 2))
        np.add.at(counts, ((0, *tail[:-1]), tail), 1)
        worst = 0
        for state, row in enumerate(counts):
            leaves = min(1, (row[1 - state] / row.sum() if row.sum() else 0.5) / (1 - alpha))
            worst = max(worst, 2 * abs((1 - epsilon / 4) * leaves + epsilon / 8 - matrix[state, 1 - state]))
        risk += np.prod(lazy**counts) * (worst >= epsilon)
    study = define("transition-matrix", chain=matrix, alpha=alpha, epsilon=epsilon, length=11, replicates=100_000)
    results = orchestrator.run(study, tmp_path / "s", workers=1).squeeze()
    assert results.risk_low < risk < results.risk_high < risk + 0.006
    assert results.real_samples_mean == pytest.approx(1 + 10 * 0.75, abs=4 * results.real_samples_mean_error.item())


def test_the_theory_is_lemma_4_3(tmp_path):
    study = define("transition-matrix", chain="m1", alpha=[0, 0.5], epsilon=0.1, delta=0.05, length=10, replicates=1)
    theory = orchestrator.run(study, tmp_path / "s", workers=1).sample_complexity_theory.values.ravel()
    assert theory[0] == np.inf  # M1 is periodic.
    assert theory[1] == pytest.approx(math.log(1 / (0.05 * 0.05)) / (0.05**2 * 0.25))
